// Package auth has Weft's own ways to authenticate to a backend.
//
// Each type is a backend.Authenticator and a backend.SecretHolder, just as a scheme from
// another module is. Package caddymodule registers them in Caddy's namespace weft.auth,
// and their fields are their JSON config.
package auth

import (
	"bytes"
	"encoding/base64"
	"net/http"

	"github.com/Azure/go-ntlmssp"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// Account is a user and a password.
type Account struct {
	User   string `json:"user,omitempty"`
	Secret string `json:"secret"`
}

// Secrets returns the password, also as HTTP Basic authentication encodes it.
func (a *Account) Secrets() []string {
	encoded := base64.StdEncoding.EncodeToString([]byte(a.User + ":" + a.Secret))
	return []string{a.Secret, encoded}
}

// Basic is HTTP Basic authentication.
type Basic struct{ Account }

func (b *Basic) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	req.SetBasicAuth(b.User, b.Secret)
	return next.RoundTrip(req)
}

// Bearer sends a fixed token.
type Bearer struct {
	Secret string `json:"secret"`
}

func (b *Bearer) Secrets() []string { return []string{b.Secret} }

func (b *Bearer) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+b.Secret)
	return next.RoundTrip(req)
}

// NTLM signs in a connection, and not a request. So its handshake has to take place under
// any load balancer, on a connection that no other request uses.
type NTLM struct{ Account }

func (n *NTLM) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	ctx := backend.WithOwnConnection(req.Context(), n.negotiate)
	return next.RoundTrip(req.WithContext(ctx))
}

func (n *NTLM) negotiate(req *http.Request, connection http.RoundTripper) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.SetBasicAuth(n.User, n.Secret) // read by the negotiator, and never sent
	legs := &handshakeLegs{connection: connection}
	response, err := ntlmssp.Negotiator{RoundTripper: legs}.RoundTrip(req)
	if legs.err != nil {
		// The negotiator would give the first 401, which says that the request was not acted on.
		return nil, legs.err
	}
	return response, err
}

// handshakeLegs reads each 401 to its end. The negotiator keeps the first one open while it sends
// the next leg, which would then wait for ever for the only connection.
type handshakeLegs struct {
	connection http.RoundTripper
	err        error
}

func (h *handshakeLegs) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := h.connection.RoundTrip(req)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		h.err = err
		return response, err
	}
	defer response.Body.Close()
	page, err := backend.ReadAll(response.Body, response.ContentLength, request.From(req.Context()).Budget)
	if err != nil {
		h.err = err
		return nil, err
	}
	buffered := *response
	buffered.Body = backend.Buffered{Buffer: bytes.NewBuffer(page)}
	return &buffered, nil
}

// WSSE is a WS-Security UsernameToken. That goes into a SOAP header, where package soap
// puts it, so the HTTP request is left alone.
type WSSE struct {
	Account
	// Digest means that a digest is sent in place of the password.
	Digest bool `json:"digest,omitempty"`
}

func (*WSSE) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	return next.RoundTrip(req)
}

// UsernameToken is how package soap finds the token, also in a type that embeds a WSSE.
func (w *WSSE) UsernameToken() *WSSE { return w }
