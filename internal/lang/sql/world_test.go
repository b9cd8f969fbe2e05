package sql

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// world is services that record their calls.
type world struct {
	services []service.Service
	// latency is for tests in a synctest bubble.
	latency func(call string) time.Duration

	mu            sync.Mutex
	calls         []string
	running, peak int
}

type fake struct {
	*world
	signature service.Signature
	answer    func(inputs url.Values) (string, error)
}

// fields reads "name name:int name?".
func fields(list string) (all []service.Field) {
	for _, entry := range strings.Fields(list) {
		entry, optional := strings.CutSuffix(entry, "?")
		name, kind, hasType := strings.Cut(entry, ":")
		if !hasType {
			kind = "string"
		}
		all = append(all, service.Field{Name: name, Type: service.Type(kind), Optional: optional})
	}
	return all
}

// add defines a service whose answer is the XML of its r elements.
func (w *world) add(name, inputs, outputs string, answer func(url.Values) (string, error)) *fake {
	rows := service.Field{Name: "r", Repeated: true, Fields: fields(outputs)}
	signature := service.Signature{Name: name, Safe: true, Inputs: fields(inputs), Outputs: []service.Field{rows}}
	f := &fake{world: w, signature: signature, answer: answer}
	w.services = append(w.services, f)
	return f
}

func always(xml string) func(url.Values) (string, error) {
	return func(url.Values) (string, error) { return xml, nil }
}

func (f *fake) Signature() service.Signature { return f.signature }

func (f *fake) Call(ctx context.Context, message service.Message) (service.Message, error) {
	return guard.Serve(ctx, f, message, nil)
}

func (f *fake) Answer(ctx context.Context, checked guard.Call) (service.Message, error) {
	values := url.Values{}
	for _, in := range checked.Inputs {
		values.Add(in.Name, in.Value+in.Content.String())
	}
	call, _ := url.QueryUnescape(f.signature.Name + "(" + values.Encode() + ")")
	f.note(call, 1)
	defer f.note("", -1)
	if f.latency != nil {
		select {
		case <-time.After(f.latency(call)):
		case <-ctx.Done():
			return service.Message{}, ctx.Err()
		}
	}
	xml, err := f.answer(values)
	if err != nil {
		return service.Message{}, err
	}
	parsed, err := xmltree.ParseString(`<c xmlns:xsi="`+xmltree.NamespaceXSI+`">`+xml+"</c>", xmltree.Limits{})
	if err != nil {
		return service.Message{}, err
	}
	return service.Message{Contents: service.Contents(xmltree.Inside(parsed.Root))}, nil
}

func (w *world) note(call string, change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if call != "" {
		w.calls = append(w.calls, call)
	}
	w.running += change
	w.peak = max(w.peak, w.running)
}

// takeCalls returns the calls since the last time, sorted.
func (w *world) takeCalls() []string {
	calls := w.calls
	w.calls = nil
	slices.Sort(calls)
	return calls
}

// query returns the rows as JSON, or the fault with its status. Inputs are "name=value".
func (w *world) query(ctx context.Context, sql string, inputs ...string) string {
	return w.stream(ctx, nil, sql, inputs...)
}

// stream is query with a sink for the rows.
func (w *world) stream(ctx context.Context, rows table.Sink, sql string, inputs ...string) string {
	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	values := url.Values{"sql": {sql}}
	for _, input := range inputs {
		name, value, _ := strings.Cut(input, "=")
		values.Add(name, value)
	}
	reply, err := guard.Serve(ctx, ScopeOf(w.services).Service(), service.Request(values), rows)
	if f, is := err.(*service.Fault); is { //nolint:errorlint // a service's error is a fault
		return fmt.Sprint(f.Status, " ", f.Message)
	}
	text, err := jsonxml.Style{}.Marshal(xmltree.Fragment(reply.Contents), AnyRows, xmltree.Unmetered)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(text), `{"row":[`), "]}")
}

func withPolicy(t *testing.T, words string) context.Context {
	policy, err := fanout.Parse(strings.Fields(words))
	if err != nil {
		t.Fatal(err)
	}
	return fanout.With(t.Context(), policy)
}

// lines is a sink that keeps each row as text.
type lines struct {
	rows  []string
	first time.Time
}

func (*lines) Begin([]table.Column) error { return nil }
func (*lines) Flush() error               { return nil }

func (l *lines) Add(row table.Row) error {
	var cells []string
	for _, v := range row {
		if v.IsNull() {
			cells = append(cells, "NULL")
		} else {
			cells = append(cells, v.Text)
		}
	}
	l.rows = append(l.rows, strings.Join(cells, "|"))
	if len(l.rows) == 1 {
		l.first = time.Now()
	}
	return nil
}
