package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/clientgen"
	"github.com/weft/weft/service"
)

// NewTrial reads the arguments "SERVICE [name=value]...", and a file to send, unless its name is empty.
func NewTrial(arguments []string, bodyFile string) (t httpapi.Trial, err error) {
	t = httpapi.Trial{Service: arguments[0], Format: httpapi.XML}
	switch t.Inputs, err = ParseInputs(arguments[1:]); {
	case err == nil && bodyFile == "-":
		t.Body, err = io.ReadAll(os.Stdin)
	case err == nil && bodyFile != "":
		t.Body, err = os.ReadFile(bodyFile)
	}
	return t, err
}

// Run makes one call, and waits for its one-way handlers.
func Run(ctx context.Context, out, messages io.Writer, gateway *httpapi.Gateway, t httpapi.Trial, traced bool) error {
	var p *recorder.Recorder
	end := func() {}
	if traced {
		ctx, p, end = recorder.Start(ctx, "run")
	}
	o, err := gateway.Try(ctx, t)
	gateway.Catalog.Config().Chains.Detached.Wait()
	if end(); err != nil {
		return err
	}
	if traced {
		fmt.Fprint(messages, recorder.Waterfall(p.Steps(0), 200))
		for _, advice := range p.Advice() {
			fmt.Fprintln(messages, "advice:", recorder.Printable(advice))
		}
	}
	if o.Fault != nil {
		return withCause(o.Fault)
	}
	if degraded := o.Header.Get("Weft-Degraded"); degraded != "" {
		fmt.Fprintln(messages, "degraded:", degraded)
	}
	_, err = fmt.Fprintln(out, strings.TrimSuffix(string(o.Body), "\n"))
	return err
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
func GenerateGo(out io.Writer, snapshot *catalog.Snapshot, name, packageName string) error {
	var signatures []service.Signature
	for _, found := range snapshot.Match(name, name+".*") {
		signatures = append(signatures, snapshot.Lookup(found).Signature())
	}
	if len(signatures) == 0 {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	if packageName == "" {
		first, _, _ := strings.Cut(strings.ToLower(name), ".")
		letters := slices.DeleteFunc([]rune(first), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		packageName = strings.TrimLeft(string(letters), "0123456789") + "client"
	}
	source, err := clientgen.Go(packageName, signatures)
	if err == nil {
		_, err = out.Write(source)
	}
	return err
}
