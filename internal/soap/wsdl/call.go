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
	return &b, b.unverifiable(v)
}

func (op *operation) unverifiable(v Validation) error {
	var checked []*schema.Element
	if v.Request {
		checked = op.input.elements()
	}
	if v.Reply {
		checked = append(checked, op.output.elements()...)
	}
	if checked == nil {
		return nil
	}
	return op.set.Unverifiable(checked...)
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
	if err := b.checkAddress(); err != nil {
		return reply, err
	}
	req, err := b.request(ctx, call)
	if err != nil {
		return reply, err
	}
	if b.validates.Request {
		if err := b.validate(ctx, &b.input, byClient, req.Header, req.Body); err != nil {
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
		if err := b.validate(ctx, &b.output, byBackend, blocks, body); err != nil {
			return reply, err
		}
	}
	contents, err := b.contents(answer, body, budget)
	return service.Message{Header: service.Contents(blocks), Contents: service.Contents(contents), Degraded: answer.HTTP.Degraded()}, err
}

func (p port) checkAddress() error {
	if p.address != nil {
		return nil
	}
	const message = "the WSDL has only a placeholder for the address of the port %s; write the service's URL there"
	return fault.Because(backend.ErrNotSent, fault.Backend(message, p.name))
}

// author is who has written a message, and so is to blame if it is not valid.
type author struct {
	status  int
	subject string
}

var (
	byClient  = author{status: http.StatusBadRequest, subject: "the request"}
	byBackend = author{status: http.StatusBadGateway, subject: "the backend's reply"}
	byScript  = author{status: http.StatusInternalServerError, subject: "the script's answer"}
)

// validate checks the body of a message, and those of its header blocks that are declared.
func (op *operation) validate(ctx context.Context, m *message, by author, header, body xmltree.Fragment) error {
	s := validate.Schema{Set: op.set, Content: sequenceOf([]*schema.Element{m.wrapper}, 1), IsEncoded: m.encoded}
	isReply := m == &op.output
	if m.wrapper.Name.Local == "" || isReply && m.rpc {
		s.Content = m.wrapper.Type.Content
	}
	if err := s.Enforce(ctx, body, by.status, by.subject); err != nil {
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
		if err := s.Enforce(ctx, xmltree.Of(block), by.status, "a header of "+by.subject); err != nil {
			return err
		}
	}
	return nil
}
