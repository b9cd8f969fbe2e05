package backend

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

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
}

// NewCredentials returns those that an authenticator gives.
func NewCredentials(a Authenticator) *Credentials {
	c := &Credentials{Authenticator: a}
	if holder, is := a.(SecretHolder); is {
		c.secrets = holder.Secrets()
	}
	return c
}

// Credentials returns what a request to u should carry, or nil. They are only for the
// origins written in the definition. If it has none, they are for any allowed origin.
func (c *Client) Credentials(ctx context.Context, u *url.URL) *Credentials {
	credentials := CredentialsOf(ctx)
	if credentials == nil || len(c.written) > 0 && !c.written[Origin(u)] {
		return nil
	}
	return credentials
}

// roundTrip sends a request with the credentials, if c is not nil.
func (c *Credentials) roundTrip(req *http.Request, transport http.RoundTripper) (*http.Response, error) {
	if c == nil {
		return transport.RoundTrip(req)
	}
	next := &additionsKeeper{
		transport: transport,
		state:     request.From(req.Context()),
		address:   *req.URL,
		header:    req.Header.Clone(),
	}
	return c.Authenticator.Authenticate(req, next)
}

// additionsKeeper is the transport under an authenticator. It makes a secret of whatever
// that has added to the headers and the query, so that no scheme can forget to.
type additionsKeeper struct {
	transport http.RoundTripper
	state     request.State
	// These are the request's own, from before the authenticator had it.
	address url.URL
	header  http.Header
}

func (k *additionsKeeper) RoundTrip(req *http.Request) (*http.Response, error) {
	// Any other request is the authenticator's own, such as one for a token.
	if req.URL.Host == k.address.Host && req.URL.Path == k.address.Path {
		k.keepAdded(k.header, req.Header)
		if req.URL.RawQuery != k.address.RawQuery {
			k.keepAdded(k.address.Query(), req.URL.Query())
		}
	}
	// A request of its own may have a new context, and its reply still counts against this request.
	if _, found := request.Lookup(req.Context()); !found {
		req = req.WithContext(request.With(req.Context(), k.state))
	}
	return k.transport.RoundTrip(req)
}

// keepAdded compares two sets of headers, or two queries.
func (k *additionsKeeper) keepAdded(before, after map[string][]string) {
	for name, values := range after {
		for _, value := range values {
			if slices.Contains(before[name], value) {
				continue
			}
			// In "Bearer abc" the secret is abc, which a backend may quote alone.
			if _, token, hasScheme := strings.Cut(value, " "); hasScheme && name == "Authorization" {
				value = token
			}
			k.state.Secrets.Add(value)
		}
	}
}
