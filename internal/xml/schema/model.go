// Package schema reads as much of XML Schema as it takes to write a request and
// to know the shape of a reply. It is not a validator: of the facets, it reads
// only enumerations.
//
// A [Set] indexes the top-level declarations of the schemas added to it, and reads one
// only when it is asked for, into the [Type], [Element] and [Particle] of model.go.
// Start reading there, and then at set.go. content.go reads elements and groups, types.go
// reads types and their derivations, and fields.go turns a Type into a signature's fields.
package schema

import (
	"github.com/weft/weft/internal/xml/xmltree"
)

// Type is a simple or a complex type.
type Type struct {
	// Name is empty for an anonymous type.
	Name xmltree.Name
	// Builtin names the built-in type of the text, if the type has text alone.
	Builtin string
	// Options are the values of its enumeration, if it has one.
	Options []string
	// Content is nil if the type has no child elements.
	Content    *Particle
	Attributes []*Attribute
	// Item is what a SOAP-encoded array holds, and is nil for any other type.
	Item *Element
	// Open marks anyType, which may hold anything.
	Open bool
	// DataSet marks a .NET DataSet: the pair of a schema and its diffgram.
	DataSet bool
	// Mixed means that text may stand between the child elements.
	Mixed bool
	// Derived are the named types that extend or restrict this one directly.
	Derived []*Type

	state progress
}

// progress is how far a type has been read. Meeting one that is still being read means a cycle.
type progress uint8

const (
	waiting progress = iota
	reading
	read
)

// Element is the declaration of an element.
type Element struct {
	Name     xmltree.Name
	Type     *Type
	Nillable bool
	// Default is the default or fixed value.
	Default string
}

// Attribute is the declaration of an attribute.
type Attribute struct {
	Element
	Required bool
}

// Kind says what a Particle is.
type Kind uint8

// The kinds. An xs:all is written as a sequence.
const (
	Sequence Kind = iota
	Choice
	Wildcard
	Single
)

// Particle is a part of a content model.
type Particle struct {
	Kind               Kind
	Optional, Repeated bool
	Element            *Element    // of a Single
	Parts              []*Particle // of a Sequence or a Choice

	size int // the particles under it, counting shared ones each time
}

// Walk visits each Single and Wildcard, with whether it may be absent or repeat
// once the groups around it are counted. The particle may be nil.
func (p *Particle) Walk(visit func(leaf *Particle, optional, repeated bool)) {
	p.walk(false, false, visit)
}

func (p *Particle) walk(optional, repeated bool, visit func(*Particle, bool, bool)) {
	if p == nil {
		return
	}
	optional = optional || p.Optional
	repeated = repeated || p.Repeated
	if p.Kind == Single || p.Kind == Wildcard {
		visit(p, optional, repeated)
	}
	hasAlternatives := p.Kind == Choice && len(p.Parts) > 1
	for _, part := range p.Parts {
		part.walk(optional || hasAlternatives, repeated, visit)
	}
}

// isSimple reports whether an element of this type has text and nothing else.
func (t *Type) isSimple() bool { return t.Builtin != "" && len(t.Attributes) == 0 }

// MayBeEmpty reports whether an element of this type needs no content.
func (t *Type) MayBeEmpty() bool {
	if t.Builtin != "" || t.Open || t.DataSet || t.Item != nil {
		return false
	}
	for _, a := range t.Attributes {
		if a.Required && a.Default == "" {
			return false
		}
	}
	allOptional := true
	t.Content.Walk(func(_ *Particle, optional, _ bool) {
		allOptional = allOptional && optional
	})
	return allOptional
}

// Subtype returns t, or a type derived from it, by its local name; or nil.
func (t *Type) Subtype(name string) *Type {
	if t.Name.Local == name {
		return t
	}
	for _, derived := range t.Derived {
		if found := derived.Subtype(name); found != nil {
			return found
		}
	}
	return nil
}
