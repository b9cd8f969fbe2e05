package caddymodule

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/limits"
)

// upstreams is a transport that sends requests for some hosts through
// reverse_proxy, and the rest straight to the host that they name.
type upstreams map[string]*reverseproxy.Handler

func loadUpstreams(ctx caddy.Context, configs caddy.ModuleMap) (upstreams, error) {
	all := upstreams{}
	for host, config := range configs {
		if strings.ContainsAny(host, "/*") {
			return nil, fmt.Errorf("upstream %s: the name must be a host, such as company.com", host)
		}
		loaded, err := ctx.LoadModuleByID("http.handlers.reverse_proxy", config)
		if err != nil {
			return nil, fmt.Errorf("upstream %s: %w", host, err)
		}
		// A copy, because health checks are already using the original's transport.
		proxy := *loaded.(*reverseproxy.Handler)
		if len(proxy.HandleResponse) > 0 {
			return nil, fmt.Errorf("upstream %s: %w", host, errHandleResponse)
		}
		proxy.Transport = wholeReplies{proxy.Transport}
		all[strings.ToLower(host)] = &proxy
	}
	return all, nil
}

var errHandleResponse = errors.New("handle_response and replace_status need a client to answer, and cannot stand in an upstream")

// proxied is the state of one request through reverse_proxy, and its ResponseWriter.
type proxied struct {
	header  http.Header
	status  int
	body    []byte
	bodyErr error
	sent    bool
}

type proxiedKey struct{}

func (p *proxied) Header() http.Header            { return p.header }
func (p *proxied) WriteHeader(status int)         { p.status = status }
func (p *proxied) Write(data []byte) (int, error) { return len(data), nil }
func (p *proxied) Flush()                         {}

func (u upstreams) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy := cmp.Or(u[strings.ToLower(request.URL.Host)], u[strings.ToLower(request.URL.Hostname())])
	if proxy == nil {
		return backend.Direct.RoundTrip(request)
	}
	p := &proxied{header: http.Header{}}
	ctx := context.WithValue(request.Context(), proxiedKey{}, p)
	inbound := request.Clone(ctx)
	inbound.URL.Scheme, inbound.URL.User = "", nil // the upstream decides on TLS
	// reverse_proxy writes to the request's replacer and variables, which are plain
	// maps. Calls run in parallel, so each needs its own.
	inbound = caddyhttp.PrepareRequest(inbound, caddy.NewReplacer(), p, &caddyhttp.Server{})
	err := proxy.ServeHTTP(p, inbound, nil)
	switch err = cmp.Or(ctx.Err(), err, p.bodyErr); { // a cancelled request is a 499 with no error
	case err != nil && !p.sent:
		return nil, fmt.Errorf("%w: %w", backend.ErrNotSent, err)
	case err != nil:
		// Flattened, so that a refused connection on a later try does not pass for nothing sent.
		return nil, cmp.Or(p.bodyErr, errors.New(err.Error()))
	}
	return &http.Response{
		StatusCode: p.status, Header: p.header, Request: request,
		ContentLength: int64(len(p.body)), Body: backend.Buffered{Buffer: bytes.NewBuffer(p.body)},
	}, nil
}

// wholeReplies takes each reply's body for itself. Left to stream it,
// reverse_proxy would copy it once more, and would panic if it were cut short.
type wholeReplies struct{ transport http.RoundTripper }

func (w wholeReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	p := request.Context().Value(proxiedKey{}).(*proxied)
	response, err := w.send(request)
	if _, unreached := errors.AsType[reverseproxy.DialError](err); !unreached {
		p.sent = true
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	p.body, p.bodyErr = backend.ReadAll(response.Body, response.ContentLength, limits.From(request.Context()))
	emptied := *response
	emptied.Body, emptied.ContentLength = http.NoBody, 0
	return &emptied, nil
}

func (w wholeReplies) send(request *http.Request) (*http.Response, error) {
	transport, isHTTP := w.transport.(*reverseproxy.HTTPTransport)
	if !isHTTP {
		return w.transport.RoundTrip(request)
	}
	return backend.RoundTrip(request, transport.Transport, func(pool *http.Transport) http.RoundTripper {
		if pool == transport.Transport {
			return transport
		}
		own := *transport
		own.Transport = pool
		return &own
	})
}
