package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/weft/weft/internal/request/fault"
)

// ErrThrottled is among the causes of a fault for a request whose turn did not come in time.
// That says nothing about the backend.
var ErrThrottled = fmt.Errorf("its turn did not come, so %w", ErrNotSent)

// Throttle makes requests wait their turn. Several services may share either of its limits,
// and either may be nil.
type Throttle struct {
	Rate        *Rate
	Concurrency *Concurrency
}

// Rate spreads requests evenly over time.
type Rate struct{ limiter *rate.Limiter }

// NewRate returns one that allows count requests in each period.
func NewRate(count int, period time.Duration) *Rate {
	return &Rate{rate.NewLimiter(rate.Limit(float64(count)/period.Seconds()), 1)}
}

// Concurrency bounds the requests that are under way at once. The first to wait is the first to go.
type Concurrency struct{ places *semaphore.Weighted }

// NewConcurrency returns one that allows that many.
func NewConcurrency(most int) *Concurrency { return &Concurrency{semaphore.NewWeighted(int64(most))} }

// wait returns when a request may be sent. The caller calls release once it has the reply.
// The rate comes second, or requests that had waited for a place could go in a burst.
func (t Throttle) wait(ctx context.Context) (release func(), err error) {
	release = func() {}
	if t.Concurrency != nil {
		if t.Concurrency.places.Acquire(ctx, 1) != nil {
			return nil, tooLate(ctx, "concurrency")
		}
		release = func() { t.Concurrency.places.Release(1) }
	}
	// This fails at once if the turn would come after the deadline.
	if t.Rate != nil && t.Rate.limiter.Wait(ctx) != nil {
		release()
		return nil, tooLate(ctx, "rate")
	}
	return release, nil
}

func tooLate(ctx context.Context, setting string) error {
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return fault.Ended(ctx)
	}
	f := fault.New(http.StatusGatewayTimeout, "under the service's %s, the call's turn does not come before its deadline", setting)
	return fault.Because(ErrThrottled, f)
}
