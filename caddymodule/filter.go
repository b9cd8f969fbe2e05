package caddymodule

import (
	"errors"
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/weft/weft/internal/front/filter"
)

func init() {
	caddy.RegisterModule(new(Filter))
	httpcaddyfile.RegisterHandlerDirective("weft_filter", parseFilter)
	// Before invoke, handle and route, so that none of those beside it can skip it.
	httpcaddyfile.RegisterDirectiveOrder("weft_filter", httpcaddyfile.Before, "invoke")
}

// Filter passes XML requests through a service before the next handler has them, and
// XML replies through one on their way back.
type Filter struct {
	// The service whose output replaces a request's body. A request that is not XML is then refused.
	Request string `json:"request,omitempty"`

	// The service whose output replaces a reply's body. A reply that is not XML passes untouched.
	Response string `json:"response,omitempty"`

	// Verifies requests before the service has them, and signs replies after.
	WSS *WSS `json:"wss,omitempty"`

	// Where this was written, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`

	filter *filter.Filter
}

// CaddyModule returns the Caddy module information.
func (*Filter) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.weft_filter", New: func() caddy.Module { return new(Filter) }}
}

// parseFilter reads
//
//	weft_filter [<matcher>] {
//		request <service>
//		response <service>
//		wss { ... }
//	}
func parseFilter(helper httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
	d := helper.Dispenser
	d.Next()
	f := &Filter{DeclaredAt: position(d)}
	if d.NextArg() {
		return nil, d.Err("weft_filter takes its services in a block, after request and response")
	}
	once := func(into *string) func() error {
		return func() error {
			if *into != "" {
				return d.Errf("%s is given twice; a chain can run several services", d.Val())
			}
			return word(d, into)()
		}
	}
	return f, options{"request": once(&f.Request), "response": once(&f.Response), "wss": wssBlock(d, &f.WSS)}.parse(d)
}

// Provision checks that the filter's services exist.
func (f *Filter) Provision(ctx caddy.Context) error {
	app, err := appFor(ctx)
	if err != nil {
		return err
	}
	if f.Request == "" && f.Response == "" && f.WSS == nil {
		return located(f.DeclaredAt, errors.New("weft_filter needs a service for request or response, or wss"))
	}
	security, err := app.securityOf(f.WSS)
	if err != nil {
		return located(f.DeclaredAt, err)
	}
	f.filter = &filter.Filter{Gateway: app.gateway, Request: f.Request, Response: f.Response, Security: security}
	return located(f.DeclaredAt, errors.Join(app.checkDefined(f.Request, f.DeclaredAt), app.checkDefined(f.Response, f.DeclaredAt)))
}

// ServeHTTP calls the next handler, unless a fault ends the request.
func (f *Filter) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return f.filter.Serve(w, r, next.ServeHTTP)
}

var (
	_ caddyhttp.MiddlewareHandler = (*Filter)(nil)
	_ caddy.Provisioner           = (*Filter)(nil)
)
