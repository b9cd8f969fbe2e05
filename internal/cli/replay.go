package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/weft/weft/internal/rules"
)

// Replay is the judging of a recorded log. Its actions are not run.
type Replay struct {
	// Rules and Log are paths. A Log of "-" is standard input.
	Rules, Log string
	Keep       int
}

// Run writes a verdict a line. It fails if any is violated.
func (r Replay) Run(out, messages io.Writer) error {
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
	log := rules.Log{Name: file.Name(), Data: file}
	if _, err := file.Seek(0, io.SeekCurrent); err != nil { // a pipe cannot be read twice
		all, err := io.ReadAll(file)
		if log.Data = bytes.NewReader(all); err != nil {
			return err
		}
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	printed := &verdictPrinter{json.NewEncoder(buffered), map[rules.Outcome]int{}}
	printed.encoder.SetEscapeHTML(false)
	result, err := rules.Replay(space, rules.Options{Keep: r.Keep}, log, printed)
	if err = cmp.Or(err, buffered.Flush()); err != nil {
		return err
	}
	for _, m := range result.Unseen {
		fmt.Fprintln(messages, m.Place.Errorf("the log has no %s in the space %s", m.Type, m.Space))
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
	encoder *json.Encoder
	counts  map[rules.Outcome]int
}

func (p *verdictPrinter) Verdict(v *rules.Verdict) error {
	p.counts[v.Outcome]++
	return p.encoder.Encode(v)
}

func (*verdictPrinter) Action(*rules.Action) error { return nil }
