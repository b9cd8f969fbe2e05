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

// namesIn lists the local names of the elements in a content model.
func namesIn(content *schema.Particle) (names []string) {
	for leaf := range content.Leaves {
		if leaf.Element != nil {
			names = append(names, leaf.Element.Name.Local)
		}
	}
	return names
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
	if whole.HasWildcard() {
		given.findStrangers(whole)
	}
	if whole != nil {
		m := model{writer: w, pending: given, whole: whole, path: path}
		if !m.writeInGivenOrder(whole) {
			m.particle(whole)
		}
	}
	if given.left == 0 || w.stopped() {
		return
	}
	for n := range xmltree.Elements(given.owner) {
		waiting := given.byName[n.Data]
		name := below(path, jsonxml.KeyOf(n.Data))
		switch {
		case len(waiting) == 0 || waiting[0] != n: // written, or not the first left of its name
		case whole.Declared(n.Data) == nil:
			w.refuse("there is no %s %.200s%s", w.noun(), name, spelling.Hint(n.Data, slices.Values(namesIn(whole))))
		case xmltree.IsNil(n): // a null needs no place
			given.take(n.Data)
		case xmltree.Child(given.owner, n.Data) != n:
			w.refuseValue(name, "is given more often than it may be")
		default:
			w.refuseValue(name, "cannot be given beside the others, as the schema has a choice between them")
		}
	}
}

// writeInGivenOrder writes the children for a group as they came, if their order means something and is
// valid. Otherwise it writes nothing, and reports false.
func (m model) writeInGivenOrder(group *schema.Particle) bool {
	if m.hasLists || !group.HasManyOrders() {
		return false
	}
	values := m.waiting(group)
	var matcher schema.Matcher
	matcher.Start(group)
	leaves := make([]*schema.Particle, len(values))
	for i, value := range values {
		if xmltree.IsNil(value) && group.Declared(value.Data) != nil && !group.Declared(value.Data).Nillable {
			continue // the schema has no null here, so the element is left out
		}
		leaves[i], _ = matcher.NextCalled(value.Data) // with an error, there is no leaf
		if leaves[i] == nil {
			return false
		}
	}
	if !matcher.IsComplete() {
		return false
	}
	for i, value := range values {
		m.take(value.Data)
		switch leaf := leaves[i]; {
		case leaf == nil || m.stopped():
		case leaf.Element == nil:
			m.undeclared(value, m.path)
			m.strangers = m.strangers[1:]
		default:
			m.element(leaf.Element, value, below(m.path, value.Data))
		}
	}
	return true
}

// particle writes p as often as it may repeat and there are children for it. A required
// particle is written once even with none, which gives its default or refuses the request.
func (m model) particle(p *schema.Particle) {
	if p.Kind == schema.Any {
		m.wildcard()
		return
	}
	isRepeated := p.Max > 1
	if isRepeated && p != m.whole && p.Kind != schema.Single && m.writeInGivenOrder(p) {
		return
	}
	for round := 0; !m.stopped() && (round == 0 || isRepeated); round++ {
		before := m.left
		offered := m.offerFor(p)
		if offered.elements()+offered.blanks == 0 && (round > 0 || p.Min == 0 && !m.hasUseForWildcard(p)) {
			return
		}
		switch {
		case (round > 0 || p.Min == 0) && m.hasOnlyStrayNulls(p, offered):
			m.dropNulls(p, func(*schema.Element) bool { return true })
		case p.Kind == schema.Single:
			m.single(p)
		case p.Kind == schema.Choice:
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

// hasOnlyStrayNulls reports whether all that comes next for a group is nulls, which do not make one round of it.
// Many programs write a null for each field that they have not set.
func (m model) hasOnlyStrayNulls(group *schema.Particle, offered offer) bool {
	if group.Kind == schema.Single || offered.values > 0 || offered.nulls+offered.blanks == 0 || m.hasUseForWildcard(group) {
		return false
	}
	var matcher schema.Matcher
	matcher.Start(group)
	for leaf := range group.Leaves {
		if n := m.next(leaf); n != nil && leaf.Element.Nillable {
			if matched, _ := matcher.NextCalled(n.Data); matched == nil {
				return true
			}
		}
	}
	return offered.nulls == 0 || !matcher.IsComplete() && group.Max == 1
}

// hasUseForWildcard reports whether p has a wildcard, and there are children that it might take.
func (m model) hasUseForWildcard(p *schema.Particle) bool {
	return m.left > 0 && m.whole.HasWildcard() && p.HasWildcard()
}

// wildcard writes the children that the model has no element for.
func (m model) wildcard() {
	for _, n := range m.strangers {
		if m.take(n.Data) != nil {
			m.undeclared(n, m.path)
		}
	}
	m.strangers = nil
}

// single writes one element: the value given for it, or else what can stand in for one.
func (m model) single(p *schema.Particle) {
	e := p.Element
	value := m.take(e.Name.Local)
	path := below(m.path, e.Name.Local)
	switch {
	case value != nil && xmltree.IsNil(value) && p.Min == 0 && !e.Nillable:
		// The schema has no null here, so the element is left out.
	case value != nil:
		m.element(e, value, path)
	case e.Default.Value() != "" || !e.Nillable && mayBeEmpty(e.Type):
		m.Start(e.Name)
		m.Text(e.Default.Value())
		m.End()
	case e.Nillable:
		m.Start(e.Name)
		m.Nil()
		m.End()
	default:
		m.refuseValue(path, "is missing")
	}
}

// choose writes the branch that fits what is given, and passes over the nulls for the others.
func (m model) choose(choice *schema.Particle) {
	best := m.bestBranch(choice)
	m.dropNulls(choice, func(e *schema.Element) bool {
		isForLaterRound := choice.Max > 1 && e.Nillable
		return best.Declared(e.Name.Local) == nil && !isForLaterRound
	})
	switch {
	case best != nil:
		m.particle(best)
	case len(choice.Parts) > 0 && !slices.ContainsFunc(choice.Parts, isAllOptional):
		m.refuse("%s needs one of %s", cmp.Or(m.path, m.subject()), strings.Join(namesIn(choice), ", "))
	}
}

// bestBranch returns the one that takes most values, or nil if none takes anything. In a repeated
// choice it is the one that was given first, since order may matter there.
func (m model) bestBranch(choice *schema.Particle) (best *schema.Particle) {
	var bestOffer offer
	for _, branch := range choice.Parts {
		o := m.offerFor(branch)
		advantage := cmp.Or(o.values-bestOffer.values, o.nulls-bestOffer.nulls)
		if choice.Max > 1 && best != nil {
			advantage = cmp.Or(cmp.Compare(bestOffer.first, o.first), advantage)
		}
		if advantage > 0 {
			best = branch
			bestOffer = o
		}
	}
	if i := slices.IndexFunc(choice.Parts, m.hasUseForWildcard); best == nil && i >= 0 {
		return choice.Parts[i]
	}
	return best
}
