package monitor

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/nats"
)

func TestASubscriberPastTheLimitIsRefusedAndTheRestWorks(t *testing.T) {
	t.Parallel()
	r := startNATS(t, "max_bytes_required: true, max_consumers: 3").newRig().start(soonRule)
	r.emit("Q.order", "1")
	r.wantOutcome("violated", "1", "")

	// The evaluator and the actions have the other two.
	q := Query{Space: "shop", Verdicts: true, Limit: 10}
	deliveries := r.subscribe(q)
	_, _, err := r.Subscribe(t.Context(), q)
	wantFault(t, err, http.StatusServiceUnavailable, "max_consumers")

	// Nor does a new evaluator need one.
	r.Stop()
	r.subscribe(q)
	must(t, r.Start())
	r.emit("Q.order", "2")
	r.wantOutcome("violated", "2", "")
	for _, id := range []string{"1", "2"} {
		wantEqual(t, "call", receive(t, r.calls).Get("id"), id)
	}
	wantEqual(t, "delivered", strings.Contains(receive(t, deliveries).json, `{"id":"2"}`), true)
	wantEqual(t, "listed", len(r.page(q).Items), 2)
	wantEqual(t, "polled", len(r.awaitEvents("shop", 2)), 2)
}

func TestASubscriptionThatEndsFreesItsConsumer(t *testing.T) {
	t.Parallel()
	r := startNATS(t, "max_consumers: 3").newRig().start(soonRule)
	r.emit("Q.order", "1")
	r.wantOutcome("violated", "1", "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for range 3 {
		_, run, err := r.Subscribe(t.Context(), Query{Verdicts: true})
		must(t, err)
		run(ended, nil)
	}
}

func TestReadingDoesNotMakeTheDefaultStreamButFindsItLater(t *testing.T) {
	t.Parallel()
	r := newRig(t, nats.Config{Store: t.TempDir()}).start(paidRule)
	deliveries := r.subscribe(Query{Events: true})
	r.page(Query{Events: true, Limit: 1})
	_, err := r.Spaces(t.Context(), "")
	must(t, err)
	exists, err := r.stream(defaultSpace).Exists(t.Context())
	must(t, err)
	wantEqual(t, "it exists", exists, false)

	r.publish(cloudEvent("1", "unnamed", timed(time.Now())))
	wantEqual(t, "delivered", strings.Contains(receive(t, deliveries).json, `"unnamed"`), true)
}
