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
	anchored bool // it starts at something that was found, not at the page
	row      int
	seen     map[*html.Node]bool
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

func (r *reference) find(p *Page, from Match, visit func(Match) bool) error {
	s := search{finder: finder{p, from.span}, reference: r, visit: visit, anchored: true}
	switch {
	case r.region != nil:
		if s.span = p.region(r.region); s.span.miss != nil {
			return s.span.miss
		}
		from.node = s.span.root
	case r.fromDoc || from.node == nil:
		from.node, s.span, s.anchored = p.Root, nil, false
	}
	if r.Lists() > 1 {
		s.seen = map[*html.Node]bool{} // div[].a[] reaches a link through each div around it
	}
	s.from(from.node, 0, false)
	return s.miss
}

// from takes the steps from the i'th on, and reports whether to go on.
func (s *search) from(n *html.Node, i int, inList bool) bool {
	for ; i < len(s.steps) && !s.steps[i].several; i++ {
		next, possible := s.one(n, &s.steps[i])
		if next == nil {
			if !possible {
				s.miss = &Miss{s.steps[i].source, true}
				return false
			}
			return s.lack(s.steps[i].source, inList)
		}
		n = next
	}
	if i == len(s.steps) {
		return s.arrive(n, inList)
	}
	step, count := &s.steps[i], 0
	if i == s.lastList {
		s.row++
	}
	for next := range s.several(n, step) {
		switch count++; {
		case next == nil:
			if !s.lack(step.source, true) {
				return false
			}
		case s.seen[next] && i == s.lastList:
		default:
			if s.seen != nil && i == s.lastList {
				s.seen[next] = true
			}
			if !s.from(next, i+1, true) {
				return false
			}
		}
	}
	switch {
	case count > 0:
		return true
	case inList && step.pattern == nil:
		return s.visit(Match{Row: s.row, Vacant: true})
	case inList || !s.mayBeEmpty(i):
		return s.lack(step.source, inList)
	}
	if s.miss = s.page.checkHeading(n, s.steps[i+1:]); s.miss != nil {
		return false
	}
	return s.visit(Match{Vacant: true, Empty: true, holder: n})
}

// mayBeEmpty reports whether finding nothing at a step is an empty list. It is
// only if what holds the list was found, or a redesigned page would pass for one.
func (s *search) mayBeEmpty(i int) bool {
	step := &s.steps[i]
	return (i > 0 || s.anchored) && !slices.Contains(step.names, "table") && (step.pattern == nil || i == s.lastList)
}

func (s *search) lack(step string, keepPlace bool) bool {
	if keepPlace {
		return s.visit(Match{Row: s.row, Lacks: step})
	}
	s.miss = &Miss{Step: step}
	return false
}

func (s *search) arrive(n *html.Node, inList bool) bool {
	m := Match{Row: s.row, node: n, property: s.reference.property, span: s.span}
	if s.fallback != nil && !has(n, m.property) {
		if m.node, _ = s.one(n, s.fallback); m.node == nil {
			return s.lack(s.fallback.source, inList)
		}
		m.property = ""
	} else if s.page.isXML && !has(n, m.property) {
		// In XML, value and text are common names for elements.
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && strings.EqualFold(child.Data, m.property) {
				m.node, m.property = child, ""
				break
			}
		}
	}
	return s.visit(m)
}
