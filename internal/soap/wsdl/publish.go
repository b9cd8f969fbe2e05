package wsdl

import (
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Operation is a service under the name that a route gives it.
type Operation struct {
	Name      string
	Signature service.Signature
	// Origin is nil unless its replies are those of an imported operation.
	Origin *Origin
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
	*schemas
	// home is the namespace of the schema that is being written.
	home string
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
	p := publisher{Builder: xmltree.NewBuilder(xmltree.Unmetered), schemas: describeAll(operations, namespace)}

	p.start("wsdl", "definitions", "name", "Weft", "targetNamespace", namespace)
	for _, known := range prefixes {
		p.Declare(known.prefix, known.namespace)
	}
	for _, s := range p.list {
		if s.prefix != "" {
			p.Declare(s.prefix, s.namespace)
		}
	}
	p.types()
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
