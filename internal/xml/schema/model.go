// Package schema is Weft's one model of XML Schema 1.0. Validation, signatures, the building of
// requests and Weft's own WSDL all work from it.
//
// A [Reader] turns schema documents into a [Set] of the [Type], [Element] and [Particle] in model.go.
// Start reading there, and then at reader.go. types.go, content.go, attributes.go and identity.go each read
// one kind of declaration, and flaws.go keeps what is wrong with them. A [Matcher] follows an element's
// children through a content model. Package simple has the types of text.
package schema

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Type is a simple or a complex type.
type Type struct {
	// Name is empty for an anonymous type.
	Name xmltree.Name
	// Base is nil only for anyType.
	Base   *Type
	Method Derivation
	// Derived are the named complex types that extend or restrict this one directly.
	Derived   []*Type
	IsComplex bool
	Abstract  bool

	// Text is nil unless an element of the type holds text alone.
	Text *simple.Type
	// Content is nil if it has no child elements. Added is the part of it that is not the base's.
	Content, Added *Particle
	// Mixed means that text may stand between the child elements.
	Mixed        bool
	Attributes   []*Attribute
	AnyAttribute *Wildcard

	// Open marks anyType, and an extension that gives it only attributes.
	Open bool
	// Array is nil for any but an array of SOAP's encoding.
	Array *Array
	// DataSet marks a .NET DataSet: the pair of a schema and its diffgram.
	DataSet bool

	Documentation string

	block   Derivation
	members []*Type // of a union
	// inner is the item of a list, or the simpleType inside a restriction of simpleContent.
	inner *Type
	// depth is the length of the longest chain of types that it is built on.
	depth    int
	flaws    flaws
	patterns []placedPattern
	// spoiler is a flaw that spoils its shape, in it or in a type that it may come to hold.
	spoiler *flaw
	state   progress
}

// Array is what a SOAP-encoded array holds.
type Array struct {
	Item *Element
	// Dimensions is 2 for int[,], whose items are rows of the same length. For int[][] it is 1.
	Dimensions int
}

// Derivation is a set of the ways in which one thing can stand for another.
type Derivation uint8

// The ways.
const (
	Extension Derivation = 1 << iota
	Restriction
	substitution
)

// Element is the declaration of an element.
type Element struct {
	Name               xmltree.Name
	Type               *Type
	Nillable, Abstract bool
	// Default is nil if it has neither a default nor a fixed value.
	Default    *Default
	Identities []*Identity
	// Documentation is the text of its annotation, as are those of an attribute and a type.
	Documentation string

	block Derivation
	flaws flaws
}

// Default is the value of an element that is empty, or of an attribute that is absent.
type Default struct {
	Text string
	// IsFixed means that no other value is allowed.
	IsFixed bool
	// Scope is for a QName.
	Scope *xmltree.Scope
}

// Value returns "" for nil.
func (d *Default) Value() string {
	if d == nil {
		return ""
	}
	return d.Text
}

// Attribute is the declaration of an attribute, as one type uses it.
type Attribute struct {
	Name     xmltree.Name
	Type     *Type
	Required bool
	Default  *Default

	Documentation string
}

// Kind says what a Particle is.
type Kind uint8

// The kinds. The first three are groups.
const (
	Sequence Kind = iota
	Choice
	All
	Single
	Any
)

// Unbounded is the Max of a particle that may repeat without end.
const Unbounded = math.MaxInt

// Particle is a part of a content model. A reference to the head of a substitution group
// is a Choice among that group.
type Particle struct {
	Kind     Kind
	Min, Max int
	Parts    []*Particle // of a group
	Element  *Element    // of a Single
	Wildcard *Wildcard   // of an Any

	// head is what Element stands in for, if it is a member of a substitution group.
	head *Element
	// marksDataSet is set on the particle by which a .NET DataSet is known.
	marksDataSet bool
	holdsAll     bool
	// size counts the particles under it, and shared ones each time.
	size      int
	automaton atomic.Pointer[automaton]
}

// Leaf is a Single or an Any, with whether it may be absent or repeat once the groups around it are counted.
type Leaf struct {
	*Particle
	Optional, Repeated bool
}

// Leaves yields those of a particle, which may be nil.
func (p *Particle) Leaves(yield func(Leaf) bool) {
	if p != nil {
		p.leaves(Leaf{}, yield)
	}
}

func (p *Particle) leaves(outer Leaf, yield func(Leaf) bool) bool {
	here := Leaf{Particle: p, Optional: outer.Optional || p.Min == 0, Repeated: outer.Repeated || p.Max > 1}
	if p.Kind == Single || p.Kind == Any {
		return yield(here)
	}
	if p.Kind == Choice && len(p.Parts) > 1 {
		here.Optional = true
	}
	for _, part := range p.Parts {
		if !part.leaves(here, yield) {
			return false
		}
	}
	return true
}

// Wildcard allows elements or attributes by their namespace.
type Wildcard struct {
	// Namespaces are those that it allows or, if Except is set, the only ones that it does not.
	Namespaces []string
	Except     bool
	Process    Process
}

// Process is how far that which a wildcard allows is checked.
type Process uint8

// Strict needs a declaration, Lax uses one if there is one, and Skip checks nothing.
const (
	Strict Process = iota
	Lax
	Skip
)

// Allows is false of a nil Wildcard.
func (w *Wildcard) Allows(namespace string) bool {
	return w != nil && slices.Contains(w.Namespaces, namespace) != w.Except
}

// Admits reports whether the element may have a type, by xsi:type.
func (e *Element) Admits(t *Type) bool { return t.derivesFrom(e.Type, e.block|e.Type.block) }

// IsDerivedFrom is also true of a type and itself.
func (t *Type) IsDerivedFrom(base *Type) bool { return t.derivesFrom(base, 0) }

func (t *Type) derivesFrom(base *Type, blocked Derivation) bool {
	isOfMember := func(member *Type) bool { return t.derivesFrom(member, blocked) }
	if blocked&Restriction == 0 && slices.ContainsFunc(base.members, isOfMember) {
		return true
	}
	for step := t; step != base; step = step.Base {
		if step.Base == nil || step.Method&blocked != 0 {
			return false
		}
	}
	return true
}

// blocks reports whether the head of a substitution group keeps a member from standing in for it.
func (e *Element) blocks(member *Element) bool {
	blocked := e.block | e.Type.block
	for between := member.Type.Base; between != nil && member.Type != e.Type && between != e.Type; between = between.Base {
		blocked |= between.block
	}
	isOfRightType := blocked == 0 || member.Type.derivesFrom(e.Type, blocked)
	return e.block&substitution != 0 || !isOfRightType
}
