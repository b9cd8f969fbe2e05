package caddymodule

import (
	"errors"
	"net/url"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
)

// builtinSchemes are the modules in this file. Each is a type of package auth, with a syntax.
var builtinSchemes = []string{"basic", "bearer", "oauth2", "ntlm", "wsse"}

func init() {
	caddy.RegisterModule(new(basicScheme))
	caddy.RegisterModule(new(bearerScheme))
	caddy.RegisterModule(new(oauth2Scheme))
	caddy.RegisterModule(new(ntlmScheme))
	caddy.RegisterModule(new(wsseScheme))
}

// schemeArguments reads all the arguments of a scheme that takes a fixed number.
func schemeArguments(d *caddyfile.Dispenser, into ...*string) error {
	d.Next()
	if !d.AllArgs(into...) {
		return d.WrapErr(authUsage())
	}
	return refuseBlock(d)
}

func refuseBlock(d *caddyfile.Dispenser) error {
	if d.NextBlock(0) {
		return d.WrapErr(authUsage())
	}
	return nil
}

// basicScheme is "auth basic USER PASSWORD".
type basicScheme struct{ auth.Basic }

func (*basicScheme) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.basic", New: func() caddy.Module { return new(basicScheme) }}
}

func (s *basicScheme) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	return schemeArguments(d, &s.User, &s.Secret)
}

func (s *basicScheme) Provision(caddy.Context) error { return expandInPlace(&s.User, &s.Secret) }

// bearerScheme is "auth bearer TOKEN".
type bearerScheme struct{ auth.Bearer }

func (*bearerScheme) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.bearer", New: func() caddy.Module { return new(bearerScheme) }}
}

func (s *bearerScheme) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	return schemeArguments(d, &s.Secret)
}

func (s *bearerScheme) Provision(caddy.Context) error { return expandInPlace(&s.Secret) }

// oauth2Scheme is "auth oauth2 TOKEN_URL CLIENT_ID SECRET [SCOPE...]".
type oauth2Scheme struct{ auth.OAuth2 }

func (*oauth2Scheme) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.oauth2", New: func() caddy.Module { return new(oauth2Scheme) }}
}

func (s *oauth2Scheme) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	if !d.Args(&s.TokenURL, &s.User, &s.Secret) {
		return d.WrapErr(authUsage())
	}
	s.Scopes = d.RemainingArgs()
	return refuseBlock(d)
}

func (s *oauth2Scheme) Provision(caddy.Context) error {
	if err := expandInPlace(&s.User, &s.Secret, &s.TokenURL); err != nil {
		return err
	}
	if u, err := url.Parse(s.TokenURL); err != nil || !backend.IsWeb(u) {
		return errors.New("the token URL must start with http:// or https://")
	}
	return nil
}

// ntlmScheme is "auth ntlm USER PASSWORD".
type ntlmScheme struct{ auth.NTLM }

func (*ntlmScheme) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.ntlm", New: func() caddy.Module { return new(ntlmScheme) }}
}

func (s *ntlmScheme) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	return schemeArguments(d, &s.User, &s.Secret)
}

func (s *ntlmScheme) Provision(caddy.Context) error { return expandInPlace(&s.User, &s.Secret) }

// wsseScheme is "auth wsse USER PASSWORD [text|digest]".
type wsseScheme struct{ auth.WSSE }

func (*wsseScheme) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.wsse", New: func() caddy.Module { return new(wsseScheme) }}
}

func (s *wsseScheme) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	if !d.Args(&s.User, &s.Secret) {
		return d.WrapErr(authUsage())
	}
	form := "text"
	d.Args(&form)
	if form != "text" && form != "digest" || d.NextArg() {
		return d.WrapErr(authUsage())
	}
	s.Digest = form == "digest"
	return refuseBlock(d)
}

func (s *wsseScheme) Provision(caddy.Context) error { return expandInPlace(&s.User, &s.Secret) }

// scheme is all that a built-in one implements.
type scheme interface {
	Authenticator
	SecretHolder
	caddy.Provisioner
	caddyfile.Unmarshaler
}

var (
	_ scheme = (*basicScheme)(nil)
	_ scheme = (*bearerScheme)(nil)
	_ scheme = (*oauth2Scheme)(nil)
	_ scheme = (*ntlmScheme)(nil)
	_ scheme = (*wsseScheme)(nil)
)
