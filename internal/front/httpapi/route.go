// Package httpapi is the gateway's HTTP side. It turns a request of any form into
// the generic message, calls a route's service, and writes the reply or fault in
// the form that the client asked for.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/service"
)

// Gateway is what all routes share.
type Gateway struct {
	Catalog *catalog.Catalog
	// Limits has its defaults filled in.
	Limits limits.Limits
	Fanout *fanout.Policy
	Log    *slog.Logger
	// Monitor is nil if there are no events.
	Monitor *monitor.Monitor
	// Serving ends when this config is replaced or stopped.
	Serving context.Context

	inFlight atomic.Int64
}

// Begin starts a request under the gateway's limits and fan-out policy.
func (g *Gateway) Begin(ctx context.Context) (context.Context, context.CancelFunc) {
	return limits.Begin(fanout.With(ctx, g.Fanout), g.Limits)
}

// DefaultNamespace is that of a route that gives none.
const DefaultNamespace = "urn:weft"

// Route binds services to an address.
type Route struct {
	*Gateway
	// Patterns are the names or patterns of its services.
	Patterns []string
	// Views are the patterns of the services that its built-in ones may call.
	Views []string
	// Accept, unless empty, is the types that weft.publish takes.
	Accept monitor.Patterns
	// Format, unless empty, overrides what the client accepts.
	Format Format
	// Namespace is that of SOAP replies and of the WSDL.
	Namespace string

	operations atomic.Pointer[operations]
}

// Particulars is what the server knows of one request beyond the request itself.
type Particulars struct {
	// Fixed replaces the client's inputs of the same names.
	Fixed map[string]string
	// Secrets are those of the fixed values that the client must not see.
	Secrets []string
	// Address is the URL that the client used, before any rewrite.
	Address *url.URL

	// onFault, unless nil, takes a fault in place of the log.
	onFault func(*service.Fault)
}

// exchange is one request and its reply.
type exchange struct {
	*Route
	Particulars
	w      http.ResponseWriter
	r      *http.Request
	budget *limits.Budget
	format Format
	soap   soap.Version // empty unless the client speaks it
	heard  *vclock.Carrier
	// handled is the reply of a verbatim service.
	handled *soap.Message
	rows    *rowWriter // nil unless the reply is rows
}

// Serve answers a request. It writes faults itself, since Caddy would send a
// returned error without a body and trace it as a success.
func (route *Route) Serve(w http.ResponseWriter, r *http.Request, particulars Particulars) {
	ctx, x := route.newExchange(w, r, particulars)
	ctx, cancel := x.begin(ctx)
	defer cancel()
	defer x.budget.Recycle()()
	if route.Format == "" {
		w.Header().Add("Vary", "Accept")
	}
	if err := x.answer(ctx); err != nil {
		x.fail(ctx, secrets.Redact(ctx, err))
	}
}

func (route *Route) newExchange(w http.ResponseWriter, r *http.Request, particulars Particulars) (context.Context, *exchange) {
	x := &exchange{Route: route, Particulars: particulars, w: w, r: r, format: route.Format, soap: announcedSOAP(r)}
	if x.format == "" {
		x.format = negotiate(r.Header.Values("Accept"))
	}
	ctx := secrets.With(tracing.Continue(r.Context(), r.Header), particulars.Secrets...)
	ctx, x.heard = route.Monitor.Receive(ctx, r.Header, particulars.Fixed)
	return ctx, x
}

func (x *exchange) begin(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := x.Begin(ctx)
	x.budget = limits.From(ctx)
	return ctx, cancel
}

// enter counts a request as in flight, even if it refuses it.
func (g *Gateway) enter() error {
	if g.inFlight.Add(1) > int64(g.Limits.InFlight) {
		return fault.New(http.StatusServiceUnavailable, "the gateway is at its in_flight limit of %d requests", g.Limits.InFlight)
	}
	return nil
}

func (x *exchange) admit() error {
	err := x.enter()
	if err != nil {
		x.w.Header().Set("Retry-After", "1")
	}
	return err
}

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func (x *exchange) allowOnly(methods ...string) error {
	if slices.Contains(methods, x.r.Method) {
		return nil
	}
	x.w.Header().Set("Allow", strings.Join(methods, ", "))
	return fault.New(http.StatusMethodNotAllowed, "the method must be one of %s", strings.Join(methods, ", "))
}

func (x *exchange) answer(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	defer x.inFlight.Add(-1)
	if err := x.admit(); err != nil {
		return err
	}
	if endpoint := x.endpoint(); endpoint != nil {
		x.format, x.soap = JSON, ""
		return endpoint(ctx)
	}
	// A browser's preflight must not run a service.
	if err := x.allowOnly(methods...); err != nil {
		return err
	}
	if query := strings.TrimSuffix(x.r.URL.RawQuery, "="); x.r.Method == http.MethodGet && strings.EqualFold(query, "wsdl") {
		return x.describe()
	} else if x.r.Method == http.MethodGet && strings.EqualFold(query, "openapi") {
		return x.describeAsOpenAPI()
	}
	p, err := x.read(ctx)
	if err != nil {
		return err
	}
	op := p.operation
	if x.soap == "" && (x.format == CSV || x.format == NDJSON) {
		if x.rows, err = x.newRowWriter(ctx, op); err != nil {
			return err
		}
		ctx = table.WithSink(ctx, x.rows)
	}
	reply, err := x.call(ctx, p)
	if err != nil {
		return err
	}
	if err := x.reply(op, reply); err != nil {
		f := fault.From(err)
		f.Service = op.service.Signature().Name
		return f
	}
	return nil
}

func (x *exchange) call(ctx context.Context, p payload) (service.Message, error) {
	if p.message != nil {
		m, degraded, err := p.message.Through(ctx, p.operation.service)
		x.handled = &m
		return service.Message{Contents: service.Contents(m.Body), Degraded: degraded}, err
	}
	request, err := x.generic(p)
	if err != nil {
		return request, err
	}
	return p.operation.service.Call(ctx, request)
}
