package monitor

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/nats"
)

func TestCursorText(t *testing.T) {
	const text = "default.0.0~shop.12.3400"
	cursor, err := parseCursor(text)
	must(t, err)
	wantEqual(t, "written again", cursor.String(), text)
	wantEqual(t, "a listed space", cursor.in("shop"), nats.Position{Sequence: 12, Stored: 3400})
	wantEqual(t, "another", cursor.in("mall"), nats.Position{})

	// The space is a + that has been through a URL.
	cursor, err = ParseAfter("1970-01-01T01:00:02 01:00")
	must(t, err)
	wantEqual(t, "a time", cursor.in("shop"), nats.Position{Stored: int64(2 * time.Second)})

	for _, bad := range []string{"shop", "shop.1", "shop.1.2.3", "shop.-1.2", "shop.1.x", "shop.1.2~"} {
		_, err := ParseAfter(bad)
		wantFault(t, err, http.StatusBadRequest, "after: it is neither a cursor nor an RFC 3339 time")
	}
}

func TestPagesGiveEachEventOnceAcrossSpaces(t *testing.T) {
	r := startRig(t, t.TempDir(), paidRule)
	// One at a time, so that the two streams store them in this order.
	for i, kind := range []string{"Q.order", "Q.order", "Q.other", "Q.order", "Q.other"} {
		r.publish(cloudEvent(strconv.Itoa(i+1), kind))
	}

	q := Query{Events: true, After: Cursor{}, Limit: 2}
	for _, want := range []string{"1 2 true", "3 4 true", "5 ", " "} {
		page := r.page(q)
		wantEqual(t, "ids and truncation", idsOf(t, page)+" "+headerOf(page).Get("Weft-Truncated"), want)
		q.After = cursorOf(t, page)
	}

	latest := r.page(Query{Events: true, Limit: 3})
	wantEqual(t, "the latest", idsOf(t, latest)+" "+headerOf(latest).Get("Weft-Truncated"), "3 4 5 true")

	_, err := r.Page(t.Context(), Query{Space: "shoq", Events: true, Limit: 1})
	wantFault(t, err, http.StatusNotFound, `there is no space "shoq" here; did you mean shop?`)
}

func TestTheLatestOfATypeAreFoundFarBack(t *testing.T) {
	r := startRig(t, t.TempDir(), "space shop")
	events := []string{cloudEvent("a", "rare/one"), cloudEvent("b", "rare/two"), cloudEvent("c", "rare/one")}
	for i := range 50 {
		events = append(events, cloudEvent(strconv.Itoa(i), "common"))
	}
	r.publish(events...)

	for pattern, want := range map[string]string{"rare/one": "a c", "r*": "b c", "common": "48 49", "none": ""} {
		wantEqual(t, pattern, idsOf(t, r.page(Query{Events: true, Types: Patterns{pattern}, Limit: 2})), want)
	}
}

func TestASubscriptionResumesFromItsCursor(t *testing.T) {
	r := startRig(t, t.TempDir(), "space shop")
	r.publish(cloudEvent("old", "Q.a"))
	q := Query{Events: true, Types: Patterns{"Q.*"}}

	live := r.subscribe(q)
	r.publish(cloudEvent("1", "Q.a"), cloudEvent("other", "R.a"), cloudEvent("2", "Q.b"))
	first := receive(t, live)
	first.wantID(t, "1")
	receive(t, live).wantID(t, "2")

	var err error
	q.After, err = parseCursor(first.cursor)
	must(t, err)
	receive(t, r.subscribe(q)).wantID(t, "2")
}

// delivery is an item of a subscription, and the cursor that came with it.
type delivery struct{ json, cursor string }

func (d delivery) wantID(t *testing.T, id string) {
	t.Helper()
	if !strings.Contains(d.json, fmt.Sprintf(`"id":%q`, id)) {
		t.Errorf("got %s, want the event %s", d.json, id)
	}
}

// subscribe runs a subscription until the test ends.
func (r *rig) subscribe(q Query) <-chan delivery {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	r.t.Cleanup(running.Wait)
	r.t.Cleanup(cancel)

	_, run, err := r.Subscribe(ctx, q)
	must(r.t, err)
	deliveries := make(chan delivery, 100)
	running.Go(func() {
		run(ctx, func(item Item, next Cursor) error {
			deliveries <- delivery{json: string(item.Data), cursor: next.String()}
			return nil
		})
	})
	return deliveries
}
