package backend

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"time"
)

// IdleConnections are kept for each host. With fewer, a fan-out opens new ones on every request.
const IdleConnections = 256

// Direct reaches the host that a URL names.
var Direct http.RoundTripper = direct{&http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	MaxIdleConns:        1024,
	MaxIdleConnsPerHost: IdleConnections,
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 10 * time.Second,
}}

type direct struct{ pool *http.Transport }

func (d direct) RoundTrip(req *http.Request) (*http.Response, error) {
	return RoundTrip(req, d.pool, func(t *http.Transport) http.RoundTripper { return t })
}

// Handshake sends a request over a connection that it has to itself, and may first sign that in.
type Handshake func(req *http.Request, connection http.RoundTripper) (*http.Response, error)

// handshakeKey is in the context because a handshake has to pass through Caddy's
// reverse_proxy, which hands on nothing but the request.
type handshakeKey struct{}

// WithOwnConnection returns a context whose request is sent by a handshake.
func WithOwnConnection(ctx context.Context, handshake Handshake) context.Context {
	return context.WithValue(ctx, handshakeKey{}, handshake)
}

// RoundTrip is the last step of a transport, taken once the server is chosen. It sends the
// request over the pool, or over a copy of it if the request needs a connection of its own.
// The via function adds whatever the transport has around its pool.
func RoundTrip(req *http.Request, pool *http.Transport, via func(*http.Transport) http.RoundTripper) (*http.Response, error) {
	handshake, wanted := req.Context().Value(handshakeKey{}).(Handshake)
	if !wanted {
		return atMostOnce{via(pool)}.RoundTrip(req)
	}
	own := singleConnection(pool)
	response, err := handshake(req, atMostOnce{via(own)})
	if err != nil {
		own.CloseIdleConnections()
		return nil, err
	}
	response.Body = ownBody{ReadCloser: response.Body, transport: own}
	return response, nil
}

// singleConnection returns a copy of a pool that makes one HTTP/1.1 connection.
func singleConnection(pool *http.Transport) *http.Transport {
	own := pool.Clone()
	own.MaxConnsPerHost = 1
	own.DisableKeepAlives = false
	own.Protocols = new(http.Protocols)
	own.Protocols.SetHTTP1(true)
	own.TLSNextProto = map[string]func(string, *tls.Conn) http.RoundTripper{}
	if own.TLSClientConfig != nil {
		own.TLSClientConfig.NextProtos = nil
	}
	return own
}

// ownBody closes a request's own connection along with the reply.
type ownBody struct {
	io.ReadCloser
	transport *http.Transport
}

func (b ownBody) Close() error {
	defer b.transport.CloseIdleConnections()
	return b.ReadCloser.Close()
}
