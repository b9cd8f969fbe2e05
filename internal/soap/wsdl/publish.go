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

var prefixes = [][2]string{{"wsdl", namespaceWSDL}, {"soap", namespaceSOAP11}, {"soap12", namespaceSOAP12}, {"xs", xmltree.NamespaceXSD}}

// publisher writes elements whose attributes are given as names and values in turn.
type publisher struct {
	*xmltree.Builder
	records *types.Records
}

func (p publisher) start(prefix, local string, attributes ...string) {
	name := xmltree.Name{Prefix: prefix, Local: local}
	for _, known := range prefixes {
		if known[0] == prefix {
			name.Namespace = known[1]
		}
	}
	p.Start(name)
	for i := 0; i < len(attributes); i += 2 {
		p.Attr(xmltree.Name{Local: attributes[i]}, attributes[i+1])
	}
}

func (p publisher) empty(prefix, local string, attributes ...string) {
	p.start(prefix, local, attributes...)
	p.End()
}

// Publish describes operations as document/literal wrapped, with a port for each
// version of SOAP at address.
func Publish(operations []Operation, namespace, address string) (xmltree.Fragment, error) {
	p := publisher{xmltree.NewBuilder(xmltree.Unmetered), &types.Records{}}
	for _, op := range operations {
		p.records.Add(op.Signature.Inputs)
		p.records.Add(op.Signature.Outputs)
	}
	p.start("wsdl", "definitions", "name", "Weft", "targetNamespace", namespace)
	for _, known := range append(prefixes[:len(prefixes):len(prefixes)], [2]string{"tns", namespace}) {
		p.Declare(known[0], known[1])
	}
	p.types(operations, namespace)
	for _, op := range operations {
		for _, message := range [][2]string{{"Request", op.Name}, {"Response", op.Name + "Response"}} {
			p.start("wsdl", "message", "name", op.Name+message[0])
			p.empty("wsdl", "part", "name", "parameters", "element", "tns:"+message[1])
			p.End()
		}
	}
	p.start("wsdl", "portType", "name", "WeftPortType")
	for _, op := range operations {
		p.start("wsdl", "operation", "name", op.Name)
		p.empty("wsdl", "input", "message", "tns:"+op.Name+"Request")
		p.empty("wsdl", "output", "message", "tns:"+op.Name+"Response")
		p.End()
	}
	p.End()

	ports := [][2]string{{"soap", "WeftSoap"}, {"soap12", "WeftSoap12"}}
	for _, port := range ports {
		p.binding(operations, port[0], port[1])
	}
	p.start("wsdl", "service", "name", "Weft")
	for _, port := range ports {
		p.start("wsdl", "port", "name", port[1], "binding", "tns:"+port[1])
		p.empty(port[0], "address", "location", address)
		p.End()
	}
	p.End()
	p.End()
	return p.Fragment()
}

func (p publisher) binding(operations []Operation, soap, name string) {
	p.start("wsdl", "binding", "name", name, "type", "tns:WeftPortType")
	p.empty(soap, "binding", "style", "document", "transport", "http://schemas.xmlsoap.org/soap/http")
	for _, op := range operations {
		p.start("wsdl", "operation", "name", op.Name)
		p.empty(soap, "operation", "soapAction", op.Name)
		for _, direction := range []string{"input", "output"} {
			p.start("wsdl", direction)
			p.empty(soap, "body", "use", "literal")
			p.End()
		}
		p.End()
	}
	p.End()
}

func (p publisher) types(operations []Operation, namespace string) {
	p.start("wsdl", "types")
	p.start("xs", "schema", "targetNamespace", namespace)
	for _, op := range operations {
		p.start("xs", "element", "name", op.Name)
		if op.Signature.Generic {
			p.genericInputs()
		} else {
			p.sequence(op.Signature.Inputs, true)
		}
		p.End()
		p.start("xs", "element", "name", op.Name+"Response")
		if len(op.Signature.Outputs) == 0 {
			p.anyContent(false)
		} else {
			p.sequence(op.Signature.Outputs, false)
		}
		p.End()
	}
	for _, record := range p.records.List {
		if record.Shared {
			p.sequence(record.Fields, false, "name", record.Name)
		}
	}
	p.End()
	p.End()
}

func (p publisher) sequence(fields []service.Field, areInputs bool, typeAttributes ...string) {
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

func (p publisher) elements(fields []service.Field, areInputs bool) {
	p.start("xs", "sequence")
	for _, field := range fields {
		if strings.HasPrefix(field.Name, "@") {
			continue
		}
		attributes := []string{"name", field.Name}
		if field.Optional || !areInputs {
			attributes = append(attributes, "minOccurs", "0", "nillable", "true")
		}
		if field.Repeated {
			attributes = append(attributes, "maxOccurs", "unbounded")
		}
		p.field(field, attributes, areInputs)
	}
	p.End()
}

func (p publisher) field(field service.Field, attributes []string, isInput bool) {
	p.start("xs", "element", attributes...)
	switch record := p.records.Of(field.Fields); {
	case record != nil && record.Shared:
		p.Attr(xmltree.Name{Local: "type"}, "tns:"+record.Name)
	case record != nil:
		p.sequence(field.Fields, isInput)
	case field.Type == service.Document || field.Type == service.DataSet:
		p.anyContent(false)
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
