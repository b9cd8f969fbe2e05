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
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
)

type handler struct {
	name                string
	mustPerform, oneway bool
	// timeout is for each attempt. Zero means none.
	timeout    time.Duration
	retries    int
	attributes trace.SpanStartOption

	// One of these three is set.
	url              *url.URL
	service, subject string
	addressPlace     source.Place
}

func (h *handler) String() string { return h.name }

func (h *handler) handle(ctx context.Context, r *run, m soap.Message) (out soap.Message, err error) {
	var degraded []string
	// A service in the catalog has accepted a message as soon as there is room for it.
	if h.oneway && (!h.mustPerform || h.service != "") {
		err = r.Detached.Go(ctx, func(ctx context.Context) {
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
	f.Message, f.Task = "the handler "+h.name+" failed: "+f.Message, cmp.Or(f.Task, h.name)
	return m, f
}

func (h *handler) logFailure(ctx context.Context, r *run, err error) {
	f, cause := secrets.Redact(ctx, err), ""
	if f.Cause != nil {
		cause = f.Cause.Error()
	}
	r.Log.Warn("a handler failed, and its message went on", "service", r.signature.Name, "handler", h.name,
		"fault", f.Message, "cause", cause, "messageID", backend.MessageID(ctx), "traceID", tracing.ID(ctx))
}

// perform is all the attempts, under one span.
func (h *handler) perform(ctx context.Context, b *bound, m soap.Message) (out soap.Message, degraded []string, err error) {
	began := time.Now()
	ctx, span := tracing.Start(ctx, "handler "+h.name, h.attributes)
	defer func() {
		tracing.End(ctx, span, err)
		b.Observe(b.signature.Name, h.name, time.Since(began), err)
	}()
	defer fault.Recover(&err)
	for left, pause := h.retries, 50*time.Millisecond; ; left, pause = left-1, min(2*pause, 2*time.Second) {
		if out, degraded, err = h.attempt(ctx, b, m, left); err == nil || left == 0 || !fault.From(err).Transient || retry.Sleep(ctx, pause) != nil {
			return out, degraded, err
		}
	}
}

func (h *handler) attempt(ctx context.Context, b *bound, m soap.Message, retriesLeft int) (soap.Message, []string, error) {
	timeout := h.timeout
	// Nothing tells of a worker's death, so waiting for it must leave time for the retries.
	if deadline, has := ctx.Deadline(); has && timeout == 0 && h.subject != "" && retriesLeft > 0 {
		timeout = max(time.Millisecond, (time.Until(deadline) / time.Duration(retriesLeft+1)).Truncate(time.Millisecond))
	}
	ctx, cancel := limits.Within(ctx, timeout, "it")
	defer cancel()
	if h.service != "" {
		ctx, err := limits.Descend(ctx)
		if err != nil {
			return m, nil, err
		}
		return m.Through(ctx, b.callees[h.service])
	}
	header, body, err := m.Relayed(limits.From(ctx))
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
	out, err := m.Handled(reply, limits.From(ctx).XML())
	if err != nil && h.subject != "" {
		err = withWorkersStatus(err, reply)
	}
	return out, reply.Degraded(), err
}

func (h *handler) post(ctx context.Context, b *bound, header http.Header, body []byte) (*backend.Reply, error) {
	// A redirect would turn the POST into a GET, and a login page could then pass for consent.
	return b.client.Do(ctx, backend.Request{Method: http.MethodPost, URL: h.url, Header: header, Body: body, KeepsMethod: true})
}
