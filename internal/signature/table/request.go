package table

import (
	"encoding/json"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Request returns the request that has a value for each input column. A NULL is left out.
func (t *Table) Request(arguments Row, limits xmltree.Limits) (service.Message, error) {
	var all inputs.List
	for _, p := range t.inputs.parts {
		given, err := p.inputsFrom(arguments, limits)
		if err != nil {
			unreadable := fault.Input("the input %s cannot be read as JSON or XML: %v", p.field.Name, err)
			return service.Message{}, fault.Or(err, unreadable)
		}
		all = append(all, given...)
	}
	contents, err := all.Contents(limits.Meter)
	return service.Message{Contents: contents}, err
}

// inputsFrom returns the values of one input of the service. A record is sent as JSON, and
// a list that is given as JSON becomes a value for each item.
func (p *part) inputsFrom(arguments Row, limits xmltree.Limits) (inputs.List, error) {
	if p.parts != nil {
		object := p.jsonFrom(arguments)
		if object == nil {
			return nil, nil
		}
		return inputs.List{{Name: p.field.Name, Value: string(object)}}, nil
	}

	v := arguments[p.column]
	switch {
	case v.IsNull():
		return nil, nil
	case len(p.field.Fields) == 0 && p.field.Type == service.Document:
		// Wrapped, since a document may be any number of nodes.
		parsed, err := xmltree.ParseString("<input>"+v.Text+"</input>", limits)
		if err != nil {
			return nil, err
		}
		return inputs.List{{Name: p.field.Name, IsDocument: true, Content: xmltree.Inside(parsed.Root)}}, nil
	case p.field.Repeated && isStructure(v.Text):
		list, err := jsonxml.Decode(v.Text, limits)
		if err != nil {
			return nil, err
		}
		list.Key = p.field.Name
		return inputs.FromJSON(list, p.field, limits.Meter)
	default:
		return inputs.List{{Name: p.field.Name, Value: v.Text}}, nil
	}
}

// isStructure reports whether a text is a JSON list or object.
func isStructure(text string) bool {
	text = strings.TrimSpace(text)
	return (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")) && json.Valid([]byte(text))
}

// jsonFrom puts a split input together again. It is nil if there is nothing to send.
func (p *part) jsonFrom(arguments Row) json.RawMessage {
	if p.parts == nil {
		return p.leafJSON(arguments[p.column])
	}
	members := map[string]json.RawMessage{}
	for _, child := range p.parts {
		if member := child.jsonFrom(arguments); member != nil {
			members[jsonxml.KeyOf(child.field.Name)] = member
		}
	}
	if len(members) == 0 && !p.isRequired() {
		return nil
	}
	encoded, _ := json.Marshal(members) // each member is valid JSON
	return encoded
}

// leafJSON returns a value as a JSON string, unless it is the JSON of a list or a record. NULL gives nil.
func (p *part) leafJSON(v Value) json.RawMessage {
	if p.holdsJSON() && isStructure(v.Text) {
		return json.RawMessage(v.Text)
	}
	if v.IsNull() {
		return nil
	}
	encoded, _ := json.Marshal(v.Text) // a string always encodes
	return encoded
}
