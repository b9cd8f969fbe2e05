package wsipl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/service"
)

// exception is a fault, and the task of this script in which it arose.
type exception struct {
	fault *service.Fault
	task  string
}

func (e *exception) Error() string { return e.fault.Error() }
func (e *exception) Unwrap() error { return e.fault }

// raise returns err as an exception. One that came through an include keeps the
// task that it arose in.
func (t *task) raise(err error) *exception {
	if e, is := err.(*exception); is { //nolint:errorlint // a wrapped one is another script's
		return e
	}
	f := fault.From(err)
	f.Task = cmp.Or(f.Task, t.name)
	return &exception{fault: f, task: t.name}
}

// catchable reports whether a script may go on after err. It may not once its request has
// ended or has passed a limit.
func catchable(ctx context.Context, err error) bool {
	return ctx.Err() == nil && !errors.Is(err, limits.ErrPassed)
}

// catch gives a handler's frame all that it may know of an exception. The handler can put any of
// that in the reply, so the fault and the rest are masked.
func (h *handler) catch(f *frame, masked *service.Fault, task string) error {
	f.variables[h.codeSlot] = xpath.String(masked.Code)
	f.variables[h.statusSlot] = xpath.Number(masked.Status)
	f.variables[h.messageSlot] = xpath.String(masked.Message)
	f.variables[h.taskSlot] = xpath.String(task)

	detail := xmltree.Fragment(masked.Detail)
	if refusal := backend.RefusalIn(masked); refusal != nil {
		refused, err := h.readRefusal(f.ctx, refusal)
		if err != nil {
			return err
		}
		f.lastReply = refused
		detail = refused.contents
	} else if masked.Service != "" { // it is the answer of a service that was called
		f.lastReply = reply{status: masked.Status, header: xmltree.Fragment(masked.Header)}
		if masked.HTTPHeader != nil {
			f.lastReply.httpHeader = *masked.HTTPHeader
		}
	}
	root, err := xpath.Root(detail, f.run.budget)
	f.variables[h.detailSlot] = xpath.NodeSet{root}
	return err
}

// readRefusal returns a backend's error as a reply, whose contents are the detail. They are empty
// if the body cannot be read.
func (h *handler) readRefusal(ctx context.Context, refusal *backend.Refusal) (r reply, err error) {
	state := request.From(ctx)
	answer := refusal.Reply()
	switch {
	case refusal.IsSOAP:
		r.header, r.contents, err = soap.PartsOfFault(answer, state.Budget)
	case h.readsDetail && len(answer.Body) > 0:
		r.contents, err = readReply(ctx, answer)
	}
	if err != nil && !catchable(ctx, err) {
		return r, err
	}
	r.status = answer.Status
	r.httpHeader = answer.Header
	for _, set := range slices.Compact([]*secrets.Set{refusal.Secrets(), state.Secrets}) {
		r.contents = xmltree.Fragment(set.MaskContents(service.Contents(r.contents)))
		r.header = xmltree.Fragment(set.MaskContents(service.Contents(r.header)))
		r.httpHeader = set.MaskHeader(r.httpHeader)
	}
	return r, nil
}
