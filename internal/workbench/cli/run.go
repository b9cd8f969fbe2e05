package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/recorder"
)

// NewTrial reads the arguments "SERVICE [name=value]...", and a file to send, unless its name is empty.
// Each header is "Name: value".
func NewTrial(arguments []string, bodyFile string, headers []string) (t trial.Trial, err error) {
	t = trial.Trial{Service: arguments[0], Format: codec.XML}
	if len(headers) > 0 {
		t.Header = http.Header{}
	}
	for _, line := range headers {
		name, value, hasColon := strings.Cut(line, ":")
		if !hasColon {
			return t, errors.New(`a header is written as "Name: value"`)
		}
		t.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	t.Inputs, err = ParseInputs(arguments[1:])
	if err != nil || bodyFile == "" {
		return t, err
	}
	if bodyFile == "-" {
		t.Body, err = io.ReadAll(os.Stdin)
	} else {
		t.Body, err = os.ReadFile(bodyFile)
	}
	return t, err
}

// Run makes one call, and waits for its one-way handlers and compensations. The reply goes to out. If it is
// traced, its steps go to messages, even after a fault.
func Run(ctx context.Context, out, messages io.Writer, g *gateway.Gateway, t trial.Trial, traced bool) error {
	if traced {
		ctx, t.Recorder = recorder.Start(ctx, "run")
	}
	outcome, err := t.Resolved(g.Catalog.Snapshot()).Run(ctx, g)
	g.Catalog.Config().Chains.Detached.Wait()
	t.Recorder.End()
	if err != nil {
		return err
	}

	if traced {
		printTrace(messages, t.Recorder)
	}
	for _, name := range slices.Sorted(maps.Keys(outcome.Header)) {
		fmt.Fprintf(messages, "%s: %s\n", name, recorder.Printable(strings.Join(outcome.Header[name], ", ")))
	}
	if outcome.Fault != nil {
		if detail := outcome.Fault.Detail.String(); detail != "" {
			fmt.Fprintln(messages, "detail:", recorder.Printable(detail))
		}
		return withCause(outcome.Fault)
	}
	if outcome.Status != http.StatusOK {
		fmt.Fprintln(messages, "status:", outcome.Status)
	}
	warnDegraded(messages, outcome.Degraded)
	_, err = fmt.Fprintln(out, strings.TrimSuffix(string(outcome.Body), "\n"))
	return err
}

// printTrace draws the steps of a run against time, and adds the advice that they gave.
func printTrace(messages io.Writer, recording *recorder.Recorder) {
	fmt.Fprint(messages, recorder.Waterfall(recording.Steps(0), 200))
	for _, advice := range recording.Advice() {
		fmt.Fprintln(messages, "advice:", recorder.Printable(advice))
	}
}

// warnDegraded names what failed and had something stand in for it, if anything did.
func warnDegraded(messages io.Writer, degraded []string) {
	if len(degraded) > 0 {
		fmt.Fprintln(messages, "degraded:", recorder.Printable(strings.Join(degraded, ", ")))
	}
}
