package caddymodule

import (
	"slices"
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
//		format xml|json|csv|ndjson|raw
//		namespace <uri>
//		rest <method> <path> <service>
//		unwrap
//		safe_get
//		errors caddy
//		contract <name>
//		validate [request] [reply]
//		understand <block...>
//		wss { ... }
//	}
func parseHandler(helper httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
	d := helper.Dispenser
	d.Next()
	h := &Handler{DeclaredAt: position(d), Services: d.RemainingArgs()}
	err := options{
		"param":     param(d, &h.Params),
		"views":     words(d, &h.Views),
		"accept":    words(d, &h.Accept),
		"format":    word(d, &h.Format),
		"namespace": word(d, &h.Namespace),
		"rest":      func() error { return h.parseResource(d) },
		"unwrap":    flag(&h.Unwrap),
		"safe_get":  flag(&h.SafeGet),
		"errors":    word(d, &h.Errors),

		"contract":   word(d, &h.Contract),
		"validate":   validateWords(d, &h.Validate),
		"understand": words(d, &h.Understand),
		"wss":        wssBlock(d, &h.WSS),
	}.parse(d)
	if err == nil && len(h.Services) == 0 && len(h.Rest) == 0 && h.Contract == "" {
		return nil, d.Err("weft needs a service; a lone * is a matcher, so bind every service with: weft /* *")
	}
	return h, err
}

// parseApp reads the global option, which docs/reference/services.md describes.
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
		"provide":  func() error { return app.parseProvide(d) },
		"events":   func() error { return app.parseEvents(d) },
		"fanout":   func() error { return app.parseFanout(d) },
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
	needsClient := func(t caddyfile.Token) bool { return t.Text == "handle_response" || t.Text == "replace_status" }
	if slices.ContainsFunc(segment, needsClient) {
		return d.WrapErr(errHandleResponse)
	}
	httpcaddyfile.NewShorthandReplacer().ApplyToSegment(&segment)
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
	var s Settings
	if err := s.parse(d); err != nil {
		return err
	}
	a.Settings = append(a.Settings, s)
	return nil
}

func (a *App) parseEvents(d *caddyfile.Dispenser) error {
	if a.Events != nil {
		return d.Err("events may be given only once")
	}
	a.Events = new(Events)
	return a.Events.parse(d)
}

func (a *App) parseFanout(d *caddyfile.Dispenser) error {
	policy := d.RemainingArgs()
	if _, err := fanout.Parse(policy); err != nil {
		return d.WrapErr(err)
	}
	a.Fanout = strings.Join(policy, " ")
	return nil
}
