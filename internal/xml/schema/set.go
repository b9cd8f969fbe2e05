package schema

import "cmp"

// Set is the top-level declarations of some schemas. It never changes, and is safe for concurrent use.
type Set struct {
	elements   map[qualified]*Element
	types      map[qualified]*Type
	attributes map[qualified]*Attribute
	// byLocalName has the types again, in the order in which they were declared.
	byLocalName map[string][]*Type
	named       []*Type
	swaRefs     map[string]bool

	// flaws are those of no one declaration.
	flaws flaws
	// isSpoilt is false if no flaw anywhere spoils a shape.
	isSpoilt bool
}

// qualified is a name without its prefix.
type qualified struct{ namespace, local string }

// Element returns nil if none of that name is declared at the top level.
func (s *Set) Element(namespace, local string) *Element {
	return s.elements[qualified{namespace, local}]
}

// Attribute returns nil if none of that name is declared at the top level.
func (s *Set) Attribute(namespace, local string) *Attribute {
	return s.attributes[qualified{namespace, local}]
}

// Type returns a declared or built-in type, or nil.
func (s *Set) Type(namespace, local string) *Type {
	name := qualified{namespace, local}
	return cmp.Or(s.types[name], predefinedType(name))
}

// TypesCalled returns the declared types that have a local name, in any namespace.
func (s *Set) TypesCalled(local string) []*Type { return s.byLocalName[local] }

// Types returns all the declared types that have names.
func (s *Set) Types() []*Type { return s.named }

// SwARefs returns the local names of the elements and attributes that refer to attachments. It is never nil.
func (s *Set) SwARefs() map[string]bool { return s.swaRefs }
