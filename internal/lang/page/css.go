package page

import (
	"slices"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// matcher is a CSS selector, or a part of one.
//
// Cascadia tests each element afresh. It counts all the rows before one for :nth-child, and reads
// the whole table again for each cell of "table:has(th) td". So the parts that look beyond an
// element are matched here, where the page remembers them, and cascadia has the rest.
type matcher interface {
	match(p *Page, n *html.Node) bool
}

// cssMemory is what matchers have worked out about a page.
type cssMemory struct {
	places  map[*html.Node]place
	reached map[reach]bool
}

// delegate is a part that cascadia matches.
type delegate struct{ cascadia.Matcher }

func (d delegate) match(_ *Page, n *html.Node) bool { return d.Match(n) }

// anyOf is selectors with commas between them.
type anyOf []matcher

func (list anyOf) match(p *Page, n *html.Node) bool {
	return slices.ContainsFunc(list, func(m matcher) bool { return m.match(p, n) })
}

// compound is tests of one node, such as td.price:first-child. With none, it is "*".
type compound []matcher

func (c compound) match(p *Page, n *html.Node) bool {
	for _, m := range c {
		if !m.match(p, n) {
			return false
		}
	}
	return len(c) > 0 || n.Type == html.ElementNode
}

// negated is :not().
type negated struct{ inner matcher }

func (m negated) match(p *Page, n *html.Node) bool {
	return n.Type == html.ElementNode && !m.inner.match(p, n)
}

// holder is :has(), or with childOnly :haschild().
type holder struct {
	inner     matcher
	childOnly bool
}

func (h holder) match(p *Page, n *html.Node) bool {
	if n.Type != html.ElementNode {
		return false
	}
	for child := n.FirstChild; child != nil && p.proceed(); child = child.NextSibling {
		if h.inner.match(p, child) || !h.childOnly && h.match(p, child) {
			return true
		}
	}
	return false
}

// combination is "left > right" and its like.
type combination struct {
	left, right matcher
	combinator  byte
}

// reach asks whether a combination finds its left side at a node, or further on from there.
type reach struct {
	combination *combination
	node        *html.Node
}

func (c *combination) match(p *Page, n *html.Node) bool {
	if !c.right.match(p, n) {
		return false
	}
	at := c.next(n)
	if c.combinator == '+' {
		for at != nil && (at.Type == html.TextNode || at.Type == html.CommentNode) {
			at = at.PrevSibling
		}
		return at != nil && c.left.match(p, at)
	}

	var passed []*html.Node
	found := false
	for ; at != nil && p.proceed(); at = c.next(at) {
		var isKnown bool
		if found, isKnown = p.css.reached[reach{c, at}]; isKnown {
			break
		}
		passed = append(passed, at)
		found = c.left.match(p, at)
		if found || c.combinator == '>' {
			break
		}
	}
	if p.css.reached == nil {
		p.css.reached = map[reach]bool{}
	}
	for _, node := range passed {
		p.css.reached[reach{c, node}] = found
	}
	return found
}

// next returns where to look for the left side after n.
func (c *combination) next(n *html.Node) *html.Node {
	if c.combinator == '+' || c.combinator == '~' {
		return n.PrevSibling
	}
	return n.Parent
}

// nth is :nth-child(an+b) and its kin.
type nth struct {
	a, b            int
	fromEnd, ofType bool
}

func (m nth) match(p *Page, n *html.Node) bool {
	if n.Type != html.ElementNode || n.Parent == nil {
		return false
	}
	where := p.placeOf(n)
	among := where.amongAll
	if m.ofType {
		among = where.amongType
	}
	offset := among.fromStart - m.b
	if m.fromEnd {
		offset = among.fromEnd - m.b
	}
	if m.a == 0 {
		return offset == 0
	}
	return offset%m.a == 0 && offset/m.a >= 0
}

// place is where an element stands among the elements of its parent, and among those with its name.
type place struct{ amongAll, amongType rank }

// rank counts from 1.
type rank struct{ fromStart, fromEnd int }

// placeOf numbers n and all its siblings the first time.
func (p *Page) placeOf(n *html.Node) place {
	if known, found := p.css.places[n]; found {
		return known
	}
	if p.css.places == nil {
		p.css.places = map[*html.Node]place{}
	}
	type tally struct{ seen, total int }
	var all tally
	byType := map[string]tally{}
	for sibling := range n.Parent.ChildNodes() {
		if sibling.Type == html.ElementNode && p.proceed() {
			all.total++
			byType[sibling.Data] = tally{total: byType[sibling.Data].total + 1}
		}
	}
	count := func(t *tally) rank {
		t.seen++
		return rank{fromStart: t.seen, fromEnd: t.total - t.seen + 1}
	}
	for sibling := range n.Parent.ChildNodes() {
		if sibling.Type == html.ElementNode {
			alike := byType[sibling.Data]
			p.css.places[sibling] = place{amongAll: count(&all), amongType: count(&alike)}
			byType[sibling.Data] = alike
		}
	}
	return p.css.places[n]
}
