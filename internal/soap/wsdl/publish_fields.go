package wsdl

import (
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// requestElement declares an operation's. Its children are in no namespace, since Weft reads them by their local names.
func (p publisher) requestElement(op Operation) {
	p.start("xs", "element", "name", op.Name)
	defer p.End()
	switch {
	case op.Signature.Generic:
		p.genericInputs()
	case op.Origin.hasInputs():
		p.importedInputs(op.Origin, op.Signature.Inputs)
	default:
		p.complexType(op.Signature.Inputs, true)
	}
}

func (p publisher) responseElement(op Operation) {
	p.start("xs", "element", "name", op.Name+"Response")
	defer p.End()
	switch {
	case len(op.Signature.Outputs) == 0 && len(op.Signature.Subtypes) == 0:
		p.anyContent(false)
	case op.Origin != nil:
		p.importedOutputs(op)
	default:
		p.complexType(op.Signature.Outputs, false)
	}
}

// complexType writes fields as a type. Those named @x are its attributes, and one named
// #text makes it simple content.
func (p publisher) complexType(fields []service.Field, areInputs bool, typeAttributes ...string) {
	p.start("xs", "complexType", typeAttributes...)
	defer p.End()
	if text := jsonxml.FieldNamed(fields, "#text"); text != nil {
		p.start("xs", "simpleContent")
		defer p.End()
		p.start("xs", "extension", "base", "xs:"+string(text.Type))
		defer p.End()
	} else {
		p.elements(fields, areInputs)
	}
	for _, field := range fields {
		if name, is := strings.CutPrefix(field.Name, "@"); is {
			p.empty("xs", "attribute", "name", name, "type", "xs:"+string(field.Type))
		}
	}
}

// elements writes the fields that are not attributes.
func (p publisher) elements(fields []service.Field, areInputs bool) {
	p.start("xs", "sequence")
	for _, field := range fields {
		if !strings.HasPrefix(field.Name, "@") {
			p.field(field, areInputs)
		}
	}
	p.End()
}

// startField opens the declaration of an element. Any output may be absent or null.
func (p publisher) startField(field service.Field, isInput bool) {
	attributes := []string{"name", field.Name}
	if field.Optional || !isInput {
		attributes = append(attributes, "minOccurs", "0", "nillable", "true")
	} else if field.Nillable {
		attributes = append(attributes, "nillable", "true")
	}
	if field.Repeated {
		attributes = append(attributes, "maxOccurs", "unbounded")
	}
	p.start("xs", "element", attributes...)
}

var binaryParts = []service.Field{
	{Name: "#text", Type: "base64Binary"},
	{Name: "@filename", Type: service.String},
	{Name: "@content-type", Type: service.String},
}

// field declares one element, with its type by name or inline.
func (p publisher) field(field service.Field, isInput bool) {
	p.startField(field, isInput)
	record := p.records.Of(field.Fields)
	switch {
	case record != nil && record.Shared:
		p.Attr(xmltree.Name{Local: "type"}, p.refer(xmltree.Name{Local: record.Name, Namespace: p.own}))
	case record != nil:
		p.complexType(field.Fields, isInput)
	case field.Type == service.Document || field.Type == service.DataSet:
		p.anyContent(false)
	case field.Type == service.Binary:
		p.complexType(binaryParts, false)
	case len(field.Options) > 0:
		p.enumeration("xs:"+string(field.Type), field.Options)
	case field.Base64:
		p.Attr(xmltree.Name{Local: "type"}, "xs:base64Binary")
	default:
		p.Attr(xmltree.Name{Local: "type"}, "xs:"+string(field.Type))
	}
	p.End()
}

// enumeration writes a simple type. With no options, it is only another name for its base.
func (p publisher) enumeration(base string, options []string, typeAttributes ...string) {
	p.start("xs", "simpleType", typeAttributes...)
	p.start("xs", "restriction", "base", base)
	for _, option := range options {
		p.empty("xs", "enumeration", "value", option)
	}
	p.End()
	p.End()
}

// anyContent writes a type that takes any elements, and a name attribute if named is set.
func (p publisher) anyContent(named bool) {
	p.start("xs", "complexType")
	p.start("xs", "sequence")
	p.empty("xs", "any", "minOccurs", "0", "maxOccurs", "unbounded", "processContents", "lax")
	p.End()
	if named {
		p.empty("xs", "attribute", "name", "name", "type", "xs:string")
	}
	p.End()
}

// genericInputs is the content of the generic message's data element.
func (p publisher) genericInputs() {
	p.start("xs", "complexType")
	p.start("xs", "sequence")

	p.start("xs", "element", "name", "namevaluepair", "minOccurs", "0", "maxOccurs", "unbounded")
	p.namedText()
	p.End()

	p.start("xs", "element", "name", "document", "minOccurs", "0", "maxOccurs", "unbounded")
	p.anyContent(true)
	p.End()

	p.End()
	p.End()
}

// namedText writes the type of a namevaluepair.
func (p publisher) namedText() {
	p.start("xs", "complexType")
	p.start("xs", "simpleContent")
	p.start("xs", "extension", "base", "xs:string")
	p.empty("xs", "attribute", "name", "name", "type", "xs:string", "use", "required")
	p.End()
	p.End()
	p.End()
}
