package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Worker is a service that handles the messages of chains on other gateways.
type Worker struct {
	*Gateway
	Subject, Service string
	Spans            *tracing.Background
	// Working counts its messages.
	Working *chain.Detached
}

// Take starts on a message, and returns.
func (w *Worker) Take(request nats.Packet, reply func(nats.Packet) error) {
	var once sync.Once
	answer := func(ctx context.Context, p nats.Packet, err error) {
		once.Do(func() {
			if err == nil {
				err = reply(p)
			}
			if err != nil {
				_ = reply(w.faultPacket(ctx, err)) // the asker has its timeout
			}
		})
	}
	w.Working.Track(func() {
		ctx, span := w.Spans.Continue(tracing.Continue(secrets.With(context.Background()), request.Header), "process "+w.Subject)
		ctx, _ = w.Monitor.Receive(ctx, request.Header, nil)
		ctx, cancel := w.Begin(backend.WithMessageID(ctx, request.Header.Get(backend.MessageIDHeader)))
		defer cancel()
		p, err := w.handle(ctx, request, func() { answer(ctx, nats.Packet{}, nil) })
		if tracing.End(ctx, span, err); err != nil {
			w.logFault(secrets.Redact(ctx, err), tracing.ID(ctx))
		}
		answer(ctx, p, err)
	})
}

func (w *Worker) handle(ctx context.Context, request nats.Packet, accept func()) (p nats.Packet, err error) {
	defer fault.Recover(&err)
	defer w.inFlight.Add(-1)
	if err := w.enter(); err != nil {
		return p, err
	}
	budget, entry := limits.From(ctx), w.Catalog.Snapshot().Lookup(w.Service)
	if entry == nil {
		return p, fault.New(http.StatusInternalServerError, "the worker's service %s does not exist any more", w.Service)
	} else if int64(len(request.Data)) > budget.RequestBody {
		return p, bodyTooLarge(budget.RequestBody)
	}
	depth, _ := strconv.Atoi(request.Header.Get(chain.NestingHeader)) // other senders give none
	if ctx, err = limits.Descend(limits.WithNesting(ctx, max(0, depth))); err != nil {
		return p, err
	}
	m, err := soap.Received(request.Header, request.Data, budget.XML())
	if err != nil {
		return p, fault.Or(err, fault.Input("the message is not SOAP: %v", err))
	}
	if request.Header.Get(chain.OnewayHeader) != "" {
		accept()
	}
	m, degraded, err := m.Through(ctx, entry)
	if err != nil {
		return p, err
	}
	p.Header = http.Header{"Content-Type": {m.Sent().ContentType()}}
	if vclock.CarrierOf(ctx).Send(p.Header); len(degraded) > 0 {
		p.Header.Set(degradedHeader, strings.Join(escapeAll(degraded), ", "))
	}
	p.Data, err = m.Marshal(budget)
	return p, err
}

// faultPacket says by its code whether another attempt is worth making.
func (w *Worker) faultPacket(ctx context.Context, err error) nats.Packet {
	f := secrets.Redact(ctx, err)
	header := http.Header{"Content-Type": {soap.V11.ContentType()}, chain.StatusHeader: {strconv.Itoa(f.Status)}, chain.CodeHeader: {url.PathEscape(f.Code)}}
	mayPass := f.Transient || f.Status == http.StatusServiceUnavailable // another worker may have room
	if f.Status = http.StatusBadRequest; mayPass {
		f.Status = http.StatusInternalServerError
	}
	element, _ := soap.FaultBody(soap.V11, f, xmltree.Fragment{})
	data, _ := soap.Marshal(soap.V11, xmltree.Fragment{}, element, xmltree.Unmetered) // only a meter can refuse
	return nats.Packet{Header: header, Data: data}
}
