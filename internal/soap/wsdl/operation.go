package wsdl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// operation is all that a call needs to know. It never changes once read.
type operation struct {
	port
	signature     service.Signature
	action        string
	input, output message
	oneWay        bool
	headers       []*schema.Element
	faults        []string
}

// message is what goes in a Body.
type message struct {
	// wrapper is the one element around the parts. It has no name if they stand
	// directly in the Body.
	wrapper      schema.Element
	rpc, encoded bool
}

var (
	safeName   = regexp.MustCompile(`(?i)^(get|list|find|search|query|lookup)`)
	secretName = regexp.MustCompile(`(?i)passw|pwd|secret|token|apikey|api_key|licen[sc]ekey`)
)

// readOperation returns nil for one that cannot be called.
func (r *reader) readOperation(p port, abstract, concrete component) *operation {
	name, input := concrete.attribute("name"), concrete.child("input")
	if abstract.child("input").Node == nil {
		r.warn(abstract, "the operation %s is left out, because it has no input", name)
		return nil
	}
	if attachments := input.child("multipartRelated"); attachments.Node != nil {
		r.warn(attachments, "the operation %s is left out, because multipartRelated needs attachments to be sent", name)
		return nil
	}
	if !xmltree.IsName(name) {
		concrete.errorf("the operation needs a name that XML allows, not %q", name)
	}
	op := &operation{port: p, action: concrete.child("operation").attribute("soapAction"), oneWay: abstract.child("output").Node == nil}
	rpc := cmp.Or(concrete.child("operation").attribute("style"), p.binding.child("binding").attribute("style")) == "rpc"
	op.input, op.headers = r.readMessage(abstract.child("input"), input, name, rpc)
	op.output, _ = r.readMessage(abstract.child("output"), concrete.child("output"), name+"Response", rpc)
	for _, a := range abstract.child("input").Attr {
		if a.Name.Local == "Action" && p.addressing {
			op.action = a.Value
		}
	}
	for _, declared := range abstract.children("fault") {
		for _, part := range r.named(declared, "message", "message").children("part") {
			op.faults = append(op.faults, part.attribute("name"), localPart(part.attribute("element")), localPart(part.attribute("type")))
		}
	}
	op.signature = service.Signature{Safe: safeName.MatchString(name), Inputs: r.inputsOf(op), Outputs: r.topLevel(op.output.wrapper.Type)}
	return op
}

func localPart(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }

func (r *reader) readMessage(abstract, concrete component, rpcName string, rpc bool) (m message, headers []*schema.Element) {
	body := concrete.child("body")
	for _, part := range concrete.child("multipartRelated").children("part") {
		if body.Node == nil {
			body = part.child("body")
		}
	}
	m.rpc, m.encoded = rpc, body.attribute("use") == "encoded"
	inHeader := map[*xmltree.Node]bool{}
	for _, header := range concrete.children("header") {
		parts := r.named(header, "message", "message").children("part")
		if i := slices.IndexFunc(parts, func(p component) bool { return p.attribute("name") == header.attribute("part") }); i >= 0 {
			element := r.readPart(parts[i], false)
			if parts[i].attribute("element") == "" {
				element.Name = r.schemas.Name(header.attribute("namespace"), element.Name.Local)
			}
			inHeader[parts[i].Node], headers = true, append(headers, element)
		} else {
			header.errorf("the header's message has no part %q", header.attribute("part"))
		}
	}
	content, byElement := &schema.Particle{}, false
	for _, part := range r.named(abstract, "message", "message").children("part") {
		if !inHeader[part.Node] && (body.Node == nil || isListed(body, part)) {
			content.Parts = append(content.Parts, &schema.Particle{Kind: schema.Single, Element: r.readPart(part, m.encoded)})
			byElement = part.attribute("element") != ""
		}
	}
	m.wrapper.Type = &schema.Type{Content: content}
	if rpc {
		namespace := body.attribute("namespace")
		if abstract.Node != nil && namespace == "" {
			namespace = component{abstract.file.Root, abstract.file}.attribute("targetNamespace")
		}
		m.wrapper.Name = r.schemas.Name(namespace, rpcName)
	} else if len(content.Parts) == 1 && byElement {
		if sole := content.Parts[0].Element; isRecord(sole.Type) {
			m.wrapper = *sole
		}
	}
	return m, headers
}

func isListed(body, part component) bool {
	list, given := xmltree.Attribute(body.Node, "", "parts")
	return !given || slices.Contains(strings.Fields(list), part.attribute("name"))
}

func isRecord(t *schema.Type) bool { return t.Builtin == "" && t.Item == nil && !t.DataSet }

func (r *reader) readPart(part component, encoded bool) *schema.Element {
	if name := part.attribute("element"); name != "" {
		return r.schemas.Element(part.file, part.Node, name)
	}
	if !xmltree.IsName(part.attribute("name")) {
		part.errorf("the part needs a name that XML allows, not %q", part.attribute("name"))
	}
	t := r.schemas.Type(part.file, part.Node, part.attribute("type"))
	// SOAP encoding lets any value be null, but a simple one left out is more often a mistake.
	return &schema.Element{Name: xmltree.Name{Local: part.attribute("name")}, Type: t, Nillable: encoded && t.Builtin == ""}
}

// topLevel returns the fields of a wrapper. Its attributes count as children,
// because contents have nowhere else to keep them.
func (r *reader) topLevel(wrapper *schema.Type) (fields []service.Field) {
	all := r.schemas.Fields(wrapper)
	for _, field := range all {
		name, isAttribute := strings.CutPrefix(field.Name, "@")
		if field.Name = name; !isAttribute || jsonxml.FieldNamed(all, name) == nil {
			fields = append(fields, field)
		}
	}
	return fields
}

// inputsOf lists the wrapper's fields, and then the declared headers.
func (r *reader) inputsOf(op *operation) []service.Field {
	inputs := r.topLevel(op.input.wrapper.Type)
	for i := range inputs {
		inputs[i].Secret = secretName.MatchString(inputs[i].Name)
	}
	for _, header := range op.headers {
		field := r.schemas.Fields(&schema.Type{Content: &schema.Particle{Kind: schema.Single, Element: header, Optional: true}})[0]
		if field.Secret = true; jsonxml.FieldNamed(inputs, field.Name) == nil {
			inputs = append(inputs, field)
		}
	}
	for i, input := range inputs {
		if input.Type == service.DataSet {
			inputs[i].Type = service.Document
		}
	}
	return inputs
}
