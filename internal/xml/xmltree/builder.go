package xmltree

import (
	"encoding/xml"
	"fmt"
	"strconv"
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

// Nil marks the open element xsi:nil.
func (b *Builder) Nil() {
	b.Attr(Name{Prefix: "xsi", Local: "nil", Namespace: NamespaceXSI}, "true")
}

// SetType gives the open element an xsi:type.
func (b *Builder) SetType(name Name) {
	b.QualifiedAttr(Name{Prefix: "xsi", Local: "type", Namespace: NamespaceXSI}, name, "")
}

// QualifiedAttr sets an attribute whose value is a name and a suffix, and declares the name's namespace.
func (b *Builder) QualifiedAttr(attribute, value Name, suffix string) {
	if value.Namespace != "" {
		value.Prefix = b.declareAttrPrefix(value.Prefix, value.Namespace)
	}
	b.Attr(attribute, value.String()+suffix)
}

// TakesAttr reports whether an element is open, and still empty.
func (b *Builder) TakesAttr() bool {
	return b.open != nil && b.open.FirstChild == nil && b.text.first == ""
}

// Attr sets an attribute of the open element, which must still be empty.
// It declares the attribute's namespace, under another prefix if it has to.
func (b *Builder) Attr(name Name, value string) {
	if !b.TakesAttr() {
		b.fail(fmt.Errorf("the attribute %s must come inside an element, before its content", name))
		return
	}
	if name.Namespace != "" && name.Prefix != "xml" {
		name.Prefix = b.declareAttrPrefix(name.Prefix, name.Namespace)
	}

	a := Attr{Name: xml.Name{Space: name.Prefix, Local: name.Local}, Value: value, NamespaceURI: name.Namespace}
	if i := b.findAttr(a); i >= 0 {
		b.open.Attr[i] = a
	} else {
		b.addAttr(a)
	}
}

// declareAttrPrefix binds the wanted prefix, or makes one up if that is taken or
// empty: the default namespace does not apply to attributes.
func (b *Builder) declareAttrPrefix(wanted, namespace string) string {
	prefix := wanted
	for i := 1; prefix == "" || !b.Declare(prefix, namespace); i++ {
		prefix = "ns" + wanted + strconv.Itoa(len(b.open.Attr)+i)
	}
	return prefix
}

// Declare binds a prefix on the open element, and reports false if it is bound
// to another namespace there.
func (b *Builder) Declare(prefix, namespace string) bool {
	if prefix == notePrefix {
		return false
	}
	if prefix == b.open.Prefix {
		return namespace == b.open.NamespaceURI
	}
	a := declaration(prefix, namespace)
	if i := b.findAttr(a); i >= 0 {
		return b.open.Attr[i].Value == namespace
	}
	b.addAttr(a)
	return true
}

// CopyDeclarations gives the open element those of another. Call it before copying
// any attributes, so that they find their prefixes bound.
func (b *Builder) CopyDeclarations(original *Node) {
	for _, a := range original.Attr {
		if prefix, declares := Declares(a); declares {
			b.Declare(prefix, a.Value)
		}
	}
}

// DeclareMentioned binds on the open element the prefixes of scope that text
// uses, in case it holds qualified names.
func (b *Builder) DeclareMentioned(text string, scope *Scope) {
	if b.open == nil || b.open.FirstChild != nil {
		return
	}
	for prefix := range prefixesIn(text) {
		if namespace := scope.Lookup(prefix); namespace != "" && prefix != "xml" {
			b.Declare(prefix, namespace)
		}
	}
}

// DeclareQualifiedName binds on the open element the prefix of a text of owner, if that is all one such name.
func (b *Builder) DeclareQualifiedName(owner *Node, text string) {
	if prefix, local, _ := strings.Cut(TrimSpace(text), ":"); IsName(local) && IsName(prefix) {
		b.DeclareMentioned(text, b.scopes.At(owner))
	}
}

// CopyAttr gives the open element an attribute of owner, unless it is a
// namespace declaration.
func (b *Builder) CopyAttr(owner *Node, a Attr) {
	if _, is := Declares(a); is {
		return
	}
	b.Attr(AttrName(a), a.Value)
	if strings.Contains(a.Value, ":") {
		b.DeclareMentioned(a.Value, b.scopes.At(owner))
	}
}

// findAttr returns the index of the open element's attribute of a's name, or -1.
func (b *Builder) findAttr(a Attr) int {
	if b.attrIndex == nil {
		return findAttr(b.open.Attr, attrKey(a))
	}
	return b.attrIndex[attrKey(a)] - 1
}

func (b *Builder) addAttr(a Attr) {
	b.spend(attrSize + len(a.Value))
	if b.open.Attr == nil && b.pool != nil {
		b.open.Attr = b.roomForAttrs()
	}
	b.open.Attr = append(b.open.Attr, a)
	if len(b.open.Attr) <= fewAttributes {
		return
	}
	if b.attrIndex == nil {
		b.attrIndex = map[Name]int{}
	}
	for i := len(b.attrIndex); i < len(b.open.Attr); i++ {
		b.attrIndex[attrKey(b.open.Attr[i])] = i + 1
	}
}

// roomForAttrs lends room for as many as most elements have.
func (b *Builder) roomForAttrs() []Attr {
	const usual = 2
	if len(b.attrSlab) < usual {
		b.attrSlab = b.pool.takeAttrs(usual, b.count)
	}
	room := b.attrSlab[:0:usual]
	b.attrSlab = b.attrSlab[usual:]
	return room
}

// Share adds a node of a finished tree without copying it.
func (b *Builder) Share(n *Node) {
	if !IsText(n) { // of which only the string is taken
		b.covers = b.covers.join(leaseOf(n))
	}
	b.share(n)
}

// share is Share for a node whose lease the caller has noted.
func (b *Builder) share(n *Node) {
	if IsText(n) {
		b.Text(n.Data)
		return
	}
	b.flush()
	if b.open == nil {
		b.folded = b.folded || isFolded(n)
		b.place(n)
		return
	}
	// A node has only one parent, so a link stands for it under the open element.
	link := b.node(linkNode, "")
	link.FirstChild = n
	b.markLinked(b.nodes[len(b.nodes)-1])
	b.place(link)
}

// ShareChildren adds the children of an element of a finished tree.
func (b *Builder) ShareChildren(parent *Node) {
	for n := parent.FirstChild; n != nil && b.err == nil; n = n.NextSibling {
		b.Share(n)
	}
}

// Append adds the nodes of a fragment without copying them. What is built then
// ends when f does. If f is released already, the Builder fails with ErrReleased.
func (b *Builder) Append(f Fragment) {
	if err := f.Pin(); err != nil {
		b.fail(err)
		return
	}
	defer f.Unpin()
	b.Note(f.Notes())
	for _, n := range f.raw() {
		if b.err != nil {
			return
		}
		if !IsText(n) {
			b.covers = b.covers.join(f.list.lease)
		}
		b.share(n)
		if f.list.linked[n] {
			b.markLinked(n)
		}
	}
}

// markLinked notes that n has links below it, so that Fragment.Nodes must copy it.
func (b *Builder) markLinked(n *Node) {
	if b.linked == nil {
		b.linked = map[*Node]bool{}
	}
	b.linked[n] = true
}

// Wrap returns one element that holds f.
func Wrap(name Name, f Fragment, meter Meter) (Fragment, error) {
	b := NewBuilder(meter)
	b.Start(name)
	b.Append(f)
	b.End()
	return b.Fragment()
}
