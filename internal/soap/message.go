package soap

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Message is one that is handed on, and so keeps all that it came with.
type Message struct {
	Shell
	Header, Body xmltree.Fragment
}

// Shell is what a message has beside its blocks and its body. The zero value is that of
// XML with no envelope.
type Shell struct {
	Version Version
	Action  string
	// IsReply means that the message is on its way back to a client.
	IsReply bool
	// These are kept for their prefixes and attributes, such as the Id that a signature refers to.
	envelope, header, body *xmltree.Node
	// firstBody is the one that the message came with. Some XML libraries drop declarations that
	// only values use, such as that of xsd:int, so those around it are put back.
	firstBody *xmltree.Node
}

// Whole reads a root element as a message. An envelope must be strictly one: whatever
// else it held might mean something to a backend, and no handler would have seen it.
func Whole(root *xmltree.Node) (Message, error) {
	m := Message{Shell: Shell{Version: VersionOf(root)}, Body: xmltree.Of(root)}
	if m.Version == "" {
		return m, nil
	}
	m.envelope = root
	for n := range xmltree.Elements(root) {
		switch isOurs := n.NamespaceURI == root.NamespaceURI && m.body == nil; {
		case isOurs && n.Data == "Header" && m.header == nil:
			m.header = n
		case isOurs && n.Data == "Body":
			m.body = n
		default:
			return m, errors.New("its Envelope may hold only a Header and then a Body, both in its own namespace")
		}
	}
	if m.body == nil {
		return m, errors.New("its Envelope has no Body")
	}
	m.Header, m.Body, m.firstBody = ElementsIn(m.header), xmltree.Inside(m.body), m.body
	return m, nil
}

// Whole is the function of that name, with any attachments put into the body.
func (d *Document) Whole(limits xmltree.Limits) (Message, error) {
	m, err := Whole(d.Root)
	if err != nil || len(d.attachments) == 0 || m.Version == "" {
		return m, err
	}
	envelope, err := d.Open(limits)
	if err == nil {
		m.Body = xmltree.Inside(envelope.Body)
	}
	return m, err
}

// following returns m as the next form of an earlier message, whose version and action it keeps.
func (m Message) following(earlier Message) Message {
	if m.Action, m.IsReply, m.firstBody = earlier.Action, earlier.IsReply, earlier.firstBody; m.Version != earlier.Version {
		m.Shell = earlier.Shell
	}
	return m
}

// Replaces reports whether m has been read anew, and so keeps nothing of an earlier form alive.
func (m Message) Replaces(earlier Message) bool { return m.envelope != earlier.envelope }

// WithBodyOf returns m with another's Body element.
func (m Message) WithBodyOf(other Message) Message {
	m.body, m.Body = other.body, other.Body
	return m
}

// BodyAttributes returns those of the Body element.
func (m Message) BodyAttributes() []xmltree.Attr {
	if m.body == nil {
		return nil
	}
	return m.body.Attr
}

// Sent returns the version in which the message goes to a handler.
func (s Shell) Sent() Version {
	if s.Version == "" {
		return V11
	}
	return s.Version
}

// Envelope returns the message in its envelope. With room, that has a Header even if it is empty.
func (m Message) Envelope(room bool, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	start := func(like *xmltree.Node, local string) {
		if like == nil {
			name := m.Sent().Name(local)
			if m.envelope != nil {
				name.Prefix = m.envelope.Prefix
			}
			b.Start(name)
			return
		}
		b.Start(xmltree.NameOf(like))
		for _, a := range like.Attr {
			if prefix, declares := xmltree.Declares(a); declares {
				b.Declare(prefix, a.Value)
			}
		}
		for _, a := range like.Attr {
			b.CopyAttr(like, a)
		}
	}
	start(m.envelope, "Envelope")
	for n := m.firstBody; n != nil && m.body != m.firstBody; n = n.Parent {
		for _, a := range n.Attr {
			if prefix, _ := xmltree.Declares(a); prefix != "" {
				b.Declare(prefix, a.Value)
			}
		}
	}
	if room || !m.Header.IsEmpty() {
		start(m.header, "Header")
		b.Append(m.Header)
		b.End()
	}
	start(m.body, "Body")
	b.Append(m.Body)
	b.End()
	b.End()
	return b.Fragment()
}

// Marshal returns the message as it came: in its envelope, or else as its one element.
func (m Message) Marshal(meter xmltree.Meter) ([]byte, error) {
	if m.Version != "" {
		return m.marshalEnvelope(false, meter)
	}
	root, isOne := m.Body.SoleElement()
	if !isOne {
		return nil, errors.New("a message with no envelope must be exactly one element")
	}
	return xmltree.Append([]byte(xmltree.Declaration), root, meter)
}

func (m Message) marshalEnvelope(room bool, meter xmltree.Meter) ([]byte, error) {
	envelope, err := m.Envelope(room, meter)
	if err != nil {
		return nil, err
	}
	return xmltree.Append([]byte(xmltree.Declaration), envelope, meter)
}

type shellKey struct{}

// ShellOf returns that of the message which a verbatim service has been given. The service
// may change it.
func ShellOf(ctx context.Context) *Shell {
	if shell, _ := ctx.Value(shellKey{}).(*Shell); shell != nil {
		return shell
	}
	return new(Shell)
}

// Key is the same for shells that mean the same.
func (s Shell) Key() string {
	if s == (Shell{}) {
		return ""
	}
	empty, _ := Message{Shell: s}.Envelope(true, xmltree.Unmetered) // only a meter can refuse
	return fmt.Sprintf("%q %t %s", s.Action, s.IsReply, empty)
}

// Through hands the message to a service, whose contents become the body.
func (m Message) Through(ctx context.Context, s service.Service) (out Message, degraded []string, err error) {
	signature, request := s.Signature(), service.Message{Header: service.Contents(m.Header), Contents: service.Contents(m.Body)}
	if out = m; signature.Verbatim {
		reply, err := s.Call(context.WithValue(ctx, shellKey{}, &out.Shell), request)
		out.Header, out.Body = xmltree.Fragment(reply.Header), xmltree.Fragment(reply.Contents)
		return out, reply.Degraded, err
	}
	if request.Contents, err = inputs.FromBody(m.Body, signature, limits.From(ctx)); err != nil {
		return m, nil, err
	}
	reply, err := s.Call(context.WithValue(ctx, shellKey{}, (*Shell)(nil)), request)
	if err != nil {
		return m, nil, err
	}
	kept, err := m.Header.Nodes(limits.From(ctx))
	if err != nil {
		return m, nil, err
	}
	added, err := xmltree.Fragment(reply.Header).Nodes(limits.From(ctx))
	out.Header, out.Body = xmltree.Of(slices.Concat(kept, added)...), xmltree.Fragment(reply.Contents)
	return out, reply.Degraded, err
}
