package inputs

import (
	"cmp"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// FromJSON returns the inputs that a member of a JSON object gives. The field,
// which may be nil, says what its arrays mean.
func FromJSON(member jsonxml.Value, field *service.Field, meter xmltree.Meter) (inputs List, err error) {
	switch {
	case field == nil:
		return fromValue(member.Key, member, &undeclared, meter)
	case field.Nillable && field.Repeated && member.Kind == jsonxml.Null:
		return List{{Name: member.Key, Element: nilList}}, nil
	case field.Type == service.Binary && member.Kind != jsonxml.Null, field.Base64 && member.Kind == jsonxml.Object:
		return filesFromJSON(member.Key, member)
	case !field.Repeated || member.Kind != jsonxml.Array || !takesItemsApart(field, member):
		return fromValue(member.Key, member, field, meter)
	}
	for _, item := range member.Parts {
		given, err := fromItem(member.Key, item, field, meter)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, given...)
	}
	if len(inputs) > 0 {
		inputs[0].StartsList = true
	}
	return inputs, nil
}

func fromItem(name string, item jsonxml.Value, field *service.Field, meter xmltree.Meter) (List, error) {
	switch {
	case item.Kind == jsonxml.Object && field.Base64:
		return filesFromJSON(name, item)
	case item.Kind == jsonxml.Scalar && hasParts(field): // such as text that may have attributes
		return asDocument(name, item, field, meter)
	}
	return fromValue(name, item, field, meter)
}

const listNote = "starts a list"

var listNotes = xmltree.Notes{}.OfElement(listNote)

// StartsList is as [Input.StartsList], for an element that an input has filled, or one inside an input.
func StartsList(n *xmltree.Node) bool { return xmltree.NotesOf(n).Has(listNote) }

var undeclared service.Field

// takesItemsApart reports whether each item of an array is one value of a repeated field. Otherwise
// the array is one document, for a script to read as it likes.
func takesItemsApart(field *service.Field, array jsonxml.Value) bool {
	_, areScalars := array.Scalars()
	return areScalars || hasParts(field) || field.Type == service.Any || field.List || field.Base64
}

func hasParts(field *service.Field) bool {
	return len(field.Fields) > 0 || field.Type == service.Document && len(field.Subtypes) > 0
}

// takesArray reports whether one value of a field can be an array.
func takesArray(field *service.Field) bool {
	return ListItem(field) != nil || field.List || field.Type == service.Any
}

// fromValue is FromJSON for one value of a field.
func fromValue(name string, v jsonxml.Value, field *service.Field, meter xmltree.Meter) (inputs List, err error) {
	scalars, areScalars := v.Scalars()
	switch {
	case v.Kind == jsonxml.Null && field.Nillable:
		return List{{Name: name, Element: nilElement}}, nil
	case v.Kind == jsonxml.Scalar && field.Type == service.Any:
		typed := withAttributes(func(b *xmltree.Builder) { b.SetType(types.OfJSON(v.Text, v.IsLiteral)) })
		return List{{Name: name, Value: v.Text, Element: typed}}, nil
	case areScalars && (v.Kind != jsonxml.Array || !hasParts(field) && !takesArray(field)):
		for _, text := range scalars {
			inputs = append(inputs, Input{Name: name, Value: text})
		}
		return inputs, nil
	}
	return asDocument(name, v, field, meter)
}

func asDocument(name string, v jsonxml.Value, field *service.Field, meter xmltree.Meter) (List, error) {
	b := xmltree.NewBuilder(meter)
	buildAs(b, v, field)
	content, err := b.Fragment()
	return List{{Name: name, IsDocument: true, Content: content}}, err
}

// buildAs adds what is inside v to b, in the shape of the field.
func buildAs(b *xmltree.Builder, v jsonxml.Value, field *service.Field) {
	if b.Err() != nil {
		return
	}
	field = cmp.Or(subtypeOf(v, field), field)
	switch item := ListItem(field); {
	case v.Kind == jsonxml.Array && item != nil: // the array stands for a wrapped list
		for _, part := range v.Parts {
			buildElement(b, item.Name, part, item, false)
		}
	case v.Kind == jsonxml.Array && field.Type == service.Any:
		jsonxml.Value{Kind: jsonxml.Array}.Build(b) // which only notes that it was one
		for _, part := range v.Parts {
			buildElement(b, "item", part, field, false)
		}
	case v.Kind == jsonxml.Object && len(field.Fields) > 0:
		for _, member := range v.Parts {
			buildMember(b, member, cmp.Or(jsonxml.FieldNamed(field.Fields, member.Key), &undeclared))
		}
	default:
		v.Build(b)
	}
}

// subtypeOf returns the one that an object names, or nil.
func subtypeOf(v jsonxml.Value, field *service.Field) *service.Field {
	if len(field.Subtypes) == 0 {
		return nil
	}
	for _, member := range v.Parts {
		if member.Key != types.TypeKey {
			continue
		}
		if subtype := types.SubtypeCalled(field.Subtypes, "", types.LocalPart(member.Text)); subtype != nil {
			return &subtype.Field
		}
	}
	return nil
}

// buildMember adds one element, or one for each item of an array that is not itself one value.
func buildMember(b *xmltree.Builder, member jsonxml.Value, field *service.Field) {
	if member.Kind != jsonxml.Array || !field.Repeated && takesArray(field) {
		buildElement(b, member.Key, member, field, false)
		return
	}
	for i, item := range member.Parts {
		buildElement(b, member.Key, item, field, i == 0)
	}
}

func buildElement(b *xmltree.Builder, name string, content jsonxml.Value, field *service.Field, startsList bool) {
	b.Start(xmltree.Name{Local: jsonxml.ElementName(name)})
	if content.Kind == jsonxml.Null {
		b.Nil()
	}
	if startsList {
		b.Note(listNotes)
	}
	if content.Kind == jsonxml.Scalar && field.Type == service.Any {
		b.SetType(types.OfJSON(content.Text, content.IsLiteral))
	}
	buildAs(b, content, field)
	b.End()
}
