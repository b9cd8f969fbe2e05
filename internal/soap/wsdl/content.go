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

// pool is the children of a value that have not been written yet.
type pool struct {
	owner  *xmltree.Node
	byName map[string][]*xmltree.Node
	left   int
}

func gather(value *xmltree.Node) *pool {
	p := &pool{owner: value, byName: map[string][]*xmltree.Node{}}
	for n := range xmltree.Elements(value) {
		if n.Data != typeChild {
			p.byName[n.Data], p.left = append(p.byName[n.Data], n), p.left+1
		}
	}
	return p
}

// take returns nil if there is no such child left.
func (p *pool) take(name string) *xmltree.Node {
	waiting := p.byName[name]
	if len(waiting) == 0 {
		return nil
	}
	p.byName[name], p.left = waiting[1:], p.left-1
	return waiting[0]
}

func (p *pool) attribute(name string, orChild bool) (string, bool) {
	for _, a := range p.owner.Attr {
		if _, declares := xmltree.Declares(a); a.Name.Local == name && !declares && a.NamespaceURI != xmltree.NamespaceXSI {
			return a.Value, true
		}
	}
	n := p.take(jsonxml.ElementName("@" + name))
	if n == nil && orChild {
		n = p.take(name)
	}
	return xmltree.Text(n), n != nil && !xmltree.IsNil(n)
}

func (p *pool) text() string {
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
func (p *pool) offers(particle *schema.Particle) (count, first int) {
	particle.Walk(func(leaf *schema.Particle, _, _ bool) {
		if leaf.Element == nil {
			return
		}
		if waiting := p.byName[leaf.Element.Name.Local]; len(waiting) > 0 {
			if count++; count == 1 || xmltree.Order(waiting[0]) < first {
				first = xmltree.Order(waiting[0])
			}
		}
	})
	return count, first
}

func namesIn(content *schema.Particle) (names []string) {
	content.Walk(func(leaf *schema.Particle, _, _ bool) {
		if leaf.Element != nil {
			names = append(names, leaf.Element.Name.Local)
		}
	})
	return names
}

func declares(content *schema.Particle, name string) (found bool) {
	content.Walk(func(leaf *schema.Particle, _, _ bool) {
		found = found || leaf.Element != nil && leaf.Element.Name.Local == name
	})
	return found
}

// model walks one content model over one pool.
type model struct {
	*writer
	*pool
	whole *schema.Particle
	path  string
}

// content writes every child that is given, or refuses the first that has no place.
func (w *writer) content(whole *schema.Particle, given *pool, path string) {
	if whole != nil {
		model{w, given, whole, path}.particle(whole)
	}
	if given.left == 0 || w.stopped() {
		return
	}
	for n := range xmltree.Elements(given.owner) {
		waiting, name := given.byName[n.Data], below(path, jsonxml.KeyOf(n.Data))
		switch {
		case len(waiting) == 0 || waiting[0] != n:
		case !declares(whole, n.Data):
			w.refuse("there is no input %.200s%s", name, spelling.Hint(n.Data, slices.Values(namesIn(whole))))
		case xmltree.IsNil(n):
		case xmltree.Child(given.owner, n.Data) != n:
			w.refuse("the input %s is given more often than it may be", name)
		default:
			w.refuse("the input %s cannot be given beside the others, as the schema has a choice between them", name)
		}
	}
}

func (m model) particle(p *schema.Particle) {
	if p.Kind == schema.Wildcard {
		m.undeclared()
		return
	}
	for round := 0; !m.stopped() && (round == 0 || p.Repeated); round++ {
		before := m.left
		if count, _ := m.offers(p); count == 0 && (round > 0 || p.Optional && !m.hasUseForWildcard(p)) {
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
			return
		}
	}
}

func (m model) hasUseForWildcard(p *schema.Particle) (has bool) {
	p.Walk(func(leaf *schema.Particle, _, _ bool) { has = has || leaf.Kind == schema.Wildcard })
	return has && m.left > 0
}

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

func (m model) single(p *schema.Particle) {
	e := p.Element
	value, path := m.take(e.Name.Local), below(m.path, e.Name.Local)
	switch {
	case value != nil && xmltree.IsNil(value) && p.Optional && !e.Nillable:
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
			better = count > 0 && cmp.Or(cmp.Compare(first, bestFirst), cmp.Compare(bestCount, count)) < 0
		}
		if better {
			best, bestCount, bestFirst = branch, count, first
		}
		mayBeEmpty = mayBeEmpty || (&schema.Type{Content: branch}).MayBeEmpty()
	}
	if i := slices.IndexFunc(choice.Parts, m.hasUseForWildcard); best == nil && i >= 0 {
		best = choice.Parts[i]
	}
	if best != nil {
		m.particle(best)
	} else if !mayBeEmpty {
		m.refuse("%s needs one of %s", cmp.Or(m.path, "the request"), strings.Join(namesIn(choice), ", "))
	}
}
