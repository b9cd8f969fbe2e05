// Package retry waits, and tries a call again.
//
// Everything in Weft that repeats a failed call does so with [Backoff.Do]. The caller
// decides after each attempt whether to go on, and failsafe-go does the waiting.
package retry

import (
	"cmp"
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"

	"github.com/weft/weft/internal/request/fault"
)

// Backoff is the waits between attempts. They double from First up to Longest.
type Backoff struct {
	First   time.Duration
	Longest time.Duration
	// Jitter is the share by which each wait varies at random, up or down, so that
	// calls that failed together do not all come back together.
	Jitter float64
}

// Decision is what to do after an attempt. The zero value is to stop.
type Decision struct {
	Retry bool
	// Wait, unless zero, replaces the backoff's own wait.
	Wait time.Duration
}

// Do calls attempt, with the number of retries so far, until it decides to stop. The
// attempt keeps its own results. Do fails only if ctx ends while a retry is wanted.
func (b Backoff) Do(ctx context.Context, attempt func(retries int) Decision) error {
	// Most calls need one attempt, and should not pay for a policy.
	decision := attempt(0)
	if !decision.Retry {
		return nil
	}

	executor := failsafe.With(b.policy()).WithContext(ctx)
	// The library's only error is the context's, and decision says whether that matters.
	_, _ = executor.GetWithExecution(func(execution failsafe.Execution[Decision]) (Decision, error) {
		if execution.IsRetry() {
			decision = attempt(execution.Retries())
		}
		return decision, nil
	})
	if decision.Retry {
		return fault.Ended(ctx)
	}
	return nil
}

func (b Backoff) policy() retrypolicy.RetryPolicy[Decision] {
	const unset = -1 // to failsafe-go, no limit or no delay of our own
	wait := func(attempt failsafe.ExecutionAttempt[Decision]) time.Duration {
		return cmp.Or(attempt.LastResult().Wait, unset)
	}
	return retrypolicy.NewBuilder[Decision]().
		HandleIf(func(d Decision, _ error) bool { return d.Retry }).
		WithMaxRetries(unset).
		WithBackoff(b.First, b.Longest).
		WithJitterFactor(b.Jitter).
		WithDelayFunc(wait).
		Build()
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return fault.Ended(ctx)
	}
}
