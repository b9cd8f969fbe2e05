package wsdl

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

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
	if len(elements) == 1 && elements[0].Data == op.input.wrapper.Name.Local {
		named = op.attributesAsInputs(elements[0])
		elements = slices.Collect(xmltree.Elements(elements[0]))
	}
	for _, n := range elements {
		field := jsonxml.FieldNamed(op.signature.Inputs, n.Data)
		switch {
		case field == nil: // the writer refuses it, unless the schema has a wildcard
			named = append(named, inputs.Input{Name: n.Data, IsDocument: true, Content: xmltree.Inside(n), Element: n})
		case !xmltree.IsNil(n) || field.Nillable:
			named = append(named, inputs.FromElement(n, field))
		}
	}
	return named
}

func (op *operation) attributesAsInputs(wrapper *xmltree.Node) (named inputs.List) {
	t := op.input.wrapper.Type
	if written, has := xmltree.Attribute(wrapper, xmltree.NamespaceXSI, "type"); has && len(t.Derived) > 0 {
		named = append(named, inputs.Input{Name: types.TypeKey, Value: written})
		t = cmp.Or(derivedCalled(op.set, t, types.LocalPart(written)), t)
	}
	for _, a := range t.Attributes {
		if value, has := xmltree.Attribute(wrapper, a.Name.Namespace, a.Name.Local); has {
			named = append(named, inputs.Input{Name: a.Name.Local, Value: value})
		}
	}
	return named
}
