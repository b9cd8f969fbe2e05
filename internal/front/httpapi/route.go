// Package httpapi is the front for HTTP clients: the routes of the weft directive.
//
// Start reading at [Route.Serve]. Most requests call a service: package codec reads them
// into a gateway.Call, and writes the reply in the form that the client asked for, unless
// that is rows, which rows.go streams. In rest.go, a method and a path choose the service.
// A route also describes itself, in describe.go, and may answer for weft.events and
// weft.publish, in events.go. weft.health is in health.go, and a route that keeps a contract in contract.go.
package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/service"
)

// Route binds services to an address.
type Route struct {
	Gateway *gateway.Gateway
	// Patterns are the names or patterns of its services, and Binding is their binding.
	Patterns []string
	Binding  *gateway.Binding
	// Accept, unless empty, is the types that weft.publish takes.
	Accept monitor.Patterns
	// Format, unless empty, overrides what the client accepts.
	Format codec.Format
	// Namespace is that of SOAP replies and of the WSDL.
	Namespace string
	// Resources, if there are any, are the only ways to reach the services.
	Resources []Resource
	// Unwrap is as in [codec.Codec].
	Unwrap bool
	// SafeGet keeps a GET from running a service that is not safe.
	SafeGet bool
	// LeavesFaults makes Serve return a fault, and not write it.
	LeavesFaults bool
	Security     codec.Security
}

// RouteRequest is what the server knows of one request beyond the request itself.
type RouteRequest struct {
	// Params replace the client's inputs of the same names.
	Params map[string]string
	// Secrets are those of the params' values that the client must not see.
	Secrets []string
	// Address is the URL that the client used, before any rewrite.
	Address *url.URL
	// Refill gives Params and Secrets again, once the server knows who has signed the request. It may be nil.
	Refill func() (params map[string]string, secrets []string)
}

// exchange is one request and its reply.
type exchange struct {
	*Route
	RouteRequest
	w http.ResponseWriter
	r *http.Request

	request    *gateway.Request
	sender     codec.Sender // which w is, once there is a request
	operations *gateway.Operations
	codec      codec.Codec
	rows       *rowWriter // nil unless the reply is rows
	match      match
	// unsent is the fault that is left to the server.
	unsent *service.Fault
}

// Serve answers a request. Unless the route leaves faults to the server, it writes them itself,
// since Caddy would send a returned error without a body, and trace it as a success.
func (route *Route) Serve(w http.ResponseWriter, r *http.Request, known RouteRequest) (unsent *service.Fault) {
	x := &exchange{
		Route:        route,
		RouteRequest: known,
		w:            w,
		r:            r,
		codec:        codec.Codec{Format: route.Format, SOAP: codec.AnnouncedSOAP(r.Header), Namespace: route.Namespace, Unwrap: route.Unwrap},
	}
	x.codec.Security = route.Security
	if route.Format == "" {
		x.codec.Format = x.negotiate()
		w.Header().Add("Vary", "Accept")
	}
	if len(route.Resources) > 0 {
		x.match = matchPath(route.Resources, r.URL)
	}
	x.run(x.answer)
	return x.unsent
}

func (x *exchange) negotiate() codec.Format {
	if len(x.Resources) > 0 {
		return codec.Negotiate(x.r.Header, codec.JSON)
	}
	return codec.Negotiate(x.r.Header, codec.XML)
}

// run has the gateway do the work, and sends the fault if that fails.
func (x *exchange) run(work func(context.Context) error) {
	arrival := gateway.Arrival{Header: x.r.Header, HTTP: x.r, Params: x.Params, Secrets: x.Secrets}
	if resource := x.match.resourceFor(x.r.Method); resource != nil {
		arrival.Params = x.match.withPathInputs(resource, x.Params)
		x.codec.NeedsInputs = true
		x.codec.PathInputs = resource.Inputs()
	}
	x.request = x.Gateway.Receive(x.r.Context(), arrival)
	defer x.request.End()
	x.sender = codec.Sender{ResponseWriter: x.w, Asked: x.r, Request: x.request}
	x.w = &x.sender
	if f := x.request.Run(work); f != nil {
		x.fail(f)
	}
}

// methods leaves out OPTIONS, because a browser's preflight must not run a service.
var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func (x *exchange) answer(ctx context.Context) error {
	x.operations = x.Binding.Operations()
	if endpoint := x.endpoint(); endpoint != nil {
		x.codec = codec.Codec{Format: codec.JSON}
		return endpoint(ctx)
	}
	switch {
	case x.asksFor("wsdl"), x.asksFor("singleWsdl"):
		return x.describeAsWSDL()
	case x.asksFor("openapi"):
		return x.describeAsOpenAPI(ctx)
	case len(x.Resources) > 0:
		if err := x.chooseResource(x.r.Method); err != nil {
			return err
		}
	}
	if err := x.allowOnly(methods...); err != nil {
		return err
	}
	return x.callService(ctx)
}

func (x *exchange) allowOnly(methods ...string) error {
	if slices.Contains(methods, x.r.Method) {
		return nil
	}
	return notAllowed(methods)
}

// wrongMethod returns the fault that lists the methods which pass a test.
func wrongMethod(isAllowed func(method string) bool) error {
	return notAllowed(slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return !isAllowed(method) }))
}

func notAllowed(methods []string) error {
	allowed := strings.Join(methods, ", ")
	f := fault.New(http.StatusMethodNotAllowed, "the method must be one of %s", allowed)
	if allowed == "" {
		f.Message = "the service is not safe, so safe_get keeps a GET from running it"
	}
	f.HTTPHeader = &http.Header{"Allow": {allowed}}
	return f
}

// mayRun is false where a method that only looks would change something. Link checkers
// and caches send those unasked.
func (route *Route) mayRun(method string, op *gateway.Operation) bool {
	onlyLooks := method == http.MethodHead || method == http.MethodGet && route.SafeGet
	return !onlyLooks || op.Signature().Safe
}

// asksFor reports whether the request is a GET or a HEAD whose whole query is a word.
func (x *exchange) asksFor(word string) bool {
	looks := x.r.Method == http.MethodGet || x.r.Method == http.MethodHead
	return looks && strings.EqualFold(strings.TrimSuffix(x.r.URL.RawQuery, "="), word)
}

func (x *exchange) callService(ctx context.Context) error {
	call, err := x.read(ctx)
	x.note(cmp.Or(call.Operation, x.operations.Sole))
	if err != nil {
		return err
	}
	if x.Security.Verifies() {
		ctx = x.request.Identify(ctx, x.codec.Signer, x.Refill)
	}
	if !x.mayRun(x.r.Method, call.Operation) {
		return wrongMethod(func(method string) bool { return x.mayRun(method, call.Operation) })
	}
	if x.codec.SOAP == "" && (x.codec.Format == codec.CSV || x.codec.Format == codec.NDJSON) {
		return x.streamRows(ctx, &call)
	}
	reply, err := call.Invoke(ctx)
	if err != nil {
		return err
	}
	return x.reply(ctx, &call, reply)
}

// note tells the access log of the operation, which is nil if the request has named none.
func (x *exchange) note(op *gateway.Operation) {
	switch {
	case op == nil:
	case x.codec.SOAP != "":
		x.request.Note(op.Signature().Name, op.Name)
	default:
		x.request.Note(op.Signature().Name, "")
	}
}

// read returns the call that the request's body and query string make.
func (x *exchange) read(ctx context.Context) (gateway.Call, error) {
	data, err := codec.ReadBody(ctx, x.w, x.r)
	if err != nil {
		return gateway.Call{}, err
	}
	body := codec.Body{Data: data, Operation: path.Base(x.r.URL.Path)}
	if len(data) > 0 {
		body.ContentType = x.r.Header.Get("Content-Type")
		body.Action = soap.ActionIn(x.r.Header)
	}
	call, err := x.codec.Decode(ctx, x.operations, body)
	// No signature covers a query string.
	if err != nil || call.IsWhole || x.Security.Verifies() {
		return call, err
	}
	inQuery, err := codec.DecodeQuery(x.r.URL.RawQuery, request.From(ctx).Budget)
	call.Inputs = append(inQuery, call.Inputs...)
	return call, err
}

var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// maxKeptBuffer keeps one huge reply from holding its memory for as long as there is traffic.
const maxKeptBuffer = 4 << 20

func (x *exchange) reply(ctx context.Context, call *gateway.Call, reply service.Message) error {
	return withBuffer(x.w, x.request, func(buffer []byte) (codec.Response, error) {
		return x.codec.Reply(call, reply, buffer, request.From(ctx).Budget)
	})
}

// withBuffer lends memory for the body of a response, and sends that.
func withBuffer(w http.ResponseWriter, req *gateway.Request, respond func(buffer []byte) (codec.Response, error)) error {
	buffer := replyBuffers.Get().(*[]byte)
	defer replyBuffers.Put(buffer)
	response, err := respond((*buffer)[:0])
	if err != nil {
		return err
	}
	if response.Body != nil && cap(response.Body) <= maxKeptBuffer {
		*buffer = response.Body
	}
	response.Send(w, req.Clock())
	return nil
}

func (x *exchange) fail(f *service.Fault) {
	if x.rows != nil && x.rows.isStreaming {
		x.rows.abort(codec.ProblemOf(f, x.request.TraceID()))
		return
	}
	if x.LeavesFaults {
		x.unsent = f
		return
	}
	if x.codec.Format == codec.Raw { // a fault is no file
		x.codec.Format = x.negotiate()
	}
	x.codec.Fault(f, x.request.TraceID()).Send(x.w, x.request.Clock())
}

// send answers with a body that no service has made.
func (x *exchange) send(status int, contentType string, body []byte) {
	codec.Response{Status: status, ContentType: contentType, Body: body}.Send(x.w, x.request.Clock())
}
