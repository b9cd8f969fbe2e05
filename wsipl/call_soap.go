package wsipl

import (
	"context"
	"encoding/xml"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// soapCall is a call of style RPC or DOC. RPC wraps the params in an element named for
// the operation, and unwraps the reply. DOC sends and returns the Body's content as it is.
type soapCall struct {
	callParts
	target    target
	version   soap.Version
	action    valueTemplate
	operation xmltree.Name // zero for style DOC
	isOneWay  bool
}

func (c *compiler) soapCall(n *xmltree.Node, parts callParts, isRPC bool) *soapCall {
	c.script.signature.Safe = false // nothing tells a SOAP operation that reads from one that writes
	s := &soapCall{callParts: parts, target: c.target(n), version: soap.V11, action: c.valueTemplate(optional(n, "action"))}
	if c.Choice(optional(n, "soap"), "1.1", "1.2") == "1.2" {
		s.version = soap.V12
	}
	s.isOneWay = c.Flag(optional(n, "oneway"))
	if isRPC {
		s.operation = xmltree.Name{Local: c.name(c.required(n, "operation")), Namespace: optional(n, "urn").Text}
		if s.operation.Namespace != "" {
			s.operation.Prefix = "m"
		}
	}
	return s
}

// send returns the elements of the Body for DOC, and those inside the response
// element for RPC.
func (s *soapCall) send(ctx context.Context, f *frame) (reply, error) {
	req, err := s.request(f)
	if err != nil {
		return reply{}, err
	}
	answer, err := soap.Call(ctx, f.run.client, req)
	if err != nil {
		return reply{}, err
	}
	r := reply{header: xmltree.ElementsInside(answer.Header), httpHeader: answer.HTTP.Header, status: answer.HTTP.Status, degraded: answer.HTTP.Degraded()}
	switch {
	case s.operation.Local == "" || answer.Body == nil:
		r.contents = xmltree.ElementsInside(answer.Body)
	case xmltree.FirstElement(answer.Body) == nil:
		return r, answer.HTTP.Fault("the backend's reply has an empty Body, with no response element")
	default:
		r.contents = xmltree.Inside(xmltree.FirstElement(answer.Body))
	}
	return r, nil
}

// request evaluates the parts of the call. A computed action goes in an HTTP
// header, so it is checked as one.
func (s *soapCall) request(f *frame) (r soap.Request, err error) {
	r = soap.Request{Version: s.version, Operation: s.target.site, IsOneWay: s.isOneWay}
	if r.URL, err = s.target.eval(f); err != nil {
		return r, err
	}
	if r.Action, err = s.action.eval(f); err != nil {
		return r, err
	}
	if !httpguts.ValidHeaderFieldValue(r.Action) {
		return r, fault.Input("the action holds a line break or control character")
	}
	if r.HTTPHeader, err = evalHeaders(f, s.headers); err != nil {
		return r, err
	}
	if r.Header, err = f.build(s.soapHeader); err != nil {
		return r, err
	}
	if s.operation.Local == "" {
		r.Body, err = s.body.eval(f)
	} else {
		r.Body, err = s.rpcBody(f)
	}
	return r, err
}

// rpcBody builds the operation's element, with a child for each value of each param.
func (s *soapCall) rpcBody(f *frame) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(f.run.budget)
	b.Start(s.operation)
	for i := range s.params {
		values, err := s.params[i].inputs(f)
		if err != nil {
			return xmltree.Fragment{}, err
		}
		// Many RPC servers go by position, so a param is never left out.
		if len(values) == 0 {
			values = inputs.List{{}}
		}
		for _, value := range values {
			s.params[i].write(b, value)
		}
	}
	b.End()
	return b.Fragment()
}

// write adds one value of an RPC param, with its xsi:type if it has one.
func (p *param) write(b *xmltree.Builder, value inputs.Input) {
	b.Start(p.element)
	defer b.End()
	if p.xsiType.Local == "" {
		value.Fill(b)
		return
	}
	b.Declare(p.xsiType.Prefix, p.xsiType.Namespace)
	value.Fill(b, xmltree.Attr{
		Name:         xml.Name{Space: "xsi", Local: "type"},
		NamespaceURI: xmltree.NamespaceXSI,
		Value:        p.xsiType.String(),
	})
}
