package wsdl

import (
	"context"
	"net/http"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/validate"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// bound is an operation as a service.
type bound struct {
	*operation
	client    *backend.Client
	validates Validation
}

// Validation says which of an operation's messages are held to its schema.
type Validation struct{ Request, Reply bool }

// Validating returns one of the services of [Description.Bind] with that validation. It fails if the schema
// has a flaw that would leave something unchecked.
func Validating(kind guard.Kind, v Validation) (guard.Kind, error) {
	if v == (Validation{}) {
		return kind, nil
	}
	b := *kind.(*bound)
	b.validates = v
	var checked []*schema.Element
	if v.Request {
		checked = b.input.elements()
	}
	if v.Reply {
		checked = append(checked, b.output.elements()...)
	}
	return &b, b.set.Unverifiable(checked...)
}

func (b *bound) Signature() service.Signature { return b.signature }

func (b *bound) Outline() *outline.Graph {
	if b.address == nil {
		return outline.Single(b.signature.Name)
	}
	return outline.Single(b.signature.Name, outline.Of(b.address))
}

// Answer builds the request from the inputs, makes the call, and returns the reply's header
// blocks and its unwrapped contents.
func (b *bound) Answer(ctx context.Context, call guard.Call) (reply service.Message, err error) {
	if b.address == nil {
		const message = "the WSDL has only a placeholder for the address of the port %s; write the service's URL there"
		return reply, fault.Because(backend.ErrNotSent, fault.Backend(message, b.name))
	}
	req, err := b.request(ctx, call)
	if err != nil {
		return reply, err
	}
	if b.validates.Request {
		if err := b.validate(ctx, &b.input, req.Header, req.Body); err != nil {
			return reply, err
		}
	}
	answer, err := soap.Call(ctx, b.client, req)
	if err != nil {
		return reply, err
	}

	budget := request.From(ctx).Budget
	blocks, err := answer.Blocks(budget)
	if err != nil {
		return reply, err
	}
	body, err := b.replyBody(answer, budget)
	if err != nil {
		return reply, err
	}
	if b.validates.Reply && !b.oneWay {
		if err := b.validate(ctx, &b.output, blocks, body); err != nil {
			return reply, err
		}
	}
	contents, err := b.contents(answer, body, budget)
	return service.Message{Header: service.Contents(blocks), Contents: service.Contents(contents), Degraded: answer.HTTP.Degraded()}, err
}

// validate checks the body of a message, and those of its header blocks that are declared.
func (op *operation) validate(ctx context.Context, m *message, header, body xmltree.Fragment) error {
	status := http.StatusBadRequest
	subject := "the request"
	s := validate.Schema{Set: op.set, Content: sequenceOf([]*schema.Element{m.wrapper}, 1), IsEncoded: m.encoded}
	isReply := m == &op.output
	if isReply {
		status = http.StatusBadGateway
		subject = "the backend's reply"
	}
	if m.wrapper.Name.Local == "" || isReply && m.rpc {
		s.Content = m.wrapper.Type.Content
	}
	if err := s.Enforce(ctx, body, status, subject); err != nil {
		return err
	}

	blocks, err := header.Nodes(request.From(ctx).Budget)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		declared := m.header(block.Data)
		if declared == nil || declared.Name.Namespace != block.NamespaceURI {
			continue
		}
		s.Content = sequenceOf([]*schema.Element{declared}, 1)
		s.IsHeader = true
		if err := s.Enforce(ctx, xmltree.Of(block), status, "a header of "+subject); err != nil {
			return err
		}
	}
	return nil
}
