package types

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// TypeKey is the name under which JSON and tables give the subtype of a value.
const TypeKey = "@xsi:type"

// NilKey marks, in JSON, a nil element that has attributes.
const NilKey = "@xsi:nil"

// LocalPart drops the prefix of a name.
func LocalPart(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }

// SubtypeCalled finds one by its name. It takes the first of any namespace if none is given, and returns nil if there is none.
func SubtypeCalled(subtypes []service.Subtype, namespace, local string) *service.Subtype {
	byName := func(s service.Subtype, name string) int { return strings.Compare(s.Name, name) }
	first, _ := slices.BinarySearchFunc(subtypes, local, byName)
	for i := first; i < len(subtypes) && subtypes[i].Name == local; i++ {
		if namespace == "" || subtypes[i].Namespace == namespace {
			return &subtypes[i]
		}
	}
	return nil
}

// Added returns the fields that a record's subtypes have and it has not, each once and optional, after
// one for the subtype's name. Where subtypes disagree on a field, it may be of any type.
func Added(own []service.Field, subtypes []service.Subtype) []service.Field {
	if len(subtypes) == 0 {
		return nil
	}
	added := []service.Field{{Name: TypeKey, Type: service.String, Optional: true}}
	index := map[string]int{}
	for _, field := range own {
		index[field.Name] = -1
	}
	for _, subtype := range subtypes {
		added[0].Options = append(added[0].Options, subtype.Name)
		for _, field := range subtype.Fields {
			field.Optional = true
			if strings.HasPrefix(field.Name, "@") {
				field.Default = "" // a value of another subtype does not have it
			}
			i, isKnown := index[field.Name]
			switch {
			case !isKnown:
				index[field.Name] = len(added)
				added = append(added, field)
			case i >= 0 && !haveOneShape(added[i], field):
				added[i] = service.Field{Name: field.Name, Type: service.Any, Optional: true}
			}
		}
	}
	added[0].Options = slices.Compact(added[0].Options)
	return added
}

func haveOneShape(a, b service.Field) bool {
	isSameRecord := len(a.Fields) == len(b.Fields) && (len(a.Fields) == 0 || &a.Fields[0] == &b.Fields[0])
	return a.Type == b.Type && a.Repeated == b.Repeated && isSameRecord && slices.Equal(a.Options, b.Options)
}

// ItemType returns the type that a SOAP-encoded array gives its items, with any brackets
// that make those arrays in turn. It reports false for any other element.
func ItemType(n *xmltree.Node) (written string, isArray bool) {
	for _, a := range n.Attr {
		switch {
		case a.NamespaceURI == xmltree.NamespaceXSI && a.Name.Local == "type":
			isArray = isArray || LocalPart(a.Value) == "Array"
		case !schema.IsEncoding(a.NamespaceURI):
		case a.Name.Local == "arrayType":
			return a.Value[:max(0, strings.LastIndexByte(a.Value, '['))], true
		case a.Name.Local == "itemType":
			return a.Value, true
		case a.Name.Local == "arraySize":
			isArray = true
		}
	}
	return "", isArray
}

// IsMap reports whether an element says that it is a map, as Axis and PHP write one: an item for each entry.
func IsMap(n *xmltree.Node) bool {
	written, _ := xmltree.Attribute(n, xmltree.NamespaceXSI, "type")
	return LocalPart(written) == "Map"
}

// Runtime finds the types that the elements of a message give themselves. The zero value is ready to use.
type Runtime struct {
	scopes    xmltree.Scopes
	itemTypes map[*xmltree.Node]string
}

// written returns an element's xsi:type, or else the type that an array around it names.
func (r *Runtime) written(n *xmltree.Node) string {
	if name, isGiven := xmltree.Attribute(n, xmltree.NamespaceXSI, "type"); isGiven {
		return xmltree.TrimSpace(name)
	}
	if n.Parent == nil || len(n.Parent.Attr) == 0 {
		return ""
	}
	if r.itemTypes == nil {
		r.itemTypes = map[*xmltree.Node]string{}
	}
	if _, isKnown := r.itemTypes[n.Parent]; !isKnown {
		r.itemTypes[n.Parent], _ = ItemType(n.Parent)
	}
	return r.itemTypes[n.Parent]
}

// Subtype returns the one of some that an element names, or nil.
func (r *Runtime) Subtype(n *xmltree.Node, subtypes []service.Subtype) *service.Subtype {
	if len(subtypes) == 0 {
		return nil
	}
	written := r.written(n)
	if SubtypeCalled(subtypes, "", LocalPart(written)) == nil {
		return nil
	}
	name, _ := r.scopes.At(n).Resolve(written) // one with an unknown prefix goes by its local name
	return SubtypeCalled(subtypes, name.Namespace, name.Local)
}

// Builtin returns the built-in type that an element names, or else String.
func (r *Runtime) Builtin(n *xmltree.Node) service.Type { return typeNamed(r.written(n)) }

const subtypeNote = "subtype "

// NoteSubtype marks what is being built as the contents of a reply that is of one of its signature's Subtypes.
func NoteSubtype(b *xmltree.Builder, s *service.Subtype) {
	b.Note(xmltree.Notes{}.OfContent(subtypeNote + s.Name + " " + s.Namespace))
}

// NotedSubtype returns the one that NoteSubtype has marked some contents with, or nil.
func NotedSubtype(contents xmltree.Fragment, subtypes []service.Subtype) *service.Subtype {
	for note := range contents.Notes().All() {
		if name, is := strings.CutPrefix(note, subtypeNote); is {
			local, namespace, _ := strings.Cut(name, " ")
			return SubtypeCalled(subtypes, namespace, local)
		}
	}
	return nil
}
