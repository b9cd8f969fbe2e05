package wsdl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap"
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
	headers       []*schema.Element // the declared blocks of the request
	faults        []soap.DeclaredFault
}

// message is what goes in a Body.
type message struct {
	// wrapper is the one element around the parts. It has no name if they stand
	// directly in the Body.
	wrapper schema.Element
	rpc     bool // style="rpc"
	encoded bool // use="encoded"
}

// A WSDL does not say which operations only read, or which inputs are secret, so both are
// guessed from names.
var (
	safeName   = regexp.MustCompile(`(?i)^(get|list|find|search|query|lookup)`)
	secretName = regexp.MustCompile(`(?i)passw|pwd|secret|token|apikey|api_key|licen[sc]ekey`)
)

// readOperation joins an operation of a portType (abstract) to that of a binding (concrete).
// It returns nil for one that cannot be called.
func (r *reader) readOperation(p port, abstract, concrete component) *operation {
	name := concrete.attribute("name")
	if abstract.child("input").Node == nil {
		r.warn(abstract, "the operation %s is left out, because it has no input", name)
		return nil
	}
	if attachments := concrete.child("input").child("multipartRelated"); attachments.Node != nil {
		r.warn(attachments, "the operation %s is left out, because multipartRelated needs attachments to be sent", name)
		return nil
	}
	if !xmltree.IsName(name) {
		concrete.errorf("the operation needs a name that XML allows, not %q", name)
	}

	soapOperation := concrete.child("operation")
	op := &operation{port: p, action: soapOperation.attribute("soapAction"), oneWay: abstract.child("output").Node == nil}
	rpc := cmp.Or(soapOperation.attribute("style"), p.binding.child("binding").attribute("style")) == "rpc"
	op.input, op.headers = r.readMessage(abstract.child("input"), concrete.child("input"), name, rpc)
	op.output, _ = r.readMessage(abstract.child("output"), concrete.child("output"), name+"Response", rpc)
	for _, a := range abstract.child("input").Attr {
		if a.Name.Local == "Action" && p.addressing {
			op.action = a.Value // WS-Addressing's action overrides soapAction
		}
	}
	op.faults = r.declaredFaults(abstract)
	op.signature = service.Signature{
		Safe:    safeName.MatchString(name),
		Inputs:  r.inputsOf(op),
		Outputs: r.topLevel(op.output.wrapper.Type),
	}
	return op
}

// declaredFaults knows a detail by the name, the element or the type of any part of the fault.
func (r *reader) declaredFaults(abstract component) (faults []soap.DeclaredFault) {
	for _, declared := range abstract.children("fault") {
		f := soap.DeclaredFault{Name: declared.attribute("name")}
		for _, part := range r.partsOf(declared) {
			f.Details = append(f.Details, part.attribute("name"), localPart(part.attribute("element")), localPart(part.attribute("type")))
		}
		faults = append(faults, f)
	}
	return faults
}

// partsOf returns the parts of the message that an input, output, fault or header names.
func (r *reader) partsOf(at component) []component {
	return r.named(at, "message", "message").children("part")
}

// localPart drops the prefix of a name.
func localPart(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }

// readMessage reads an operation's input or output. rpcName names the wrapper in the RPC style.
func (r *reader) readMessage(abstract, concrete component, rpcName string, rpc bool) (message, []*schema.Element) {
	body := bodyOf(concrete)
	m := message{rpc: rpc, encoded: body.attribute("use") == "encoded"}
	headers, inHeader := r.readHeaders(concrete)

	content := &schema.Particle{}
	byElement := false
	for _, part := range r.partsOf(abstract) {
		if !inHeader[part.Node] && (body.Node == nil || isListed(body, part)) {
			content.Parts = append(content.Parts, &schema.Particle{Kind: schema.Single, Element: r.readPart(part, m.encoded)})
			byElement = part.attribute("element") != ""
		}
	}
	m.wrapper.Type = &schema.Type{Content: content}

	switch {
	case rpc:
		namespace := body.attribute("namespace")
		if abstract.Node != nil && namespace == "" {
			namespace = rootOf(abstract.file).attribute("targetNamespace")
		}
		m.wrapper.Name = r.schemas.Name(namespace, rpcName)
	case len(content.Parts) == 1 && byElement && isRecord(content.Parts[0].Element.Type):
		// The "wrapped" convention: the one part is the wrapper, and its children are the values.
		m.wrapper = *content.Parts[0].Element
	}
	return m, headers
}

// bodyOf finds the soap:body of a binding's input or output, which may be inside a MIME part.
func bodyOf(concrete component) component {
	body := concrete.child("body")
	for _, part := range concrete.child("multipartRelated").children("part") {
		if body.Node == nil {
			body = part.child("body")
		}
	}
	return body
}

// readHeaders returns the declared header blocks, and the message parts that they use.
func (r *reader) readHeaders(concrete component) (headers []*schema.Element, used map[*xmltree.Node]bool) {
	used = map[*xmltree.Node]bool{}
	for _, header := range concrete.children("header") {
		name := header.attribute("part")
		parts := r.partsOf(header)
		i := slices.IndexFunc(parts, func(p component) bool { return p.attribute("name") == name })
		if i < 0 {
			header.errorf("the header's message has no part %q", name)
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
func isRecord(t *schema.Type) bool { return t.Builtin == "" && t.Item == nil && !t.DataSet }

// readPart returns the element that a part names, or makes one of the type that it names.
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
		field.Name = name
		if !isAttribute || jsonxml.FieldNamed(all, name) == nil {
			fields = append(fields, field)
		}
	}
	return fields
}

// inputsOf lists the wrapper's fields, and then the declared headers.
func (r *reader) inputsOf(op *operation) []service.Field {
	fields := r.topLevel(op.input.wrapper.Type)
	for i := range fields {
		fields[i].Secret = secretName.MatchString(fields[i].Name)
	}
	for _, header := range op.headers {
		particle := &schema.Particle{Kind: schema.Single, Element: header, Optional: true}
		field := r.schemas.Fields(&schema.Type{Content: particle})[0]
		field.Secret = true // headers mostly carry credentials
		if jsonxml.FieldNamed(fields, field.Name) == nil {
			fields = append(fields, field)
		}
	}
	// A DataSet is sent as it is given, like any document.
	for i := range fields {
		if fields[i].Type == service.DataSet {
			fields[i].Type = service.Document
		}
	}
	return fields
}
