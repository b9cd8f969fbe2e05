package chain

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xslt"
)

// transform gives a stylesheet the message as it would be sent, since that is what it was written
// for. So XML that came with no envelope has none, and an envelope gets no Header that it lacks.
func (h *handler) transform(ctx context.Context, m soap.Message) (soap.Message, error) {
	budget := request.From(ctx).Budget
	wrap := m.Root
	if m.Frame.Header() != nil { // which may be empty
		wrap = m.ForHandler
	}
	root, err := wrap(budget)
	if err != nil {
		return m, err
	}
	wasGiven := func(string) bool { return !m.IsReply }
	result, err := h.stylesheet.Transform(ctx, xslt.Input{Children: root, WasGiven: wasGiven})
	if err != nil {
		return m, err
	}
	made, err := result.Nodes(budget.XML())
	if err != nil {
		return m, err
	}
	sole, isOne := made.SoleElement()
	if !isOne {
		return m, fmt.Errorf("the result of %s must be exactly one element", h.stylesheetPath)
	}
	nodes, err := sole.Nodes(budget)
	if err != nil {
		return m, err
	}

	next, err := soap.Whole(nodes[0])
	if err != nil {
		return m, fmt.Errorf("the result of %s is not SOAP: %w", h.stylesheetPath, err)
	}
	if next.Frame.Version() != m.Frame.Version() {
		return m, fmt.Errorf("%s may not add an Envelope, take it away or change its version of SOAP; a script can", h.stylesheetPath)
	}
	// On its way to a backend, a Fault can only be meant for the client.
	if refusal := next.Refusal(); refusal != nil && !m.IsReply {
		return m, refusal
	}
	next.Frame = next.Frame.After(m.Frame)
	next.Action = m.Action
	next.IsReply = m.IsReply
	return next.InPackage(m.Package()), nil
}
