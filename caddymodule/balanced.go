package caddymodule

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// balanced is a transport that sends each request through reverse_proxy.
type balanced struct{ proxy *reverseproxy.Handler }

// proxied is the state of one request through reverse_proxy, and its ResponseWriter.
type proxied struct {
	header  http.Header
	status  int
	body    []byte
	bodyErr error
	sent    bool
}

// proxiedKey lets wholeReplies, which is under reverse_proxy, find the request's proxied.
type proxiedKey struct{}

// noServer stands where reverse_proxy looks up trusted proxies and log settings.
var noServer = &caddyhttp.Server{}

func (p *proxied) Header() http.Header            { return p.header }
func (p *proxied) WriteHeader(status int)         { p.status = status }
func (p *proxied) Write(data []byte) (int, error) { return len(data), nil }
func (p *proxied) Flush()                         {}

func (b balanced) RoundTrip(req *http.Request) (*http.Response, error) {
	p := &proxied{header: http.Header{}}
	ctx := context.WithValue(req.Context(), proxiedKey{}, p)
	inbound := req.WithContext(ctx) // reverse_proxy copies the headers itself
	inbound.URL = new(*req.URL)
	inbound.URL.Scheme = "" // the upstream decides on TLS
	inbound.URL.User = nil
	// reverse_proxy writes to the request's replacer and variables, which are plain
	// maps. Calls run in parallel, so each needs its own.
	inbound = caddyhttp.PrepareRequest(inbound, caddy.NewReplacer(), p, noServer)
	keepForwarded(inbound)
	err := b.proxy.ServeHTTP(p, inbound, nil)
	err = cmp.Or(ctx.Err(), err, p.bodyErr) // to reverse_proxy, a cancelled request is a 499 and no error
	switch {
	case err != nil && !p.sent:
		return nil, fmt.Errorf("%w: %w", backend.ErrNotSent, err)
	case err != nil:
		// Flattened, so that a refused connection on a later try does not pass for nothing sent.
		return nil, cmp.Or(p.bodyErr, errors.New(err.Error()))
	}
	return &http.Response{
		StatusCode:    p.status,
		Header:        p.header,
		Request:       req,
		ContentLength: int64(len(p.body)),
		Body:          backend.Buffered{Buffer: bytes.NewBuffer(p.body)},
	}, nil
}

var forwardedHeaders = []string{"X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host"}

// keepForwarded makes reverse_proxy pass on those that a definition has set, and add none.
// It does so for a trusted client that has no address, and leaves out a header that is nil.
func keepForwarded(r *http.Request) {
	if !slices.ContainsFunc(forwardedHeaders, func(name string) bool { return r.Header[name] != nil }) {
		return
	}
	caddyhttp.SetVar(r.Context(), caddyhttp.TrustedProxyVarKey, true)
	r.RemoteAddr = "@" // as from a Unix socket
	r.Header = r.Header.Clone()
	for _, name := range forwardedHeaders {
		r.Header[name] = r.Header.Values(name)
	}
}

// wholeReplies takes each reply's body for itself. Left to stream it,
// reverse_proxy would copy it once more, and would panic if it were cut short.
type wholeReplies struct{ transport http.RoundTripper }

func (w wholeReplies) RoundTrip(req *http.Request) (*http.Response, error) {
	p := req.Context().Value(proxiedKey{}).(*proxied)
	response, err := send(w.transport, req)
	if _, unreached := errors.AsType[reverseproxy.DialError](err); !unreached {
		p.sent = true
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	p.body, p.bodyErr = backend.ReadAll(response.Body, response.ContentLength, request.From(req.Context()).Budget)
	emptied := *response
	emptied.Body = http.NoBody
	emptied.ContentLength = 0
	return &emptied, nil
}
