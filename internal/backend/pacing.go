package backend

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

// maxOverloads is how often an adaptive fan-out repeats a call that its own width may
// have caused the backend to refuse.
const maxOverloads = 6

// overloadBackoff is short, because the window has shrunk by the time that a call comes back.
var overloadBackoff = retry.Backoff{First: 8 * time.Millisecond, Longest: 240 * time.Millisecond, Jitter: 1.0 / 3}

// paced makes an exchange. If an adaptive fan-out governs the call, it waits for a place
// in the origin's window, and comes back after a reply that says "too many".
func (c *Client) paced(ctx context.Context, r Request, p proof) (reply *Reply, err error) {
	origin := Origin(r.URL)
	if err := c.checkPermitted(r.URL, origin); err != nil {
		return nil, err
	}
	noteVisit(ctx, r.URL)
	if !fanout.IsAdaptive(ctx) {
		return c.exchange(ctx, r, p)
	}

	mayRepeat := MayRepeat(ctx, r.Method == http.MethodGet)
	ended := overloadBackoff.Do(ctx, func(retries int) retry.Decision {
		reply, err = c.exchangeInWindow(ctx, origin, r, p)
		if err != nil || !reply.isOverload() || !mayRepeat || retries == maxOverloads {
			return retry.Decision{}
		}
		if r.accepts(reply) || !fault.IsTransient(reply.StatusFault()) {
			return retry.Decision{}
		}
		// The backend's own refusal says more than a timeout would.
		asked := retryAfter(reply.Header)
		wait := asked + overloadBackoff.First<<retries
		if deadline, has := ctx.Deadline(); has && time.Until(deadline) < wait {
			return retry.Decision{}
		}
		_ = retry.Sleep(ctx, asked) // the backoff that follows notices the end
		return retry.Decision{Retry: true}
	})
	if ended != nil {
		return nil, ended
	}
	return reply, err
}

func (c *Client) exchangeInWindow(ctx context.Context, origin string, r Request, p proof) (*Reply, error) {
	slot, err := fanout.Enter(ctx, origin, r.Operation)
	if err != nil {
		return nil, err
	}
	outcome := fanout.Failed
	defer func() { slot.Leave(outcome) }()

	reply, err := c.exchange(ctx, r, p)
	if err != nil {
		return nil, err
	}
	if reply.isOverload() {
		outcome = fanout.Overloaded
	} else if reply.Status < http.StatusMultipleChoices {
		outcome = fanout.Answered
	}
	return reply, nil
}

func (r *Reply) isOverload() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable
}

// RetryAfter returns the wait that a fault asks for before another attempt, or zero. If there
// is no time for that, the caller should give up, and the fault hands the wait to the client.
func RetryAfter(ctx context.Context, err error) (wait time.Duration, hasTime bool) {
	if header := fault.From(err).HTTPHeader; header != nil {
		wait = retryAfter(*header)
	}
	deadline, hasDeadline := ctx.Deadline()
	return wait, wait == 0 || !hasDeadline || time.Until(deadline) >= wait
}

func retryAfter(header http.Header) time.Duration {
	asked := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(asked); err == nil {
		return max(0, time.Until(when))
	}
	return 0
}
