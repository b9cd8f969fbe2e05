package wsdl

import (
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// body writes the inputs as the schema wants them.
func (op *operation) body(inputs inputs.List, meter xmltree.Meter) (xmltree.Fragment, error) {
	values, err := op.values(inputs, false, meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	w, wrapper := &writer{Builder: xmltree.NewBuilder(meter), encoded: op.input.encoded}, op.input.wrapper
	if wrapper.Name.Local != "" {
		if w.Start(wrapper.Name); w.encoded {
			w.Attr(op.version.Name("encodingStyle"), op.version.Encoding())
			w.Declare("xsi", xmltree.NamespaceXSI)
			w.Declare("xsd", xmltree.NamespaceXSD)
		}
	}
	if w.fill(wrapper.Type, values, ""); wrapper.Name.Local != "" {
		w.End()
	}
	return w.result(nil)
}

// values returns an element with a child for each input of the header, or else
// of the body, so that all depths of a request can be read alike.
func (op *operation) values(given inputs.List, ofHeader bool, meter xmltree.Meter) (*xmltree.Node, error) {
	b, listed := xmltree.NewBuilder(meter), map[string]bool{}
	b.Start(xmltree.Name{Local: "values"})
	for _, in := range given {
		field := jsonxml.FieldNamed(op.signature.Inputs, in.Name)
		if (op.headerNamed(in.Name) != nil && !op.inBody(in.Name)) != ofHeader || listed[in.Name] && !in.IsDocument {
			continue
		}
		if field == nil && !op.isOpen() {
			if err := op.mayIgnore(in, given); err != nil {
				return nil, err
			}
			continue
		}
		name := xmltree.Name{Local: jsonxml.ElementName(in.Name)}
		if field == nil && in.Element != nil && !inputs.Is(in.Element, "document") && !inputs.Is(in.Element, "namevaluepair") {
			name = xmltree.NameOf(in.Element)
		}
		b.Start(name)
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

func (op *operation) inBody(name string) bool { return declares(op.input.wrapper.Type.Content, name) }

func (op *operation) isOpen() bool {
	open := op.input.wrapper.Type.Open
	op.input.wrapper.Type.Content.Walk(func(leaf *schema.Particle, _, _ bool) { open = open || leaf.Kind == schema.Wildcard })
	return open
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
