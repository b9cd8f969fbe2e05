package backend

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"

	"github.com/weft/weft/internal/request"
)

// Authenticator is a way to authenticate to a backend. Package auth has Weft's own, and
// caddymodule lets other modules add more.
type Authenticator interface {
	// Authenticate adds credentials to a request, which it may change, and sends it with next.
	Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error)
}

// SecretHolder is an Authenticator or a service that is configured with secrets.
type SecretHolder interface {
	Secrets() []string
}

// Credentials are what a service shows to its backends.
type Credentials struct {
	Authenticator Authenticator
	secrets       []string
	version       string
}

// NewCredentials returns those that an authenticator gives. Its config is any text that, with
// its secrets, tells it from one that would give others.
func NewCredentials(a Authenticator, config string) *Credentials {
	c := &Credentials{Authenticator: a}
	if holder, is := a.(SecretHolder); is {
		c.secrets = holder.Secrets()
	}
	c.version = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", config, c.secrets)))
	return c
}

// Version is equal for equal credentials, even across a reload. It is "" for nil.
func (c *Credentials) Version() string {
	if c == nil {
		return ""
	}
	return c.version
}

// Credentials returns what a request to u should carry, or nil.
func (c *Client) Credentials(ctx context.Context, u *url.URL) *Credentials {
	return c.proofFor(ctx, u).credentials
}

// proof is what tells a backend who is calling. The zero value tells it nothing.
type proof struct {
	credentials *Credentials
	header      http.Header
}

// proofFor gives one only to the origins written in the definition. If that has none, it is
// for any allowed origin.
func (c *Client) proofFor(ctx context.Context, u *url.URL) proof {
	caller := callerOf(ctx)
	hasNone := caller.Credentials == nil && caller.Header == nil
	if hasNone || len(c.written) > 0 && !c.written[Origin(u)] {
		return proof{}
	}
	return proof{credentials: caller.Credentials, header: caller.Header}
}

func (p proof) addHeader(to http.Header) {
	for name, values := range p.header {
		to.Del(name)
		for _, value := range values {
			to.Add(name, value)
		}
	}
}

// roundTrip sends a request with the credentials, if c is not nil.
func (c *Credentials) roundTrip(req *http.Request, transport http.RoundTripper) (*http.Response, error) {
	if c == nil {
		return transport.RoundTrip(req)
	}
	next := &additionsKeeper{
		transport: transport,
		state:     request.From(req.Context()),
		query:     req.URL.RawQuery,
		header:    req.Header.Clone(),
	}
	return c.Authenticator.Authenticate(req, next)
}
