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

// expand reads a structured input that came as JSON or XML text, as it must in a
// query string, a param or SQL.
func (inputs List) expand(field service.Field, budget *limits.Budget) (List, error) {
	if !hasParts(&field) {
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
