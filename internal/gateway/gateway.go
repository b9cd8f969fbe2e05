// Package gateway is the core that every call goes through, however it has come in.
//
// A front, such as HTTP or a NATS worker, does four things with it:
//
//  1. [Gateway.Receive] takes up the caller's trace and clock, and gives a [Request].
//  2. [Request.Run] admits the request, gives it a budget and a deadline, and runs the
//     front's work. Whatever goes wrong there comes back as one masked and logged fault.
//  3. Within that work, the front finds an [Operation], by a route's [Binding] or by
//     [Gateway.Find].
//  4. [Call.Invoke] calls the operation's service, which the catalog has decorated.
//
// The core reads no request and writes no reply. That is all that is left to the fronts.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

// Gateway is what all the fronts of one config share.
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
	// Server is nil if the gateway is in none.
	Server Server

	inFlight atomic.Int64
}

// Server is the web server around a gateway, which knows more of a request than it says itself.
type Server interface {
	// ClientOf sets the given placeholders first.
	ClientOf(r *http.Request, given map[string]string) *request.Client
	// LogAccess adds to the request's line in the access log.
	LogAccess(r *http.Request, summary Summary)
}

// Begin starts a request under the gateway's limits and fan-out policy. It is for the
// gateway's own work, such as the action of a rule, which needs no admission.
func (g *Gateway) Begin(ctx context.Context, state request.State) (context.Context, context.CancelFunc) {
	state.Supervisor = supervisor{g}
	return state.Begin(fanout.With(ctx, g.Fanout), g.Limits)
}

// Arrival is what a front knows of a request before it has read it.
type Arrival struct {
	// Header may have a trace context and a clock. It may be nil.
	Header http.Header
	// HTTP is nil unless a client has sent the request to the server, or a trial stands in for one.
	HTTP *http.Request
	// Placeholders are those that a trial sets, as the handlers before a route would have.
	Placeholders map[string]string
	// Now, unless zero, is the time that scripts see.
	Now time.Time
	// Params replace the client's inputs of the same names.
	Params map[string]string
	// Secrets are those of the params' values that the client must not see.
	Secrets []string
	// MessageID and Nesting go on from another gateway.
	MessageID string
	Nesting   int

	// ByAuthor means that the caller is shown a fault's cause, so the log is not.
	ByAuthor bool
	// Recorder, unless nil, watches the request. The context must be the recorder's.
	Recorder *recorder.Recorder
}

// Request is one request, from its arrival to its end. It is for one goroutine.
type Request struct {
	gateway *Gateway
	ctx     context.Context
	// state has no budget, as each Run has its own.
	state      request.State
	byAuthor   bool
	isAdmitted bool
	// asked is nil unless the server is to be given the summary.
	asked   *http.Request
	summary Summary
}

// Receive begins a request. The caller must call its End.
func (g *Gateway) Receive(ctx context.Context, a Arrival) *Request {
	state := request.State{
		Secrets:   new(secrets.Set),
		Params:    a.Params,
		MessageID: a.MessageID,
		Nesting:   a.Nesting,
		Clock:     g.Monitor.Receive(a.Header),
		Recorder:  a.Recorder,
		Now:       a.Now,
	}
	var asked *http.Request
	if a.HTTP != nil && g.Server != nil {
		asked = a.HTTP
		state.Client = g.Server.ClientOf(asked, a.Placeholders)
	}
	if a.Recorder != nil {
		state.Secrets = a.Recorder.Secrets()
	}
	state.Secrets.Add(a.Secrets...)

	ctx = tracing.Continue(ctx, a.Header)
	// A recorder's spans go to no exporter, so its provider is of no use to the monitor.
	if g.Monitor != nil && a.Recorder == nil {
		g.Monitor.Spans().Notice(ctx)
	}
	return &Request{gateway: g, ctx: ctx, state: state, byAuthor: a.ByAuthor, asked: asked}
}

// Admit takes one of the places that the in_flight limit allows, and holds it until End.
// Run does so itself, so only a front that may not call Run needs this.
func (r *Request) Admit() *service.Fault {
	if r.isAdmitted {
		return nil
	}
	g := r.gateway
	if g.inFlight.Add(1) > int64(g.Limits.InFlight) {
		g.inFlight.Add(-1)
		return r.Fail(limits.Busy("the gateway is at its in_flight limit of %d requests", g.Limits.InFlight))
	}
	r.isAdmitted = true
	return nil
}

// End gives back the request's place, and tells the server how it went.
func (r *Request) End() {
	if r.asked != nil {
		r.gateway.Server.LogAccess(r.asked, r.summary)
	}
	if r.isAdmitted {
		r.isAdmitted = false
		r.gateway.inFlight.Add(-1)
	}
}

// Run does some work of the request, with a budget and a deadline of its own. The trees
// that the work reads or builds end with it, so it must write out whatever it needs of them.
func (r *Request) Run(work func(ctx context.Context) error) *service.Fault {
	if f := r.Admit(); f != nil {
		return f
	}
	ctx, cancel := r.gateway.Begin(r.ctx, r.state)
	defer cancel()
	// A recorder shows its trees after the request, so it cannot be lent any.
	if r.state.Recorder == nil {
		release := request.From(ctx).Budget.Lend()
		defer release()
	}
	if err := recovering(ctx, work); err != nil {
		return r.Abort(ctx, err)
	}
	return nil
}

// Abort is what Run does when its work fails. It is for work that answers with the fault itself.
func (r *Request) Abort(ctx context.Context, err error) *service.Fault {
	// Its service may have succeeded, with a reply that cannot be written.
	request.From(ctx).Undo.Fail(ctx)
	return r.Fail(err)
}

func recovering(ctx context.Context, work func(context.Context) error) (err error) {
	defer fault.Recover(&err)
	return work(ctx)
}

// SubjectPlaceholder has that of the certificate which has signed a request.
const SubjectPlaceholder = "weft.wss.subject"

// Identify tells the server who has signed the request. It returns the context for the rest of the Run, in
// which what depends on that has been filled in again: the services' headers, and the params that refill gives.
func (r *Request) Identify(ctx context.Context, subject string, refill func() (params map[string]string, secrets []string)) context.Context {
	if r.asked == nil {
		return ctx
	}
	r.state.Client = r.gateway.Server.ClientOf(r.asked, map[string]string{SubjectPlaceholder: subject})
	if refill != nil {
		params, hidden := refill()
		r.state.Params = params
		r.state.Secrets.Add(hidden...)
	}
	state := request.From(ctx)
	state.Client = r.state.Client
	state.Params = r.state.Params
	return request.With(ctx, state)
}

// SendTimeout returns how long the client may take for one piece of the reply.
func (r *Request) SendTimeout() time.Duration { return r.gateway.Limits.SendTimeout }

// TraceID returns "" if the request is not traced.
func (r *Request) TraceID() string { return tracing.ID(r.ctx) }

// Clock returns what a front puts on the reply. It is nil if there are no events.
func (r *Request) Clock() *vclock.Carrier { return r.state.Clock }
