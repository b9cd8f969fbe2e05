package backend

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
)

// Scheme is a way to authenticate to a backend.
type Scheme string

// The schemes. The WS-Security ones go in a SOAP header, which package soap adds.
const (
	Basic      Scheme = "basic"
	Bearer     Scheme = "bearer"
	OAuth2     Scheme = "oauth2"
	NTLM       Scheme = "ntlm"
	WSSEText   Scheme = "wsse"
	WSSEDigest Scheme = "wsse digest"
)

// Credentials are what a service shows to its backends.
type Credentials struct {
	Scheme Scheme
	// User is a client id for OAuth2. Secret is a password, token or client secret.
	User, Secret string
	TokenURL     string
	Scopes       []string

	token    atomic.Pointer[oauth2.Token]
	once     sync.Once
	fetching chan struct{} // a lock that a cancelled call can stop waiting for
}

type credentialsKey struct{}

// WithCredentials sets the credentials for the calls made under ctx. Nil takes
// away those of a calling service.
func WithCredentials(ctx context.Context, c *Credentials) context.Context {
	if c != nil {
		ctx = secrets.With(ctx, c.Secret, base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Secret)))
	} else if ctx.Value(credentialsKey{}) == nil {
		return ctx
	}
	return context.WithValue(ctx, credentialsKey{}, c)
}

// CredentialsOf returns what WithCredentials set, or nil.
func CredentialsOf(ctx context.Context) *Credentials {
	credentials, _ := ctx.Value(credentialsKey{}).(*Credentials)
	return credentials
}

// Credentials returns what a request to u should carry, or nil. They are for the
// origins written in the definition; if it has none, they are for any allowed one.
func (c *Client) Credentials(ctx context.Context, u *url.URL) *Credentials {
	credentials := CredentialsOf(ctx)
	if credentials == nil || len(c.written) > 0 && !c.written[Origin(u)] {
		return nil
	}
	return credentials
}

func (c *Credentials) roundTrip(client *Client, request *http.Request) (*http.Response, error) {
	if c != nil {
		switch c.Scheme {
		case Basic:
			request.SetBasicAuth(c.User, c.Secret)
		case Bearer:
			request.Header.Set("Authorization", "Bearer "+c.Secret)
		case NTLM:
			request = request.WithContext(context.WithValue(request.Context(), ntlmKey{}, c))
		case OAuth2:
			return c.withToken(client.transport, request)
		}
	}
	return client.transport.RoundTrip(request)
}

// withToken tries once more with a new token if the backend refuses the old
// one, as it may have been revoked before its time.
func (c *Credentials) withToken(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	for attempt := 0; ; attempt++ {
		token, err := c.currentToken(ctx, transport)
		if err != nil {
			return nil, err
		}
		secrets.With(ctx, token.AccessToken)
		signed := request.Clone(ctx)
		signed.Body, _ = request.GetBody() // reads from memory
		token.SetAuthHeader(signed)
		response, err := transport.RoundTrip(signed)
		if err != nil || response.StatusCode != http.StatusUnauthorized || attempt > 0 {
			return response, err
		}
		response.Body.Close()
		c.token.CompareAndSwap(token, nil)
	}
}

func (c *Credentials) currentToken(ctx context.Context, transport http.RoundTripper) (*oauth2.Token, error) {
	if token := c.token.Load(); token.Valid() {
		return token, nil
	}
	c.once.Do(func() { c.fetching = make(chan struct{}, 1) })
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return nil, fault.Ended(ctx)
	}
	if token := c.token.Load(); token.Valid() {
		return token, nil
	}
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	config := clientcredentials.Config{ClientID: c.User, ClientSecret: c.Secret, TokenURL: c.TokenURL, Scopes: c.Scopes}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		f := fault.Because(fmt.Errorf("%w: %s", ErrNotSent, err.Error()), fault.Backend("no OAuth2 token could be obtained"))
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		f.Transient = !refused || refusal.Response.StatusCode >= http.StatusInternalServerError
		return nil, f
	}
	c.token.Store(token)
	return token, nil
}
