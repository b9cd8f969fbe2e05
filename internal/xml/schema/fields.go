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
	var (
		fields []service.Field
		types  []*Type
		index  = map[string]int{}
	)
	add := func(name string, e *Element, optional, repeated bool) {
		if i, twice := index[name]; twice {
			// Two optional ones are most often one in each branch of a choice.
			fields[i].Repeated = fields[i].Repeated || repeated || !optional || !fields[i].Optional
			return
		}
		index[name], types = len(fields), append(types, e.Type)
		fields = append(fields, service.Field{Name: name, Optional: optional, Repeated: repeated})
	}
	for _, a := range t.Attributes {
		add("@"+a.Name.Local, &a.Element, !a.Required || a.Default != "", false)
	}
	switch {
	case t.DataSet || t.Open || t.isSimple():
		return nil
	case t.Item != nil:
		add("item", t.Item, true, true)
		fields[0].Inline = true
	case t.Builtin != "":
		add("#text", &Element{Type: &Type{Builtin: t.Builtin, Options: t.Options}}, false, false)
	}
	t.Content.Walk(func(leaf *Particle, optional, repeated bool) {
		if e := leaf.Element; e != nil {
			add(e.Name.Local, e, optional || e.Nillable || e.Default != "" || e.Type.MayBeEmpty(), repeated)
		}
	})
	s.fields[t] = fields
	for i := range fields {
		s.describe(&fields[i], types[i])
	}
	return fields
}

func (s *Set) describe(field *service.Field, t *Type) {
	switch field.Type = service.Document; {
	case t.isSimple():
		field.Type, _ = types.Builtin(t.Builtin)
		for _, option := range t.Options {
			normal, _ := types.Normal(field.Type, option)
			field.Options = append(field.Options, normal)
		}
	case t.DataSet:
		field.Type = service.DataSet
	case t.Open:
		field.Type = service.Any
	default:
		field.Fields = s.Fields(t)
	}
}
