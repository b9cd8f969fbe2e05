package catalog

import (
	"context"
	"testing"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

func TestABreakerCountsOnlyTheBackendsFailures(t *testing.T) {
	ended := func(ctx context.Context) error { return fault.Ended(ctx) }
	shed := func(context.Context) error { return limits.NewLedger(1).Open().Spend(1) }
	for name, c := range map[string]struct {
		fail           func(context.Context) error
		isAhead, opens bool
	}{
		"the request timed out":             {fail: ended, opens: true},
		"it timed out before a call's turn": {fail: ended, isAhead: true},
		"the gateway had no memory":         {fail: shed},
	} {
		breaker := newBreaker(Breaker{Failures: 2, OpenFor: time.Hour})
		call := withBreaker(func(ctx context.Context, _ service.Message, _ table.Sink) (service.Message, error) {
			return service.Message{}, c.fail(ctx)
		}, breaker, 2)

		ctx, cancel := context.WithCancelCause(begin(t))
		cancel(limits.TimedOut("the request", time.Second))
		if c.isAhead {
			ctx, _ = fanout.NewPace(ctx).Govern(ctx)
		}
		breaker.RecordFailure()
		if _, err := call(ctx, service.Message{}, nil); err == nil || breaker.IsOpen() != c.opens {
			t.Errorf("%s: %v, and the breaker is %s", name, err, breaker.State())
		}
		// It has not counted as a success either.
		breaker.RecordFailure()
		if !breaker.IsOpen() {
			t.Errorf("%s: the run of failures was broken", name)
		}
	}
}
