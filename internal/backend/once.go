package backend

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

var errNotResent = errors.New("the connection ended after the request was sent, and the call is not safe to send again")

// MayResend reports whether a request that may have reached its server can be sent again.
func MayResend(req *http.Request) bool { return MayRepeat(req.Context(), isRead(req.Method)) }

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// atMostOnce keeps net/http from sending an unsafe request twice.
//
// If a connection that has been used before ends with no reply, net/http tries the next idle one.
// It does so for a GET, and for any request with an Idempotency-Key, and has no setting against that.
type atMostOnce struct{ transport http.RoundTripper }

func (a atMostOnce) RoundTrip(req *http.Request) (*http.Response, error) {
	hasKey := req.Header["Idempotency-Key"] != nil || req.Header["X-Idempotency-Key"] != nil
	if !isRead(req.Method) && !hasKey || MayResend(req) {
		return a.transport.RoundTrip(req)
	}

	// The body is read after this returns, so the context has to end with its parent.
	ctx, stop := context.WithCancelCause(req.Context())
	var isSent atomic.Bool
	trace := &httptrace.ClientTrace{
		// HTTP/2 has no Host field. It repeats only what the server says that it has not looked at.
		WroteHeaderField: func(name string, _ []string) {
			if name == "Host" {
				isSent.Store(true)
			}
		},
		GotConn: func(next httptrace.GotConnInfo) {
			if isSent.Load() {
				stop(errNotResent)
				next.Conn.Close() // the request would be written before the context is looked at
			}
		},
	}
	response, err := a.transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil && isSent.Load() {
		// Flattened, so that a failure to connect again does not pass for nothing sent.
		return nil, errors.New(err.Error())
	}
	return response, err
}
