package backend

import (
	"context"
	"net/url"

	"github.com/weft/weft/internal/request"
)

// Caller is the service on whose behalf requests are made. A definition is shared by
// services with different settings, so the catalog says this anew for each call.
type Caller struct {
	// Credentials is nil if the service has none.
	Credentials *Credentials
	// Safe means that the service changes nothing, so its requests may be repeated.
	Safe bool
	// Visited, unless nil, is told where the requests go.
	Visited *Visited
}

type callerKey struct{}

// WithCaller returns the context for the requests of one service, which replaces that of
// any service further out. It makes the caller's credentials secrets of the request.
func WithCaller(ctx context.Context, caller *Caller) context.Context {
	if caller.Credentials != nil {
		request.From(ctx).Secrets.Add(caller.Credentials.secrets...)
	}
	return context.WithValue(ctx, callerKey{}, caller)
}

// CredentialsOf returns those of the caller, or nil.
func CredentialsOf(ctx context.Context) *Credentials {
	if caller, found := ctx.Value(callerKey{}).(*Caller); found {
		return caller.Credentials
	}
	return nil
}

func noteVisit(ctx context.Context, u *url.URL) {
	if caller, found := ctx.Value(callerKey{}).(*Caller); found && caller.Visited != nil {
		caller.Visited.add(u)
	}
}

// MayRepeat reports whether the caller is safe. Without a gateway there is no caller, and
// the answer is the default.
func MayRepeat(ctx context.Context, byDefault bool) bool {
	if caller, found := ctx.Value(callerKey{}).(*Caller); found {
		return caller.Safe
	}
	return byDefault
}
