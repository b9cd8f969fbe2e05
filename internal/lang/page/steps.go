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
	wanted := s.ranges[0].first
	f.candidates(n, s, func(candidate *html.Node) bool {
		if wanted == 0 || s.ranges[0].first == end {
			found = candidate
		}
		wanted--
		return found == nil || s.ranges[0].first == end
	})
	return found, true
}

func (f finder) sibling(from *html.Node, s *step) *html.Node {
	n := from
	for left := max(s.distance, -s.distance); left > 0 && f.page.proceed(); {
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
		if s.pattern != nil {
			f.candidates(n, s, func(c *html.Node) bool { return !s.pattern.MatchString(f.text(c)) || yield(c) })
			return
		}
		if r, i := s.ranges[0], -1; len(s.ranges) == 1 && r.first != end && r.last == end {
			// The common case, without a second trip through memory.
			f.candidates(n, s, func(c *html.Node) bool {
				i++
				return i < r.first || (i-r.first)%r.stride != 0 || yield(c)
			})
			return
		}
		var all []*html.Node
		f.candidates(n, s, func(c *html.Node) bool {
			all = append(all, c)
			return true
		})
		for _, r := range s.ranges {
			first, last := r.first, min(r.last, len(all)-1)
			if r.last == end {
				last = len(all) - 1
			}
			if r.first == end {
				first = max(last, 0)
			}
			if len(all) > 0 && r.first == r.last && first > last && !yield(nil) {
				return
			}
			for i := first; i <= last; i += r.stride {
				if !yield(all[i]) {
					return
				}
			}
		}
	}
}

// candidates visits what a step counts among, in document order.
func (f finder) candidates(n *html.Node, s *step, visit func(*html.Node) bool) {
	if s.move == toLines && (!f.page.isXML || !hasElement(n)) {
		for _, line := range f.lines(n) {
			if !visit(&html.Node{Type: html.TextNode, Data: line}) {
				break
			}
		}
		return
	}
	ownOnly := len(s.names) > 0 && !slices.ContainsFunc(s.names, func(name string) bool { return !owns(n, name) })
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
	return (n.DataAtom == atom.Table || isSection(n)) && (name == "tr" || name == "tbody" || name == "thead" || name == "tfoot")
}

func isSection(n *html.Node) bool {
	return n.DataAtom == atom.Tbody || n.DataAtom == atom.Thead || n.DataAtom == atom.Tfoot
}

func (f finder) below(n *html.Node, s *step, ownOnly bool, visit func(*html.Node) bool) bool {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type != html.ElementNode {
			continue
		}
		if !f.page.proceed() || f.named(child, s.names) && f.sees(child) && !visit(child) {
			return false
		}
		if (!ownOnly || isSection(child)) && child.DataAtom != atom.Template && !f.below(child, s, ownOnly, visit) {
			return false
		}
	}
	return true
}

func (f finder) named(n *html.Node, names []string) bool {
	for _, name := range names {
		if name == n.Data || f.page.isXML && strings.EqualFold(name[strings.IndexByte(name, ':')+1:], n.Data) {
			return true
		}
	}
	return names == nil
}
