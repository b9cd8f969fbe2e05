package wsdl

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// request returns all that is to be sent for a call.
func (b *bound) request(ctx context.Context, call guard.Call) (soap.Request, error) {
	output := b.output.wrapper.Type
	req := soap.Request{
		URL:        b.address,
		Version:    b.version,
		Action:     b.action,
		Operation:  b.signature.Name,
		Faults:     b.faults,
		ReadsParts: b.output.rpc || len(output.Attributes) > 0 || len(output.Derived) > 0,
		IsOneWay:   b.oneWay,
		IsEncoded:  b.output.encoded,
		SwARefs:    b.set.SwARefs(),
		Package:    soap.Package{IsMTOM: b.mtom},

		NeedsTimestamp: b.timestamp,
	}
	state := request.From(ctx)
	newWriter := func() *writer {
		w := b.newWriter(ctx, &b.input, &req.Package)
		w.isValidated = b.validates.Request
		return w
	}
	given := slices.DeleteFunc(call.Inputs, inputs.Input.IsNullList)
	var err error
	req.Header, err = b.header(newWriter(), state, given, xmltree.Fragment(call.Message.Header))
	if err != nil {
		return req, err
	}
	req.Body, err = b.body(newWriter(), given, state.Budget)
	return req, err
}

// header builds the request's header: the declared blocks that the inputs give, and then
// the caller's own. Another service may pass on any block, but of a client's blocks only
// the declared ones are for the backend.
func (op *operation) header(w *writer, state request.State, given inputs.List, callerHeader xmltree.Fragment) (xmltree.Fragment, error) {
	if op.addressing != "" {
		op.addressingBlocks(w.Builder)
	}
	values, err := op.writeBlocks(w, given, state.Budget)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	blocks, err := callerHeader.Nodes(state.Budget)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	for _, block := range blocks {
		replaced := xmltree.Child(values, block.Data) != nil
		forBackend := state.IsNested() || op.input.header(block.Data) != nil
		if forBackend && !replaced {
			w.Share(block)
		}
	}
	return w.result()
}

// writeBlocks writes the inputs that are header blocks, and returns their values.
func (op *operation) writeBlocks(w *writer, given inputs.List, meter xmltree.Meter) (*xmltree.Node, error) {
	values, err := op.values(given, true, meter)
	if err != nil {
		return nil, err
	}
	for value := range xmltree.Elements(values) {
		w.element(op.input.header(value.Data), value, value.Data)
	}
	return values, nil
}

// body writes the inputs as the schema wants them.
func (op *operation) body(w *writer, given inputs.List, meter xmltree.Meter) (xmltree.Fragment, error) {
	given = op.input.attach(w.parts, given)
	values, err := op.values(given, false, meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	w.body(&op.input, op.version, values)
	return w.result()
}

// attach puts the inputs that are attachments into the package, and returns the others. If the
// body has to point to an attachment, its input becomes the reference.
func (m *message) attach(p *soap.Package, given inputs.List) inputs.List {
	others := slices.DeleteFunc(slices.Clone(given), func(in inputs.Input) bool { return m.attachment(in.Name) != nil })
	for _, part := range m.attachments {
		for _, in := range given.Named(part.name) {
			file := in.File()
			file.ContentType = cmp.Or(file.ContentType, part.contentType)
			reference := p.Attach(part.name, file)
			if m.wrapper.Type.Content.Declared(part.name) != nil {
				others = append(others, inputs.Input{Name: part.name, Value: reference})
			}
		}
	}
	return others
}

// values returns an element with a child for each input of the header, or else
// of the body, so that all depths of a request can be read alike.
func (op *operation) values(given inputs.List, ofHeader bool, meter xmltree.Meter) (*xmltree.Node, error) {
	b := xmltree.NewBuilder(meter)
	listed := map[string]bool{} // lists, whose items were all written with the first
	isOpen := op.isOpen(given)
	absent := op.absentInputs(given)
	b.Start(xmltree.Name{Local: "values"})
	for _, in := range given {
		field := jsonxml.FieldNamed(op.signature.Inputs, in.Name)
		if op.isHeader(in.Name) != ofHeader || listed[in.Name] && !in.IsDocument {
			continue
		}
		if field == nil && !isOpen {
			if err := mayIgnore(in, absent); err != nil {
				return nil, err
			}
			continue
		}
		b.Start(valueName(in, field))
		if item := itemName(in, field, given); item != "" {
			listed[in.Name] = true
			for _, value := range given.Values(in.Name) {
				b.Leaf(item, value)
			}
		} else {
			in.Value = cmp.Or(in.Written, in.Value) // a pattern may allow only that spelling
			in.Fill(b)
		}
		b.End()
	}
	b.End()
	nodes, err := b.Nodes()
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// itemName returns "" unless an input is one of the items of a list, which are given one by one.
func itemName(in inputs.Input, field *service.Field, given inputs.List) string {
	switch {
	case field == nil || in.IsDocument || in.IsNull():
	case inputs.ListItem(field) != nil:
		return inputs.ListItem(field).Name
	case field.List && !field.Repeated && len(given.Values(in.Name)) > 1:
		return "item"
	}
	return ""
}

// isHeader reports whether an input goes in the header. A name that the body has too goes there.
func (op *operation) isHeader(name string) bool {
	return op.input.header(name) != nil && op.input.wrapper.Type.Content.Declared(name) == nil
}

// isOpen reports whether the request may hold elements that the signature does not name.
func (op *operation) isOpen(given inputs.List) bool {
	t := op.input.wrapper.Type
	return t.Open || t.Content.HasWildcard() || len(t.Derived) > 0 && given.Named(types.TypeKey) != nil
}

// valueName names the element for an input. An undeclared one that came as the caller's own
// element keeps that element's namespace, since the schema cannot supply one.
func valueName(in inputs.Input, field *service.Field) xmltree.Name {
	if field == nil && in.Element != nil && !in.IsGeneric() {
		return xmltree.NameOf(in.Element)
	}
	return xmltree.Name{Local: jsonxml.ElementName(in.Name)}
}

// mayIgnore lets a stray pair pass, as any service does, unless it looks like a
// misspelt input. A document was surely meant to be sent.
func mayIgnore(stray inputs.Input, absent []string) error {
	if hint := spelling.Hint(stray.Name, slices.Values(absent)); hint != "" || stray.IsDocument {
		return fault.Input("there is no input %.80s%s", stray.Name, hint)
	}
	return nil
}

func (op *operation) absentInputs(given inputs.List) (names []string) {
	for _, field := range op.signature.Inputs {
		if !slices.ContainsFunc(given, func(in inputs.Input) bool { return in.Name == field.Name }) {
			names = append(names, field.Name)
		}
	}
	return names
}
