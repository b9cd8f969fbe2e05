package page

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/fault"
)

// Query is a compiled object reference, XPath expression or CSS selector.
type Query interface {
	// String returns the query as it was written.
	String() string
	// Lists says how many of its steps can select more than one thing.
	Lists() int
	find(p *Page, from Match, visit func(Match) bool) error
}

// Miss says which step of a query found nothing.
type Miss struct {
	Step string
	// Everywhere means that no other row can do better, as with a heading that
	// the table does not have.
	Everywhere bool
}

func (m *Miss) Error() string { return "nothing matches " + m.Step }

// Match is one thing that a query selects. As a starting point, the zero Match
// is the whole page.
type Match struct {
	// Lacks, unless empty, is the step that found nothing under an entry of a
	// list. The match then only keeps that entry's place.
	Lacks string
	// Row counts the runs of the query's last list, for a list of lists. A run
	// that is empty gives one match with Vacant set.
	Row    int
	Vacant bool
	// Empty is set, with Vacant, on the one match of a whole list that is empty.
	Empty bool
	// False marks the result of an XPath expression that is false or zero.
	False bool

	holder   *html.Node // of an empty list
	node     *html.Node
	property string
	span     *span
}

// Find visits the matches in order until visit says no. It returns a [*Miss] if
// the page lacks something that the query takes for granted.
func (p *Page) Find(q Query, from Match, visit func(Match) bool) error {
	err := q.find(p, from, visit)
	if p.stopped {
		return fault.Ended(p.ctx)
	}
	return err
}

type first struct {
	Match
	err error
}

// First returns the first match that is not just a place kept, or a [*Miss].
func (p *Page) First(q Query, from Match) (Match, error) {
	if r, is := q.(*reference); !is || !r.fromDoc && r.region == nil {
		return p.first(q, from)
	}
	// The same for every row of a record, so it is searched for once.
	known, found := p.firsts[q]
	if !found {
		if p.firsts == nil {
			p.firsts = map[Query]first{}
		}
		known.Match, known.err = p.first(q, from)
		p.firsts[q] = known
	}
	return known.Match, known.err
}

func (p *Page) first(q Query, from Match) (found Match, err error) {
	lacks := q.String()
	err = p.Find(q, from, func(m Match) bool {
		if m.Lacks != "" {
			lacks = m.Lacks
		}
		found = m
		return m.node == nil
	})
	if err == nil && found.node == nil {
		err = &Miss{Step: lacks}
	}
	return found, err
}

// Text returns the text, value or other property that a match stands for.
func (p *Page) Text(m Match) string {
	text, _ := finder{p, m.span}.property(m.node, m.property)
	return text
}

// IsLines reports whether a query selects lines of text, and not parts of the tree.
func IsLines(q Query) bool {
	r, is := q.(*reference)
	return is && slices.ContainsFunc(r.steps, func(s step) bool { return s.move == toLines })
}

// IsDeadLink reports whether a match is an anchor that leads to no other page.
func (p *Page) IsDeadLink(m Match) bool {
	href := strings.TrimSpace(attributeOr(m.node, "href", ""))
	return m.node.DataAtom == atom.A && (m.property == "" || m.property == "href") && (href == "" || href[0] == '#')
}

// Link returns a match's text, or its href if the query named no property.
func (p *Page) Link(m Match) string {
	if m.property == "" && has(m.node, "href") {
		m.property = "href"
	}
	return p.Text(m)
}

// finder looks at a page, or at a region of it.
type finder struct {
	page *Page
	span *span // nil for the whole page
}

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
