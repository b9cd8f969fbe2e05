package backend

import (
	"context"

	"github.com/weft/weft/service"
)

// Session is what one call has of a login that many share.
type Session struct {
	// ID is equal for the calls that share the login.
	ID string
	// Cookies is the call's own copy, so what the backend sets later stays with that call.
	Cookies *Jar
	// Resume is [InSession] for this one.
	Resume func(ctx context.Context, work SessionWork) error
}

// SessionWork is given a request that has the inputs which the login fills.
type SessionWork func(ctx context.Context, filled service.Contents) error

// InSession does more work for a call whose session may have ended since. If the caller has a login
// and the work is refused, it logs in again and repeats the work, as it would for a call.
func InSession(ctx context.Context, work SessionWork) error {
	if s := callerOf(ctx).Session; s != nil {
		return s.Resume(ctx, work)
	}
	return work(ctx, service.Contents{})
}

// WithSession returns a context whose caller has another session.
func WithSession(ctx context.Context, s *Session) context.Context {
	caller := *callerOf(ctx)
	caller.Session = s
	return WithCaller(ctx, &caller)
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
