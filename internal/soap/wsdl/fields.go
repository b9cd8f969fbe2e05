package wsdl

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/service"
)

// describer turns types into the fields of signatures. Each type gets one slice, which a recursive type leads back to.
type describer struct {
	set *schema.Set
	// isForInputs chooses between Nillable and Default, each of which is for one direction.
	isForInputs bool

	fields    map[*schema.Type][]service.Field
	subtypes  map[*schema.Type][]service.Subtype
	options   map[*string][]string // by the first of an enumeration
	emptiable map[*schema.Type]bool
}

func newDescriber(set *schema.Set, isForInputs bool) *describer {
	return &describer{
		set:         set,
		isForInputs: isForInputs,
		fields:      map[*schema.Type][]service.Field{},
		subtypes:    map[*schema.Type][]service.Subtype{},
		options:     map[*string][]string{},
		emptiable:   map[*schema.Type]bool{},
	}
}

// isSimple reports whether an element of a type has text and nothing else.
func isSimple(t *schema.Type) bool { return t.Text != nil && len(t.Attributes) == 0 }

// mayBeEmpty reports whether an element of a type can be written with nothing given for it.
func mayBeEmpty(t *schema.Type) bool {
	isNeeded := func(a *schema.Attribute) bool { return a.Required && a.Default.Value() == "" }
	return isRecord(t) && !t.Open && !slices.ContainsFunc(t.Attributes, isNeeded) && isAllOptional(t.Content)
}

func isAllOptional(content *schema.Particle) bool {
	for leaf := range content.Leaves {
		if !leaf.Optional {
			return false
		}
	}
	return true
}

func (d *describer) fieldsOf(t *schema.Type) []service.Field {
	if fields, isKnown := d.fields[t]; isKnown {
		return fields
	}
	if t.DataSet || t.Open || isSimple(t) {
		return nil
	}
	list := d.listFields(t)
	// The slice is cached before its fields are described, so that a recursive type finds it.
	d.fields[t] = list.fields
	for i := range list.fields {
		field := &list.fields[i]
		d.describe(field, list.types[i])
		field.Subtypes = d.subtypesOf(list.types[i])
	}
	return list.fields
}

// fieldList is the fields of one type, before their own types are filled in.
type fieldList struct {
	fields []service.Field
	types  []*schema.Type // of each field
	index  map[string]int // by name
}

func (d *describer) listFields(t *schema.Type) *fieldList {
	list := &fieldList{index: map[string]int{}}
	for _, a := range t.Attributes {
		field := service.Field{Name: "@" + a.Name.Local, Optional: !a.Required || a.Default.Value() != ""}
		field.Description = cmp.Or(a.Documentation, a.Type.Documentation)
		if !d.isForInputs {
			field.Default = a.Default.Value()
		}
		if _, isListed := list.index[field.Name]; !isListed {
			list.add(field, a.Type)
		}
	}
	switch {
	case t.Array != nil:
		list.add(service.Field{Name: "item", Optional: true, Repeated: true, Inline: true}, t.Array.Item.Type)
	case t.Text != nil:
		list.add(service.Field{Name: "#text"}, &schema.Type{Text: t.Text, Base: t})
	}
	for leaf := range t.Content.Leaves {
		if leaf.Element != nil { // a wildcard has no name to list
			list.add(d.elementField(leaf), leaf.Element.Type)
		}
	}
	return list
}

func (d *describer) elementField(leaf schema.Leaf) service.Field {
	e := leaf.Element
	if _, isKnown := d.emptiable[e.Type]; !isKnown {
		d.emptiable[e.Type] = mayBeEmpty(e.Type)
	}
	// A caller need not give what can be written without them.
	isOptional := leaf.Optional || e.Nillable || e.Default.Value() != "" || d.emptiable[e.Type]
	field := service.Field{Name: e.Name.Local, Optional: isOptional, Repeated: leaf.Repeated}
	field.Description = cmp.Or(e.Documentation, e.Type.Documentation)
	if d.isForInputs {
		// In a group that repeats, a null stands for a round that does not have the element.
		field.Nillable = e.Nillable || leaf.Optional && leaf.Repeated && leaf.Max == 1
	} else {
		field.Default = e.Default.Value()
	}
	return field
}

// add lists a field. A name that comes twice makes one field that repeats, unless
// both are optional: those are most often one in each branch of a choice.
func (l *fieldList) add(field service.Field, t *schema.Type) {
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
func (d *describer) describe(field *service.Field, t *schema.Type) {
	switch {
	case isSimple(t):
		field.Type, _ = types.Builtin(t.Text.Builtin)
		field.Base64 = t.Text.Builtin == "base64Binary" || t.IsDerivedFrom(schema.SwARef)
		field.List = t.Text.Item != nil
		field.Options = d.normalOptions(field.Type, t.Text.Options)
	case t.DataSet:
		field.Type = service.DataSet
	case t.Open:
		field.Type = service.Any
	default:
		field.Type = service.Document
		field.Fields = d.fieldsOf(t)
	}
}

// subtypesOf returns the named types that a value may have in place of t.
func (d *describer) subtypesOf(t *schema.Type) []service.Subtype {
	if t.Open {
		t = schema.AnyType
	}
	if subtypes, isKnown := d.subtypes[t]; isKnown || isSimple(t) || t.Array != nil {
		return subtypes
	}
	derived := descendantsOf(t)
	if t.Open {
		derived = slices.Clone(d.set.Types())
	}
	slices.SortStableFunc(derived, func(a, b *schema.Type) int { return cmp.Compare(a.Name.Local, b.Name.Local) })
	var subtypes []service.Subtype
	for _, subtype := range derived {
		subtypes = append(subtypes, service.Subtype{Field: service.Field{Name: subtype.Name.Local}, Namespace: subtype.Name.Namespace})
	}
	// As in fieldsOf, these may lead back here.
	d.subtypes[t] = subtypes
	for i := range subtypes {
		d.describe(&subtypes[i].Field, derived[i])
	}
	return subtypes
}

// descendantsOf returns the types that are derived from t, directly or through others.
func descendantsOf(t *schema.Type) []*schema.Type {
	all := []*schema.Type{t}
	for i := 0; i < len(all); i++ { // it grows
		all = append(all, all[i].Derived...)
	}
	return all[1:]
}

// normalOptions gives all the fields of one enumeration the same slice.
func (d *describer) normalOptions(t service.Type, options []string) []string {
	if len(options) == 0 {
		return nil
	}
	first := &options[0]
	if d.options[first] == nil {
		normal := make([]string, len(options))
		for i, option := range options {
			normal[i], _ = types.Normal(t, option)
		}
		d.options[first] = normal
	}
	return d.options[first]
}
