package page

import (
	"slices"

	"golang.org/x/net/html"

	"github.com/weft/weft/internal/request/fault"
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
	node     *html.Node // nil if the match only keeps a place
	property string     // text, value, source or an attribute's name; empty for the node's value
	span     *span      // the region that it was found in, if any
}

// IsFound reports whether the match is a part of the page, and does not just keep a place.
func (m Match) IsFound() bool { return m.node != nil }

// Find visits the matches in order until visit says no. It returns a [*Miss] if
// the page lacks something that the query takes for granted.
func (p *Page) Find(q Query, from Match, visit func(Match) bool) error {
	p.searches++
	err := q.find(p, from, visit)
	p.searches--
	if p.searches == 0 && p.cache != nil {
		p.cache.Close()
		p.cache = nil
	}
	if p.stopped {
		return fault.Ended(p.ctx)
	}
	return err
}

// firstResult is what First returned for a query that does not depend on where it starts.
type firstResult struct {
	match Match
	err   error
}

// First returns the first match that is not just a place kept, or a [*Miss].
func (p *Page) First(q Query, from Match) (Match, error) {
	r, isReference := q.(*reference)
	if !isReference || r.isRelative() {
		return p.first(q, from)
	}
	// The same for every row of a record, so it is searched for once.
	known, found := p.firsts[q]
	if !found {
		if p.firsts == nil {
			p.firsts = map[Query]firstResult{}
		}
		known.match, known.err = p.first(q, from)
		p.firsts[q] = known
	}
	return known.match, known.err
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

// finder looks at a page, or at a region of it.
type finder struct {
	page *Page
	span *span // nil for the whole page
}

// IsLines reports whether a query selects lines of text, and not parts of the tree.
func IsLines(q Query) bool {
	r, is := q.(*reference)
	return is && slices.ContainsFunc(r.steps, func(s step) bool { return s.move == toLines })
}

// IsWhole reports whether a query is just doc.
func IsWhole(q Query) bool {
	r, is := q.(*reference)
	return is && r.fromDoc && len(r.steps) == 0 && r.property == ""
}

// IsAddress reports whether a query is doc.url.
func IsAddress(q Query) bool {
	r, is := q.(*reference)
	return is && r.fromDoc && len(r.steps) == 0 && r.property == "url"
}

// IsComputed reports whether a query gives a string, a number or a boolean, and no part of the page.
func IsComputed(q Query) bool {
	s, is := q.(*selector)
	return is && s.computes
}
