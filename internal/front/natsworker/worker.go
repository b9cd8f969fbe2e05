// Package natsworker is the front for messages that come by NATS, from the nats: handlers of
// chains on this gateway or on others.
//
// A message is a SOAP envelope with the headers that it would have by HTTP, and a few more
// that package chain defines. Start reading at [Worker.Take].
package natsworker

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Worker gives the messages of one subject to one service.
type Worker struct {
	Gateway          *gateway.Gateway
	Subject, Service string
	Spans            *tracing.Background
	// Working counts the messages in hand, so that a stop can wait for them.
	Working *chain.Detached
}

// Take starts on a message, and returns.
func (w *Worker) Take(packet nats.Packet, reply func(nats.Packet) error) {
	w.Working.Track(func() { w.serve(packet, &answer{send: reply}) })
}

func (w *Worker) serve(packet nats.Packet, a *answer) {
	ctx := tracing.Continue(context.Background(), packet.Header)
	ctx, span := w.Spans.Continue(ctx, "process "+w.Subject)
	nesting, _ := strconv.Atoi(packet.Header.Get(chain.NestingHeader)) // other senders give none
	req := w.Gateway.Receive(ctx, gateway.Arrival{
		Header:    packet.Header,
		MessageID: packet.Header.Get(backend.MessageIDHeader),
		Nesting:   max(0, nesting),
	})

	var reply nats.Packet
	f := req.Run(func(ctx context.Context) (err error) {
		reply, err = w.handle(ctx, packet, a)
		return err
	})
	// Before the answer, since the sender may come straight back with its next message.
	req.End()
	if f != nil {
		tracing.End(ctx, span, f)
		a.give(faultPacket(f))
		return
	}
	tracing.End(ctx, span, nil)
	a.give(reply)
}

func (w *Worker) handle(ctx context.Context, packet nats.Packet, a *answer) (nats.Packet, error) {
	op, err := w.Gateway.Find(w.Service, "worker")
	if err != nil {
		return nats.Packet{}, err
	}
	state := request.From(ctx)
	if int64(len(packet.Data)) > state.Budget.RequestBody {
		return nats.Packet{}, state.Budget.BodyTooLarge()
	}
	ctx, err = request.Descend(ctx)
	if err != nil {
		return nats.Packet{}, err
	}
	m, err := soap.Received(packet.Header, packet.Data, state.Budget.XML())
	if err != nil {
		return nats.Packet{}, fault.Or(err, fault.Input("the message is not SOAP: %v", err))
	}
	if packet.Header.Get(chain.OnewayHeader) != "" {
		a.give(nats.Packet{})
	}

	call := gateway.Call{Operation: op, Message: m, IsWhole: true}
	reply, err := call.Invoke(ctx)
	if err != nil {
		return nats.Packet{}, err
	}
	next := soap.MessageOf(reply)
	header := http.Header{"Content-Type": {next.Frame.SentVersion().ContentType()}}
	state.Clock.Send(header)
	backend.AddDegraded(header, reply.Degraded)
	data, err := next.Marshal(state.Budget)
	return nats.Packet{Header: header, Data: data}, err
}

// answer is the one that a message gets. A one-way message gets it before it is handled.
type answer struct {
	send    func(nats.Packet) error
	isGiven bool
}

func (a *answer) give(packet nats.Packet) {
	if a.isGiven {
		return
	}
	a.isGiven = true
	// A reply may be too large for NATS, and the sender should learn that.
	if err := a.send(packet); err != nil {
		_ = a.send(faultPacket(fault.From(err))) // failing that, the sender has its timeout
	}
}

// faultPacket gives the fault's status and code in headers. The SOAP code in its body says
// only whether another attempt is worth making.
func faultPacket(f *service.Fault) nats.Packet {
	header := http.Header{
		"Content-Type":     {soap.V11.ContentType()},
		chain.StatusHeader: {strconv.Itoa(f.Status)},
		chain.CodeHeader:   {url.PathEscape(f.Code)},
	}
	sent := *f
	sent.Status = http.StatusBadRequest
	if f.Transient || f.Status == http.StatusServiceUnavailable { // another worker may have room
		sent.Status = http.StatusInternalServerError
	}
	m, _ := soap.FaultMessage(soap.V11, &sent, xmltree.Fragment{})
	data, _ := m.Marshal(xmltree.Unmetered) // nothing is metered or lent
	return nats.Packet{Header: header, Data: data}
}
