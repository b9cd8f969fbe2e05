package jsonxml

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// mostWrappers ends the search in a type that is nothing but a wrapper around itself.
const mostWrappers = 32

// Wrapped returns the one list or record that a record's fields are, or nil if they are anything else.
// Under [Style.Unwrap], such a record is written as that value.
func Wrapped(fields []service.Field) *service.Field {
	inner := soleValue(fields)
	next := inner
	for range mostWrappers {
		if next == nil || next.Repeated {
			return inner
		}
		next = soleValue(next.Fields)
	}
	return nil
}

func soleValue(fields []service.Field) *service.Field {
	if len(fields) == 1 && (fields[0].Repeated || len(fields[0].Fields) > 0) {
		return &fields[0]
	}
	return nil
}

// innermostOf returns the list or record that is left when all wrappers are gone, or nil if there are none.
func innermostOf(fields []service.Field) *service.Field {
	inner := Wrapped(fields)
	for inner != nil && !inner.Repeated && Wrapped(inner.Fields) != nil {
		inner = Wrapped(inner.Fields)
	}
	return inner
}

// WrapsList reports whether a record with those fields is unwrapped to a list.
func WrapsList(fields []service.Field) bool {
	inner := innermostOf(fields)
	return inner != nil && inner.Repeated
}

// isList reports whether one value of a field, which may be nil, is a list even if it is absent or null.
func (w *writer) isList(field *service.Field) bool {
	return w.Unwrap && field != nil && WrapsList(field.Fields)
}

// unwrapped writes the content of a wrapper as the value that it wraps. Anything else in it is left out.
func (w *writer) unwrapped(nodes []*xmltree.Node, inner *service.Field) {
	elements := slices.DeleteFunc(slices.Clone(nodes), func(n *xmltree.Node) bool {
		return !xmltree.IsElement(n) || n.Data != inner.Name && !inner.Inline
	})
	switch {
	case inner.Repeated:
		w.list(elements, inner)
	case len(elements) > 1:
		w.failRepeat(inner.Name, len(elements))
	case len(elements) == 1:
		w.element(elements[0], inner)
	case w.isList(inner):
		w.out.WriteString("[]")
	default:
		w.out.WriteString("null")
	}
}

// Rewrap is the reverse of [Style.Unwrap], for a value that stands for a record with those fields.
// It changes the parts of v. A value that has its wrapper already keeps it.
func Rewrap(v Value, fields []service.Field) Value {
	if inner := Wrapped(fields); inner != nil && v.needsWrapper(inner, innermostOf(fields)) {
		v = v.Under(inner.Name)
	}
	if v.Kind != Object {
		return v
	}
	for i, member := range v.Parts {
		field := FieldNamed(fields, member.Key)
		switch {
		case field == nil || len(field.Fields) == 0:
		case field.Repeated && member.Kind == Array:
			for k, item := range member.Parts {
				member.Parts[k] = Rewrap(item, field.Fields)
			}
		default:
			v.Parts[i] = Rewrap(member, field.Fields)
		}
	}
	return v
}

func (v Value) needsWrapper(inner, innermost *service.Field) bool {
	if innermost.Repeated {
		return v.Kind == Array
	}
	hasWrapper := v.HasOnly(inner.Name) && FieldNamed(innermost.Fields, inner.Name) == nil
	return v.Kind == Object && !hasWrapper
}

// HasOnly reports whether v is an object with that one member.
func (v Value) HasOnly(key string) bool {
	return v.Kind == Object && len(v.Parts) == 1 && v.Parts[0].Key == key
}

// Under returns an object that takes v's place, and has v as its one member.
func (v Value) Under(key string) Value {
	member := v
	member.Key = key
	return Value{Key: v.Key, Kind: Object, Parts: []Value{member}}
}

// SoleDocument returns the one input that there is, if that is any XML. It is how a script
// declares a record, so an unwrapped body is its content.
func SoleDocument(inputs []service.Field) *service.Field {
	if len(inputs) == 1 && inputs[0].Type == service.Document && soleValue(inputs) == nil {
		return &inputs[0]
	}
	return nil
}

// ReplyFields returns the members of a reply in this style. Its header blocks are among them,
// unless it is unwrapped to one of its outputs.
func (s Style) ReplyFields(signature service.Signature) []service.Field {
	if len(signature.HeaderBlocks) == 0 || s.Unwrap && Wrapped(signature.Outputs) != nil {
		return signature.Outputs
	}
	return slices.Concat(signature.Outputs, signature.HeaderBlocks)
}
