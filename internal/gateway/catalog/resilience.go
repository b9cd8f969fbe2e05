package catalog

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

var serviceBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 2 * time.Second, Jitter: 0.25}

// withRetries passes on no sink, since rows that have been streamed cannot be taken back.
func withRetries(next callFunc, allowed int) callFunc {
	return func(ctx context.Context, message service.Message, _ table.Sink) (reply service.Message, err error) {
		ended := serviceBackoff.Do(ctx, func(retries int) retry.Decision {
			reply, err = next(ctx, message, nil)
			if retries == allowed || !fault.IsTransient(err) {
				return retry.Decision{}
			}
			asked, hasTime := backend.RetryAfter(ctx, err)
			if !hasTime {
				return retry.Decision{}
			}
			_ = retry.Sleep(ctx, asked) // the backoff that follows notices the end
			return retry.Decision{Retry: true}
		})
		if ended == nil {
			return reply, err
		}
		f := fault.From(ended)
		f.Task = fault.From(err).Task // the one that used up the time
		return service.Message{}, f
	}
}

// withMemoryWaits lays a timeout to total_memory, and not to the backend, if the call has
// had to wait for that.
func withMemoryWaits(next callFunc) callFunc {
	return func(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
		budget := request.From(ctx).Budget
		waitsBefore := budget.MemoryWaits()
		reply, err := next(ctx, message, rows)
		if budget.MemoryWaits() > waitsBefore && errors.Is(err, context.DeadlineExceeded) {
			return service.Message{}, budget.TotalMemory.Refusal()
		}
		return reply, err
	}
}

func newBreaker(settings Breaker) circuitbreaker.CircuitBreaker[service.Message] {
	return circuitbreaker.NewBuilder[service.Message]().
		WithFailureThreshold(uint(settings.Failures)).
		WithSuccessThreshold(1).
		WithDelay(settings.OpenFor).
		Build()
}

// withBreaker refuses calls for a while after a run of failures, and then lets one through as a trial.
func withBreaker(next callFunc, breaker circuitbreaker.CircuitBreaker[service.Message], failures int) callFunc {
	return func(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
		if !breaker.TryAcquirePermit() {
			f := fault.New(http.StatusServiceUnavailable, "the breaker is open after %d failures in a row", failures)
			return service.Message{}, fault.Because(backend.ErrNotSent, f)
		}
		reply, err := next(ctx, message, rows)
		isOurs := isWeftsOwn(ctx, err)
		switch {
		case !isOurs && fault.IsTransient(err):
			breaker.RecordFailure()
		case !isOurs && (err == nil || backend.RefusalIn(err) != nil || fault.From(err).Status >= http.StatusInternalServerError):
			breaker.RecordSuccess() // the backend is there, whatever it said
		case breaker.IsHalfOpen():
			// Bad input or a client that left tells nothing. This frees the trial for another call.
			breaker.Open()
			breaker.HalfOpen()
		}
		return reply, err
	}
}

// isWeftsOwn reports whether a call failed for a reason that says nothing of its backend. It has
// passed a limit, had no turn, or its caller's time ran out before a plain loop would have made it.
func isWeftsOwn(ctx context.Context, err error) bool {
	wasAhead := err != nil && ctx.Err() != nil && fanout.IsAhead(ctx)
	return wasAhead || errors.Is(err, limits.ErrPassed) || errors.Is(err, backend.ErrThrottled)
}
