package wsdl

import (
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Operation is a service under the name that a route gives it.
type Operation struct {
	Name      string
	Signature service.Signature
}

// prefixes are those that a published WSDL declares on its root, beside tns.
var prefixes = []struct{ prefix, namespace string }{
	{prefix: "wsdl", namespace: namespaceWSDL},
	{prefix: "soap", namespace: namespaceSOAP11},
	{prefix: "soap12", namespace: namespaceSOAP12},
	{prefix: "xs", namespace: xmltree.NamespaceXSD},
}

// publishedPorts has one for each version of SOAP. A port and its binding share a name.
var publishedPorts = []struct{ name, prefix string }{
	{name: "WeftSoap", prefix: "soap"},
	{name: "WeftSoap12", prefix: "soap12"},
}

// publisher writes a WSDL.
type publisher struct {
	*xmltree.Builder
	records *types.Records // says which records get a named type
}

// start opens an element, whose attributes are given as names and values in turn.
func (p publisher) start(prefix, local string, attributes ...string) {
	name := xmltree.Name{Prefix: prefix, Local: local}
	for _, known := range prefixes {
		if known.prefix == prefix {
			name.Namespace = known.namespace
		}
	}
	p.Start(name)
	for i := 0; i < len(attributes); i += 2 {
		p.Attr(xmltree.Name{Local: attributes[i]}, attributes[i+1])
	}
}

// empty writes an element that has only attributes.
func (p publisher) empty(prefix, local string, attributes ...string) {
	p.start(prefix, local, attributes...)
	p.End()
}

// Publish describes operations as document/literal wrapped, with a port for each
// version of SOAP at address.
func Publish(operations []Operation, namespace, address string) (xmltree.Fragment, error) {
	p := publisher{Builder: xmltree.NewBuilder(xmltree.Unmetered), records: &types.Records{}}
	for _, op := range operations {
		p.records.Add(op.Signature.Inputs)
		p.records.Add(op.Signature.Outputs)
	}

	p.start("wsdl", "definitions", "name", "Weft", "targetNamespace", namespace)
	for _, known := range prefixes {
		p.Declare(known.prefix, known.namespace)
	}
	p.Declare("tns", namespace)
	p.types(operations, namespace)
	for _, op := range operations {
		p.message(op.Name+"Request", op.Name)
		p.message(op.Name+"Response", op.Name+"Response")
	}
	p.portType(operations)
	for _, port := range publishedPorts {
		p.binding(operations, port.prefix, port.name)
	}
	p.service(address)
	p.End()
	return p.Fragment()
}

// message writes a message with the one part that the wrapped convention asks for.
func (p publisher) message(name, element string) {
	p.start("wsdl", "message", "name", name)
	p.empty("wsdl", "part", "name", "parameters", "element", "tns:"+element)
	p.End()
}

func (p publisher) portType(operations []Operation) {
	p.start("wsdl", "portType", "name", "WeftPortType")
	for _, op := range operations {
		p.start("wsdl", "operation", "name", op.Name)
		p.empty("wsdl", "input", "message", "tns:"+op.Name+"Request")
		p.empty("wsdl", "output", "message", "tns:"+op.Name+"Response")
		p.End()
	}
	p.End()
}

func (p publisher) service(address string) {
	p.start("wsdl", "service", "name", "Weft")
	for _, port := range publishedPorts {
		p.start("wsdl", "port", "name", port.name, "binding", "tns:"+port.name)
		p.empty(port.prefix, "address", "location", address)
		p.End()
	}
	p.End()
}

// binding writes the binding for one version of SOAP, which soapPrefix picks.
// Each operation's action is its name.
func (p publisher) binding(operations []Operation, soapPrefix, name string) {
	p.start("wsdl", "binding", "name", name, "type", "tns:WeftPortType")
	p.empty(soapPrefix, "binding", "style", "document", "transport", "http://schemas.xmlsoap.org/soap/http")
	for _, op := range operations {
		p.start("wsdl", "operation", "name", op.Name)
		p.empty(soapPrefix, "operation", "soapAction", op.Name)
		for _, direction := range []string{"input", "output"} {
			p.start("wsdl", direction)
			p.empty(soapPrefix, "body", "use", "literal")
			p.End()
		}
		p.End()
	}
	p.End()
}

// types writes the schema: a request and a response element for each operation, and a named
// type for each shared record.
func (p publisher) types(operations []Operation, namespace string) {
	p.start("wsdl", "types")
	p.start("xs", "schema", "targetNamespace", namespace)
	for _, op := range operations {
		p.start("xs", "element", "name", op.Name)
		if op.Signature.Generic {
			p.genericInputs()
		} else {
			p.complexType(op.Signature.Inputs, true)
		}
		p.End()
		p.start("xs", "element", "name", op.Name+"Response")
		if len(op.Signature.Outputs) == 0 {
			p.anyContent(false)
		} else {
			p.complexType(op.Signature.Outputs, false)
		}
		p.End()
	}
	for _, record := range p.records.List {
		if record.Shared {
			p.complexType(record.Fields, false, "name", record.Name)
		}
	}
	p.End()
	p.End()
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

// elements writes the fields that are not attributes. Any output may be absent or null.
func (p publisher) elements(fields []service.Field, areInputs bool) {
	p.start("xs", "sequence")
	for _, field := range fields {
		if strings.HasPrefix(field.Name, "@") {
			continue
		}
		attributes := []string{"name", field.Name}
		if field.Optional || !areInputs {
			attributes = append(attributes, "minOccurs", "0", "nillable", "true")
		} else if field.Nillable {
			attributes = append(attributes, "nillable", "true")
		}
		if field.Repeated {
			attributes = append(attributes, "maxOccurs", "unbounded")
		}
		p.field(field, attributes, areInputs)
	}
	p.End()
}

var binaryParts = []service.Field{
	{Name: "#text", Type: "base64Binary"},
	{Name: "@filename", Type: service.String},
	{Name: "@content-type", Type: service.String},
}

// field declares one element, with its type by name or inline.
func (p publisher) field(field service.Field, attributes []string, isInput bool) {
	p.start("xs", "element", attributes...)
	record := p.records.Of(field.Fields)
	switch {
	case record != nil && record.Shared:
		p.Attr(xmltree.Name{Local: "type"}, "tns:"+record.Name)
	case record != nil:
		p.complexType(field.Fields, isInput)
	case field.Type == service.Document || field.Type == service.DataSet:
		p.anyContent(false)
	case field.Type == service.Binary:
		p.complexType(binaryParts, false)
	case len(field.Options) > 0:
		p.start("xs", "simpleType")
		p.start("xs", "restriction", "base", "xs:"+string(field.Type))
		for _, option := range field.Options {
			p.empty("xs", "enumeration", "value", option)
		}
		p.End()
		p.End()
	default:
		p.Attr(xmltree.Name{Local: "type"}, "xs:"+string(field.Type))
	}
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
	p.start("xs", "complexType")
	p.start("xs", "simpleContent")
	p.start("xs", "extension", "base", "xs:string")
	p.empty("xs", "attribute", "name", "name", "type", "xs:string", "use", "required")
	for range 4 {
		p.End()
	}

	p.start("xs", "element", "name", "document", "minOccurs", "0", "maxOccurs", "unbounded")
	p.anyContent(true)
	for range 3 {
		p.End()
	}
}
