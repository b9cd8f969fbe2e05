package inputs

import (
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// ListItem returns the only part of a field that merely wraps a list, or nil.
func ListItem(field *service.Field) *service.Field {
	if field != nil && len(field.Fields) == 1 && field.Fields[0].Repeated {
		return &field.Fields[0]
	}
	return nil
}

// FromJSON returns the inputs that a member of a JSON object gives. The field,
// which may be nil, says what its arrays mean.
func FromJSON(member jsonxml.Value, field *service.Field, meter xmltree.Meter) (inputs List, err error) {
	structured := field != nil && len(field.Fields) > 0
	if scalars, are := member.Scalars(); are && (!structured || member.Kind != jsonxml.Array) {
		for _, text := range scalars {
			inputs = append(inputs, Input{Name: member.Key, Value: text})
		}
		return inputs, nil
	}
	values := []jsonxml.Value{member}
	if structured && field.Repeated && member.Kind == jsonxml.Array {
		values = member.Parts
	}
	for _, value := range values {
		b := xmltree.NewBuilder(meter)
		buildAs(b, value, field)
		content, err := b.Fragment()
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, Input{Name: member.Key, IsDocument: true, Content: content})
	}
	return inputs, nil
}

// buildAs adds what is inside v to b. An array may stand for a wrapped list.
func buildAs(b *xmltree.Builder, v jsonxml.Value, field *service.Field) {
	element := func(name string, content jsonxml.Value, field *service.Field) {
		if b.Start(xmltree.Name{Local: jsonxml.ElementName(name)}); content.Kind == jsonxml.Null {
			b.Nil()
		}
		buildAs(b, content, field)
		b.End()
	}
	switch item := ListItem(field); {
	case b.Err() != nil:
	case v.Kind == jsonxml.Array && item != nil:
		for _, part := range v.Parts {
			element(item.Name, part, item)
		}
	case v.Kind == jsonxml.Object && field != nil && len(field.Fields) > 0:
		for _, part := range v.Parts {
			child, values := jsonxml.FieldNamed(field.Fields, part.Key), []jsonxml.Value{part}
			if part.Kind == jsonxml.Array && (ListItem(child) == nil || child.Repeated) {
				values = part.Parts
			}
			for _, value := range values {
				element(part.Key, value, child)
			}
		}
	default:
		v.Build(b)
	}
}

// expand reads a structured input that came as JSON or XML text, as it must in a
// query string, a param or SQL.
func (inputs List) expand(field service.Field, budget *limits.Budget) (List, error) {
	if len(field.Fields) == 0 {
		return inputs, nil
	}
	var expanded List
	for _, in := range inputs {
		given, err := List{in}, error(nil)
		switch text := xmltree.TrimSpace(in.Value); {
		case in.Name != field.Name || in.IsDocument:
		case strings.HasPrefix(text, "{") || strings.HasPrefix(text, "["):
			var value jsonxml.Value
			if value, err = jsonxml.Decode(text, budget.XML()); err == nil {
				value.Key = in.Name
				given, err = FromJSON(value, &field, budget)
			}
		case strings.HasPrefix(text, "<"):
			var parsed *xmltree.Document
			if parsed, err = xmltree.ParseString("<input>"+text+"</input>", budget.XML()); err == nil {
				given = List{{Name: in.Name, IsDocument: true, Content: xmltree.Inside(parsed.Root)}}
			}
		}
		if err != nil {
			return nil, fault.Or(err, fault.Input("the input %s cannot be read as JSON or XML: %v", field.Name, err))
		}
		expanded = append(expanded, given...)
	}
	return expanded, nil
}

// FromElement returns the input that a child of an operation's element gives.
// The field may be nil.
func FromElement(n *xmltree.Node, field *service.Field) Input {
	if xmltree.FirstElement(n) != nil || field != nil && field.Type == service.Document {
		return Input{Name: n.Data, Element: n, IsDocument: true, Content: xmltree.Inside(n)}
	}
	return Input{Name: n.Data, Element: n, Value: xmltree.Text(n)}
}
