package caddymodule

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend/fanout"
)

func init() {
	httpcaddyfile.RegisterGlobalOption("weft", parseApp)
	httpcaddyfile.RegisterHandlerDirective("weft", parseHandler)
	httpcaddyfile.RegisterDirectiveOrder("weft", httpcaddyfile.Before, "respond")
}

// parseHandler reads
//
//	weft [<matcher>] <service...> {
//		param <name> <value>
//		views <service...>
//		accept <type...>
//		format xml|json|csv|ndjson
//		namespace <uri>
//	}
func parseHandler(helper httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
	d := helper.Dispenser
	d.Next()
	h := &Handler{DeclaredAt: position(d), Services: d.RemainingArgs()}
	if len(h.Services) == 0 {
		return nil, d.Err("weft needs a service; a lone * is a matcher, so bind every service with: weft /* *")
	}
	return h, options{
		"param":     param(d, &h.Params),
		"views":     words(d, &h.Views),
		"accept":    words(d, &h.Accept),
		"format":    word(d, &h.Format),
		"namespace": word(d, &h.Namespace),
	}.parse(d)
}

// parseApp reads the global option, which docs/gateway.md describes.
func parseApp(d *caddyfile.Dispenser, earlier any) (any, error) {
	d.Next()
	if earlier != nil {
		return nil, d.Err("the weft option may be given only once")
	}
	if d.NextArg() {
		return nil, d.ArgErr()
	}
	app := new(App)
	err := options{
		"services": words(d, &app.Services),
		"allow":    words(d, &app.Allow),
		"upstream": func() error { return app.parseUpstream(d) },
		"service":  func() error { return app.parseSettings(d) },
		"limits":   func() error { return app.Limits.parse(d) },
		"events": func() error {
			if app.Events != nil {
				return d.Err("events may be given only once")
			}
			app.Events = new(Events)
			return app.Events.parse(d)
		},
		"fanout": func() error {
			policy := d.RemainingArgs()
			if _, err := fanout.Parse(policy); err != nil {
				return d.WrapErr(err)
			}
			app.Fanout = strings.Join(policy, " ")
			return nil
		},
	}.parse(d)
	return httpcaddyfile.App{Name: "weft", Value: caddyconfig.JSON(app, nil)}, err
}

func (a *App) parseUpstream(d *caddyfile.Dispenser) error {
	if !d.NextArg() {
		return d.ArgErr()
	}
	host := d.Val()
	if a.Upstreams[host] != nil {
		return d.Errf("the upstream %s is defined twice", host)
	}
	// With the host in the place of the directive's name, this is a reverse_proxy.
	segment := d.NextSegment()
	if slices.ContainsFunc(segment, func(t caddyfile.Token) bool { return t.Text == "handle_response" || t.Text == "replace_status" }) {
		return d.WrapErr(errHandleResponse)
	}
	var proxy reverseproxy.Handler
	if err := proxy.UnmarshalCaddyfile(caddyfile.NewDispenser(segment)); err != nil {
		return err
	}
	if len(proxy.Upstreams) == 0 && proxy.DynamicUpstreamsRaw == nil {
		return d.Errf("the upstream %s needs an address to go to", host)
	}
	if a.Upstreams == nil {
		a.Upstreams = caddy.ModuleMap{}
	}
	a.Upstreams[host] = caddyconfig.JSON(&proxy, nil)
	return nil
}

func (a *App) parseSettings(d *caddyfile.Dispenser) error {
	s := Settings{DeclaredAt: position(d), Match: d.RemainingArgs()}
	if len(s.Match) == 0 {
		return d.ArgErr()
	}
	err := options{
		"safe": func() (err error) {
			if s.Safe = new(true); d.NextArg() {
				if *s.Safe, err = strconv.ParseBool(d.Val()); err != nil {
					return d.Errf("safe takes true or false, not %s", d.Val())
				}
			}
			return nil
		},
		"timeout": func() error { s.Timeout = new(caddy.Duration); return duration(d, s.Timeout)() },
		"cache":   func() error { s.Cache = new(caddy.Duration); return duration(d, s.Cache)() },
		"retries": func() error { s.Retries = new(int); return count(d, s.Retries, 0)() },
		"breaker": func() error {
			s.Breaker = new(Breaker)
			if err := count(d, &s.Breaker.Failures, 0)(); err != nil || s.Breaker.Failures == 0 {
				return err
			}
			return duration(d, &s.Breaker.OpenFor)()
		},
		"param": param(d, &s.Params),
		"auth":  func() error { s.Auth = new(Auth); return s.Auth.parse(d) },
	}.parse(d)
	a.Settings = append(a.Settings, s)
	return err
}

// parse never quotes an argument in its error, as it may be a password.
func (a *Auth) parse(d *caddyfile.Dispenser) error {
	d.Args(&a.Scheme)
	switch args := d.RemainingArgs(); {
	case a.Scheme == "bearer" && len(args) == 1:
		a.Secret = args[0]
	case a.Scheme == "oauth2" && len(args) >= 3:
		a.TokenURL, a.User, a.Secret, a.Scopes = args[0], args[1], args[2], args[3:]
	case a.Scheme == "wsse" && len(args) == 3 && (args[2] == "text" || args[2] == "digest"):
		a.User, a.Secret, a.Digest = args[0], args[1], args[2] == "digest"
	case (a.Scheme == "basic" || a.Scheme == "ntlm" || a.Scheme == "wsse") && len(args) == 2:
		a.User, a.Secret = args[0], args[1]
	default:
		return d.Err("auth takes: basic USER PASSWORD, bearer TOKEN, oauth2 TOKEN_URL CLIENT_ID SECRET [SCOPE...], " +
			"ntlm USER PASSWORD, or wsse USER PASSWORD [text|digest]")
	}
	return nil
}
