package page

import (
	"encoding/xml"
	"maps"
	"unsafe"

	"github.com/antchfx/xmlquery"
	"golang.org/x/net/html"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// mirror is a page's tree as XML, so that package xpath can search it. It is also the
// [xpath.Frame] of such a search.
type mirror struct {
	mirrorKey
	limits    xmltree.Limits
	paired    []*html.Node              // those that have a counterpart in the mirror, in document order
	images    map[*html.Node]xpath.Node // the counterparts
	originals map[xpath.Node]*html.Node // the other way round
}

// mirrorKey says what a mirror shows.
type mirrorKey struct {
	root *html.Node // of the page, or of one of its views
	// exact means node for node, as antchfx/xpath sees the page. Otherwise only elements are
	// paired, comments are left out, and the text around a comment is one node.
	exact bool
}

func (*mirror) Variable(int) xpath.Value { return nil }

func (m *mirror) Limits() xmltree.Limits { return m.limits }

// everyElement lists the elements of a mirror.
var everyElement, _ = xpath.Compile("//*", noNames)

// mirrorOf returns the mirror that is not exact, and makes it the first time.
func (p *Page) mirrorOf(root *html.Node) (*mirror, error) {
	key := mirrorKey{root: root}
	if m := p.mirrors[key]; m != nil {
		return m, nil
	}
	return p.addMirror(key, request.From(p.ctx).Budget)
}

// What an exact mirror takes, in bytes. Each node is also in a list and in two maps.
const (
	pairSize      = int(5 * (unsafe.Sizeof(xpath.Node{}) + unsafe.Sizeof(&html.Node{})))
	imageSize     = int(unsafe.Sizeof(xmltree.Node{}))
	attributeSize = int(unsafe.Sizeof(xmltree.Attr{}))
)

// exactMirror makes the exact mirror the first time. That only saves time, so it returns nil
// if it would take more memory than it leaves, and for loose text, which needs none.
func (p *Page) exactMirror(root *html.Node) (*mirror, error) {
	key := mirrorKey{root: root, exact: true}
	if m, isDecided := p.mirrors[key]; isDecided || root.Type != html.DocumentNode {
		return m, nil
	}
	var nodes, attributes int
	for n := range root.Descendants() {
		nodes++
		attributes += len(n.Attr)
	}
	if p.scratch == nil {
		p.scratch = request.From(p.ctx).Budget.Scratch()
	}
	beside := nodes*pairSize + attributes*attributeSize // the builder charges for the nodes
	if 2*int64(beside+nodes*imageSize) > p.scratch.MemoryLeft() {
		p.keepMirror(key, nil)
		return nil, nil
	}
	if err := p.scratch.Spend(beside); err != nil {
		return nil, err
	}
	return p.addMirror(key, p.scratch)
}

// Release gives back the memory that was taken only to search the page faster. The page can still be searched.
func (p *Page) Release() {
	maps.DeleteFunc(p.mirrors, func(key mirrorKey, _ *mirror) bool { return key.exact })
	if p.scratch != nil {
		p.scratch.RefundAll()
	}
}

func (p *Page) keepMirror(key mirrorKey, m *mirror) {
	if p.mirrors == nil {
		p.mirrors = map[mirrorKey]*mirror{}
	}
	p.mirrors[key] = m
}

func (p *Page) addMirror(key mirrorKey, meter xmltree.Meter) (*mirror, error) {
	m := &mirror{mirrorKey: key, limits: request.From(p.ctx).Budget.XML()}
	b := xmltree.NewBuilder(meter)
	m.build(b, key.root)
	tree, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	root, err := xpath.Root(tree, meter)
	if err != nil {
		return nil, err
	}
	all, err := everyElement.Eval(p.ctx, m, xpath.Focus{Node: root})
	if err != nil {
		return nil, err
	}

	// Both trees give their nodes in document order, which pairs them up.
	m.images = make(map[*html.Node]xpath.Node, len(m.paired)+1)
	m.originals = make(map[xpath.Node]*html.Node, len(m.paired)+1)
	for i, image := range all.(xpath.NodeSet) {
		m.images[m.paired[i]] = image
		m.originals[image] = m.paired[i]
		if m.exact {
			complete(image.Element(), m.paired[i])
		}
	}
	m.images[key.root] = root
	if m.exact {
		m.originals[root] = key.root
	}
	p.keepMirror(key, m)
	return m, nil
}

// build keeps names that XML could not write, as this tree is only searched.
func (m *mirror) build(b *xmltree.Builder, n *html.Node) {
	switch {
	case n.Type == html.DocumentNode, n.Type == html.DoctypeNode:
	case m.exact || n.Type == html.ElementNode:
		m.paired = append(m.paired, n)
		b.Start(xmltree.Name{Local: n.Data})
		defer b.End()
		for _, a := range n.Attr {
			if !m.exact && a.Key != "xmlns" {
				b.Attr(xmltree.Name{Local: a.Key}, a.Val)
			}
		}
	case n.Type == html.TextNode:
		b.Text(n.Data)
	}
	for child := n.FirstChild; child != nil && b.Err() == nil; child = child.NextSibling {
		m.build(b, child)
	}
}

// complete turns a bare element of an exact mirror into the image of n. A builder could not
// make that: it joins texts, has no comments, and keeps one attribute of each name.
func complete(image *xmltree.Node, n *html.Node) {
	switch n.Type {
	case html.TextNode:
		image.Type = xmlquery.TextNode
	case html.CommentNode:
		image.Type = xmlquery.CommentNode
	}
	image.Attr = make([]xmltree.Attr, len(n.Attr))
	for i, a := range n.Attr {
		image.Attr[i] = xmltree.Attr{Name: xml.Name{Local: a.Key}, Value: a.Val}
	}
}

// evaluateIn runs an expression on a mirror. The rows of a record share its work.
func (p *Page) evaluateIn(m *mirror, x *xpath.Expr, start xpath.Node) (xpath.Value, error) {
	if p.cache == nil && p.searches > 1 {
		p.cache = xpath.NewCache(m.limits.Meter)
	}
	return x.EvalCached(p.ctx, m, xpath.Focus{Node: start, Position: 1, Size: 1}, p.cache)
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
	value, err := p.evaluateIn(m, x, start)
	if err != nil {
		return nil, err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	// "" and NaN are how XPath reports that a path inside the expression missed.
	if !isNodes {
		if text := value.String(); text != "" && text != "NaN" {
			return []*html.Node{looseText(text)}, nil
		}
	}
	found := make([]*html.Node, len(nodes))
	for i, n := range nodes {
		found[i] = m.originals[n]
		if owner, name, is := n.Attribute(); is {
			found[i] = p.looseAttribute(m.originals[owner], name.Local, n.String())
		} else if found[i] == nil {
			found[i] = looseText(n.String())
		}
	}
	return found, nil
}
