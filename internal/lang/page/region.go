package page

import (
	"math"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Region is the part of a page from Start up to End.
type Region struct {
	Name  string
	Start Query
	// End is taken at its first match after Start. Nil is the end of the page.
	End Query
}

// span is a region on one page.
type span struct {
	root     *html.Node // holds both ends
	from, to int        // positions; to is the first that is outside
	ofRows   bool       // it starts at a row or cell
	miss     *Miss      // set if the page lacks one of the ends
}

// sees reports whether n is inside the finder's region.
func (f finder) sees(n *html.Node) bool {
	if f.span == nil || n.Parent == nil { // a line has no place in the tree
		return true
	}
	at := f.page.position(n)
	return at >= f.span.from && at < f.span.to
}

// ifSeen returns nil for a node outside the finder's region.
func (f finder) ifSeen(n *html.Node) *html.Node {
	if n == nil || !f.sees(n) {
		return nil
	}
	return n
}

// region returns r's span, which is worked out once for a page.
func (p *Page) region(r *Region) *span {
	if p.regions[r] == nil {
		if p.regions == nil {
			p.regions = map[*Region]*span{}
		}
		p.regions[r] = p.locate(r)
	}
	return p.regions[r]
}

// locate finds the two ends of a region. If one is absent, the span holds only a miss.
func (p *Page) locate(r *Region) *span {
	start, err := p.First(r.Start, Match{})
	if err != nil || start.node.Parent == nil && start.node != p.Root {
		return &span{miss: &Miss{Step: r.Start.String() + ", the START of the region " + r.Name}}
	}
	s := &span{
		root:   p.Root,
		from:   p.position(start.node),
		to:     math.MaxInt,
		ofRows: isCell(start.node) || start.node.DataAtom == atom.Tr,
	}
	if r.End == nil {
		return s
	}
	last := p.firstAfter(r.End, s.from)
	if last == nil {
		return &span{miss: &Miss{Step: r.End.String() + ", the END of the region " + r.Name + ", after its START"}}
	}
	// A row that opens with the END is outside, rather than inside and empty.
	for opensParent(last) && p.position(last.Parent) > s.from {
		last = last.Parent
	}
	s.to = p.position(last)

	// The nearest ancestor of the end that begins before the start holds both.
	s.root = last
	for s.root.Parent != nil && p.position(s.root) >= s.from {
		s.root = s.root.Parent
	}
	return s
}

// firstAfter returns the first match of q that lies after a position, or nil.
func (p *Page) firstAfter(q Query, position int) (found *html.Node) {
	_ = q.find(p, Match{}, func(m Match) bool { // an error leaves found nil
		if m.node != nil && p.position(m.node) > position {
			found = m.node
		}
		return found == nil
	})
	return found
}

// opensParent reports whether nothing visible comes before n in its parent.
func opensParent(n *html.Node) bool {
	for before := n.PrevSibling; before != nil; before = before.PrevSibling {
		if before.Type == html.ElementNode || before.Type == html.TextNode && strings.TrimSpace(before.Data) != "" {
			return false
		}
	}
	return true
}
