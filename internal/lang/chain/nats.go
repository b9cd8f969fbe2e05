package chain

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
)

// The headers that NATS needs beside those of HTTP.
const (
	// OnewayHeader asks a worker to answer as soon as it has the message.
	OnewayHeader = "Weft-Oneway"
	// NestingHeader lets the nesting limit end a cycle of workers.
	NestingHeader = "Weft-Nesting"
	// StatusHeader and CodeHeader are those that a worker's fault would have had by HTTP.
	StatusHeader = "Weft-Status"
	CodeHeader   = "Weft-Code"
)

// ask gives a message to a worker, and returns its answer as if it had come by HTTP.
func (h *handler) ask(ctx context.Context, b *bound, packet nats.Packet) (*backend.Reply, error) {
	state := request.From(ctx)
	budget := state.Budget
	if err := budget.CountBackendCall(); err != nil {
		return nil, err
	}
	backend.AddContext(ctx, packet.Header)
	packet.Header.Set(NestingHeader, strconv.Itoa(state.Nesting))
	if h.oneway {
		packet.Header.Set(OnewayHeader, "true")
	}

	answer, err := b.Request(ctx, h.subject, packet)
	switch {
	case ctx.Err() != nil:
		return nil, fault.Ended(ctx)
	case errors.Is(err, nats.ErrTooLarge):
		return nil, fault.Backend("the message is larger than the max_payload of NATS")
	case errors.Is(err, nats.ErrNoWorker):
		return nil, fault.Because(err, fault.Transient(fault.Backend("no worker is serving its subject")))
	case err != nil:
		return nil, fault.Because(err, fault.Transient(fault.Backend("NATS cannot be reached")))
	case int64(len(answer.Data)) > budget.ReplyBody:
		return nil, fault.Backend("the worker's reply is larger than the reply_body limit of %s", limits.Size(budget.ReplyBody))
	}

	state.Clock.Receive(answer.Header)
	reply := &backend.Reply{
		Status: statusOf(answer),
		Header: answer.Header,
		Body:   answer.Data,
		URL:    &url.URL{Scheme: "nats", Host: h.subject},
	}
	state.Recorder.Exchange(ctx, &recorder.Exchange{
		Method:      http.MethodPost,
		URL:         reply.URL,
		Header:      packet.Header,
		Body:        packet.Data,
		Status:      reply.Status,
		ReplyHeader: reply.Header,
		ReplyBody:   reply.Body,
	})
	return reply, budget.Spend(len(answer.Data))
}

// statusOf returns the status that a worker's answer would have had by HTTP.
func statusOf(answer nats.Packet) int {
	status, err := strconv.Atoi(answer.Header.Get(StatusHeader))
	if err == nil && status >= http.StatusBadRequest && status < 600 {
		return status
	}
	if len(answer.Data) == 0 {
		return http.StatusNoContent
	}
	return http.StatusOK
}

// withWorkersStatus lets a service fail in the same way on a worker as it would here.
func withWorkersStatus(err error, reply *backend.Reply) error {
	f := fault.From(err)
	if reply.Status >= http.StatusBadRequest {
		f.Status = reply.Status
	}
	if code, _ := url.PathUnescape(reply.Header.Get(CodeHeader)); code != "" {
		f.Code = code
	}
	return f
}
