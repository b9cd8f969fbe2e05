package monitor

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// script is a service that reports assignments. A test gives Watch its answer.
type script struct {
	guard.Kind
	name string
}

func (s script) Signature() service.Signature { return service.Signature{Name: s.name} }
func (script) ReportsAssignments()            {}

func TestAWatchedCallMakesItsEvents(t *testing.T) {
	r := startRig(t, t.TempDir(), `
		rule Answered: when Q.order(id) expect R.order(id) within 1h
		rule Priced: when Q.order(id) expect AS.order.total(id) within 1h`)
	ctx := beginRequest(t, request.State{})
	watcher := r.plan().Watcher(script{name: "order"}, nil)

	reply, err := watcher.Watch(ctx, requestOf(t, "id=7"), func(ctx context.Context) (service.Message, error) {
		assign := request.From(ctx).OnAssignment
		assign(ctx, "order", "unnamed", service.Text("1"))
		assign(ctx, "included", "total", service.Text("2"))
		assign(ctx, "order", "total", service.Text("42"))
		return service.Message{Contents: contentsOf(t, "<state>new</state>")}, nil
	})
	must(t, err)
	wantEqual(t, "the reply", reply.Contents.String(), "<state>new</state>")

	source := "order@" + r.node.name
	wantEqual(t, "the caller's clock", request.From(ctx).Clock.Clock().String(), source+"=3")
	events := r.awaitEvents("shop", 3)
	wantEqual(t, "events", len(events), 3)
	for i, want := range []string{
		"Q.order id=7",
		"AS.order.total id=7 total=42 value=42",
		"R.order id=7 outcome=ok state=new",
	} {
		e := events[i]
		wantEqual(t, "event", e.Type+" "+describeFields(e.Fields), want)
		wantEqual(t, "its origin", e.Space+" "+e.Source, "shop "+source)
		wantEqual(t, "its count", e.Clock.Of(source), uint64(i+1))
	}
}

func TestRecordKeepsTheEventsOfAFailedCall(t *testing.T) {
	r := startRig(t, t.TempDir(), "space shop", "geo.*")
	if r.plan().Watcher(script{name: "order"}, nil) != nil {
		t.Error("a service that nothing names is watched")
	}

	watcher := r.plan().Watcher(script{name: "geo.find"}, nil)
	ctx := beginRequest(t, request.State{})
	_, err := watcher.Watch(ctx, requestOf(t, "town=Ely"), func(context.Context) (service.Message, error) {
		return service.Message{}, service.NewFault(http.StatusBadGateway, "down")
	})
	wantFault(t, err, http.StatusBadGateway, "down")

	last := r.awaitEvents("default", 2)[1]
	wantEqual(t, "the last event", last.Type+" "+describeFields(last.Fields), "R.geo.find outcome=fault town=Ely")
}

func TestAWithheldFieldThatARuleNeedsCountsAsDropped(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	watcher := r.plan().Watcher(script{name: "order"}, nil)
	tooLong := strings.Repeat("x", maxFieldSize)
	answer := func(context.Context) (service.Message, error) { return service.Message{}, nil }
	for _, query := range []string{"id=1&note=" + tooLong, "id=" + tooLong} {
		_, err := watcher.Watch(beginRequest(t, request.State{}), requestOf(t, query), answer)
		must(t, err)
	}

	spaces, err := r.Spaces(t.Context(), "shop")
	must(t, err)
	wantEqual(t, "dropped", spaces[0].Dropped, 1)
}
