package backend

import (
	"context"
	"sync"
)

// Session is what one call has of a login that many share.
type Session struct {
	// ID is equal for the calls that share the login.
	ID string
	// Cookies is the call's own copy, so what the backend sets later stays with that call.
	Cookies *Jar
}

func (s *Session) id() string {
	if s == nil {
		return ""
	}
	return s.ID
}

func (s *Session) cookies() *Jar {
	if s == nil {
		return nil
	}
	return s.Cookies
}

// Writes counts the requests that may have changed something, so that a call which has lost its
// login knows whether it can start again. It is safe for concurrent use.
type Writes struct {
	outer *Writes // may be nil

	mu          sync.Mutex
	sent        int
	endsInWrite bool
}

type writesKey struct{}

// CountWrites returns a context whose requests are counted, also those of services that are called under it.
func CountWrites(ctx context.Context) (context.Context, *Writes) {
	w := &Writes{outer: writesOf(ctx)}
	return context.WithValue(ctx, writesKey{}, w), w
}

// WithoutWrites returns a context whose requests are not counted, for a login.
func WithoutWrites(ctx context.Context) context.Context {
	return context.WithValue(ctx, writesKey{}, (*Writes)(nil))
}

func writesOf(ctx context.Context) *Writes {
	w, _ := ctx.Value(writesKey{}).(*Writes)
	return w
}

func (w *Writes) count(isWrite bool) {
	for ; w != nil; w = w.outer {
		w.mu.Lock()
		w.endsInWrite = isWrite
		if isWrite {
			w.sent++
		}
		w.mu.Unlock()
	}
}

// AnyAccepted reports whether a write was sent other than the latest request, which was refused.
func (w *Writes) AnyAccepted() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent > 1 || w.sent == 1 && !w.endsInWrite
}
