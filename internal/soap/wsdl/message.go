package wsdl

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// message is an operation's input or output.
type message struct {
	// wrapper is the one element around the parts in the Body. It has no name if they stand there directly.
	wrapper *schema.Element
	rpc     bool // style="rpc"
	encoded bool // use="encoded"
	// headers are the declared blocks, and attachments the parts that go beside the envelope.
	headers     []*schema.Element
	attachments []mimePart
}

// mimePart is one that a binding sends as an attachment.
type mimePart struct{ name, contentType string }

// partsOf returns the parts of the message that an input, output, fault or header names.
func (r *reader) partsOf(at component) []component {
	return r.named(at, "message", "message").children("part")
}

// readMessage reads an operation's input or output. rpcName names the wrapper in the RPC style.
func (r *reader) readMessage(abstract, concrete component, rpcName string, rpc bool) message {
	envelope := envelopeOf(concrete)
	body := envelope.child("body")
	m := message{rpc: rpc, encoded: body.attribute("use") == "encoded", attachments: r.readAttachments(concrete)}
	var inHeader map[*xmltree.Node]bool
	m.headers, inHeader = r.readHeaders(concrete, envelope)

	var parts []*schema.Element
	listed := 0
	byElement := false
	for _, part := range r.partsOf(abstract) {
		if inHeader[part.Node] || body.Node != nil && !isListed(body, part) {
			continue
		}
		listed++
		switch name := part.attribute("name"); {
		case m.attachment(name) == nil:
			parts = append(parts, r.readPart(part, m.encoded))
			byElement = part.attribute("element") != ""
		case m.encoded:
			parts = append(parts, &schema.Element{Name: xmltree.Name{Local: name}, Type: attached})
		}
	}
	m.wrapper = &schema.Element{Type: &schema.Type{IsComplex: true, Content: sequenceOf(parts, 1)}}
	switch {
	case rpc:
		namespace := body.attribute("namespace")
		if abstract.Node != nil && namespace == "" {
			namespace = rootOf(abstract.file).attribute("targetNamespace")
		}
		m.wrapper.Name = r.schemas.Name(namespace, rpcName)
	case listed == 1 && byElement && isRecord(parts[0].Type):
		// The "wrapped" convention: the one part is the wrapper, and its children are the values.
		m.wrapper = parts[0]
	}
	return m
}

// attached is the type of an element that only points to an attachment, which is how SOAP's encoding has it.
var attached = &schema.Type{
	IsComplex:    true,
	Text:         simple.Builtin("base64Binary"),
	AnyAttribute: &schema.Wildcard{Except: true, Process: schema.Skip},
}

// sequenceOf returns the model in which each element comes at least so often, and at most once.
func sequenceOf(elements []*schema.Element, least int) *schema.Particle {
	sequence := &schema.Particle{Kind: schema.Sequence, Min: 1, Max: 1}
	for _, e := range elements {
		sequence.Parts = append(sequence.Parts, &schema.Particle{Kind: schema.Single, Min: least, Max: 1, Element: e})
	}
	return sequence
}

// envelopeOf returns what has the soap:body of a binding's input or output: that itself, or a MIME part.
func envelopeOf(concrete component) component {
	for _, part := range concrete.child("multipartRelated").children("part") {
		if concrete.child("body").Node == nil && part.child("body").Node != nil {
			return part
		}
	}
	return concrete
}

// readAttachments takes the first media type of each, where a binding allows several.
func (r *reader) readAttachments(concrete component) (attachments []mimePart) {
	for _, part := range concrete.child("multipartRelated").children("part") {
		content := part.child("content")
		if content.Node == nil {
			content = part.child("mimeXml")
		}
		if content.Node == nil {
			continue
		}
		a := mimePart{name: content.attribute("part"), contentType: content.attribute("type")}
		if !xmltree.IsName(a.name) {
			r.fail(content, "the attachment needs the name of a part, not %q", a.name)
		}
		if strings.Contains(a.contentType, "*") {
			a.contentType = ""
		}
		attachments = append(attachments, a)
	}
	return attachments
}

// attachment returns nil if no part of that name is one.
func (m *message) attachment(name string) *mimePart {
	if i := slices.IndexFunc(m.attachments, func(a mimePart) bool { return a.name == name }); i >= 0 {
		return &m.attachments[i]
	}
	return nil
}

// header returns the declared block of that local name, or nil.
func (m *message) header(name string) *schema.Element {
	if i := slices.IndexFunc(m.headers, func(e *schema.Element) bool { return e.Name.Local == name }); i >= 0 {
		return m.headers[i]
	}
	return nil
}

// elements returns all that the message declares in XML.
func (m *message) elements() []*schema.Element {
	return append([]*schema.Element{m.wrapper}, m.headers...)
}

// readHeaders returns the declared header blocks, and the message parts that they use.
func (r *reader) readHeaders(concrete, envelope component) (headers []*schema.Element, used map[*xmltree.Node]bool) {
	declared := concrete.children("header")
	if envelope != concrete {
		declared = append(declared, envelope.children("header")...)
	}
	used = map[*xmltree.Node]bool{}
	for _, header := range declared {
		name := header.attribute("part")
		parts := r.partsOf(header)
		i := slices.IndexFunc(parts, func(p component) bool { return p.attribute("name") == name })
		if i < 0 {
			r.fail(header, "the header's message has no part %q", name)
			continue
		}
		element := r.readPart(parts[i], false)
		if parts[i].attribute("element") == "" {
			element.Name = r.schemas.Name(header.attribute("namespace"), element.Name.Local)
		}
		used[parts[i].Node] = true
		headers = append(headers, element)
	}
	return headers, used
}

// isListed reports whether a soap:body takes a part. One without a parts attribute takes all.
func isListed(body, part component) bool {
	list, given := xmltree.Attribute(body.Node, "", "parts")
	return !given || slices.Contains(strings.Fields(list), part.attribute("name"))
}

// isRecord reports whether a type has named parts, which can be the fields of a signature.
func isRecord(t *schema.Type) bool { return t.Text == nil && t.Array == nil && !t.DataSet }

// readPart returns the element that a part names, or makes one of the type that it names.
func (r *reader) readPart(part component, encoded bool) *schema.Element {
	if name := part.attribute("element"); name != "" {
		return r.schemas.Element(part.file, part.Node, name)
	}
	e := r.schemas.Part(part.file, part.Node, part.attribute("name"), part.attribute("type"))
	e.Documentation = part.documentation()
	// SOAP encoding lets any value be null, but a simple one left out is more often a mistake.
	e.Nillable = encoded && e.Type.Text == nil
	return e
}
