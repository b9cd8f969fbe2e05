package page

import (
	"golang.org/x/net/html"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// mirror is a page's tree as XML, so that package xpath can search it. It is also the
// [xpath.Frame] of such a search.
type mirror struct {
	limits    xmltree.Limits
	elements  []*html.Node              // in document order
	images    map[*html.Node]xpath.Node // each element's counterpart in the mirror
	originals map[xpath.Node]*html.Node // the other way round
}

func (*mirror) Variable(int) xpath.Value { return nil }

func (m *mirror) Limits() xmltree.Limits { return m.limits }

// everyElement lists the elements of a mirror.
var everyElement, _ = xpath.Compile("//*", noNames)

// mirrorOf returns the mirror of the page or of one of its views, and makes it the first time.
func (p *Page) mirrorOf(root *html.Node) (*mirror, error) {
	if m := p.mirrors[root]; m != nil {
		return m, nil
	}
	m := &mirror{
		limits:    request.From(p.ctx).Budget.XML(),
		images:    map[*html.Node]xpath.Node{},
		originals: map[xpath.Node]*html.Node{},
	}
	b := xmltree.NewBuilder(m.limits.Meter)
	m.build(b, root)
	tree, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	if m.images[root], err = xpath.Root(tree, m.limits.Meter); err != nil {
		return nil, err
	}

	// Both trees give their elements in document order, which pairs them up.
	all, err := everyElement.Eval(p.ctx, m, xpath.Focus{Node: m.images[root]})
	if err != nil {
		return nil, err
	}
	for i, image := range all.(xpath.NodeSet) {
		m.images[m.elements[i]] = image
		m.originals[image] = m.elements[i]
	}
	if p.mirrors == nil {
		p.mirrors = map[*html.Node]*mirror{}
	}
	p.mirrors[root] = m
	return m, nil
}

// build keeps names that XML could not write, as this tree is only searched.
func (m *mirror) build(b *xmltree.Builder, n *html.Node) {
	switch n.Type {
	case html.TextNode:
		b.Text(n.Data)
	case html.ElementNode:
		m.elements = append(m.elements, n)
		b.Start(xmltree.Name{Local: n.Data})
		defer b.End()
		for _, a := range n.Attr {
			if a.Key != "xmlns" {
				b.Attr(xmltree.Name{Local: a.Key}, a.Val)
			}
		}
	}
	for child := n.FirstChild; child != nil && b.Err() == nil; child = child.NextSibling {
		m.build(b, child)
	}
}

// evaluate runs an expression on the mirror. It returns elements as the page's own, and
// any other result as loose text.
func (p *Page) evaluate(x *xpath.Expr, from *html.Node) ([]*html.Node, error) {
	m, err := p.mirrorOf(rootOf(from))
	if err != nil {
		return nil, err
	}
	start, mirrored := m.images[from]
	if !mirrored {
		return nil, nil
	}
	value, err := x.Eval(p.ctx, m, xpath.Focus{Node: start, Position: 1, Size: 1})
	if err != nil {
		return nil, err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	// "" and NaN are how XPath reports that a path inside the expression missed.
	if text := value.String(); !isNodes && text != "" && text != "NaN" {
		return []*html.Node{looseText(text)}, nil
	}
	found := make([]*html.Node, len(nodes))
	for i, n := range nodes {
		found[i] = m.originals[n]
		if found[i] == nil {
			found[i] = looseText(n.String())
		}
	}
	return found, nil
}
