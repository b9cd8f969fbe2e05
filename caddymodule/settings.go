package caddymodule

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/gateway/catalog"
)

// Settings changes how some services are called. What it leaves out is left to
// earlier entries.
type Settings struct {
	// The names of services, or patterns such as "geo.*".
	Match []string `json:"match"`

	// Whether the services change nothing, and so may be cached and retried.
	// Default: what their definitions imply
	Safe *bool `json:"safe,omitempty"`

	// How long one attempt may take. Default: the request's timeout alone
	Timeout *caddy.Duration `json:"timeout,omitempty"`

	// How often a safe service is tried again after a failure that may pass.
	// Default: 0
	Retries *int `json:"retries,omitempty"`

	// Refuses calls for a while after a run of failures. Default: none
	Breaker *Breaker `json:"breaker,omitempty"`

	// How long a safe service's replies are kept. Default: 0
	Cache *caddy.Duration `json:"cache,omitempty"`

	// Inputs that callers cannot set or see. Global placeholders are expanded
	// when the config loads.
	Params map[string]string `json:"params,omitempty"`

	// How the services authenticate to their backends.
	Auth *Auth `json:"auth,omitempty"`

	// Where this was written, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`
}

// Breaker is a circuit breaker.
type Breaker struct {
	// How many failures in a row open it. Zero turns it off.
	Failures int `json:"failures"`
	// How long it stays open before one call is let through.
	OpenFor caddy.Duration `json:"open_for"`
}

// Auth is a service's credentials. Global placeholders are expanded when the
// config loads.
type Auth struct {
	// One of basic, bearer, oauth2, ntlm and wsse.
	Scheme string `json:"scheme"`
	// The user's name, or the OAuth2 client's id.
	User string `json:"user,omitempty"`
	// The password, the bearer token or the OAuth2 client's secret.
	Secret string `json:"secret"`
	// For wsse: send a digest of the password, and not the password itself.
	Digest bool `json:"digest,omitempty"`
	// For oauth2: where the client credentials grant is made, and its scopes.
	TokenURL string   `json:"token_url,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

func (s Settings) rule() (rule catalog.Rule, err error) {
	rule.Patterns, rule.Params = s.Match, map[string]string{}
	rule.Safe, rule.Retries = s.Safe, s.Retries
	rule.Timeout, rule.Cache = (*time.Duration)(s.Timeout), (*time.Duration)(s.Cache)
	if s.Breaker != nil {
		rule.Breaker = &catalog.Breaker{Failures: s.Breaker.Failures, OpenFor: time.Duration(s.Breaker.OpenFor)}
	}
	if s.Timeout != nil && *s.Timeout < 0 {
		return rule, errors.New("timeout is negative")
	}
	for name, value := range s.Params {
		if rule.Params[name], err = expand(value); err != nil {
			return rule, fmt.Errorf("param %s: %w", name, err)
		}
	}
	if s.Auth != nil {
		if rule.Credentials, err = s.Auth.credentials(); err != nil {
			return rule, fmt.Errorf("auth: %w", err)
		}
	}
	return rule, nil
}

func (a *Auth) credentials() (*backend.Credentials, error) {
	expanded, err := expandAll([]string{a.User, a.Secret, a.TokenURL})
	if err != nil {
		return nil, err
	}
	c := &backend.Credentials{Scheme: backend.Scheme(a.Scheme), User: expanded[0], Secret: expanded[1], TokenURL: expanded[2], Scopes: a.Scopes}
	switch c.Scheme {
	case backend.Basic, backend.Bearer, backend.NTLM:
	case backend.WSSEText:
		if a.Digest {
			c.Scheme = backend.WSSEDigest
		}
	case backend.OAuth2:
		if u, err := url.Parse(c.TokenURL); err != nil || !backend.IsWeb(u) {
			return nil, errors.New("the token URL must start with http:// or https://")
		}
	default:
		return nil, fmt.Errorf("unknown scheme %q; want basic, bearer, oauth2, ntlm or wsse", a.Scheme)
	}
	return c, nil
}

// expand fills in global placeholders. One that is empty is an error, because a
// key that is silently missing is hard to trace.
func expand(text string) (string, error) {
	return caddy.NewReplacer().ReplaceOrErr(text, true, placeholder.MatchString(text))
}

// placeholder tells a mistyped one, or one that needs a request, from a password
// that happens to hold braces.
var placeholder = regexp.MustCompile(`\{[a-z_]+(\.[\w./-]+)+\}`)

func expandAll(texts []string) (expanded []string, err error) {
	expanded = make([]string, len(texts))
	for i, text := range texts {
		if expanded[i], err = expand(text); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}
