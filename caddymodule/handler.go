package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/console"
	"github.com/weft/weft/internal/front/httpapi"
)

func init() { caddy.RegisterModule(new(Handler)) }

// Handler answers requests with services of the weft app.
type Handler struct {
	// The names of services, or patterns such as "geo.*". If there can be several,
	// the SOAP operation chooses, or else the last segment of the path.
	Services []string `json:"services"`

	// Inputs that the client cannot set. Placeholders are expanded for each request.
	Params map[string]string `json:"params,omitempty"`

	// The names or patterns of the services that a built-in one, such as weft.query,
	// may call. Required with those, and refused otherwise.
	Views []string `json:"views,omitempty"`

	// The patterns of the types of event that weft.publish takes. Default: all but AS.*
	Accept []string `json:"accept,omitempty"`

	// The format of replies, whatever the client accepts: xml, json, csv or ndjson.
	// SOAP requests still get SOAP. Default: by the Accept header
	Format string `json:"format,omitempty"`

	// The namespace of SOAP replies and of the WSDL. Default: urn:weft
	Namespace string `json:"namespace,omitempty"`

	// Where this was written, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`

	route *httpapi.Route
	// own, unless nil, is a built-in that has the route to itself.
	own http.Handler
}

// CaddyModule returns the Caddy module information.
func (*Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.weft", New: func() caddy.Module { return new(Handler) }}
}

// Provision checks that the handler's services exist.
func (h *Handler) Provision(ctx caddy.Context) error {
	app, err := appFor(ctx)
	if err != nil {
		return err
	}
	h.route = &httpapi.Route{
		Gateway:   app.gateway,
		Patterns:  h.Services,
		Binding:   app.gateway.Bind(h.Services, h.Views),
		Accept:    h.Accept,
		Format:    codec.Format(h.Format),
		Namespace: cmp.Or(h.Namespace, codec.DefaultNamespace),
	}
	switch {
	case slices.Contains(h.Services, console.Name):
		h.own = console.New(app.gateway, h.Views)
	case slices.Contains(h.Services, httpapi.HealthName):
		h.own = httpapi.Health{Gateway: app.gateway}
	}

	if err := app.checkNames(h.Services, h.DeclaredAt, ctx.Slogger()); err != nil {
		return err
	}
	if err := cmp.Or(h.checkOptions(), h.checkEvents(app), h.checkViews()); err != nil {
		return located(h.DeclaredAt, err)
	}
	if len(h.Views) == 0 {
		return nil
	}
	return app.checkNames(h.Views, h.DeclaredAt, ctx.Slogger())
}

func (h *Handler) checkOptions() error {
	if h.Format != "" && !slices.Contains(codec.Formats, h.route.Format) {
		return fmt.Errorf("unknown format %q; want one of %v", h.Format, codec.Formats)
	}
	for _, name := range []string{console.Name, httpapi.HealthName} {
		if slices.Contains(h.Services, name) && (len(h.Services) > 1 || len(h.Params) > 0) {
			return fmt.Errorf("%s needs a route of its own, with no param", name)
		}
	}
	return nil
}

func (h *Handler) checkViews() error {
	caller := slices.IndexFunc(h.Services, needsViews)
	switch {
	case caller < 0 && len(h.Views) > 0:
		return errors.New("views is only for built-in services that call others, such as weft.query")
	case caller >= 0 && len(h.Views) == 0:
		return fmt.Errorf("%s needs views: the names or patterns of the services that it may call", h.Services[caller])
	case slices.ContainsFunc(h.Views, isBuiltin):
		return errors.New("a built-in service cannot be among the views")
	}
	return nil
}

func (h *Handler) checkEvents(app *App) error {
	publishes := slices.Contains(h.Services, httpapi.Publish)
	switch {
	case app.Events == nil && (publishes || slices.Contains(h.Services, httpapi.Events)):
		return errors.New("weft.events and weft.publish need an events block in the weft option")
	case len(h.Accept) > 0 && !publishes:
		return errors.New("accept is only for weft.publish")
	}
	return h.route.Accept.Check()
}

// ServeHTTP always answers, and never calls the next handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, _ caddyhttp.Handler) error {
	if h.own != nil {
		h.own.ServeHTTP(w, r)
	} else {
		h.route.Serve(w, r, h.routeRequest(r))
	}
	return nil
}

// routeRequest returns what Caddy knows of a request, and the route's params for it.
func (h *Handler) routeRequest(r *http.Request) httpapi.RouteRequest {
	original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	known := httpapi.RouteRequest{Address: &url.URL{Scheme: "http", Host: r.Host, Path: original.URL.Path}}
	if r.TLS != nil {
		known.Address.Scheme = "https"
	}
	if len(h.Params) == 0 {
		return known
	}

	known.Params = make(map[string]string, len(h.Params))
	for name, written := range h.Params {
		value := fill(replacerOf(r), written)
		known.Params[name] = value
		if !comesFromURL(written) {
			known.Secrets = append(known.Secrets, value)
		}
	}
	return known
}

// comesFromURL reports whether a param is one placeholder for a part of the
// request's URL. The client knows that already, so faults need not hide it.
func comesFromURL(written string) bool {
	return strings.HasPrefix(written, "{http.request.uri") && strings.IndexByte(written, '}') == len(written)-1
}

var (
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
	_ caddy.Provisioner           = (*Handler)(nil)
)
