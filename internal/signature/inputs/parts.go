package inputs

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// CheckParts goes on from Check into the inputs that have fields, and holds their parts to the
// same rules. It is for a service that has no schema of its own to do that.
func (inputs List) CheckParts(fields []service.Field, meter xmltree.Meter) (List, error) {
	for i := range fields {
		field := &fields[i]
		if len(field.Fields) == 0 {
			continue
		}
		gathered, err := inputs.withItemsGathered(field, meter)
		if err != nil {
			return nil, err
		}
		inputs = gathered
		for at, in := range inputs {
			if in.Name != field.Name {
				continue
			}
			inputs[at].Content, err = checkedContent(in.Content, field, meter)
			if err != nil {
				return nil, err
			}
		}
	}
	return inputs, nil
}

// withItemsGathered makes one document of a wrapped list that was given as its items.
func (inputs List) withItemsGathered(field *service.Field, meter xmltree.Meter) (List, error) {
	b := xmltree.NewBuilder(meter)
	var others List
	for _, in := range inputs {
		if in.Name == field.Name && !in.IsDocument {
			b.Leaf(field.Fields[0].Name, in.Value)
		} else {
			others = append(others, in)
		}
	}
	items, err := b.Fragment()
	if err != nil || items.IsEmpty() {
		return inputs, err
	}
	return append(others, Input{Name: field.Name, IsDocument: true, Content: items}), nil
}

func checkedContent(content xmltree.Fragment, field *service.Field, meter xmltree.Meter) (xmltree.Fragment, error) {
	nodes, err := content.Nodes(meter)
	if err != nil {
		return content, err
	}
	b := xmltree.NewBuilder(meter)
	if err := addParts(b, slices.Values(nodes), field.Fields, field.Name); err != nil {
		return content, err
	}
	return b.Fragment()
}

// addParts adds the checked form of a record's elements to b. Path names the record in faults.
func addParts(b *xmltree.Builder, nodes iter.Seq[*xmltree.Node], fields []service.Field, path string) error {
	var given List // their names alone
	for n := range nodes {
		if xmltree.IsText(n) && xmltree.TrimSpace(n.Data) != "" {
			return fault.Input("the input %s must be a document, not a simple value", path)
		}
		if !xmltree.IsElement(n) || xmltree.IsNil(n) {
			continue
		}
		isAdded, err := addPart(b, n, jsonxml.FieldNamed(fields, n.Data), path+"."+n.Data)
		if err != nil {
			return err
		}
		if isAdded {
			given = append(given, Input{Name: path + "." + n.Data})
		}
	}

	for _, field := range fields {
		name := field.Name
		field.Name = path + "." + name
		field.Optional = field.Optional || field.Repeated // a list may be empty
		if slices.ContainsFunc(given, func(in Input) bool { return in.Name == field.Name }) {
			continue
		}
		if err := given.checkLeftOut(field); err != nil {
			return err
		}
		if field.Default != "" {
			b.Leaf(name, field.Default)
		}
	}
	return b.Err()
}

// addPart adds one element, unless it is as good as left out. The field is nil if none declares it.
func addPart(b *xmltree.Builder, n *xmltree.Node, field *service.Field, path string) (isAdded bool, err error) {
	if field != nil && len(field.Fields) > 0 {
		b.Start(xmltree.NameOf(n))
		defer b.End()
		return true, addParts(b, xmltree.Children(n), field.Fields, path)
	}
	if field == nil || field.Type == service.Document || field.Type == service.Any {
		b.Share(n)
		return true, nil
	}

	named := *field
	named.Name = path
	in := FromElement(n, field)
	if in.isBlank(named) {
		return false, nil
	}
	if err := in.normalise(named); err != nil {
		return false, err
	}
	b.Start(xmltree.NameOf(n))
	if field.Type == service.Binary {
		in.File().Label(b)
	}
	b.Text(in.Value)
	b.End()
	return true, nil
}
