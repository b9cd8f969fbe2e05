package monitor

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request"
)

func TestTheLongestLaneGivesWay(t *testing.T) {
	n := namedNode()
	m := New(n, Config{}, nil)
	e := n.newEvent(beginRequest(t, request.State{}), n.participant("order"), "Q.order", nil)
	for _, space := range []string{"stuck", "shop"} {
		for range 10 {
			n.outbox.put(e, []destination{{stream: m.stream(space)}}, 6*int64(e.Size()))
		}
	}
	wantEqual(t, "waiting", fmt.Sprint(n.outbox.waiting()), "map[shop:3 stuck:3]")
	wantEqual(t, "dropped", n.stats.problemCount("stuck", dropped), 7)
}

func TestASpaceThatNATSRefusesFailsAlone(t *testing.T) {
	t.Parallel()
	const auditRules = "space audit\nrule Seen: when Q.order(id) expect Q.never(id) within 1ms"
	server := startNATS(t, "max_streams: 3") // two are buckets
	r := server.newRig().start(soonRule)
	r.awaitJoin()
	r.loadRules(soonRule, auditRules)

	r.emit("Q.order", "1")
	r.wantOutcome("violated", "1", "")
	eventually(t, "its health tells", func() bool { return !r.Health().OK })
	health := r.Health()
	for _, problem := range health.Problems {
		if !strings.HasPrefix(problem, "space audit: ") || !strings.Contains(problem, "max_streams") {
			t.Errorf("a problem is %q", problem)
		}
	}
	wantEqual(t, "waiting", health.Waiting, 1)

	spaces, err := r.Spaces(t.Context(), "")
	must(t, err)
	for _, s := range spaces {
		wantEqual(t, s.Name+" has problems", len(s.Problems) > 0, s.Name == "audit")
	}
	page := r.page(Query{Verdicts: true, Limit: 10})
	wantEqual(t, "listed", fmt.Sprint(len(page.Items), " ", headerOf(page).Get("Weft-Refused")), "1 audit")
	_, err = r.Page(t.Context(), Query{Space: "audit", Verdicts: true, Limit: 10})
	wantFault(t, err, http.StatusServiceUnavailable, "max_streams")
	_, err = r.Publish(beginRequest(t, request.State{}), orderAt("2", time.Now()), nil)
	wantFault(t, err, http.StatusServiceUnavailable, "the event store refuses the space audit")
	r.wantOutcome("violated", "2", "")

	server.setLimits("max_streams: 4")
	wantEqual(t, "the space of the event that waited", receive(t, r.verdicts).Space, "audit")
	eventually(t, "it is healthy again", func() bool { return r.Health().OK })
}

func TestAnEventThatIsTooLargeForNATSHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := startNATS(t, "").newRig().start(paidRule)
	large := strings.Repeat("x", 40_000)
	r.emit("Q.order", large)
	r.emit("Q.order", "small")
	wantEqual(t, "stored", r.awaitEvents("shop", 1)[0].Fields[0], event.Field{Name: "id", Text: "small"})
	wantEqual(t, "dropped", r.Health().Dropped, 1)

	_, err := r.Publish(beginRequest(t, request.State{}), cloudEvent("1", "Q.pay", `"data":{"id":"`+large+`"}`), nil)
	wantFault(t, err, http.StatusRequestEntityTooLarge, "max_payload")
}

func TestHealthTellsOfALostConnection(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	r := server.newRig().start(paidRule)
	r.awaitJoin()
	wantEqual(t, "at first", fmt.Sprint(r.Health()), "{true [] 0 0}")

	server.Shutdown()
	eventually(t, "its health tells", func() bool { return strings.Contains(fmt.Sprint(r.Health().Problems), "NATS is not connected") })
	r.emit("Q.order", "1")
	if health := r.Health(); health.OK || health.Waiting != 1 || strings.Contains(fmt.Sprint(health), "hush") {
		t.Errorf("got %+v", health)
	}
}

func TestSettingsThatNATSRefusesAreReported(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "max_file: 32M")
	before := server.newRig().start(soonRule)
	before.awaitJoin()
	before.shutDown()

	r := server.newRig()
	r.Size = 64 << 20
	r.Monitor = New(r.node, r.Config, r.current.Load)
	r.start(soonRule).emit("Q.order", "1")
	r.wantOutcome("violated", "1", "")
	spaces, err := r.Spaces(t.Context(), "shop")
	must(t, err)
	if problems := fmt.Sprint(spaces[0].Problems); !strings.Contains(problems, "applying the settings: ") {
		t.Errorf("the problems are %s", problems)
	}
}

func TestAPostIsStoredThoughItsClientHangsUp(t *testing.T) {
	t.Parallel()
	r := startRig(t, t.TempDir(), paidRule)
	gone, hangUp := context.WithCancel(beginRequest(t, request.State{}))
	hangUp()
	_, err := r.Publish(gone, orderAt("1", time.Now()), nil)
	must(t, err)
	wantEqual(t, "stored", idsOf(t, r.page(Query{Events: true, Limit: 9})), "o1")
}

func TestAPostThatFailsMakesItsDeadlineInconclusive(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "max_streams: 2") // both are buckets
	r := server.newRig().start(soonRule)
	then := time.Now()
	_, err := r.Publish(beginRequest(t, request.State{}), paymentAt("1", then.Add(time.Millisecond)), nil)
	wantFault(t, err, http.StatusServiceUnavailable, "max_streams")

	server.setLimits("")
	r.awaitJoin()
	r.publish(orderAt("1", then), orderAt("2", then.Add(time.Second/10)))
	r.wantOutcome("inconclusive", "1", "events may be missing: a post could not be stored")
	r.wantOutcome("violated", "2", "")
}

func TestALaneWithoutRulesTakesTheSettingsOfAReload(t *testing.T) {
	n := namedNode()
	e := n.newEvent(beginRequest(t, request.State{}), n.participant("order"), "Q.order", nil)
	for range 2 {
		stream := New(n, Config{}, nil).stream(defaultSpace)
		n.outbox.put(e, []destination{{stream: stream}}, 1<<20)
		wantEqual(t, "it has the latest stream", n.outbox.lanes[defaultSpace].beginRound().stream == stream, true)
	}
}
