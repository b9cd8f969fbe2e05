package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
)

// Replay is the judging of a recorded log. Its actions are not run.
type Replay struct {
	// Rules and Log are paths. A Log of "-" is standard input.
	Rules, Log string
	Keep       int
}

// Run writes a verdict a line. It fails if any is violated.
func (r Replay) Run(out, messages io.Writer) error {
	// Nearly all that a replay allocates is garbage at once, and the process does nothing else.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	source, err := os.ReadFile(r.Rules)
	if err != nil {
		return err
	}
	space, err := rules.Parse(r.Rules, source)
	if err != nil {
		return err
	}
	file := os.Stdin
	if r.Log != "-" {
		if file, err = os.Open(r.Log); err != nil {
			return err
		}
		defer file.Close()
	}
	log := event.Log{Name: file.Name(), Data: file}
	if _, err := file.Seek(0, io.SeekCurrent); err != nil { // a pipe cannot be read twice
		all, err := io.ReadAll(file)
		if log.Data = bytes.NewReader(all); err != nil {
			return err
		}
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	printed := &verdictPrinter{buffered, map[rules.Outcome]int{}}
	result, err := rules.Replay(space, rules.Options{Keep: r.Keep}, log, printed)
	if err = cmp.Or(err, buffered.Flush()); err != nil {
		return err
	}
	for _, doubt := range slices.Concat(space.Doubts, result.Unseen) {
		fmt.Fprintln(messages, doubt)
	}
	summary := fmt.Sprintf("%d events, %d repeats ignored", result.Events, result.Repeats)
	for _, outcome := range rules.Outcomes {
		summary += fmt.Sprintf(", %d %s", printed.counts[outcome], outcome)
	}
	if printed.counts[rules.Violated] > 0 {
		return fmt.Errorf("a rule is violated: %s", summary)
	}
	_, err = fmt.Fprintln(messages, summary)
	return err
}

type verdictPrinter struct {
	out    *bufio.Writer
	counts map[rules.Outcome]int
}

func (p *verdictPrinter) Verdict(v *rules.Verdict) error {
	p.counts[v.Outcome]++
	_, err := p.out.Write(append(v.AppendJSON(p.out.AvailableBuffer()), '\n'))
	return err
}

func (*verdictPrinter) Action(*rules.Action) error { return nil }
