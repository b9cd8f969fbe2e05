package wsdl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// pending is the children of a value that have not been written yet. The schema decides
// their order, so they are taken by name.
type pending struct {
	owner  *xmltree.Node
	byName map[string][]*xmltree.Node
	left   int // how many byName holds
}

// pendingIn lists the children of a value, but for the one that only names its type.
func pendingIn(value *xmltree.Node) *pending {
	p := &pending{owner: value, byName: map[string][]*xmltree.Node{}}
	for n := range xmltree.Elements(value) {
		if n.Data != typeChild {
			p.byName[n.Data] = append(p.byName[n.Data], n)
			p.left++
		}
	}
	return p
}

// take removes the first child of that name. It returns nil if there is none left.
func (p *pending) take(name string) *xmltree.Node {
	waiting := p.byName[name]
	if len(waiting) == 0 {
		return nil
	}
	p.byName[name] = waiting[1:]
	p.left--
	return waiting[0]
}

// attribute takes the value for an attribute. It may be given as an attribute, as a child
// named @name, or, if orChild is set, as a child of the plain name.
func (p *pending) attribute(name string, orChild bool) (string, bool) {
	for _, a := range p.owner.Attr {
		_, isXmlns := xmltree.Declares(a)
		if a.Name.Local == name && !isXmlns && a.NamespaceURI != xmltree.NamespaceXSI {
			return a.Value, true
		}
	}
	n := p.take(jsonxml.ElementName("@" + name))
	if n == nil && orChild {
		n = p.take(name)
	}
	return xmltree.Text(n), n != nil && !xmltree.IsNil(n)
}

// text takes the value's own text, whether it is given bare or as a #text child.
func (p *pending) text() string {
	var text strings.Builder
	text.WriteString(xmltree.Text(p.take(textChild)))
	for n := range xmltree.Children(p.owner) {
		if xmltree.IsText(n) {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

// offers returns how many of a particle's elements are waiting, and the place
// of the earliest.
func (p *pending) offers(particle *schema.Particle) (count, first int) {
	particle.Walk(func(leaf *schema.Particle, _, _ bool) {
		if leaf.Element == nil {
			return
		}
		waiting := p.byName[leaf.Element.Name.Local]
		if len(waiting) == 0 {
			return
		}
		count++
		if order := xmltree.Order(waiting[0]); count == 1 || order < first {
			first = order
		}
	})
	return count, first
}

// namesIn lists the local names of the elements in a content model.
func namesIn(content *schema.Particle) (names []string) {
	content.Walk(func(leaf *schema.Particle, _, _ bool) {
		if leaf.Element != nil {
			names = append(names, leaf.Element.Name.Local)
		}
	})
	return names
}

// declares reports whether a content model has an element of that local name.
func declares(content *schema.Particle, name string) (found bool) {
	content.Walk(func(leaf *schema.Particle, _, _ bool) {
		found = found || leaf.Element != nil && leaf.Element.Name.Local == name
	})
	return found
}

// hasWildcard reports whether a content model has an xs:any.
func hasWildcard(content *schema.Particle) (found bool) {
	content.Walk(func(leaf *schema.Particle, _, _ bool) {
		found = found || leaf.Kind == schema.Wildcard
	})
	return found
}

// model walks one content model, and writes the pending children where they fit.
type model struct {
	*writer
	*pending
	whole *schema.Particle
	path  string
}

// content writes every child that is given, or refuses the first that has no place.
func (w *writer) content(whole *schema.Particle, given *pending, path string) {
	if whole != nil {
		m := model{writer: w, pending: given, whole: whole, path: path}
		m.particle(whole)
	}
	if given.left == 0 || w.stopped() {
		return
	}
	for n := range xmltree.Elements(given.owner) {
		waiting := given.byName[n.Data]
		name := below(path, jsonxml.KeyOf(n.Data))
		switch {
		case len(waiting) == 0 || waiting[0] != n: // written, or not the first left of its name
		case !declares(whole, n.Data):
			w.refuse("there is no input %.200s%s", name, spelling.Hint(n.Data, slices.Values(namesIn(whole))))
		case xmltree.IsNil(n): // a null needs no place
		case xmltree.Child(given.owner, n.Data) != n:
			w.refuse("the input %s is given more often than it may be", name)
		default:
			w.refuse("the input %s cannot be given beside the others, as the schema has a choice between them", name)
		}
	}
}

// particle writes p as often as it may repeat and there are children for it. A required
// particle is written once even with none, which gives its default or refuses the request.
func (m model) particle(p *schema.Particle) {
	if p.Kind == schema.Wildcard {
		m.undeclared()
		return
	}
	for round := 0; !m.stopped() && (round == 0 || p.Repeated); round++ {
		before := m.left
		count, _ := m.offers(p)
		if count == 0 && (round > 0 || p.Optional && !m.hasUseForWildcard(p)) {
			return
		}
		switch p.Kind {
		case schema.Single:
			m.single(p)
		case schema.Choice:
			m.choose(p)
		default:
			for _, part := range p.Parts {
				m.particle(part)
			}
		}
		if m.left == before {
			return // another round would take nothing either
		}
	}
}

// hasUseForWildcard reports whether p has a wildcard, and there are children that it might take.
func (m model) hasUseForWildcard(p *schema.Particle) bool { return m.left > 0 && hasWildcard(p) }

// undeclared writes, as they are, the children that the model has no element for.
func (m model) undeclared() {
	declared := map[string]bool{}
	for _, name := range namesIn(m.whole) {
		declared[name] = true
	}
	for n := range xmltree.Elements(m.owner) {
		if !declared[n.Data] && m.take(n.Data) != nil {
			m.Share(n)
		}
	}
}

// single writes one element: the value given for it, or else what can stand in for one.
func (m model) single(p *schema.Particle) {
	e := p.Element
	value := m.take(e.Name.Local)
	path := below(m.path, e.Name.Local)
	switch {
	case value != nil && xmltree.IsNil(value) && p.Optional && !e.Nillable:
		// The schema has no null here, so the element is left out.
	case value != nil:
		m.element(e, value, path)
	case e.Default != "" || !e.Nillable && e.Type.MayBeEmpty():
		m.Start(e.Name)
		m.Text(e.Default)
		m.End()
	case e.Nillable:
		m.Start(e.Name)
		m.Nil()
		m.End()
	default:
		m.refuse("the input %s is missing", path)
	}
}

// choose takes the branch that fits most of what is given. In a repeated choice
// it takes the one that was given first, since order may matter there.
func (m model) choose(choice *schema.Particle) {
	var (
		best                 *schema.Particle
		bestCount, bestFirst int
		mayBeEmpty           = len(choice.Parts) == 0
	)
	for _, branch := range choice.Parts {
		count, first := m.offers(branch)
		better := count > bestCount
		if choice.Repeated && best != nil {
			better = count > 0 && (first < bestFirst || first == bestFirst && count > bestCount)
		}
		if better {
			best = branch
			bestCount = count
			bestFirst = first
		}
		mayBeEmpty = mayBeEmpty || (&schema.Type{Content: branch}).MayBeEmpty()
	}
	if best == nil {
		if i := slices.IndexFunc(choice.Parts, m.hasUseForWildcard); i >= 0 {
			best = choice.Parts[i]
		}
	}
	if best != nil {
		m.particle(best)
	} else if !mayBeEmpty {
		m.refuse("%s needs one of %s", cmp.Or(m.path, "the request"), strings.Join(namesIn(choice), ", "))
	}
}
