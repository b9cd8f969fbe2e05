package backend

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request/retry"
)

// maxOverloads is how often an adaptive fan-out repeats a call that its own
// width may have caused the backend to refuse.
const maxOverloads = 6

type safeKey struct{}

// WithSafety says whether the service that runs under ctx may repeat its calls.
func WithSafety(ctx context.Context, safe bool) context.Context {
	return context.WithValue(ctx, safeKey{}, safe)
}

// MayRepeat returns what WithSafety said, or else the default.
func MayRepeat(ctx context.Context, byDefault bool) bool {
	if safe, said := ctx.Value(safeKey{}).(bool); said {
		return safe
	}
	return byDefault
}

// paced makes an exchange within the origin's window, if a fan-out governs it.
func (c *Client) paced(ctx context.Context, r Request, credentials *Credentials) (*Reply, error) {
	origin := Origin(r.URL)
	if err := c.permits(r.URL, origin); err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		reply, governed, err := c.inWindow(ctx, origin, r, credentials)
		if err != nil || !governed || !reply.overloaded() || attempt == maxOverloads || !MayRepeat(ctx, r.Method == http.MethodGet) {
			return reply, err
		}
		wait := reply.retryAfter(5 * time.Millisecond << attempt)
		if deadline, has := ctx.Deadline(); has && time.Until(deadline) < wait {
			return reply, nil
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func (c *Client) inWindow(ctx context.Context, origin string, r Request, credentials *Credentials) (reply *Reply, governed bool, err error) {
	slot, err := fanout.Enter(ctx, origin, r.Operation)
	if err != nil {
		return nil, false, err
	}
	outcome := fanout.Failed
	defer func() { slot.Leave(outcome) }()
	switch reply, err = c.exchange(ctx, r, credentials); {
	case err != nil:
	case reply.overloaded():
		outcome = fanout.Overloaded
	case reply.Status < http.StatusMultipleChoices:
		outcome = fanout.Answered
	}
	return reply, slot != nil, err
}

func (r *Reply) overloaded() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable
}

// retryAfter is the wait that the backend asks for, plus up to twice backoff.
func (r *Reply) retryAfter(backoff time.Duration) time.Duration {
	wait, asked := backoff+rand.N(backoff), r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		return wait + time.Duration(seconds)*time.Second
	}
	if when, err := http.ParseTime(asked); err == nil {
		return wait + max(0, time.Until(when))
	}
	return wait
}
