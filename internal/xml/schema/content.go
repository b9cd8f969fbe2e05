package schema

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// A few groups that each use the next twice would otherwise fill all memory.
const (
	maxTypeSize = 5000    // particles, or attributes, in one type
	maxSetSize  = 500_000 // both, in all the types of a Set
)

// dataSetMark stands for the particle by which a .NET DataSet is known.
var dataSetMark = &Particle{Kind: Wildcard, Optional: true, size: 1}

// element reads the declaration of an element or an attribute.
func (s *Set) element(n node) *Element {
	if known := s.elements[n.Node]; known != nil {
		return known
	}
	namespace := ""
	if n.isQualified() {
		namespace = n.target
	}
	e := &Element{
		Name:     s.Name(namespace, n.attribute("name")),
		Type:     s.builtin("anyType"),
		Nillable: n.flag("nillable"),
		Default:  cmp.Or(n.attribute("fixed"), n.attribute("default")),
	}
	if !xmltree.IsName(e.Name.Local) {
		n.errorf("the %s needs a name that XML allows, not %q", n.Data, e.Name.Local)
	}
	// It is cached before its type is found, in case its substitution group leads back to it.
	s.elements[n.Node] = e
	e.Type = s.declaredType(n)
	return e
}

// declaredType returns the type of an element's or an attribute's declaration.
func (s *Set) declaredType(n node) *Type {
	if name := n.attribute("type"); name != "" {
		return s.typeNamed(n, name)
	}
	if inline, has := n.child("complexType", "simpleType"); has {
		return s.typeAt(inline)
	}
	if head, has := s.declared[s.resolve(n, "element", n.attribute("substitutionGroup"))]; has {
		return s.element(head).Type
	}
	if n.Data == "attribute" {
		return s.builtin("string")
	}
	return s.builtin("anyType")
}

// contentOf returns the content model directly under n, or nil.
func (s *Set) contentOf(n node) *Particle {
	if model, has := n.child("sequence", "choice", "all", "group"); has {
		return s.particle(model)
	}
	return nil
}

// particle reads one part of a content model. It returns nil for what can never occur.
func (s *Set) particle(n node) *Particle {
	var p *Particle
	switch n.Data {
	case "element":
		p = s.single(n)
	case "any":
		p = wildcard(n)
	case "group":
		p = s.namedGroup(n)
	case "sequence", "all":
		p = s.group(n, Sequence, s.particles(n))
	case "choice":
		p = s.group(n, Choice, s.particles(n))
	}
	maxOccurs := cmp.Or(n.attribute("maxOccurs"), "1")
	if p == nil || maxOccurs == "0" {
		return nil
	}
	if p == dataSetMark {
		return p // it is known by its address
	}

	// A named group is shared, and each reference to it has its own counts.
	own := *p
	own.Optional = p.Optional || n.attribute("minOccurs") == "0"
	own.Repeated = p.Repeated || maxOccurs != "1"
	return &own
}

func wildcard(n node) *Particle {
	if strings.Contains(n.attribute("namespace"), "xml-diffgram") {
		return dataSetMark
	}
	return &Particle{Kind: Wildcard, size: 1}
}

func (s *Set) particles(n node) (parts []*Particle) {
	for _, child := range n.children() {
		if p := s.particle(child); p != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// group makes a sequence or a choice. One that is too large is reported at n, and left empty.
func (s *Set) group(n node, kind Kind, parts []*Particle) *Particle {
	p := &Particle{Kind: kind, Parts: parts, size: 1}
	for _, part := range parts {
		p.size += part.size
	}
	if p.size > maxTypeSize {
		n.errorf("a type may have at most %d elements once its groups are written out", maxTypeSize)
		return &Particle{Kind: kind, size: 1}
	}
	return p
}

// namedGroup returns the content of the group that a reference names.
func (s *Set) namedGroup(reference node) *Particle {
	n, known := s.find(reference, "group", reference.attribute("ref"))
	if !known {
		return nil
	}
	if p, met := s.groups[n.Node]; met {
		if p == nil {
			reference.errorf("the group %s contains itself", reference.attribute("ref"))
		}
		return p
	}
	s.groups[n.Node] = nil // marks it as being read
	s.groups[n.Node] = cmp.Or(s.contentOf(n), &Particle{size: 1})
	return s.groups[n.Node]
}

// single reads a local element or a reference. One to the head of a substitution
// group is a choice among the group.
func (s *Set) single(n node) *Particle {
	ref := n.attribute("ref")
	if ref == "" {
		return &Particle{Kind: Single, Element: s.element(n), size: 1}
	}
	if k := s.resolve(n, "element", ref); IsXSD(k.namespace) && k.local == "schema" {
		return dataSetMark
	}
	head, known := s.find(n, "element", ref)
	if !known {
		return nil
	}
	var parts []*Particle
	members := []node{head} // a queue, since each member may head a group of its own
	for len(members) > 0 && len(parts) < maxTypeSize {
		e := s.element(members[0])
		parts = append(parts, &Particle{Kind: Single, Element: e, size: 1})
		members = append(members[1:], s.followers[keyOf("element", e.Name)]...)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return s.group(n, Choice, parts)
}
