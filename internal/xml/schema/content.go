package schema

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// A few groups that each use the next twice would otherwise fill all memory.
const (
	maxTypeSize = 5000
	maxSetSize  = 500_000
)

// dataSetMark stands for the particle by which a .NET DataSet is known.
var dataSetMark = &Particle{Kind: Wildcard, Optional: true, size: 1}

// element reads the declaration of an element or an attribute.
func (s *Set) element(n node) *Element {
	if known := s.elements[n.Node]; known != nil {
		return known
	}
	namespace, schema := "", node{n.root, n.document}
	if n.Parent == n.root || cmp.Or(n.attribute("form"), schema.attribute(n.Data+"FormDefault")) == "qualified" {
		namespace = n.target
	}
	e := &Element{Name: s.Name(namespace, n.attribute("name")), Nillable: n.flag("nillable"), Default: cmp.Or(n.attribute("fixed"), n.attribute("default"))}
	if !xmltree.IsName(e.Name.Local) {
		n.errorf("the %s needs a name that XML allows, not %q", n.Data, e.Name.Local)
	}
	e.Type, s.elements[n.Node] = s.builtin("anyType"), e
	if name := n.attribute("type"); name != "" {
		e.Type = s.typeNamed(n, name)
	} else if inline, has := n.child("complexType", "simpleType"); has {
		e.Type = s.typeAt(inline)
	} else if head, has := s.declared[s.resolve(n, "element", n.attribute("substitutionGroup"))]; has {
		e.Type = s.element(head).Type
	} else if n.Data == "attribute" {
		e.Type = s.builtin("string")
	}
	return e
}

// contentOf returns the content model directly under n, or nil.
func (s *Set) contentOf(n node) *Particle {
	if model, has := n.child("sequence", "choice", "all", "group"); has {
		return s.particle(model)
	}
	return nil
}

// particle returns nil for what can never occur.
func (s *Set) particle(n node) *Particle {
	var p *Particle
	switch n.Data {
	case "element":
		p = s.single(n)
	case "any":
		if p = (&Particle{Kind: Wildcard, size: 1}); strings.Contains(n.attribute("namespace"), "xml-diffgram") {
			p = dataSetMark
		}
	case "group":
		p = s.namedGroup(n)
	case "sequence", "all":
		p = s.group(n, Sequence, s.particles(n))
	case "choice":
		p = s.group(n, Choice, s.particles(n))
	}
	most := cmp.Or(n.attribute("maxOccurs"), "1")
	if p == nil || most == "0" {
		return nil
	} else if p == dataSetMark {
		return p
	}
	own := *p
	own.Optional, own.Repeated = p.Optional || n.attribute("minOccurs") == "0", p.Repeated || most != "1"
	return &own
}

func (s *Set) particles(n node) (parts []*Particle) {
	for _, child := range n.children() {
		if p := s.particle(child); p != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

func (s *Set) group(n node, kind Kind, parts []*Particle) *Particle {
	p := &Particle{Kind: kind, Parts: parts, size: 1}
	for _, part := range parts {
		p.size += part.size
	}
	if p.size > maxTypeSize {
		n.errorf("a type may have at most %d elements once its groups are written out", maxTypeSize)
		p.Parts, p.size = nil, 1
	}
	return p
}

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
	s.groups[n.Node] = nil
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
	for members := []node{head}; len(members) > 0 && len(parts) < maxTypeSize; members = members[1:] {
		e := s.element(members[0])
		parts = append(parts, &Particle{Kind: Single, Element: e, size: 1})
		members = append(members, s.followers[key{"element", e.Name.Namespace, e.Name.Local}]...)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return s.group(n, Choice, parts)
}
