package catalog

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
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

func TestAWaitForMemoryIsNoTimeoutOfTheBackend(t *testing.T) {
	const size = 60 << 20
	for name, c := range map[string]struct{ request, service, takes time.Duration }{
		"the service's timeout": {request: time.Hour, service: time.Second, takes: 1500 * time.Millisecond},
		"the request's timeout": {request: time.Second, takes: time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ledger := limits.NewLedger(100 << 20)
			other := ledger.Open()
			if err := other.Spend(size); err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(1500*time.Millisecond, other.Close)
			reads := func(ctx context.Context, _ guard.Call) (service.Message, error) {
				if err := request.From(ctx).Budget.Spend(size); err != nil {
					return service.Message{}, err
				}
				return service.Message{}, fault.Ended(ctx)
			}
			settings := Settings{Timeout: &c.service, Breaker: &Breaker{Failures: 1, OpenFor: time.Hour}}
			entry := decorated(kindFunc{signature: service.Signature{Name: "s"}, answer: reads}, settings)

			ctx, end := request.State{}.Begin(t.Context(), limits.Limits{Timeout: c.request, TotalMemory: ledger})
			defer end()
			start := time.Now()
			_, err := entry.Call(ctx, service.Message{})
			isShed := strings.Contains(fault.From(err).Message, "total_memory limit of 100 MiB")
			if !isShed || entry.state.isOpen() || time.Since(start) != c.takes {
				t.Errorf("%s: %v after %s, and the breaker is %s", name, err, time.Since(start), entry.state.breaker.State())
			}
		})
	}
}
