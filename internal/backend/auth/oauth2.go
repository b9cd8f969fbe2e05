package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
)

// OAuth2 is the client credentials grant. The account is the client's id and secret. All
// requests share one token until it expires.
type OAuth2 struct {
	Account
	TokenURL string   `json:"token_url,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`

	token atomic.Pointer[oauth2.Token]
	once  sync.Once
	// fetching is a lock that a cancelled call can stop waiting for.
	fetching chan struct{}
}

// Authenticate tries once more with a new token if the backend refuses the old one, which
// may have been revoked before its time.
func (o *OAuth2) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, token, err := o.send(req, next)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	response.Body.Close()
	o.token.CompareAndSwap(token, nil)
	response, _, err = o.send(req, next)
	return response, err
}

// send sends a copy of the request, and also returns the token that it had.
func (o *OAuth2) send(req *http.Request, next http.RoundTripper) (*http.Response, *oauth2.Token, error) {
	token, err := o.currentToken(req.Context(), next)
	if err != nil {
		return nil, nil, err
	}
	signed := req.Clone(req.Context())
	signed.Body, _ = req.GetBody() // reads from memory
	token.SetAuthHeader(signed)
	response, err := next.RoundTrip(signed)
	return response, token, err
}

func (o *OAuth2) currentToken(ctx context.Context, transport http.RoundTripper) (*oauth2.Token, error) {
	if token := o.token.Load(); token.Valid() {
		return token, nil
	}
	o.once.Do(func() { o.fetching = make(chan struct{}, 1) })
	select {
	case o.fetching <- struct{}{}:
		defer func() { <-o.fetching }()
	case <-ctx.Done():
		return nil, fault.Ended(ctx)
	}
	// Another call may have fetched one while this one waited.
	if token := o.token.Load(); token.Valid() {
		return token, nil
	}
	token, err := o.fetchToken(ctx, transport)
	if err != nil {
		return nil, err
	}
	o.token.Store(token)
	return token, nil
}

func (o *OAuth2) fetchToken(ctx context.Context, transport http.RoundTripper) (*oauth2.Token, error) {
	// A redirect could take the client's secret anywhere.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Transport: transport, CheckRedirect: noRedirects}
	config := clientcredentials.Config{ClientID: o.User, ClientSecret: o.Secret, TokenURL: o.TokenURL, Scopes: o.Scopes}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err == nil {
		return token, nil
	}
	cause := fmt.Errorf("%w: %s", backend.ErrNotSent, err.Error())
	f := fault.Because(cause, fault.Backend("no OAuth2 token could be obtained"))
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	f.Transient = !refused || refusal.Response.StatusCode >= http.StatusInternalServerError
	return nil, f
}
