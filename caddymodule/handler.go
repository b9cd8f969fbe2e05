package caddymodule

import (
	"errors"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/front/mcptools"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/service"
)

func init() { caddy.RegisterModule(new(Handler)) }

// Handler answers requests with services of the weft app.
type Handler struct {
	// The names of services, or patterns such as "geo.*". If there can be several,
	// the SOAP operation chooses, or else the last segment of the path.
	Services []string `json:"services,omitempty"`
	// The services of a REST API, in place of those.
	Rest []Resource `json:"rest,omitempty"`
	// The name of a WSDL file to serve as it is, in place of those.
	Contract string `json:"contract,omitempty"`

	// Which messages of the contract are held to its schema: "request", "reply" or both.
	Validate []string `json:"validate,omitempty"`
	// The header blocks that the contract's scripts take care of, each as {NAMESPACE}NAME.
	Understand []string `json:"understand,omitempty"`
	// Verifies SOAP requests, and signs their replies.
	WSS *WSS `json:"wss,omitempty"`

	// Inputs that the client cannot set. Placeholders are expanded for each request.
	Params map[string]string `json:"params,omitempty"`

	// The names or patterns of the services that a built-in one, such as weft.query,
	// may call, or that weft.mcp offers as tools. Required with those, and refused otherwise.
	Views []string `json:"views,omitempty"`

	// The patterns of the types of event that weft.publish takes. Default: all but AS.*
	Accept []string `json:"accept,omitempty"`

	// The format of replies, whatever the client accepts: xml, json, csv, ndjson or raw.
	// SOAP requests still get SOAP. Default: by the Accept header
	Format string `json:"format,omitempty"`

	// The namespace of SOAP replies and of the WSDL. Default: urn:weft
	Namespace string `json:"namespace,omitempty"`

	// In JSON, writes a record whose declared content is one list or one record as that value.
	Unwrap bool `json:"unwrap,omitempty"`
	// Refuses a GET of a service that is not safe.
	SafeGet bool `json:"safe_get,omitempty"`
	// "caddy" hands faults to the server's error routes. Default: Weft writes them
	Errors string `json:"errors,omitempty"`
	// Where this was written, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`

	// One of these three is set.
	route    *httpapi.Route
	contract *httpapi.ContractRoute
	tools    *mcptools.Route

	params []routeParam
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
	for name, text := range h.Params {
		h.params = append(h.params, newRouteParam(name, text))
	}
	security, err := app.securityOf(h.WSS)
	if err != nil {
		return located(h.DeclaredAt, err)
	}
	if h.Contract != "" {
		return located(h.DeclaredAt, h.provisionContract(app, security, ctx.Slogger()))
	}
	if slices.Contains(h.Services, mcptools.Name) {
		return h.provisionTools(app, ctx.Slogger())
	}
	return h.provisionRoute(app, security, ctx.Slogger())
}

// ServeHTTP never calls the next handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, _ caddyhttp.Handler) error {
	if h.own != nil {
		h.own.ServeHTTP(w, r)
		return nil
	}
	if h.tools != nil {
		params, secrets := h.paramsFor(r)
		h.tools.Serve(w, r, params, secrets)
		return nil
	}
	if h.contract != nil {
		h.contract.Serve(w, r, h.routeRequest(r))
		return nil
	}
	if unsent := h.route.Serve(w, r, h.routeRequest(r)); unsent != nil {
		return handOver(unsent, w, r)
	}
	return nil
}

// handOver returns a fault as the error for handle_errors.
func handOver(f *service.Fault, w http.ResponseWriter, r *http.Request) error {
	replacerOf(r).Set("weft.fault.code", f.Code)
	replacerOf(r).Set("weft.fault.message", f.Message)
	if f.HTTPHeader != nil {
		codec.AddHeader(w.Header(), *f.HTTPHeader)
	}
	// Caddy's span ends before the error routes run, and would go by a status of 200.
	tracing.Fail(trace.SpanFromContext(r.Context()), f)
	// Without its cause, which an error route could show to the client.
	return caddyhttp.Error(f.Status, errors.New(f.Message))
}

// routeRequest returns what Caddy knows of a request, and the route's params for it.
func (h *Handler) routeRequest(r *http.Request) httpapi.RouteRequest {
	known := httpapi.RouteRequest{Address: addressOf(r)}
	if len(h.Params) == 0 {
		return known
	}
	known.Refill = func() (map[string]string, []string) { return h.paramsFor(r) }
	known.Params, known.Secrets = h.paramsFor(r)
	return known
}

// paramsFor also returns those of the values that the client must not see.
func (h *Handler) paramsFor(r *http.Request) (params map[string]string, secrets []string) {
	params = make(map[string]string, len(h.Params))
	for _, p := range h.params {
		value := p.value(replacerOf(r))
		params[p.name] = value
		if p.isSecret {
			secrets = append(secrets, value)
		}
	}
	return params, secrets
}

var (
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
	_ caddy.Provisioner           = (*Handler)(nil)
)
