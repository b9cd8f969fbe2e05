package monitor

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/vclock"
)

func TestARepeatedEventIsStoredOnce(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	r.publish(cloudEvent("1", "Q.order"), cloudEvent("2", "Q.order"), cloudEvent("1", "Q.order"))
	r.publish(cloudEvent("2", "Q.order"), strings.Replace(cloudEvent("1", "Q.order"), "till", "web", 1))

	var got []string
	for _, e := range eventsOf(t, r.page(Query{Events: true, Limit: 10})) {
		got = append(got, e.Source+"/"+e.ID)
	}
	wantEqual(t, "stored", strings.Join(got, " "), "till/1 till/2 web/1")
}

func TestPostedEventsGetTheirSpaceTimeAndClock(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	clock := vclock.NewCarrier(vclock.Clock{{Name: "client", Events: 4}})
	body := batchOf(
		cloudEvent("named", "Q.order"),
		cloudEvent("unnamed", "Q.other"),
		cloudEvent("placed", "Q.other", `"weftspace":"shop"`, `"weftclock":"till=2"`))
	_, err := r.Publish(beginRequest(t, request.State{Clock: clock}), body, nil)
	must(t, err)

	wantEqual(t, "default", idsOf(t, r.page(Query{Space: "default", Events: true, Limit: 10})), "unnamed")
	shop := r.page(Query{Space: "shop", Events: true, Limit: 10})
	wantEqual(t, "shop", idsOf(t, shop), "named placed")

	events := eventsOf(t, shop)
	wantEqual(t, "the times' distance", events[1].Time.Sub(events[0].Time), 2*time.Nanosecond)
	wantEqual(t, "without a clock", events[0].Heard.String(), "client=4")
	wantEqual(t, "with a clock", events[1].Clock.String()+events[1].Heard.String(), "till=2")
}

func TestARefusedBatchStoresNothing(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	good := cloudEvent("1", "Q.order")
	future := `"time":"` + time.Now().Add(time.Hour).Format(time.RFC3339) + `"`
	large := `"data":{"a":"` + strings.Repeat("x", event.MaxSize) + `"}`
	const (
		bad       = http.StatusBadRequest
		forbidden = http.StatusForbidden
		tooLarge  = http.StatusRequestEntityTooLarge
	)
	for _, c := range []struct {
		body, message string
		accept        Patterns
		status        int
	}{
		{body: "", status: bad, message: "the body is not JSON"},
		{body: "[" + good, status: bad, message: "the body is not JSON"},
		{body: good + good, status: bad, message: "text follows the JSON value"},
		{body: batchOf(good, `{"specversion":"1.0"}`), status: bad, message: "event 2 of the batch: "},
		{body: cloudEvent("1", "Q.order", future), status: bad, message: "time: it is more than 5m0s ahead"},
		{body: cloudEvent("1", "Q.order", `"weftspace":"mall"`), status: bad, message: "there is no space mall here"},
		{body: cloudEvent("1", "Q.order", large), status: tooLarge, message: "at most 64 KiB"},
		{body: batchOf(slices.Repeat([]string{good}, maxBatch+1)...), status: tooLarge, message: "at most 10000 events"},
		{body: good, accept: Patterns{"R.*"}, status: forbidden, message: "type: Q.order is not among"},
		{body: cloudEvent("1", "AS.a.b"), status: forbidden, message: "type: AS.a.b is not among"},
		{body: cloudEvent("1", "AS.a.b"), accept: Patterns{"*"}, status: forbidden, message: "type: AS.a.b is not among"},
		{body: cloudEvent("1", assignmentURL), accept: Patterns{"AS.*"}, status: bad, message: "space must name one"},
	} {
		_, err := r.Publish(beginRequest(t, request.State{}), c.body, c.accept)
		wantFault(t, err, c.status, c.message)
	}
	wantEqual(t, "stored", idsOf(t, r.page(Query{Events: true, Limit: 10})), "")

	r.shutDown()
	_, err := r.Publish(beginRequest(t, request.State{}), good, nil)
	wantFault(t, err, http.StatusServiceUnavailable, "the event store is not available")
}
