package schema

import (
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// fieldCache gives each type one slice, which a recursive type leads back to.
type fieldCache map[*Type][]service.Field

// Fields returns the parts of a type as a signature lists them.
func (s *Set) Fields(t *Type) []service.Field {
	if fields, known := s.fields[t]; known {
		return fields
	}
	if t.DataSet || t.Open || t.isSimple() {
		return nil
	}
	list := s.listFields(t)
	// The slice is cached before its fields are described, so that a recursive type finds it.
	s.fields[t] = list.fields
	for i := range list.fields {
		s.describe(&list.fields[i], list.types[i])
	}
	return list.fields
}

// fieldList is the fields of one type, before their own types are filled in.
type fieldList struct {
	fields []service.Field
	types  []*Type        // of each field
	index  map[string]int // by name
}

func (s *Set) listFields(t *Type) *fieldList {
	list := &fieldList{index: map[string]int{}}
	for _, a := range t.Attributes {
		list.add(service.Field{Name: "@" + a.Name.Local, Optional: !a.Required || a.Default != ""}, a.Type)
	}
	switch {
	case t.Item != nil:
		list.add(service.Field{Name: "item", Optional: true, Repeated: true}, t.Item.Type)
		list.fields[0].Inline = true
	case t.Builtin != "":
		list.add(service.Field{Name: "#text"}, &Type{Builtin: t.Builtin, Options: t.Options})
	}
	t.Content.Walk(func(leaf *Particle, optional, repeated bool) {
		e := leaf.Element
		if e == nil {
			return // a wildcard has no name to list
		}
		// A caller need not give what can be written without them.
		optional = optional || e.Nillable || e.Default != "" || s.mayBeEmpty(e.Type)
		list.add(service.Field{Name: e.Name.Local, Optional: optional, Repeated: repeated}, e.Type)
	})
	return list
}

// mayBeEmpty walks each type once, however many fields have it.
func (s *Set) mayBeEmpty(t *Type) bool {
	if _, known := s.emptiable[t]; !known {
		s.emptiable[t] = t.MayBeEmpty()
	}
	return s.emptiable[t]
}

// add lists a field. A name that comes twice makes one field that repeats, unless
// both are optional: those are most often one in each branch of a choice.
func (l *fieldList) add(field service.Field, t *Type) {
	if i, twice := l.index[field.Name]; twice {
		first := &l.fields[i]
		bothOptional := first.Optional && field.Optional
		first.Repeated = first.Repeated || field.Repeated || !bothOptional
		return
	}
	l.index[field.Name] = len(l.fields)
	l.fields = append(l.fields, field)
	l.types = append(l.types, t)
}

// describe fills in what a field's type says about it.
func (s *Set) describe(field *service.Field, t *Type) {
	switch {
	case t.isSimple():
		field.Type, _ = types.Builtin(t.Builtin)
		field.Base64 = t.Builtin == "base64Binary" || t.Builtin == "base64"
		field.Options = s.normalOptions(field.Type, t.Options)
	case t.DataSet:
		field.Type = service.DataSet
	case t.Open:
		field.Type = service.Any
	default:
		field.Type = service.Document
		field.Fields = s.Fields(t)
	}
}

// enumerationKey identifies the options of a type, and of those that inherit them.
type enumerationKey struct {
	first *string
	of    service.Type
}

// normalOptions gives all the fields of one enumeration the same slice.
func (s *Set) normalOptions(t service.Type, options []string) []string {
	if len(options) == 0 {
		return nil
	}
	key := enumerationKey{first: &options[0], of: t}
	if s.options[key] == nil {
		normal := make([]string, len(options))
		for i, option := range options {
			normal[i], _ = types.Normal(t, option)
		}
		s.options[key] = normal
	}
	return s.options[key]
}
