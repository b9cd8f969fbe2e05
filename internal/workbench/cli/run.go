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
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/clientgen"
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

// Graph writes a service's outline as Mermaid.
func Graph(out io.Writer, snapshot *catalog.Snapshot, name string) error {
	entry := snapshot.Lookup(name)
	if entry == nil {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	_, err := io.WriteString(out, entry.Outline().Mermaid())
	return err
}

// GenerateGo writes a client for a service, for those of a file, or for those that match a pattern.
func GenerateGo(out io.Writer, snapshot *catalog.Snapshot, name, packageName string, sendsNulls bool) error {
	var services []clientgen.Service
	for _, found := range snapshot.Match(name, name+".*") {
		entry := snapshot.Lookup(found)
		// Many WSDLs make every text nillable, which few callers have a use for.
		services = append(services, clientgen.Service{Signature: entry.Signature(), IsPlain: entry.Kind == "wsdl" && !sendsNulls})
	}
	if len(services) == 0 {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	if packageName == "" {
		packageName = packageNameFor(name)
	}
	code, err := clientgen.Go(packageName, services)
	if err != nil {
		return err
	}
	_, err = out.Write(code)
	return err
}

// packageNameFor makes a Go name such as geoclient of a service's name such as geo.GetAllStates.
func packageNameFor(name string) string {
	first, _, _ := strings.Cut(strings.ToLower(name), ".")
	var kept strings.Builder
	for _, r := range first {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			kept.WriteRune(r)
		}
	}
	return strings.TrimLeft(kept.String(), "0123456789") + "client"
}
