package wsdl

import (
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// body writes the inputs as the schema wants them.
func (op *operation) body(given inputs.List, meter xmltree.Meter) (xmltree.Fragment, error) {
	values, err := op.values(given, false, meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	w := &writer{Builder: xmltree.NewBuilder(meter), encoded: op.input.encoded}
	wrapper := op.input.wrapper
	if wrapper.Name.Local == "" {
		w.fill(wrapper.Type, values, "")
		return w.result()
	}

	w.Start(wrapper.Name)
	if w.encoded {
		w.Attr(op.version.Name("encodingStyle"), op.version.Encoding())
		w.Declare("xsi", xmltree.NamespaceXSI)
		w.Declare("xsd", xmltree.NamespaceXSD)
	}
	w.fill(wrapper.Type, values, "")
	w.End()
	return w.result()
}

// values returns an element with a child for each input of the header, or else
// of the body, so that all depths of a request can be read alike.
func (op *operation) values(given inputs.List, ofHeader bool, meter xmltree.Meter) (*xmltree.Node, error) {
	b := xmltree.NewBuilder(meter)
	listed := map[string]bool{} // lists, whose items were all written with the first
	b.Start(xmltree.Name{Local: "values"})
	for _, in := range given {
		field := jsonxml.FieldNamed(op.signature.Inputs, in.Name)
		if op.isHeader(in.Name) != ofHeader || listed[in.Name] && !in.IsDocument {
			continue
		}
		if field == nil && !op.isOpen() {
			if err := op.mayIgnore(in, given); err != nil {
				return nil, err
			}
			continue
		}
		b.Start(valueName(in, field))
		if item := inputs.ListItem(field); item != nil && !in.IsDocument {
			listed[in.Name] = true
			for _, value := range given.Values(in.Name) {
				b.Leaf(item.Name, value)
			}
		} else {
			in.Fill(b)
		}
		b.End()
	}
	b.End()
	built, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	nodes, err := built.Nodes(meter)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// valueName names the element for an input. An undeclared one that came as the caller's own
// element keeps that element's namespace, since the schema cannot supply one.
func valueName(in inputs.Input, field *service.Field) xmltree.Name {
	if field == nil && in.Element != nil {
		isGeneric := inputs.Is(in.Element, "document") || inputs.Is(in.Element, "namevaluepair")
		if !isGeneric {
			return xmltree.NameOf(in.Element)
		}
	}
	return xmltree.Name{Local: jsonxml.ElementName(in.Name)}
}

// isHeader reports whether an input goes in the header. A name that the body has too goes there.
func (op *operation) isHeader(name string) bool {
	return op.headerNamed(name) != nil && !declares(op.input.wrapper.Type.Content, name)
}

// isOpen reports whether the request may hold elements that the schema does not name.
func (op *operation) isOpen() bool {
	t := op.input.wrapper.Type
	return t.Open || hasWildcard(t.Content)
}

// mayIgnore lets a stray pair pass, as any service does, unless it looks like a
// misspelt input. A document was surely meant to be sent.
func (op *operation) mayIgnore(stray inputs.Input, given inputs.List) error {
	var absent []string
	for _, field := range op.signature.Inputs {
		if !slices.ContainsFunc(given, func(in inputs.Input) bool { return in.Name == field.Name }) {
			absent = append(absent, field.Name)
		}
	}
	if hint := spelling.Hint(stray.Name, slices.Values(absent)); hint != "" || stray.IsDocument {
		return fault.Input("there is no input %.80s%s", stray.Name, hint)
	}
	return nil
}
