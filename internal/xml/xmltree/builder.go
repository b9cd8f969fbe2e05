package xmltree

import (
	"strings"

	"github.com/antchfx/xmlquery"
)

// listEntrySize is what one top-level node costs a fragment and an XPath view of it.
const listEntrySize = 32

// Builder makes a Fragment in document order. It keeps its first error, for
// Err and Fragment to return.
type Builder struct {
	arena
	nodes     []*Node        // at the top level
	linked    map[*Node]bool // those of nodes that have links below them
	folded    bool           // whether any of nodes is
	covers    *lease         // the leases of all nodes so far, whether built or shared
	open      *Node          // the innermost open element, or nil
	text      pendingText    // not yet a node, so that adjacent text becomes one
	attrIndex map[Name]int   // the open element's attributes, counted from 1, once it has many
	attrSlab  []Attr         // lent, but not yet used
	scopes    Scopes
	notes     []Attr // of the top level
}

// NewBuilder returns a Builder that charges what it builds to meter.
func NewBuilder(meter Meter) *Builder { return &Builder{arena: arena{meter: meter}} }

// NewBuilder returns a Builder whose nodes are lent by p. It pins p until Fragment
// is called, so the memory of an abandoned Builder goes to the garbage collector.
func (p *Pool) NewBuilder(meter Meter) *Builder {
	b := NewBuilder(meter)
	if borrowed := p.borrow(); borrowed != nil {
		b.pool = p
		b.lease = borrowed
		b.covers = borrowed
	}
	return b
}

// Err returns the first error met.
func (b *Builder) Err() error { return b.err }

// Fragment returns what has been built.
func (b *Builder) Fragment() (Fragment, error) {
	b.flush()
	b.stopBorrowing()
	if b.covers.released() {
		b.fail(ErrReleased)
	}
	if b.err != nil {
		return Fragment{}, b.err
	}
	return Fragment{&list{nodes: b.nodes, linked: b.linked, folded: b.folded, lease: b.covers, notes: b.notes}}, nil
}

// Nodes is Fragment for a caller that goes on to read the tree. See [Fragment.Nodes].
func (b *Builder) Nodes() ([]*Node, error) {
	built, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	return built.Nodes(b.meter)
}

// stopBorrowing unpins the pool. Anything built afterwards comes from the heap.
func (b *Builder) stopBorrowing() {
	if b.pool != nil {
		b.lease.unpin()
		b.pool = nil
		b.slab = nil
	}
}

// place puts n under the open element, or at the top level if none is open.
func (b *Builder) place(n *Node) {
	if b.open != nil {
		appendChild(b.open, n)
		return
	}
	b.spend(listEntrySize)
	b.nodes = append(b.nodes, n)
}

// flush turns the pending text into one node.
func (b *Builder) flush() {
	if text := b.text.take(); text != "" && b.err == nil {
		b.place(b.node(xmlquery.TextNode, text))
	}
}

// pendingText joins pieces of text. A single piece, the usual case, is not copied.
type pendingText struct {
	first  string
	joined strings.Builder
}

func (p *pendingText) add(text string) {
	if p.first == "" {
		p.first = text
		return
	}
	if p.joined.Len() == 0 {
		p.joined.Grow(len(p.first) + len(text))
		p.joined.WriteString(p.first)
	}
	p.joined.WriteString(text)
}

func (p *pendingText) take() string {
	text := p.first
	p.first = ""
	if p.joined.Len() > 0 {
		text = p.joined.String()
		p.joined.Reset()
	}
	return text
}

// Start opens an element.
func (b *Builder) Start(name Name) {
	b.flush()
	n := b.node(xmlquery.ElementNode, name.Local)
	n.Prefix = name.Prefix
	n.NamespaceURI = name.Namespace
	b.place(n)
	b.open = n
	b.attrIndex = nil
}

// StartLike opens an element with the name, the declarations and the attributes of another.
func (b *Builder) StartLike(original *Node) {
	b.Start(NameOf(original))
	b.CopyDeclarations(original)
	for _, a := range original.Attr {
		b.CopyAttr(original, a)
	}
}

// End closes the innermost open element.
func (b *Builder) End() {
	b.flush()
	b.open = b.open.Parent
}

// Text adds text.
func (b *Builder) Text(text string) {
	if text != "" {
		b.spend(len(text))
		b.text.add(text)
	}
}

// RawText adds text that XSLT is to write without escapes. Unlike any other, it stays apart
// from the text beside it. This package writes it as it writes all text.
func (b *Builder) RawText(text string) {
	b.flush()
	b.spend(len(text))
	n := b.node(xmlquery.TextNode, text)
	n.Prefix = rawMark
	b.place(n)
}

// Comment adds a comment. Its text must not hold "--", nor end in "-".
func (b *Builder) Comment(text string) {
	b.flush()
	b.spend(len(text))
	b.place(b.node(xmlquery.CommentNode, text))
}

// Instruction adds a processing instruction. Its text must not hold "?>".
func (b *Builder) Instruction(target, text string) {
	b.flush()
	b.spend(nodeSize + len(text))
	b.count++
	// It has no room for a stamp, and may have no parent that has one, so it is never lent.
	b.place(&Node{
		Type:       xmlquery.ProcessingInstruction,
		Data:       target,
		ProcInst:   &xmlquery.ProcInstData{Target: target, Inst: text},
		LineNumber: b.count << plainBits,
	})
}

// Leaf adds an element in no namespace that holds only text.
func (b *Builder) Leaf(name, text string) {
	b.flush()
	n := b.node(xmlquery.ElementNode, name)
	b.place(n)
	if text != "" {
		b.spend(len(text))
		appendChild(n, b.node(xmlquery.TextNode, text))
	}
}

// TextElement is Leaf for an element that may have a namespace.
func (b *Builder) TextElement(name Name, text string) {
	b.Start(name)
	b.Text(text)
	b.End()
}
