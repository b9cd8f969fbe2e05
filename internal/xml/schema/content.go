package schema

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// A few groups that each use the next twice would otherwise fill all memory.
const (
	maxTypeSize = 20_000    // particles, or attributes, in one type
	maxSetSize  = 1_000_000 // both, in all the types of a Set
)

// element reads the declaration of one.
func (r *Reader) element(n node) *Element {
	if known := r.elements[n]; known != nil {
		return known
	}
	e := &Element{
		Name:     r.Name(n.namespace(), n.attribute("name")),
		Type:     AnyType,
		Nillable: n.flag("nillable"),
		Abstract: n.flag("abstract"),
		Default:  r.defaultOf(n),
		block:    n.block(),

		Documentation: n.documentation(),
	}
	// It is cached before its type is found, in case its substitution group leads back to it.
	r.elements[n] = e
	defer r.noteIn(&e.flaws)()
	r.checkDeclaration(n)
	if t := r.declaredType(n); t != nil {
		e.Type = t
	} else if head, has := r.declared[r.resolve(n, "element", n.attribute("substitutionGroup"))]; has {
		e.Type = r.element(head).Type
	}
	e.Identities = r.identitiesIn(n)
	return e
}

// checkDeclaration is for an element or an attribute.
func (r *Reader) checkDeclaration(n node) {
	if name := n.attribute("name"); !xmltree.IsName(name) {
		r.fail(n, "the %s needs a name that XML allows, not %q", n.Data, name)
	}
	if n.isTopLevel() {
		r.checkGrammar(n)
	}
	if head := n.attribute("substitutionGroup"); head != "" && r.declared[r.resolve(n, "element", head)].Node == nil {
		r.doubt(n, "the element %s, which heads its substitutionGroup, is not declared", head)
	}
}

// declaredType returns nil if an element or an attribute gives none.
func (r *Reader) declaredType(n node) *Type {
	if name := n.attribute("type"); name != "" {
		return r.typeNamed(n, name)
	}
	if inline, has := n.child("complexType", "simpleType"); has {
		return r.typeAt(inline)
	}
	return nil
}

func (r *Reader) defaultOf(n node) *Default {
	for _, name := range []string{"fixed", "default"} {
		if text, isGiven := xmltree.Attribute(n.Node, "", name); isGiven {
			return &Default{Text: text, IsFixed: name == "fixed", Scope: r.scopes.At(n.Node)}
		}
	}
	return nil
}

// contentOf returns the content model directly under n. It is nil for empty content.
func (r *Reader) contentOf(n node) *Particle {
	model, has := n.child(groupNames...)
	if !has {
		return nil
	}
	p := r.particle(model)
	isNeverMet := p != nil && p.Kind == Choice && p.Min > 0
	if model.Data != "group" && len(model.children()) == 0 && !isNeverMet {
		return nil
	}
	return p
}

// particle reads one part of a content model. It returns nil for what can never occur.
func (r *Reader) particle(n node) *Particle {
	var p *Particle
	switch n.Data {
	case "element":
		p = r.single(n)
	case "any":
		p = &Particle{Kind: Any, Wildcard: wildcard(n), size: 1}
		p.marksDataSet = strings.Contains(n.attribute("namespace"), "xml-diffgram")
	case "group":
		p = r.groupReference(n)
	case "sequence":
		p = r.group(n, Sequence, r.particles(n))
	case "choice":
		p = r.group(n, Choice, r.particles(n))
	case "all":
		p = r.group(n, All, r.particles(n))
	}
	if p == nil {
		return nil
	}
	p.Min = r.occurs(n, "minOccurs")
	p.Max = r.occurs(n, "maxOccurs")
	if p.Max == 0 {
		return nil
	}
	if p.Min > p.Max {
		r.doubt(n, "minOccurs is more than maxOccurs")
	}
	if p.Max > 1 && p.holdsAll {
		r.doubt(n, "an all cannot repeat, or stand in a group that does")
	}
	return p
}

func (r *Reader) occurs(n node, attribute string) int {
	text := cmp.Or(n.attribute(attribute), "1")
	count, isCount := simple.Count(text)
	switch {
	case isCount:
		return count
	case attribute == "minOccurs":
		r.doubt(n, "minOccurs is %.40q, and must be a whole number", text)
		return 1
	case text != "unbounded":
		r.doubt(n, "maxOccurs is %.40q, and must be a whole number or unbounded", text)
	}
	return Unbounded
}

func (r *Reader) particles(n node) (parts []*Particle) {
	for _, child := range n.children() {
		if p := r.particle(child); p != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// group makes one that occurs once. One that is too large is reported at n, and left empty.
func (r *Reader) group(n node, kind Kind, parts []*Particle) *Particle {
	p := &Particle{Kind: kind, Min: 1, Max: 1, Parts: parts, size: 1, holdsAll: kind == All}
	for _, part := range parts {
		p.holdsAll = p.holdsAll || part.holdsAll
		p.size += part.size
	}
	if p.size > maxTypeSize {
		r.fail(n, "a type may have at most %d elements once its groups are written out", maxTypeSize)
		return r.group(n, kind, nil)
	}
	return p
}

// namedGroup is a top-level group. Its content is nil while it is being read.
type namedGroup struct {
	content *Particle
	flaws   flaws
}

func (r *Reader) groupReference(reference node) *Particle {
	n, isKnown := r.find(reference, "group", reference.attribute("ref"))
	if !isKnown {
		return nil
	}
	if r.groups[n] == nil {
		r.readGroup(n)
	}
	g := r.groups[n]
	if g.content == nil {
		r.fail(reference, "the group %s contains itself", reference.attribute("ref"))
		return nil
	}
	r.noted.add(g.flaws...)
	// Counts inside a named group are against the rules, and schemas in use have them.
	if g.content.Min != 1 || g.content.Max != 1 {
		return r.group(reference, Sequence, []*Particle{g.content})
	}
	return g.content.shared()
}

// shared returns a group with the same parts, for a reference that has only its own counts.
func (p *Particle) shared() *Particle {
	return &Particle{Kind: p.Kind, Parts: p.Parts, size: p.size, holdsAll: p.holdsAll}
}

func (r *Reader) readGroup(n node) {
	g := new(namedGroup)
	r.groups[n] = g
	defer r.noteIn(&g.flaws)()
	r.checkGrammar(n)
	g.content = cmp.Or(r.contentOf(n), r.group(n, Sequence, nil))
}

// single reads a local element or a reference.
func (r *Reader) single(n node) *Particle {
	ref := n.attribute("ref")
	if ref == "" {
		return &Particle{Kind: Single, Element: r.element(n), size: 1}
	}
	if k := r.resolve(n, "element", ref); isXSD(k.namespace) && k.local == "schema" {
		return &Particle{Kind: Any, Wildcard: &Wildcard{Namespaces: []string{k.namespace}, Process: Skip}, marksDataSet: true, size: 1}
	}
	declaration, isKnown := r.find(n, "element", ref)
	if !isKnown {
		return nil
	}
	head := r.element(declaration)
	if len(r.followers[keyOf("element", head.Name)]) == 0 {
		return &Particle{Kind: Single, Element: head, size: 1}
	}
	if r.substitutes[head] == nil {
		r.substitutes[head] = r.substitutionGroup(head)
	}
	if r.substitutes[head].size > maxTypeSize || r.size > maxSetSize {
		r.fail(n, "the substitution group of %s is too large", ref)
		return nil
	}
	return r.substitutes[head].shared()
}

// substitutionGroup returns the choice among a head and the elements that may stand in for it.
func (r *Reader) substitutionGroup(head *Element) *Particle {
	parts := []*Particle{{Kind: Single, Min: 1, Max: 1, Element: head, size: 1}}
	for i := 0; i < len(parts) && r.size <= maxSetSize; i++ { // it grows, since each member may head a group of its own
		for _, k := range r.followers[keyOf("element", parts[i].Element.Name)] {
			if member := r.element(r.declared[k]); member != head {
				parts = append(parts, &Particle{Kind: Single, Min: 1, Max: 1, Element: member, head: head, size: 1})
				r.size++
			}
		}
	}
	return &Particle{Kind: Choice, Parts: parts, size: 1 + len(parts)}
}
