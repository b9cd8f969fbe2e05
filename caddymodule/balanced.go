package caddymodule

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// balanced is a transport that sends each request through reverse_proxy.
type balanced struct{ proxy *reverseproxy.Handler }

// newBalanced takes a copy, because health checks are already using the original's transport.
func newBalanced(proxy reverseproxy.Handler) balanced {
	proxy.Transport = wholeReplies{proxy.Transport}
	balancing := *proxy.LoadBalancing
	balancing.SelectionPolicy = byClient{balancing.SelectionPolicy}
	proxy.LoadBalancing = &balancing
	return balanced{&proxy}
}

// proxied is the state of one request through reverse_proxy, and its ResponseWriter.
type proxied struct {
	header  http.Header
	status  int
	body    []byte
	bodyErr error
	// sent is the latest request that has reached a server, or nil. sendErr is how that failed.
	sent    *http.Request
	sendErr error
	tls     *tls.ConnectionState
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
	err = cmp.Or(ctx.Err(), err, p.sendErr, p.bodyErr) // to reverse_proxy, a cancelled request is a 499 and no error
	switch {
	case err != nil && p.sent == nil:
		return nil, fmt.Errorf("%w: %w", backend.ErrNotSent, err)
	case err != nil:
		// Flattened, so that a refused connection on a later try does not pass for nothing sent.
		return nil, cmp.Or(p.bodyErr, errors.New(err.Error()))
	}
	if p.tls != nil {
		keepRedirectHere(p.header, req.URL, p.sent)
	}
	return &http.Response{
		TLS:           p.tls,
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
	if p.sent != nil && !backend.MayResend(req) {
		// This is the one error that ends lb_retries without blaming the next server.
		p.sendErr = cmp.Or(p.sendErr, errors.New("the reply matches lb_retry_match, and the call is not safe to send again"))
		return nil, context.Canceled
	}
	response, err := send(w.transport, req)
	p.sendErr = err
	if _, unreached := errors.AsType[reverseproxy.DialError](err); !unreached {
		p.sent = req
	}
	if err != nil {
		return nil, err
	}
	p.tls = response.TLS
	defer response.Body.Close()
	p.body, p.bodyErr = backend.ReadAll(response.Body, response.ContentLength, request.From(req.Context()).Budget)
	emptied := *response
	emptied.Body = http.NoBody
	emptied.ContentLength = 0
	return &emptied, nil
}

// keepRedirectHere turns a redirect to a server's own https origin into one to the origin that the
// definition has asked for, so that it goes through the upstream again.
func keepRedirectHere(header http.Header, asked *url.URL, sent *http.Request) {
	target, err := url.Parse(header.Get("Location"))
	if err != nil || target.Scheme != "https" {
		return
	}
	ownHosts := []string{asked.Host, asked.Hostname(), net.JoinHostPort(asked.Hostname(), sent.URL.Port()), sent.Host, sent.URL.Host}
	for _, host := range ownHosts {
		if backend.Origin(target) == backend.Origin(&url.URL{Scheme: "https", Host: host}) {
			target.Scheme = asked.Scheme
			target.Host = asked.Host
			header.Set("Location", target.String())
			return
		}
	}
}
