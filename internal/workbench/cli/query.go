package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// ParseInputs reads arguments of the form name=value.
func ParseInputs(arguments []string) (url.Values, error) {
	values := url.Values{}
	for _, argument := range arguments {
		name, value, found := strings.Cut(argument, "=")
		if !found {
			return nil, fmt.Errorf("%q is not of the form name=value", argument)
		}
		values.Add(name, value)
	}
	return values, nil
}

// Query runs the input sql over every service. It writes no rows unless it has them all.
func Query(ctx context.Context, out io.Writer, g *gateway.Gateway, given url.Values, asJSON bool) error {
	everyView := []string{"*"}
	call := gateway.Call{Operation: g.Operations([]string{sql.QueryName}, everyView).Sole}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		for _, value := range given[name] {
			call.Inputs = append(call.Inputs, inputs.Input{Name: name, Value: value})
		}
	}
	write := queryAsText
	if asJSON {
		write = queryAsJSON
	}

	req := g.Receive(ctx, gateway.Arrival{ByAuthor: true})
	defer req.End()
	f := req.Run(func(ctx context.Context) error { return write(ctx, out, &call) })
	if f != nil {
		return withCause(f)
	}
	return nil
}

// queryAsText prints the rows as aligned columns under a heading.
func queryAsText(ctx context.Context, out io.Writer, call *gateway.Call) error {
	budget := request.From(ctx).Budget
	printed := &textTable{columns: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), meter: budget}
	invoke := func(ctx context.Context) (service.Message, error) { return call.InvokeForRows(ctx, printed) }
	if _, err := withProgress(ctx, invoke); err != nil {
		return err
	}
	return printed.columns.Flush()
}

// queryAsJSON prints the reply as a route would send it to a client that accepts JSON.
func queryAsJSON(ctx context.Context, out io.Writer, call *gateway.Call) error {
	reply, err := withProgress(ctx, call.Invoke)
	if err != nil {
		return err
	}
	c := codec.Codec{Format: codec.JSON}
	response, err := c.Reply(call, reply, nil, request.From(ctx).Budget)
	if err != nil {
		return err
	}
	_, err = out.Write(response.Body)
	return err
}

// withProgress makes a call, and shows meanwhile how it goes if a person is watching.
func withProgress(ctx context.Context, invoke func(context.Context) (service.Message, error)) (service.Message, error) {
	stop := func() {}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		stop = showProgress(os.Stderr, request.From(ctx).Budget)
	}
	reply, err := invoke(ctx)
	stop()
	warnDegraded(os.Stderr, reply.Degraded)
	return reply, err
}

// showProgress redraws a line with the count of backend calls. Stop returns once that is erased.
func showProgress(terminal io.Writer, budget *limits.Budget) (stop func()) {
	const eraseLine = "\r\033[K"
	stopping := make(chan struct{})
	stopped := make(chan struct{})
	start := time.Now()
	go func() {
		defer close(stopped)
		defer fmt.Fprint(terminal, eraseLine)
		ticks := time.Tick(100 * time.Millisecond)
		for {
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
	// meter is charged for the rows, as columns holds them all until it is flushed.
	meter xmltree.Meter
}

func (t *textTable) Begin(columns []table.Column) error {
	return t.Add(table.Heading(columns))
}

func (t *textTable) Add(row table.Row) error {
	cells := make([]string, len(row))
	for i, v := range row {
		if v.IsNull() {
			cells[i] = "NULL"
		} else {
			cells[i] = recorder.Printable(v.Text)
		}
	}
	line := strings.Join(cells, "\t")
	if err := t.meter.Spend(len(line) + 32*len(cells)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(t.columns, line)
	return err
}

// Flush does nothing, since the widths are known only after the last row.
func (*textTable) Flush() error { return nil }
