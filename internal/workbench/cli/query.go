package cli

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// ParseInputs reads arguments of the form name=value.
func ParseInputs(arguments []string) (url.Values, error) {
	inputs := url.Values{}
	for _, argument := range arguments {
		name, value, found := strings.Cut(argument, "=")
		if !found {
			return nil, fmt.Errorf("%q is not of the form name=value", argument)
		}
		inputs.Add(name, value)
	}
	return inputs, nil
}

// Query runs the input sql over every service. It writes no rows unless it has them all.
func Query(ctx context.Context, out io.Writer, gateway *httpapi.Gateway, inputs url.Values, asJSON bool) error {
	ctx, cancel := gateway.Begin(ctx)
	defer cancel()
	budget, query := limits.From(ctx), gateway.Catalog.Snapshot().Bound([]string{"weft.query"}, []string{"*"})[0]
	printed := &textTable{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), budget, false}
	if !asJSON {
		ctx = table.WithSink(ctx, printed)
	}
	stop := func() {}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		stop = showProgress(os.Stderr, budget)
	}
	reply, err := query.Call(ctx, service.Request(inputs))
	if stop(); err != nil {
		return withCause(err)
	}
	warnDegraded(reply)
	if asJSON {
		return writeJSON(out, query.Signature(), reply, budget)
	}
	if !printed.begun {
		if err := table.OfReplies(query.Signature()).Pour(reply.Contents, budget, printed); err != nil {
			return err
		}
	}
	return printed.columns.Flush()
}

func warnDegraded(reply service.Message) {
	if len(reply.Degraded) > 0 {
		fmt.Fprintln(os.Stderr, "degraded:", strings.Join(reply.Degraded, ", "))
	}
}

func writeJSON(out io.Writer, signature service.Signature, reply service.Message, meter xmltree.Meter) error {
	text, err := jsonxml.Marshal(xmltree.Fragment(reply.Contents), signature.Outputs, meter)
	if err == nil {
		_, err = out.Write(append(text, '\n'))
	}
	return err
}

func showProgress(terminal io.Writer, budget *limits.Budget) (stop func()) {
	stopping, stopped, start := make(chan struct{}), make(chan struct{}), time.Now()
	go func() {
		defer close(stopped)
		defer fmt.Fprint(terminal, "\r\033[K")
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-stopping:
				return
			case <-ticks:
				fmt.Fprintf(terminal, "\r%d calls, %.1f s", budget.BackendCalls(), time.Since(start).Seconds())
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// textTable is a sink that holds its rows, to align them.
type textTable struct {
	columns *tabwriter.Writer
	meter   xmltree.Meter
	begun   bool
}

func (t *textTable) Begin(columns []table.Column) error {
	heading := make(table.Row, len(columns))
	for i, column := range columns {
		heading[i] = table.Value{Type: service.String, Text: column.Name}
	}
	t.begun = true
	return t.Add(heading)
}

func (t *textTable) Add(row table.Row) error {
	cells := make([]string, len(row))
	for i, v := range row {
		if cells[i] = recorder.Printable(v.Text); v.IsNull() {
			cells[i] = "NULL"
		}
	}
	line := strings.Join(cells, "\t")
	if err := t.meter.Spend(len(line) + 32*len(cells)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(t.columns, line)
	return err
}

func (*textTable) Flush() error { return nil }
