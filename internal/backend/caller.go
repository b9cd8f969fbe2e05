package backend

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/soap/wss"
)

// Caller is the service on whose behalf requests are made. A definition is shared by
// services with different settings, so the catalog says this anew for each call.
type Caller struct {
	// Credentials is nil if the service has none.
	Credentials *Credentials
	// Header goes wherever credentials do, in place of the request's own values. A name with
	// no values is taken out.
	Header http.Header
	// HasAccountInHeader means that Header has credentials which are the same for every client.
	HasAccountInHeader bool
	// Session has the cookies of the service's login. It is nil if there is none.
	Session *Session
	// Safe means that the service changes nothing, so its requests may be repeated.
	Safe bool
	// WritesByGet means that even its GETs may change something.
	WritesByGet bool
	// MTOM, unless nil, says whether SOAP requests are sent as MTOM, whatever their WSDL asks for.
	MTOM *bool
	// WSS says how its SOAP requests are signed, and their replies verified.
	WSS wss.Policy
	// Faults give statuses to the backend's refusals.
	Faults FaultRules
	// Throttle holds each request until it is its turn.
	Throttle Throttle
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

// nobody is the caller where there is no gateway.
var nobody = new(Caller)

func callerOf(ctx context.Context) *Caller {
	if caller, found := ctx.Value(callerKey{}).(*Caller); found {
		return caller
	}
	return nobody
}

// Identity returns a text that is equal for callers whom a backend cannot tell apart. It holds secrets.
func Identity(ctx context.Context) string {
	caller := callerOf(ctx)
	// fmt prints a map in the order of its keys.
	return fmt.Sprintf("%q %q %q", caller.Credentials.Version(), caller.Header, caller.Session.id())
}

func noteVisit(ctx context.Context, u *url.URL) {
	if visited := callerOf(ctx).Visited; visited != nil {
		visited.add(u)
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

// SendsMTOM returns the default unless the caller has a setting.
func SendsMTOM(ctx context.Context, byDefault bool) bool {
	if setting := callerOf(ctx).MTOM; setting != nil {
		return *setting
	}
	return byDefault
}

// WSSOf returns the caller's policy for SOAP messages.
func WSSOf(ctx context.Context) wss.Policy { return callerOf(ctx).WSS }

// HasOwnAccount reports whether the caller logs in to its backend, and so is not just speaking for a client.
func HasOwnAccount(ctx context.Context) bool {
	caller := callerOf(ctx)
	return caller.Credentials != nil || caller.Session != nil || caller.HasAccountInHeader
}

// HeaderOf returns the headers that the caller adds to its requests, which must not be changed.
func HeaderOf(ctx context.Context) http.Header { return callerOf(ctx).Header }
