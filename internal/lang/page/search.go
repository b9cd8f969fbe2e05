package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// search is one run of a reference.
type search struct {
	finder
	*reference
	visit    func(Match) bool
	anchored bool                // it starts at something that was found, not at the page
	row      int                 // see Match.Row
	seen     map[*html.Node]bool // entries of the last list, if one could be reached twice
	miss     error
}

func (r *reference) String() string { return r.source }

func (r *reference) Lists() (lists int) {
	for i := range r.steps {
		if r.steps[i].several {
			lists++
		}
	}
	return lists
}

// find starts at the reference's region or at the page, if it names one, and else at from.
func (r *reference) find(p *Page, from Match, visit func(Match) bool) error {
	s := search{finder: finder{page: p, span: from.span}, reference: r, visit: visit, anchored: true}
	switch {
	case r.region != nil:
		s.span = p.region(r.region)
		if s.span.miss != nil {
			return s.span.miss
		}
		from.node = s.span.root
	case r.fromDoc || from.node == nil:
		from.node = p.Root
		s.span = nil
		s.anchored = false
	}
	if p.medium == mediumFile && !IsAddress(r) {
		return &Miss{Step: r.source, Everywhere: true}
	}
	if r.Lists() > 1 {
		s.seen = map[*html.Node]bool{} // div[].a[] reaches a link through each div around it
	}
	s.walk(from.node, 0, false)
	return s.miss
}

// walk takes the steps from the i'th on, starting at n, and reports whether to go on.
// inList means that n is under an entry of a list, which keeps its place if a step misses.
func (s *search) walk(n *html.Node, i int, inList bool) bool {
	for ; i < len(s.steps); i++ {
		step := &s.steps[i]
		if step.several {
			return s.walkList(n, i, inList)
		}
		next, possible := s.one(n, step)
		if next == nil && !possible {
			s.miss = &Miss{Step: step.source, Everywhere: true}
			return false
		}
		if next == nil {
			return s.lack(step.source, inList)
		}
		n = next
	}
	return s.yield(n, inList)
}

// walkList takes the i'th step, which makes a list, and walks on from each entry.
func (s *search) walkList(n *html.Node, i int, inList bool) bool {
	if i == s.lastList {
		s.row++
	}
	empty := true
	for entry := range s.several(n, &s.steps[i]) {
		empty = false
		if !s.walkEntry(entry, i) {
			return false
		}
	}
	if empty {
		return s.emptyList(n, i, inList)
	}
	return true
}

// walkEntry goes on from one entry of the i'th step. A nil entry is a listed index that is absent.
func (s *search) walkEntry(entry *html.Node, i int) bool {
	if entry == nil {
		return s.lack(s.steps[i].source, true)
	}
	if s.page.spansTable(entry, s.steps[i+1:]) {
		return true
	}
	if s.seen != nil && i == s.lastList {
		if s.seen[entry] {
			return true
		}
		s.seen[entry] = true
	}
	return s.walk(entry, i+1, true)
}

// emptyList decides what it means that the i'th step found nothing in holder.
func (s *search) emptyList(holder *html.Node, i int, inList bool) bool {
	step := &s.steps[i]
	if inList && step.pattern == nil {
		return s.visit(Match{Row: s.row, Vacant: true})
	}
	if inList || !s.mayBeEmpty(i) {
		return s.lack(step.source, inList)
	}
	s.miss = s.page.checkHeading(holder, s.steps[i+1:])
	if s.miss != nil {
		return false
	}
	return s.visit(Match{Vacant: true, Empty: true, holder: holder})
}

// mayBeEmpty reports whether finding nothing at a step is an empty list. It is
// only if what holds the list was found, or a redesigned page would pass for one.
func (s *search) mayBeEmpty(i int) bool {
	step := &s.steps[i]
	if len(step.names) == 1 && s.page.emptyLists[step.names[0]] {
		return true
	}
	holderFound := i > 0 || s.anchored
	// A table, or something picked by its text on the way to the list, is a landmark of the page.
	isLandmark := slices.Contains(step.names, "table") || step.pattern != nil && i != s.lastList
	return holderFound && !isLandmark
}

// lack reports a step that found nothing: as a match that keeps a place, or else as a miss.
func (s *search) lack(step string, keepPlace bool) bool {
	if keepPlace {
		return s.visit(Match{Row: s.row, Lacks: step})
	}
	s.miss = &Miss{Step: step}
	return false
}

// yield visits the node that the steps led to, or the child of it that the property names.
func (s *search) yield(n *html.Node, inList bool) bool {
	m := Match{Row: s.row, node: n, property: s.reference.property, span: s.span}
	switch {
	case m.property == "checked" && isCheckable(n):
		m.False = !has(n, m.property)
	case m.property == "url" && n == s.page.Root:
		m = s.address(m)
	case s.fallback != nil && !has(n, m.property):
		m.node, _ = s.one(n, s.fallback)
		if m.node == nil {
			return s.lack(s.fallback.source, inList)
		}
		m.property = ""
	case s.page.isXML && !has(n, m.property) && !s.page.isWhole(n):
		// In XML, value and text are common names for elements.
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && strings.EqualFold(child.Data, m.property) {
				m.node = child
				m.property = ""
				break
			}
		}
	}
	return s.visit(m)
}

// address returns the match for doc.url. A document that has an element of that name gives
// that instead, as it would for any other name.
func (s *search) address(m Match) Match {
	m.property = ""
	m.node, _ = s.one(s.page.Root, s.fallback)
	if m.node == nil || s.page.medium == mediumJSON {
		m.node = looseText(s.page.publicAddress())
	}
	return m
}
