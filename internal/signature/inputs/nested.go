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
	if field != nil && field.Nillable && member.Kind == jsonxml.Null {
		return List{{Name: member.Key, Element: nilElement}}, nil
	}
	if field != nil && field.Type == service.Binary {
		return filesFromJSON(member.Key, member)
	}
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

// buildAs adds what is inside v to b, in the shape of the field, which may be nil.
func buildAs(b *xmltree.Builder, v jsonxml.Value, field *service.Field) {
	if b.Err() != nil {
		return
	}
	item := ListItem(field)
	switch {
	case v.Kind == jsonxml.Array && item != nil: // the array stands for a wrapped list
		for _, part := range v.Parts {
			buildElement(b, item.Name, part, item)
		}
	case v.Kind == jsonxml.Object && field != nil && len(field.Fields) > 0:
		for _, member := range v.Parts {
			buildMember(b, member, jsonxml.FieldNamed(field.Fields, member.Key))
		}
	default:
		v.Build(b)
	}
}

// buildMember adds one element, or one for each item of an array that is no wrapped list.
func buildMember(b *xmltree.Builder, member jsonxml.Value, field *service.Field) {
	repeats := member.Kind == jsonxml.Array && (ListItem(field) == nil || field.Repeated)
	if !repeats {
		buildElement(b, member.Key, member, field)
		return
	}
	for _, item := range member.Parts {
		buildElement(b, member.Key, item, field)
	}
}

func buildElement(b *xmltree.Builder, name string, content jsonxml.Value, field *service.Field) {
	b.Start(xmltree.Name{Local: jsonxml.ElementName(name)})
	if content.Kind == jsonxml.Null {
		b.Nil()
	}
	buildAs(b, content, field)
	b.End()
}

// expand reads a structured input that came as JSON or XML text, as it must in a
// query string, a param or SQL.
func (inputs List) expand(field service.Field, budget *limits.Budget) (List, error) {
	if len(field.Fields) == 0 {
		return inputs, nil
	}
	var expanded List
	for _, in := range inputs {
		if in.Name != field.Name || in.IsDocument {
			expanded = append(expanded, in)
			continue
		}
		parsed, err := in.parse(field, budget)
		if err != nil {
			return nil, fault.Or(err, fault.Input("the input %s cannot be read as JSON or XML: %v", field.Name, err))
		}
		expanded = append(expanded, parsed...)
	}
	return expanded, nil
}

// parse reads the input's text as JSON or XML, if it starts like either.
func (in Input) parse(field service.Field, budget *limits.Budget) (List, error) {
	text := xmltree.TrimSpace(in.Value)
	switch {
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		value, err := jsonxml.Decode(text, budget.XML())
		if err != nil {
			return nil, err
		}
		value.Key = in.Name
		return FromJSON(value, &field, budget)
	case strings.HasPrefix(text, "<"):
		// In a root of its own, since the text may be several elements.
		document, err := xmltree.ParseString("<input>"+text+"</input>", budget.XML())
		if err != nil {
			return nil, err
		}
		return List{{Name: in.Name, IsDocument: true, Content: xmltree.Inside(document.Root)}}, nil
	}
	return List{in}, nil
}

// FromElement returns the input that a child of an operation's element gives.
// The field may be nil.
func FromElement(n *xmltree.Node, field *service.Field) Input {
	if xmltree.FirstElement(n) != nil || field != nil && field.Type == service.Document {
		return Input{Name: n.Data, Element: n, IsDocument: true, Content: xmltree.Inside(n)}
	}
	return Input{Name: n.Data, Element: n, Value: xmltree.Text(n)}
}
