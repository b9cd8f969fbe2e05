package wsdl

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// bound is an operation as a service.
type bound struct {
	*operation
	client *backend.Client
}

func (b *bound) Signature() service.Signature { return b.signature }

func (b *bound) Outline() *outline.Graph {
	return outline.Single(b.signature.Name, outline.Of(b.address))
}

func (b *bound) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	budget := request.From(ctx).Budget
	header, err := b.header(ctx, call.Inputs, xmltree.Fragment(call.Message.Header))
	if err != nil {
		return service.Message{}, err
	}
	body, err := b.body(call.Inputs, budget)
	if err != nil {
		return service.Message{}, err
	}
	reply, err := soap.Call(ctx, b.client, soap.Request{
		URL:       b.address,
		Version:   b.version,
		Action:    b.action,
		Header:    header,
		Body:      body,
		Operation: b.signature.Name,
		Faults:    b.faults,
	})
	if err != nil {
		return service.Message{}, err
	}
	contents, err := b.contents(reply, budget)
	return service.Message{Header: service.Contents(soap.ElementsIn(reply.Header)), Contents: service.Contents(contents)}, err
}

// ReadInputs makes the operation a [guard.InputReader].
func (b *bound) ReadInputs(contents service.Contents, meter xmltree.Meter) (inputs.List, error) {
	contents, err := b.unwrapped(contents, meter)
	if err != nil {
		return nil, err
	}
	return inputs.Read(contents, meter)
}

// unwrapped lets a caller send the operation's own element, or those of its inputs.
func (op *operation) unwrapped(contents service.Contents, meter xmltree.Meter) (service.Contents, error) {
	given, err := inputs.Read(contents, meter)
	if err != nil || !slices.ContainsFunc(given, func(in inputs.Input) bool { return in.Name == "" }) {
		return contents, err
	}
	var named inputs.List
	for _, in := range given {
		if in.Name != "" {
			named = append(named, in)
			continue
		}
		nodes, err := in.Content.Nodes(meter)
		if err != nil {
			return contents, err
		}
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *xmltree.Node) bool { return !xmltree.IsElement(n) })
		if len(nodes) == 1 && nodes[0].Data == op.input.wrapper.Name.Local {
			for _, a := range op.input.wrapper.Type.Attributes {
				if value, has := xmltree.Attribute(nodes[0], a.Name.Namespace, a.Name.Local); has {
					named = append(named, inputs.Input{Name: a.Name.Local, Value: value})
				}
			}
			nodes = slices.Collect(xmltree.Elements(nodes[0]))
		}
		for _, n := range nodes {
			if field := jsonxml.FieldNamed(op.signature.Inputs, n.Data); field == nil {
				named = append(named, inputs.Input{Name: n.Data, IsDocument: true, Content: xmltree.Inside(n), Element: n})
			} else if !xmltree.IsNil(n) {
				named = append(named, inputs.FromElement(n, field))
			}
		}
	}
	return named.Contents(meter)
}

const namespaceAddressing = "http://www.w3.org/2005/08/addressing"

// header holds the declared blocks that the inputs give, and the caller's own.
// Of a client's blocks, only the declared ones are for the backend.
func (op *operation) header(ctx context.Context, inputs inputs.List, given xmltree.Fragment) (xmltree.Fragment, error) {
	budget := request.From(ctx).Budget
	w := &writer{Builder: xmltree.NewBuilder(budget), encoded: op.input.encoded}
	if op.addressing {
		for _, block := range [][2]string{{"Action", op.action}, {"MessageID", uuid.New().URN()}, {"To", op.address.String()}} {
			w.Start(xmltree.Name{Prefix: "wsa", Local: block[0], Namespace: namespaceAddressing})
			w.Text(block[1])
			w.End()
		}
	}
	values, err := op.values(inputs, true, budget)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	for value := range xmltree.Elements(values) {
		w.element(op.headerNamed(value.Data), value, value.Data)
	}
	blocks, err := given.Nodes(budget)
	for _, block := range blocks {
		if xmltree.Child(values, block.Data) == nil && (request.From(ctx).IsNested() || op.headerNamed(block.Data) != nil) {
			w.Share(block)
		}
	}
	return w.result(err)
}

func (op *operation) headerNamed(name string) *schema.Element {
	if i := slices.IndexFunc(op.headers, func(e *schema.Element) bool { return e.Name.Local == name }); i >= 0 {
		return op.headers[i]
	}
	return nil
}

// contents returns the children of the reply's wrapper.
func (op *operation) contents(reply *soap.Reply, meter xmltree.Meter) (xmltree.Fragment, error) {
	var first *xmltree.Node
	if reply.Body != nil {
		first = xmltree.FirstElement(reply.Body)
	}
	expected, outputs := op.output.wrapper.Name.Local, op.signature.Outputs
	switch {
	case first == nil && len(outputs) > 0:
		return xmltree.Fragment{}, reply.HTTP.Fault("the backend's reply has nothing in its Body")
	case first == nil:
		return xmltree.Fragment{}, nil
	case op.output.rpc:
		return op.rpcResults(first, meter)
	case expected == "" && (len(outputs) == 0 || jsonxml.FieldNamed(outputs, first.Data) != nil):
		return soap.ElementsIn(reply.Body), nil
	case first.Data != expected:
		return xmltree.Fragment{}, reply.HTTP.Fault("the backend answered with %.80s, which is not the reply that its WSDL describes", first.Data)
	}
	b := xmltree.NewBuilder(meter)
	for _, a := range op.output.wrapper.Type.Attributes {
		if value, has := xmltree.Attribute(first, a.Name.Namespace, a.Name.Local); has && xmltree.Child(first, a.Name.Local) == nil {
			b.Leaf(a.Name.Local, value)
		}
	}
	b.Append(soap.ElementsIn(first))
	return b.Fragment()
}

// rpcResults gives the return value the name that the WSDL has for it. SOAP says
// that its name does not matter, and servers differ.
func (op *operation) rpcResults(wrapper *xmltree.Node, meter xmltree.Meter) (xmltree.Fragment, error) {
	b, outputs, isFirst := xmltree.NewBuilder(meter), op.signature.Outputs, true
	for n := range xmltree.Elements(wrapper) {
		if n.NamespaceURI == "http://www.w3.org/2003/05/soap-rpc" {
			continue
		}
		if isFirst && len(outputs) > 0 && jsonxml.FieldNamed(outputs, n.Data) == nil && xmltree.Child(wrapper, outputs[0].Name) == nil {
			b.Start(xmltree.Name{Local: outputs[0].Name})
			inputs.Input{Element: n, Content: xmltree.Inside(n)}.Fill(b)
			b.End()
		} else {
			b.Share(n)
		}
		isFirst = false
	}
	return b.Fragment()
}
