package caddymodule

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/backend"
)

const authNamespace = "weft.auth"

// Authenticator is what a module in the namespace weft.auth implements: a way to authenticate
// to backends, which "auth NAME ARGS..." gives to services. It must be safe for concurrent use.
type Authenticator interface {
	// Authenticate adds credentials to a request, which it may change, and sends it with next.
	// It may use next more than once, and for requests of its own. The request's GetBody
	// gives the body again. Tokens that it adds to the headers or the query are kept secret.
	Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error)
}

// SecretHolder may be implemented by a module in weft.auth or weft.services that is configured
// with passwords or keys. They are then masked in faults, logs, spans and events.
type SecretHolder interface {
	// Secrets is called once, after the module is provisioned.
	Secrets() []string
}

// Auth is a service's credentials. In JSON it is the config of the module weft.auth.SCHEME, with
// the key "scheme" beside that. The other fields here are those of the built-in schemes, which
// expand global placeholders when the config loads.
type Auth struct {
	// One of basic, bearer, oauth2, ntlm and wsse, or the name of another module.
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

	// options is the config of a scheme that is not built in.
	options map[string]json.RawMessage
}

// authFields is Auth without its methods for JSON.
type authFields Auth

// UnmarshalJSON reads the config of any scheme.
func (a *Auth) UnmarshalJSON(data []byte) error {
	var named struct{ Scheme string }
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	*a = Auth{Scheme: named.Scheme}
	if slices.Contains(builtinSchemes, a.Scheme) {
		return caddy.StrictUnmarshalJSON(data, (*authFields)(a))
	}
	err := json.Unmarshal(data, &a.options)
	delete(a.options, "scheme")
	return err
}

// MarshalJSON writes what UnmarshalJSON reads.
func (a Auth) MarshalJSON() ([]byte, error) {
	if a.options == nil {
		return json.Marshal(authFields(a))
	}
	config := maps.Clone(a.options)
	config["scheme"] = caddyconfig.JSON(a.Scheme, nil)
	return json.Marshal(config)
}

// parse reads
//
//	auth <scheme> <args...>
//
// It never quotes a word in an error, not even the scheme, as that may be a password.
func (a *Auth) parse(d *caddyfile.Dispenser) error {
	if !d.NextArg() {
		return d.WrapErr(authUsage())
	}
	scheme := d.Val()
	info, err := caddy.GetModule(authNamespace + "." + scheme)
	if err != nil {
		return d.WrapErr(authUsage())
	}
	module, err := unmarshalModule(d, info)
	if err != nil {
		return err
	}
	return json.Unmarshal(caddyconfig.JSONModuleObject(module, "scheme", scheme, nil), a)
}

func authUsage() error {
	usage := "auth takes: basic USER PASSWORD, bearer TOKEN, oauth2 TOKEN_URL CLIENT_ID SECRET [SCOPE...], " +
		"ntlm USER PASSWORD, or wsse USER PASSWORD [text|digest]"
	others := slices.DeleteFunc(moduleNames(authNamespace), func(name string) bool { return slices.Contains(builtinSchemes, name) })
	if len(others) > 0 {
		usage += "; this build also has " + strings.Join(others, ", ")
	}
	return errors.New(usage)
}

// load provisions the scheme's module.
func (a *Auth) load(ctx caddy.Context) (*backend.Credentials, error) {
	info, err := caddy.GetModule(authNamespace + "." + a.Scheme)
	if err != nil {
		return nil, fmt.Errorf("unknown scheme %q; want one of %s", a.Scheme, strings.Join(moduleNames(authNamespace), ", "))
	}
	config := a.moduleConfig(info)
	module, err := ctx.LoadModuleByID(string(info.ID), config)
	if err != nil {
		return nil, err
	}
	authenticator, is := module.(Authenticator)
	if !is {
		return nil, fmt.Errorf("the module %s is not a caddymodule.Authenticator", info.ID)
	}
	return backend.NewCredentials(authenticator, a.Scheme+configText(config)), nil
}

func (a *Auth) moduleConfig(info caddy.ModuleInfo) json.RawMessage {
	if a.options != nil {
		return caddyconfig.JSON(a.options, nil)
	}
	// A scheme ignores the fields of Auth that are for others, and Caddy would refuse those.
	module := info.New()
	_ = json.Unmarshal(caddyconfig.JSON(authFields(*a), nil), module) // what does not fit is dropped
	return caddyconfig.JSON(module, nil)
}
