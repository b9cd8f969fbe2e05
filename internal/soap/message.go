package soap

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Message is one that is handed on, and so keeps all that it came with. It is the part of a
// service.Message that handlers can change. Messages are equal if nothing has changed them.
type Message struct {
	// Frame is zero for XML with no envelope, whose Body is then its root element.
	Frame        envelope.Frame
	Header, Body xmltree.Fragment
	Action       string
	// IsReply means that the message is on its way back to a client.
	IsReply bool
}

// MessageOf returns that part of a service's message.
func MessageOf(m service.Message) Message {
	return Message{
		Frame:   envelope.Frame(m.Envelope),
		Header:  xmltree.Fragment(m.Header),
		Body:    xmltree.Fragment(m.Contents),
		Action:  m.Action,
		IsReply: m.IsReply,
	}
}

// ForService undoes MessageOf.
func (m Message) ForService() service.Message {
	return service.Message{
		Envelope: service.Envelope(m.Frame),
		Header:   service.Contents(m.Header),
		Contents: service.Contents(m.Body),
		Action:   m.Action,
		IsReply:  m.IsReply,
	}
}

// Whole reads a root element as a message. Even with an error, its frame has its version.
func Whole(root *xmltree.Node) (Message, error) {
	frame, err := envelope.Open(root)
	if err != nil || frame.Version() == "" {
		return Message{Frame: frame, Body: xmltree.Of(root)}, err
	}
	return Message{Frame: frame, Header: xmltree.ElementsInside(frame.Header()), Body: xmltree.Inside(frame.Body())}, nil
}

// Whole is the function of that name for a message whose attachments go with it.
func (d *Document) Whole() (Message, error) {
	m, err := Whole(d.Root)
	return m.InPackage(d.Package), err
}

// Package returns how the message travels.
func (m Message) Package() Package {
	if p, has := m.Frame.Parts().(*Package); has {
		return *p
	}
	return Package{}
}

// InPackage returns the message as it travels in another way.
func (m Message) InPackage(p Package) Message {
	var parts envelope.Parts
	if p.IsMultipart() {
		parts = &p
	}
	m.Frame = m.Frame.WithParts(parts)
	return m
}

// Opened is what a whole message says, in the form that [Document.Open] gives.
type Opened struct {
	// Header and Body are their elements alone.
	Header, Body xmltree.Fragment
	// Attachments are those that the XML does not refer to.
	Attachments []Attachment
}

// Open leaves the message as it is, so that it can still be handed on.
func (m Message) Open(isEncoded bool, swaRefs SwARefs, budget *limits.Budget) (Opened, error) {
	attachments := m.Package().Attachments
	if !isEncoded && len(attachments) == 0 && len(swaRefs) == 0 {
		return Opened{Header: m.Header, Body: m.Body.Elements()}, nil
	}
	// Without the header, so that the Body cannot refer to something that no signature covers.
	data, err := Message{Frame: m.Frame, Body: m.Body}.Marshal(budget)
	if err != nil {
		return Opened{}, err
	}
	document := &Document{swaRefs: swaRefs, Package: Package{Attachments: attachments}}
	if err := document.parseXML(data, "", budget.XML()); err != nil {
		return Opened{}, err
	}
	opened, err := document.openAs(isEncoded, budget)
	if err != nil {
		return Opened{}, err
	}
	return Opened{Header: m.Header, Body: xmltree.ElementsInside(opened.Body), Attachments: document.Package.Attachments}, nil
}

// Marshal returns the message as it came: in its envelope, or else as its one element.
func (m Message) Marshal(meter xmltree.Meter) ([]byte, error) {
	root, err := m.Root(meter)
	if err != nil {
		return nil, err
	}
	return xmltree.Append([]byte(xmltree.Declaration), root, meter)
}

// Root returns the root element of what Marshal writes.
func (m Message) Root(meter xmltree.Meter) (xmltree.Fragment, error) {
	if m.Frame.Version() != "" {
		return m.Frame.Wrap(m.Header, m.Body, meter)
	}
	root, isOne := m.Body.SoleElement()
	if !isOne {
		return root, errors.New("a message with no envelope must be exactly one element")
	}
	return root, nil
}

// ForHandler returns the message as handlers and conditions see it: always in an envelope,
// and always with a Header.
func (m Message) ForHandler(meter xmltree.Meter) (xmltree.Fragment, error) {
	return m.Frame.WrapWithHeader(m.Header, m.Body, meter)
}

// Through hands the message to a service, and returns its next form. A verbatim service may
// change all of it. Any other gets the body as its inputs; its contents then become the
// body, and its header blocks are added.
func (m Message) Through(ctx context.Context, s service.Service) (service.Message, error) {
	signature := s.Signature()
	call := callWithInputs
	if signature.Verbatim {
		call = callVerbatim
	}
	reply, err := call(ctx, s, m.ForService())
	if err != nil {
		return service.Message{}, err
	}
	reply.Action = m.Action
	reply.IsReply = m.IsReply
	return reply, nil
}

func callVerbatim(ctx context.Context, s service.Service, given service.Message) (service.Message, error) {
	reply, err := s.Call(ctx, given)
	reply.Envelope = cmp.Or(reply.Envelope, given.Envelope)
	return reply, err
}

func callWithInputs(ctx context.Context, s service.Service, given service.Message) (reply service.Message, err error) {
	budget := request.From(ctx).Budget
	given.Contents, err = inputs.FromBody(xmltree.Fragment(given.Contents), s.Signature(), budget)
	if err != nil {
		return reply, err
	}
	reply, err = s.Call(ctx, given)
	if err != nil {
		return reply, err
	}
	kept, err := xmltree.Fragment(given.Header).Nodes(budget)
	if err != nil {
		return reply, err
	}
	added, err := BlocksToPassOn(xmltree.Fragment(reply.Header), budget)
	if err != nil {
		return reply, err
	}
	reply.Header = service.Contents(xmltree.Of(slices.Concat(kept, added)...))
	reply.Envelope = given.Envelope
	return reply, nil
}
