package backend

import (
	"context"
	"sync/atomic"
)

// Tally counts the requests of a call, so that one which has lost its login knows whether it
// can start again. It is safe for concurrent use.
type Tally struct {
	outer *Tally // may be nil
	// writes are the requests that may have changed something.
	requests, writes atomic.Int64
}

type tallyKey struct{}

// WithTally returns a context whose requests are counted, also those of services that are called under it.
func WithTally(ctx context.Context) (context.Context, *Tally) {
	t := &Tally{outer: tallyOf(ctx)}
	return context.WithValue(ctx, tallyKey{}, t), t
}

// WithoutTally returns the context for work that is no part of the call, such as a login.
func WithoutTally(ctx context.Context) context.Context {
	return context.WithValue(ctx, tallyKey{}, (*Tally)(nil))
}

func tallyOf(ctx context.Context) *Tally {
	t, _ := ctx.Value(tallyKey{}).(*Tally)
	return t
}

// counted is how one request was counted.
type counted struct {
	in      *Tally // the innermost, or nil
	isWrite bool
}

func count(ctx context.Context, method string) counted {
	caller := callerOf(ctx)
	c := counted{in: tallyOf(ctx), isWrite: !caller.Safe && (!isRead(method) || caller.WritesByGet)}
	for t := c.in; t != nil; t = t.outer {
		t.requests.Add(1)
		if c.isWrite {
			t.writes.Add(1)
		}
	}
	return c
}

// Has reports whether the request that was refused is one of those counted.
func (t *Tally) Has(refusal *Refusal) bool {
	for in := refusal.reply.counted.in; in != nil; in = in.outer {
		if in == t {
			return true
		}
	}
	return false
}

// MayHaveWritten reports whether any write was sent but the one that was refused. With a nil
// refusal, that one is known only if there was no other request.
func (t *Tally) MayHaveWritten(refusal *Refusal) bool {
	isWriteRefused := t.requests.Load() == 1
	if refusal != nil {
		isWriteRefused = refusal.reply.counted.isWrite
	}
	if isWriteRefused {
		return t.writes.Load() > 1
	}
	return t.writes.Load() > 0
}
