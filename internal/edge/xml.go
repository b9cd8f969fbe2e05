package edge

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/generic"
	"github.com/weft/weft/internal/jsonxml"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xmltree"
	"github.com/weft/weft/service"
)

// announcedSOAP is the version to fault in if the body cannot be read.
func announcedSOAP(r *http.Request) soap.Version {
	if strings.Contains(r.Header.Get("Content-Type"), "application/soap+xml") {
		return soap.V12
	}
	if r.Header["Soapaction"] != nil {
		return soap.V11
	}
	return ""
}

func (x *exchange) decodeXML(contentType string, data []byte) (p payload, err error) {
	document, err := soap.Parse(contentType, data, x.budget.XML())
	if err != nil {
		return p, fault.Or(err, fault.Input("the body is not XML that can be accepted: %v", err))
	}
	if x.soap = soap.VersionOf(document.Root); x.soap == "" {
		if xmltree.Child(document.Root, "Body") != nil && document.Root.Data == "Envelope" && announcedSOAP(x.r) != "" {
			return p, fault.Input("the Envelope is in the namespace of neither SOAP 1.1 nor SOAP 1.2")
		}
		p.inputs, err = generic.Read(service.Contents(xmltree.Of(document.Root)), x.budget)
		return p, err
	}
	envelope, err := document.Open(x.budget.XML())
	if err != nil {
		return p, fault.Or(err, fault.Input("the body is not SOAP: %v", err))
	}
	first, element := xmltree.FirstElement(envelope.Body), ""
	if first != nil {
		element = first.Data
	}
	if p.operation, err = x.choose(element, x.action()); err != nil {
		return p, err
	}
	if p.header = soap.ElementsIn(envelope.Header); x.current().byName[element] == p.operation {
		p.inputs, err = unwrap(first, p.operation.service.Signature())
	} else {
		p.inputs, err = generic.Read(service.Contents(soap.ElementsIn(envelope.Body)), x.budget)
	}
	return p, err
}

// action returns the last part of the SOAP action, which is commonly the operation.
func (x *exchange) action() string {
	_, params := backend.ParseMediaType(x.r.Header.Get("Content-Type"))
	action := strings.Trim(cmp.Or(x.r.Header.Get("SOAPAction"), params["action"]), `"`)
	return action[strings.LastIndexAny(action, "/#:")+1:]
}

// unwrap reads the children of an operation's element. Those of the generic
// schema keep their meaning, unless the service has an input of their name.
func unwrap(wrapper *xmltree.Node, signature service.Signature) (inputs generic.Inputs, err error) {
	for n := range xmltree.Elements(wrapper) {
		field := jsonxml.FieldNamed(signature.Inputs, n.Data)
		in, declared := generic.FromElement(n, field), field != nil
		switch {
		case xmltree.IsNil(n):
			continue
		case !declared && holdsGenericInputs(n):
			inner, err := generic.ReadData(n)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, inner...)
			continue
		case !declared && (generic.Is(n, "namevaluepair") || generic.Is(n, "document") && len(n.Attr) > 0):
			if in, err = generic.ReadInput(n); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func holdsGenericInputs(n *xmltree.Node) bool {
	first := xmltree.FirstElement(n)
	return generic.Is(n, "data") && first != nil && (generic.Is(first, "namevaluepair") || generic.Is(first, "document"))
}
