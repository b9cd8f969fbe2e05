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

// Answer builds the request from the inputs, makes the call, and returns the reply's header
// blocks and its unwrapped contents.
func (b *bound) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	budget := request.From(ctx).Budget
	header, err := b.header(ctx, call.Inputs, xmltree.Fragment(call.Message.Header))
	if err != nil {
		return service.Message{}, err
	}
	nulls, err := b.nullsIn(call.Message.Contents)
	if err != nil {
		return service.Message{}, err
	}
	body, err := b.body(append(call.Inputs, nulls...), budget)
	if err != nil {
		return service.Message{}, err
	}
	reply, err := soap.Call(ctx, b.client, soap.Request{
		URL:        b.address,
		Version:    b.version,
		Action:     b.action,
		Header:     header,
		Body:       body,
		Operation:  b.signature.Name,
		Faults:     b.faults,
		ReadsParts: b.output.rpc || b.output.wrapper.Type != nil && len(b.output.wrapper.Type.Attributes) > 0,
	})
	if err != nil {
		return service.Message{}, err
	}
	contents, err := b.contents(reply, budget)
	blocks := xmltree.ElementsInside(reply.Header)
	return service.Message{Header: service.Contents(blocks), Contents: service.Contents(contents), Degraded: reply.HTTP.Degraded()}, err
}

// nullsIn returns the inputs that a script has passed on as null, to clear them. The check of
// inputs has left those out, and it is for the schema to say whether they may be nil.
func (op *operation) nullsIn(contents service.Contents) (inputs.List, error) {
	given, err := inputs.Read(contents)
	isOther := func(in inputs.Input) bool {
		return !in.IsGivenNull() || jsonxml.FieldNamed(op.signature.Inputs, in.Name) == nil
	}
	return slices.DeleteFunc(given, isOther), err
}

// ReadInputs makes the operation a [guard.InputReader].
func (b *bound) ReadInputs(contents service.Contents, meter xmltree.Meter) (inputs.List, error) {
	contents, err := b.unwrapped(contents, meter)
	if err != nil {
		return nil, err
	}
	return inputs.Read(contents)
}

// unwrapped lets a caller send the operation's own element, or those of its inputs. Either
// arrives as a document without a name, and is turned into named inputs.
func (op *operation) unwrapped(contents service.Contents, meter xmltree.Meter) (service.Contents, error) {
	given, err := inputs.Read(contents)
	if err != nil {
		return contents, err
	}
	if !slices.ContainsFunc(given, func(in inputs.Input) bool { return in.Name == "" }) {
		return contents, nil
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
		named = append(named, op.inputsIn(nodes)...)
	}
	return named.Contents(meter)
}

// inputsIn makes an input of each element, or of each part of the operation's own element.
func (op *operation) inputsIn(nodes []*xmltree.Node) (named inputs.List) {
	elements := slices.DeleteFunc(slices.Clone(nodes), func(n *xmltree.Node) bool { return !xmltree.IsElement(n) })
	wrapper := &op.input.wrapper
	if len(elements) == 1 && elements[0].Data == wrapper.Name.Local {
		for _, a := range wrapper.Type.Attributes {
			if value, has := xmltree.Attribute(elements[0], a.Name.Namespace, a.Name.Local); has {
				named = append(named, inputs.Input{Name: a.Name.Local, Value: value})
			}
		}
		elements = slices.Collect(xmltree.Elements(elements[0]))
	}
	for _, n := range elements {
		field := jsonxml.FieldNamed(op.signature.Inputs, n.Data)
		switch {
		case field == nil: // the writer refuses it, unless the schema has a wildcard
			named = append(named, inputs.Input{Name: n.Data, IsDocument: true, Content: xmltree.Inside(n), Element: n})
		case !xmltree.IsNil(n):
			named = append(named, inputs.FromElement(n, field))
		}
	}
	return named
}

const (
	namespaceAddressing = "http://www.w3.org/2005/08/addressing"
	namespaceRPC        = "http://www.w3.org/2003/05/soap-rpc"
)

// header builds the request's header: the declared blocks that the inputs give, and then
// the caller's own. Another service may pass on any block, but of a client's blocks only
// the declared ones are for the backend.
func (op *operation) header(ctx context.Context, given inputs.List, callerHeader xmltree.Fragment) (xmltree.Fragment, error) {
	state := request.From(ctx)
	w := &writer{Builder: xmltree.NewBuilder(state.Budget), encoded: op.input.encoded}
	if op.addressing {
		w.addressingBlock("Action", op.action)
		w.addressingBlock("MessageID", uuid.New().URN())
		w.addressingBlock("To", op.address.String())
	}
	values, err := op.values(given, true, state.Budget)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	for value := range xmltree.Elements(values) {
		w.element(op.headerNamed(value.Data), value, value.Data)
	}

	blocks, err := callerHeader.Nodes(state.Budget)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	for _, block := range blocks {
		replaced := xmltree.Child(values, block.Data) != nil
		forBackend := state.IsNested() || op.headerNamed(block.Data) != nil
		if forBackend && !replaced {
			w.Share(block)
		}
	}
	return w.result()
}

// addressingBlock writes one header block of WS-Addressing.
func (w *writer) addressingBlock(name, value string) {
	w.Start(xmltree.Name{Prefix: "wsa", Local: name, Namespace: namespaceAddressing})
	w.Text(value)
	w.End()
}

// headerNamed returns the declared header block of that local name, or nil.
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
	expected := op.output.wrapper.Name.Local // empty if the parts stand directly in the Body
	outputs := op.signature.Outputs
	switch {
	case first == nil && len(outputs) > 0:
		return xmltree.Fragment{}, reply.HTTP.Fault("the backend's reply has nothing in its Body")
	case first == nil:
		return xmltree.Fragment{}, nil
	case op.output.rpc:
		return op.rpcResults(first, meter)
	case expected == "" && (len(outputs) == 0 || jsonxml.FieldNamed(outputs, first.Data) != nil):
		return xmltree.ElementsInside(reply.Body), nil
	case first.Data != expected:
		return xmltree.Fragment{}, reply.HTTP.Fault(
			"the backend answered with %.80s, which is not the reply that its WSDL describes", first.Data)
	}

	// The wrapper's attributes become children, as they are in the signature.
	b := xmltree.NewBuilder(meter)
	for _, a := range op.output.wrapper.Type.Attributes {
		value, has := xmltree.Attribute(first, a.Name.Namespace, a.Name.Local)
		if has && xmltree.Child(first, a.Name.Local) == nil {
			b.Leaf(a.Name.Local, value)
		}
	}
	b.Append(xmltree.ElementsInside(first))
	return b.Fragment()
}

// rpcResults gives the return value the name that the WSDL has for it. SOAP says
// that its name does not matter, and servers differ.
func (op *operation) rpcResults(wrapper *xmltree.Node, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	outputs := op.signature.Outputs
	isFirst := true
	for n := range xmltree.Elements(wrapper) {
		if n.NamespaceURI == namespaceRPC {
			continue // SOAP 1.2's rpc:result only names the return value
		}
		mayBeReturnValue := isFirst && len(outputs) > 0 && jsonxml.FieldNamed(outputs, n.Data) == nil
		if mayBeReturnValue && xmltree.Child(wrapper, outputs[0].Name) == nil {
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
