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
	// Keep bounds the occurrences that one operator, rule or fluent holds.
	Keep int
}

// Run writes a verdict a line. It fails if any is violated.
func (r Replay) Run(out, messages io.Writer) error {
	// Nearly all that a replay allocates is garbage at once, and the process does nothing else.
	usual := debug.SetGCPercent(400)
	defer debug.SetGCPercent(usual)

	text, err := os.ReadFile(r.Rules)
	if err != nil {
		return err
	}
	space, err := rules.Parse(r.Rules, text)
	if err != nil {
		return err
	}
	file := os.Stdin
	if r.Log != "-" {
		file, err = os.Open(r.Log)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	log, err := logOf(file)
	if err != nil {
		return err
	}
	return r.judge(out, messages, space, log)
}

// logOf returns a file as a log. A log is read twice, so a pipe has to be held in memory.
func logOf(file *os.File) (event.Log, error) {
	if _, err := file.Seek(0, io.SeekCurrent); err == nil {
		return event.Log{Name: file.Name(), Data: file}, nil
	}
	all, err := io.ReadAll(file)
	return event.Log{Name: file.Name(), Data: bytes.NewReader(all)}, err
}

// judge writes the verdicts to out, and then warnings and a summary to messages.
func (r Replay) judge(out, messages io.Writer, space *rules.Space, log event.Log) error {
	printer := &verdictPrinter{out: bufio.NewWriterSize(out, 64<<10), counts: map[rules.Outcome]int{}}
	result, err := rules.Replay(space, rules.Options{Keep: r.Keep}, log, printer)
	flushErr := printer.out.Flush() // the verdicts before a mistake in the log are written too
	if err := cmp.Or(err, flushErr); err != nil {
		return err
	}

	for _, doubt := range slices.Concat(space.Doubts, result.Unseen) {
		fmt.Fprintln(messages, doubt)
	}
	summary := fmt.Sprintf("%d events, %d repeats ignored", result.Events, result.Repeats)
	for _, outcome := range rules.Outcomes {
		summary += fmt.Sprintf(", %d %s", printer.counts[outcome], outcome)
	}
	if printer.counts[rules.Violated] > 0 {
		return fmt.Errorf("a rule is violated: %s", summary)
	}
	_, err = fmt.Fprintln(messages, summary)
	return err
}

// verdictPrinter writes and counts verdicts, and ignores actions.
type verdictPrinter struct {
	out    *bufio.Writer
	counts map[rules.Outcome]int
}

func (p *verdictPrinter) Verdict(v *rules.Verdict) error {
	p.counts[v.Outcome]++
	// Built in the writer's own buffer, so that a verdict allocates nothing.
	line := v.AppendJSON(p.out.AvailableBuffer())
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func (*verdictPrinter) Action(*rules.Action) error { return nil }
