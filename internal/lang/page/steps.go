package page

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// one takes a step that selects one node. If there is none, possible says
// whether another entry of a list might have had one.
func (f finder) one(n *html.Node, s *step) (found *html.Node, possible bool) {
	switch s.move {
	case toColumn:
		found, possible = f.cellBeneath(n, s)
		return f.ifSeen(found), possible
	case toParent:
		return n.Parent, true
	case toSibling, toSiblingAlike:
		return f.ifSeen(f.sibling(n, s)), true
	}
	toSkip := s.ranges[0].first
	wantsLast := toSkip == end
	f.candidates(n, s, func(candidate *html.Node) bool {
		if toSkip == 0 || wantsLast {
			found = candidate
		}
		toSkip--
		return found == nil || wantsLast
	})
	// JSON has no body, but doc.body.text is a usual way to ask for all of a reply.
	if found == nil && f.page.isWhole(n) && (slices.Equal(s.names, []string{"body"}) || slices.Equal(s.names, []string{"html"})) {
		found = n
	}
	return found, true
}

// sibling returns the element at the step's distance, or nil.
func (f finder) sibling(from *html.Node, s *step) *html.Node {
	n := from
	left := max(s.distance, -s.distance)
	for left > 0 && f.page.proceed() {
		if s.distance > 0 {
			n = n.NextSibling
		} else {
			n = n.PrevSibling
		}
		if n == nil {
			return nil
		}
		if n.Type == html.ElementNode && (s.move == toSibling || n.Data == from.Data) {
			left--
		}
	}
	return n
}

// several yields what a step selects, and nil for a listed index that is absent.
func (f finder) several(n *html.Node, s *step) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		switch {
		case s.pattern != nil:
			f.byPattern(n, s, yield)
		case len(s.ranges) == 1 && s.ranges[0].first != end && s.ranges[0].last == end:
			f.byOpenRange(n, s, yield)
		default:
			f.byRanges(n, s, yield)
		}
	}
}

// byPattern yields the candidates whose text matches.
func (f finder) byPattern(n *html.Node, s *step, yield func(*html.Node) bool) {
	f.candidates(n, s, func(candidate *html.Node) bool {
		if !s.pattern.MatchString(f.text(candidate)) {
			return true
		}
		return yield(candidate)
	})
}

// byOpenRange serves the common [] and [1-end] in one pass, with no list of the candidates.
func (f finder) byOpenRange(n *html.Node, s *step, yield func(*html.Node) bool) {
	r := s.ranges[0]
	i := -1
	f.candidates(n, s, func(candidate *html.Node) bool {
		i++
		if i < r.first || (i-r.first)%r.stride != 0 {
			return true
		}
		return yield(candidate)
	})
}

// byRanges lists the candidates first, since ranges may come in any order and count from the end.
func (f finder) byRanges(n *html.Node, s *step, yield func(*html.Node) bool) {
	var all []*html.Node
	f.candidates(n, s, func(candidate *html.Node) bool {
		all = append(all, candidate)
		return true
	})
	for _, r := range s.ranges {
		first, last := r.within(len(all))
		isAbsentIndex := len(all) > 0 && r.first == r.last && first > last
		if isAbsentIndex && !yield(nil) {
			return
		}
		for i := first; i <= last; i += r.stride {
			if !yield(all[i]) {
				return
			}
		}
	}
}

// within returns the range's bounds in a list of count entries. If it covers none, first is past last.
func (r indexRange) within(count int) (first, last int) {
	last = count - 1
	if r.last != end {
		last = min(r.last, last)
	}
	if r.first == end {
		return max(last, 0), last
	}
	return r.first, last
}

// candidates visits what a step counts among, in document order.
func (f finder) candidates(n *html.Node, s *step, visit func(*html.Node) bool) {
	if s.move == toLines && (!f.page.isXML || !hasElement(n) || f.page.isWhole(n)) {
		for _, line := range f.lineNodes(n) {
			if !visit(line) {
				break
			}
		}
		return
	}
	// A table's rows and a row's cells are its own, and not those of a table nested in it.
	ownOnly := len(s.names) > 0
	for _, name := range s.names {
		ownOnly = ownOnly && owns(n, name)
	}
	if f.span != nil && n == f.span.root && !f.span.ofRows {
		ownOnly = false // a layout table that merely holds both ends of the region
	}
	f.below(n, s, ownOnly, visit)
}

func hasElement(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			return true
		}
	}
	return false
}

// owns reports whether name is that of a part of n, a table or row.
func owns(n *html.Node, name string) bool {
	if n.DataAtom == atom.Tr {
		return name == "td" || name == "th"
	}
	holdsRows := n.DataAtom == atom.Table || isSection(n)
	return holdsRows && (name == "tr" || name == "tbody" || name == "thead" || name == "tfoot")
}

// isSection reports whether n is a group of a table's rows.
func isSection(n *html.Node) bool {
	return n.DataAtom == atom.Tbody || n.DataAtom == atom.Thead || n.DataAtom == atom.Tfoot
}

// below visits the descendants of n that the step names, and reports whether to go on.
func (f finder) below(n *html.Node, s *step, ownOnly bool, visit func(*html.Node) bool) bool {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type != html.ElementNode {
			continue
		}
		if !f.page.proceed() {
			return false
		}
		wanted := f.named(child, s.names) && f.sees(child)
		if wanted && !visit(child) {
			return false
		}
		descend := (!ownOnly || isSection(child)) && child.DataAtom != atom.Template
		if descend && !f.below(child, s, ownOnly, visit) {
			return false
		}
	}
	return true
}

// named reports whether n has one of the names. In XML, prefixes and letter case do not count.
func (f finder) named(n *html.Node, names []string) bool {
	for _, name := range names {
		if name == n.Data || f.page.isXML && strings.EqualFold(name[strings.IndexByte(name, ':')+1:], n.Data) {
			return true
		}
	}
	return names == nil
}
