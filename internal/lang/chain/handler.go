package chain

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema/validate"
	"github.com/weft/weft/internal/xml/xslt"
)

// handler is a step that gives the message to somebody else.
type handler struct {
	name string
	// mustPerform means that the chain fails if the handler does.
	mustPerform bool
	// oneway means that the message goes on as it was, whatever the handler makes of it.
	oneway bool
	// timeout is for each attempt. Zero means none.
	timeout    time.Duration
	retries    int
	attributes trace.SpanStartOption

	// One of these five is set.
	url                                          *url.URL
	service, subject, schemaPath, stylesheetPath string

	schema       validate.Schema
	stylesheet   *xslt.Stylesheet
	addressPlace source.Place
}

func (h *handler) String() string { return h.name }

func (h *handler) handle(ctx context.Context, r *run, m soap.Message) (out soap.Message, err error) {
	var degraded []string
	// A service in the catalog has accepted a message as soon as there is room for it.
	if h.oneway && (!h.mustPerform || h.service != "") {
		err = r.Detached.startOneway(ctx, func(ctx context.Context) {
			if _, _, err := h.perform(ctx, r.bound, m); err != nil {
				h.logFailure(ctx, r, err)
			}
		})
	} else {
		out, degraded, err = h.perform(ctx, r.bound, m)
	}
	switch {
	case err == nil && h.oneway:
		return m, nil
	case err == nil:
		r.degraded.Add(degraded...)
		return out, nil
	case !h.mustPerform && ctx.Err() == nil && !errors.Is(err, limits.ErrPassed):
		h.logFailure(ctx, r, err)
		r.degraded.Add(h.name)
		return m, nil
	}
	f := fault.From(err)
	f.Message = "the handler " + h.name + " failed: " + f.Message
	f.Task = cmp.Or(f.Task, h.name)
	return m, f
}

func (h *handler) logFailure(ctx context.Context, r *run, err error) {
	state := request.From(ctx)
	f := state.Secrets.Redact(err)
	cause := ""
	if f.Cause != nil {
		cause = f.Cause.Error()
	}
	r.Log.Warn("a handler failed, and its message went on", "service", r.signature.Name, "handler", h.name,
		"fault", f.Message, "cause", cause, "messageID", state.MessageID, "traceID", tracing.ID(ctx))
}

var handlerBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 2 * time.Second}

// perform is all the attempts, under one span.
func (h *handler) perform(ctx context.Context, b *bound, m soap.Message) (out soap.Message, degraded []string, err error) {
	began := time.Now()
	ctx, span := tracing.Start(ctx, "handler "+h.name, h.attributes)
	defer func() {
		tracing.End(ctx, span, err)
		b.Observe(b.signature.Name, h.name, time.Since(began), err)
	}()
	defer fault.Recover(&err)
	if h.oneway {
		request.From(ctx).Recorder.NoteOneWay(ctx)
	}

	// If time runs out between attempts, the last failure says more than a timeout would.
	_ = handlerBackoff.Do(ctx, func(retries int) retry.Decision {
		left := h.retries - retries
		out, degraded, err = h.attempt(ctx, b, m, left)
		return retry.Decision{Retry: left > 0 && fault.IsTransient(err)}
	})
	return out, degraded, err
}

// attempt returns the message's next form, and what the handler says is degraded.
func (h *handler) attempt(ctx context.Context, b *bound, m soap.Message, retriesLeft int) (soap.Message, []string, error) {
	ctx, cancel := fanout.Within(ctx, h.attemptTimeout(ctx, retriesLeft), "it")
	defer cancel()
	switch {
	case h.service != "":
		return h.callService(ctx, b, m)
	case h.schemaPath != "":
		return m, nil, h.validate(ctx, m)
	case h.stylesheet != nil:
		out, err := h.transform(ctx, m)
		return out, nil, err
	}
	return h.relay(ctx, b, m)
}

// validate checks the body. A reply may be a Fault, which no schema of a service describes.
func (h *handler) validate(ctx context.Context, m soap.Message) error {
	if !m.IsReply {
		return h.schema.Enforce(ctx, m.Body, http.StatusBadRequest, "the request")
	}
	status, err := soap.StatusOfFault(m.Body, request.From(ctx).Budget)
	if status != 0 || err != nil {
		return err
	}
	return h.schema.Enforce(ctx, m.Body, http.StatusBadGateway, "the backend's reply")
}

func (h *handler) attemptTimeout(ctx context.Context, retriesLeft int) time.Duration {
	deadline, hasDeadline := ctx.Deadline()
	if h.timeout != 0 || h.subject == "" || retriesLeft == 0 || !hasDeadline {
		return h.timeout
	}
	// Nothing tells of a worker's death, so waiting for it must leave time for the retries.
	share := time.Until(deadline) / time.Duration(retriesLeft+1)
	return max(time.Millisecond, share.Truncate(time.Millisecond))
}

func (h *handler) callService(ctx context.Context, b *bound, m soap.Message) (soap.Message, []string, error) {
	ctx, err := request.Descend(ctx)
	if err != nil {
		return m, nil, err
	}
	reply, err := m.Through(ctx, b.callees[h.service])
	if err != nil {
		return m, nil, err
	}
	return soap.MessageOf(reply), reply.Degraded, nil
}

// relay sends the message by HTTP or NATS.
func (h *handler) relay(ctx context.Context, b *bound, m soap.Message) (soap.Message, []string, error) {
	budget := request.From(ctx).Budget
	header, body, err := m.Relayed(budget)
	if err != nil {
		return m, nil, err
	}
	var reply *backend.Reply
	if h.url != nil {
		reply, err = h.post(ctx, b, header, body)
	} else {
		reply, err = h.ask(ctx, b, nats.Packet{Header: header, Data: body})
	}
	if err != nil || h.oneway && reply.StatusFault() == nil {
		return m, nil, err
	}
	out, err := m.Handled(reply, budget.XML())
	if err != nil && h.subject != "" {
		err = withWorkersStatus(err, reply)
	}
	return out, reply.Degraded(), err
}

func (h *handler) post(ctx context.Context, b *bound, header http.Header, body []byte) (*backend.Reply, error) {
	// A redirect would turn the POST into a GET, and a login page could then pass for consent.
	return b.client.Do(ctx, backend.Request{Method: http.MethodPost, URL: h.url, Header: header, Body: body, KeepsMethod: true})
}
