package backend

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/Azure/go-ntlmssp"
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

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	return RoundTrip(request, d.pool, func(t *http.Transport) http.RoundTripper { return t })
}

type ntlmKey struct{}

// RoundTrip is the last step of a transport, taken once the server is chosen.
// It sends the request via pool, or, for NTLM, via a copy of pool: NTLM signs in
// a connection, which no other request may then use.
func RoundTrip(request *http.Request, pool *http.Transport, via func(*http.Transport) http.RoundTripper) (*http.Response, error) {
	credentials, wanted := request.Context().Value(ntlmKey{}).(*Credentials)
	if !wanted {
		return via(pool).RoundTrip(request)
	}
	own := pool.Clone()
	own.MaxConnsPerHost, own.Protocols = 1, new(http.Protocols)
	own.Protocols.SetHTTP1(true)
	own.TLSNextProto = map[string]func(string, *tls.Conn) http.RoundTripper{}
	if own.TLSClientConfig != nil {
		own.TLSClientConfig.NextProtos = nil
	}
	request = request.Clone(request.Context())
	request.SetBasicAuth(credentials.User, credentials.Secret) // read by the negotiator, and never sent
	response, err := ntlmssp.Negotiator{RoundTripper: via(own)}.RoundTrip(request)
	if err != nil {
		own.CloseIdleConnections()
		return nil, err
	}
	response.Body = ownBody{response.Body, own}
	return response, nil
}

type ownBody struct {
	io.ReadCloser
	transport *http.Transport
}

func (b ownBody) Close() error {
	defer b.transport.CloseIdleConnections()
	return b.ReadCloser.Close()
}
