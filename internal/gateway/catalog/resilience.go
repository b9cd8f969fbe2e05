package catalog

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

func isTransient(err error) bool {
	f, is := errors.AsType[*service.Fault](err)
	return is && f.Transient
}

func withRetries(next call, retries int) call {
	executor := failsafe.With(retrypolicy.NewBuilder[service.Message]().
		HandleIf(func(_ service.Message, err error) bool { return isTransient(err) }).
		WithMaxRetries(retries).WithBackoff(50*time.Millisecond, 2*time.Second).WithJitterFactor(0.25).
		ReturnLastFailure().Build())
	return func(ctx context.Context, request service.Message) (service.Message, error) {
		var last error
		reply, err := executor.WithContext(ctx).Get(func() (reply service.Message, _ error) {
			reply, last = next(ctx, request)
			return reply, last
		})
		if err == nil || ctx.Err() == nil {
			return reply, err
		}
		// The library answers with the context's bare error, which names no task.
		ended := fault.Ended(ctx)
		if last != nil {
			ended.Task = fault.From(last).Task
		}
		return reply, ended
	}
}

func withBreaker(next call, settings Breaker) call {
	breaker := circuitbreaker.NewBuilder[service.Message]().
		WithFailureThreshold(uint(settings.Failures)).WithSuccessThreshold(1).WithDelay(settings.OpenFor).Build()
	return func(ctx context.Context, request service.Message) (service.Message, error) {
		if !breaker.TryAcquirePermit() {
			return service.Message{}, fault.Because(backend.ErrNotSent,
				fault.New(http.StatusServiceUnavailable, "the breaker is open after %d failures in a row", settings.Failures))
		}
		reply, err := next(ctx, request)
		switch {
		case isTransient(err):
			breaker.RecordFailure()
		case err == nil || fault.From(err).Status >= http.StatusInternalServerError:
			breaker.RecordSuccess() // the backend is there, whatever it said
		case breaker.IsHalfOpen():
			// Bad input or a client that left tells nothing. This frees the trial for another call.
			breaker.Open()
			breaker.HalfOpen()
		}
		return reply, err
	}
}
