package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema/pattern"
	"github.com/weft/weft/internal/xml/xmltree"
)

// flaw is a mistake in a schema. Its place is worked out only if it is shown.
type flaw struct {
	at      node
	message string
	// spoilsShape means that even the names and types of a message are in doubt. Any other
	// flaw matters only to validation.
	spoilsShape bool
}

func (f flaw) problem() *source.Problem { return f.at.file.Place(f.at.Node).Errorf("%s", f.message) }

// placedPattern is one that is checked only if its type is to validate anything.
type placedPattern struct {
	*pattern.Pattern
	at node
}

// flaws are the first few of one declaration.
type flaws []flaw

const flawsKept = 5

func (all *flaws) add(more ...flaw) {
	for _, f := range more {
		isFirstToSpoil := f.spoilsShape && all.spoiler() == nil
		if len(*all) < flawsKept || isFirstToSpoil {
			*all = append(*all, f)
		}
	}
}

// spoiler returns the first that spoils the shape, or nil.
func (all flaws) spoiler() *flaw {
	if i := slices.IndexFunc(all, func(f flaw) bool { return f.spoilsShape }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all flaws) first() error {
	if len(all) == 0 {
		return nil
	}
	return all[0].problem()
}

// Flaw returns a mistake in the type's own declaration, or nil.
func (t *Type) Flaw() error { return t.flaws.first() }

// Flaw returns a mistake in the element's own declaration, or nil.
func (e *Element) Flaw() error { return e.flaws.first() }

// noteIn sends flaws to a list, until the function that it returns is called.
func (r *Reader) noteIn(list *flaws) (restore func()) {
	outer := r.noted
	r.noted = list
	return func() { r.noted = outer }
}

// fail notes a flaw that spoils the shape.
func (r *Reader) fail(at node, format string, args ...any) {
	r.set.isSpoilt = true
	r.noted.add(flaw{at: at, message: fmt.Sprintf(format, args...), spoilsShape: true})
}

// doubt notes a flaw that matters only to validation.
func (r *Reader) doubt(at node, format string, args ...any) {
	r.noted.add(flaw{at: at, message: fmt.Sprintf(format, args...)})
}

// Unverifiable returns the mistakes that keep some elements from being validated, or nil.
func (s *Set) Unverifiable(elements ...*Element) error {
	return joined(slices.Concat(s.flaws, flawsUnder(elements)))
}

// Err returns the mistakes of every element and type, or nil.
func (s *Set) Err() error {
	all := slices.Collect(maps.Values(s.elements))
	for _, t := range s.named {
		all = append(all, &Element{Type: t})
	}
	for _, a := range s.attributes {
		all = append(all, &Element{Type: a.Type})
	}
	return s.Unverifiable(all...)
}

// joined returns the first few flaws in the order of their files, each once.
func joined(all flaws) error {
	const shown = 20
	slices.SortStableFunc(all, func(a, b flaw) int {
		return cmp.Or(cmp.Compare(a.at.file.Path, b.at.file.Path), cmp.Compare(xmltree.Order(a.at.Node), xmltree.Order(b.at.Node)))
	})
	all = slices.Compact(all)
	var problems []error
	for _, f := range all[:min(len(all), shown)] {
		problems = append(problems, f.problem())
	}
	return errors.Join(problems...)
}

// held returns the elements that a value of t may have in it. An attribute, and a type that may stand for t,
// count as one with no name.
func (t *Type) held() (elements []*Element) {
	for leaf := range t.Content.Leaves {
		if leaf.Element != nil {
			elements = append(elements, leaf.Element)
		}
	}
	for array := t.Array; array != nil; array = array.Item.Type.Array {
		elements = append(elements, array.Item)
		if array.Item.Type.Name != anyArray.Name {
			break
		}
	}
	for _, a := range t.Attributes {
		elements = append(elements, &Element{Type: a.Type})
	}
	for _, derived := range t.Derived {
		elements = append(elements, &Element{Type: derived})
	}
	return elements
}

// flawsUnder returns those of the elements, and of all the types that they may come to hold.
func flawsUnder(elements []*Element) (found flaws) {
	isSeen := map[*Type]bool{}
	queue := slices.Clone(elements)
	for i := 0; i < len(queue); i++ { // it grows
		found = append(found, queue[i].flaws...)
		t := queue[i].Type
		if t == nil || isSeen[t] {
			continue
		}
		isSeen[t] = true
		found = append(found, t.flaws...)
		for _, p := range t.patterns {
			if err := p.Err(); err != nil {
				found = append(found, flaw{at: p.at, message: fmt.Sprintf(badFacet, "pattern", p, err)})
			}
		}
		queue = append(queue, t.held()...)
		if t.Text != nil {
			for _, source := range append([]*Type{t.Base, t.inner}, t.members...) {
				queue = append(queue, &Element{Type: source})
			}
		}
	}
	return found
}

// spreadSpoilers gives each type its spoiler, by going from those that have their own out to their holders.
func spreadSpoilers(types []*Type) {
	holders := map[*Type][]*Type{}
	var spoilt []*Type
	for _, t := range types {
		t.spoiler = t.flaws.spoiler()
		for _, e := range t.held() {
			t.spoiler = cmp.Or(t.spoiler, e.flaws.spoiler())
			holders[e.Type] = append(holders[e.Type], t)
		}
		if t.spoiler != nil {
			spoilt = append(spoilt, t)
		}
	}
	for i := 0; i < len(spoilt); i++ { // it grows
		for _, holder := range holders[spoilt[i]] {
			if holder.spoiler == nil {
				holder.spoiler = spoilt[i].spoiler
				spoilt = append(spoilt, holder)
			}
		}
	}
}

// Unusable returns a mistake that leaves the element's shape unknown, or nil. Its type may be one that the caller
// has made of the set's elements.
func (e *Element) Unusable() *source.Problem {
	all := []*Element{e}
	if e.Type.state != read {
		all = append(all, e.Type.held()...)
	}
	for _, e := range all {
		if f := cmp.Or(e.flaws.spoiler(), e.Type.spoiler); f != nil {
			return f.problem()
		}
	}
	return nil
}
