package gateway

import (
	"context"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Call is what a front has read from a request.
type Call struct {
	Operation *Operation
	// Message has the request's header blocks, envelope and action.
	Message soap.Message
	// IsWhole means that the message has its body too, and that the reply is its next form.
	// Otherwise Inputs are the body.
	IsWhole bool
	Inputs  inputs.List
	// Rows, unless nil, is offered to the service. See [table.Sink].
	Rows table.Sink
}

// Invoke calls the service. It must be within a [Request.Run].
func (c *Call) Invoke(ctx context.Context) (service.Message, error) {
	entry := c.Operation.entry
	if c.IsWhole {
		return c.Message.Through(ctx, entry)
	}
	state := request.From(ctx)
	contents, err := entry.Fix(c.Inputs, state.Params, state.Budget)
	if err != nil {
		return service.Message{}, err
	}
	message := c.Message.ForService()
	message.Contents = contents
	reply, err := entry.Stream(ctx, message, c.Rows)
	if err != nil || xmltree.Fragment(reply.Header).IsEmpty() {
		return reply, err
	}
	// A backend may hand back a header block with the credentials that Weft has sent it.
	header, err := soap.WithoutBlocks(xmltree.Fragment(reply.Header), entry.FixedSecrets(state.Params), state.Budget)
	reply.Header = service.Contents(header)
	return reply, err
}

// InvokeForRows is Invoke for a front that wants nothing but rows. It gives them to the sink whether
// or not the service can stream them.
func (c *Call) InvokeForRows(ctx context.Context, sink table.Sink) (service.Message, error) {
	offered := &offeredSink{Sink: sink}
	c.Rows = offered
	reply, err := c.Invoke(ctx)
	if err != nil || offered.isTaken {
		return reply, err
	}
	return reply, c.Operation.Table().Pour(reply.Contents, request.From(ctx).Budget, sink)
}

type offeredSink struct {
	table.Sink
	isTaken bool
}

func (s *offeredSink) Begin(columns []table.Column) error {
	s.isTaken = true
	return s.Sink.Begin(columns)
}

// Blame returns a failure to write the call's reply as a fault of its service.
func (c *Call) Blame(err error) error {
	f := fault.From(err)
	f.Service = c.Operation.Signature().Name
	return f
}
