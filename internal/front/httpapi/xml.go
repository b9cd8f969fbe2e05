package httpapi

import (
	"net/http"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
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

var errMisspeltEnvelope = fault.Input("the Envelope is in the namespace of neither SOAP 1.1 nor SOAP 1.2")

func isMisspeltEnvelope(root *xmltree.Node) bool {
	return root.Data == "Envelope" && xmltree.Child(root, "Body") != nil && soap.VersionOf(root) == ""
}

func (x *exchange) decodeXML(contentType string, data []byte) (p payload, err error) {
	document, err := soap.Parse(contentType, data, x.budget.XML())
	if err != nil {
		return p, fault.Or(err, fault.Input("the body is not XML that can be accepted: %v", err))
	}
	if x.soap = soap.VersionOf(document.Root); x.soap == "" {
		if isMisspeltEnvelope(document.Root) && announcedSOAP(x.r) != "" {
			return p, errMisspeltEnvelope
		}
		if p.operation, err = x.choose(); err != nil {
			return p, err
		} else if x.isVerbatim(p.operation) {
			return x.whole(p, document)
		}
		p.inputs, err = inputs.Read(service.Contents(xmltree.Of(document.Root)), x.budget)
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
	isNamed := x.current().byName[element] == p.operation
	// A client of the route's WSDL expects what that describes, even from a chain.
	if x.isVerbatim(p.operation) && (!isNamed || first.NamespaceURI != x.Namespace) {
		return x.whole(p, document)
	}
	if p.header = soap.ElementsIn(envelope.Header); isNamed {
		p.inputs, err = inputs.Unwrap(first, p.operation.service.Signature())
	} else {
		p.inputs, err = inputs.Read(service.Contents(soap.ElementsIn(envelope.Body)), x.budget)
	}
	return p, err
}

func (x *exchange) isVerbatim(op *operation) bool {
	return op.service.Signature().Verbatim && len(x.Fixed) == 0
}

func (x *exchange) whole(p payload, document *soap.Document) (payload, error) {
	m, err := document.Whole(x.budget.XML())
	if err != nil {
		return p, fault.Or(err, fault.Input("the body is not SOAP: %v", err))
	}
	m.Action, p.message = soap.ActionIn(x.r.Header), &m
	return p, nil
}

// action returns the last part of the SOAP action, which is commonly the operation.
func (x *exchange) action() string {
	action := soap.ActionIn(x.r.Header)
	return action[strings.LastIndexAny(action, "/#:")+1:]
}
