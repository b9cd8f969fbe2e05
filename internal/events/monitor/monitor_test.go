package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// patience turns a hang into a failure.
const patience = 30 * time.Second

const paidRule = "rule Paid: when Q.order(id) expect Q.pay(id) within 1h"

// rig is a monitor of the space shop.
type rig struct {
	*Monitor
	t *testing.T
	// verdicts are those that are announced, and calls the inputs of the service notify.
	verdicts chan *rules.Verdict
	calls    chan url.Values
	current  atomic.Pointer[Plan]
	// refuse, unless nil, gives the fault of each call of notify.
	refuse func(inputs url.Values) error
}

// startRig runs a monitor with these rules on an embedded server, until the test ends or shutDown is called.
func startRig(t *testing.T, folder, rulesText string, record ...string) *rig {
	t.Helper()
	r := newRig(t, nats.Config{Store: folder})
	r.Record = record
	return r.start(rulesText)
}

// newRig returns one whose settings can still be changed.
func newRig(t *testing.T, where nats.Config) *rig {
	r := &rig{t: t, verdicts: make(chan *rules.Verdict, 100), calls: make(chan url.Values, 100)}
	config := Config{
		Settings: nats.Settings{Retain: time.Hour, Size: 16 << 20, Deduplicate: time.Minute},
		Lateness: 10 * time.Millisecond,
		Buffer:   1 << 20,
		Keep:     1000,
		Begin: func(ctx context.Context, state request.State) (context.Context, context.CancelFunc) {
			return state.Begin(ctx, limits.Limits{})
		},
		Announce: func(v *rules.Verdict) { r.verdicts <- v },
		Log:      slog.New(slog.DiscardHandler),
	}
	r.Monitor = New(NewNode(where), config, r.current.Load)
	return r
}

func (r *rig) start(rulesTexts ...string) *rig {
	r.t.Helper()
	r.loadRules(rulesTexts...)
	must(r.t, r.Start())
	r.t.Cleanup(r.shutDown)
	return r
}

// loadRules takes the texts of files. The services notify, order and pay exist.
func (r *rig) loadRules(texts ...string) {
	r.t.Helper()
	spaces := map[string]*rules.Space{}
	for _, text := range texts {
		space, err := rules.Parse("shop.rules", []byte(text))
		must(r.t, err)
		spaces[space.Name] = space
	}
	plan, err := r.Plan(spaces, nil, func(name string) service.Service {
		if !slices.Contains([]string{"notify", "order", "pay"}, name) {
			return nil
		}
		return guard.Standalone(notifier{r})
	})
	must(r.t, err)
	r.current.Store(plan)
}

// shutDown returns once every action has ended. It may be called twice.
func (r *rig) shutDown() {
	r.Stop()
	must(r.t, r.node.Destruct())
}

// notifier is a service that reports its inputs.
type notifier struct{ *rig }

func (notifier) Signature() service.Signature {
	return service.Signature{Name: "notify", Generic: true}
}

func (n notifier) Answer(_ context.Context, call guard.Call) (service.Message, error) {
	n.calls <- call.Message.Inputs()
	if n.refuse != nil {
		return service.Message{}, n.refuse(call.Message.Inputs())
	}
	return service.Message{}, nil
}

// beginRequest starts a request with this state, which gets a clock if it has none.
func beginRequest(t *testing.T, state request.State) context.Context {
	if state.Clock == nil {
		state.Clock = vclock.NewCarrier(nil)
	}
	ctx, cancel := state.Begin(t.Context(), limits.Limits{Timeout: patience})
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func wantFault(t *testing.T, err error, status int, message string) {
	t.Helper()
	f, isFault := errors.AsType[*service.Fault](err)
	if !isFault || f.Status != status || !strings.Contains(f.Message, message) {
		t.Errorf("got %#v, want a fault %d that says %q", err, status, message)
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// eventually polls for a state that nothing announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for ticks := time.Tick(10 * time.Millisecond); !holds(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatal("never happened:", what)
		}
	}
}

// cloudEvent returns one from the source till. More is further attributes, as JSON members.
func cloudEvent(id, kind string, more ...string) string {
	required := fmt.Sprintf(`"specversion":"1.0","source":"till","id":%q,"type":%q`, id, kind)
	return "{" + strings.Join(append([]string{required}, more...), ",") + "}"
}

func batchOf(events ...string) string { return "[" + strings.Join(events, ",") + "]" }

// publish posts events as one batch, and so they are stored when it returns.
func (r *rig) publish(events ...string) {
	r.t.Helper()
	count, err := r.Publish(beginRequest(r.t, request.State{}), batchOf(events...), nil)
	must(r.t, err)
	wantEqual(r.t, "events accepted", count, len(events))
}

func (r *rig) page(q Query) *Page {
	r.t.Helper()
	page, err := r.Page(beginRequest(r.t, request.State{}), q)
	must(r.t, err)
	return page
}

// awaitEvents makes long polls from the start of a space, until they have given so many events.
func (r *rig) awaitEvents(space string, count int) []*event.Event {
	r.t.Helper()
	q := Query{Space: space, Events: true, After: Cursor{}, Limit: 100, Wait: patience}
	var events []*event.Event
	for len(events) < count {
		page := r.page(q)
		if len(page.Items) == 0 {
			r.t.Fatalf("only %d of %d events came", len(events), count)
		}
		events = append(events, eventsOf(r.t, page)...)
		q.After = cursorOf(r.t, page)
	}
	return events
}

func eventsOf(t *testing.T, page *Page) []*event.Event {
	t.Helper()
	var events []*event.Event
	must(t, json.Unmarshal(page.JSON(), &events))
	return events
}

// idsOf returns the ids of a page's events, with spaces between.
func idsOf(t *testing.T, page *Page) string {
	t.Helper()
	var ids []string
	for _, e := range eventsOf(t, page) {
		ids = append(ids, e.ID)
	}
	return strings.Join(ids, " ")
}

func headerOf(page *Page) http.Header {
	header := http.Header{}
	page.Describe(header)
	return header
}

// cursorOf takes the cursor from a page as a client would.
func cursorOf(t *testing.T, page *Page) Cursor {
	t.Helper()
	cursor, err := ParseAfter(headerOf(page).Get("Weft-Cursor"))
	must(t, err)
	return cursor
}

func describeVerdict(v *rules.Verdict) string {
	return fmt.Sprint(v.Space, " ", v.Rule, " ", v.Outcome, " ", v.Bindings.ByName(), " ", v.Witnesses)
}

func TestAMissedDeadlineGivesOneVerdictAndOneCall(t *testing.T) {
	const text = `
		rule Paid: when Q.order(id) expect Q.pay(id) within 50ms
		on violated Paid call notify`
	r := startRig(t, t.TempDir(), text)
	r.publish(cloudEvent("o2", "Q.order", `"data":{"id":2}`))

	violation := receive(t, r.verdicts)
	wantEqual(t, "verdict", describeVerdict(violation), "shop Paid violated map[id:2] [o2]")
	wantEqual(t, "call", receive(t, r.calls).Encode(), "id=2&rule=Paid&verdict=violated")

	stored := r.page(Query{Verdicts: true, Outcome: rules.Violated, Rule: "Paid", Limit: 10})
	if len(stored.Items) != 1 || !stored.Items[0].IsVerdict() || stored.Items[0].ID != violation.ID {
		t.Errorf("the stored violations are %s", stored.JSON())
	}

	// A repeat would come before the verdict and the call for a later order.
	r.publish(cloudEvent("o3", "Q.order", `"data":{"id":3}`))
	wantEqual(t, "second verdict", describeVerdict(receive(t, r.verdicts)), "shop Paid violated map[id:3] [o3]")
	wantEqual(t, "second call", receive(t, r.calls).Get("id"), "3")
	r.shutDown()
	wantEqual(t, "further verdicts and calls", len(r.verdicts)+len(r.calls), 0)
}

func TestAnOpenObligationSurvivesARestart(t *testing.T) {
	folder := t.TempDir()
	before := startRig(t, folder, paidRule)
	before.publish(
		cloudEvent("o1", "Q.order", `"data":{"id":1}`),
		cloudEvent("o2", "Q.order", `"data":{"id":2}`),
		cloudEvent("p2", "Q.pay", `"data":{"id":2}`))
	wantEqual(t, "verdict before", describeVerdict(receive(t, before.verdicts)), "shop Paid satisfied map[id:2] [o2 p2]")
	before.shutDown()

	after := startRig(t, folder, paidRule)
	after.publish(cloudEvent("p1", "Q.pay", `"data":{"id":1}`))
	wantEqual(t, "verdict after", describeVerdict(receive(t, after.verdicts)), "shop Paid satisfied map[id:1] [o1 p1]")
	wantEqual(t, "verdicts stored", len(after.page(Query{Verdicts: true, Limit: 10}).Items), 2)

	spaces, err := after.Spaces(t.Context(), "shop")
	must(t, err)
	shop := spaces[0]
	wantEqual(t, "overview", fmt.Sprint(shop.Rules, shop.Types, shop.Evaluating), "[Paid] [{Q.order 2} {Q.pay 2}] true")
}

func TestAMonitorStartsAgainAfterAStop(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	must(t, r.Start()) // which does nothing while it runs
	r.publish(cloudEvent("o1", "Q.order", `"data":{"id":1}`))
	eventually(t, "it evaluates", r.isEvaluating)
	r.Stop()
	wantEqual(t, "evaluating after the stop", r.isEvaluating(), false)

	must(t, r.Start())
	r.publish(cloudEvent("p1", "Q.pay", `"data":{"id":1}`))
	wantEqual(t, "verdict", describeVerdict(receive(t, r.verdicts)), "shop Paid satisfied map[id:1] [o1 p1]")
}
