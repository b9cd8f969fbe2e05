package xpath

import (
	"strconv"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

// This file has what XSLT needs of a node, to walk a document by itself.

// NodeKind is one of XPath's seven.
type NodeKind uint8

// The kinds of node, and how many there are.
const (
	RootNode NodeKind = iota
	ElementNode
	AttributeNode
	NamespaceNode
	TextNode
	CommentNode
	InstructionNode
	NodeKinds
)

// Kind returns what n is.
func (n Node) Kind() NodeKind {
	switch {
	case n.tree == nil:
		return RootNode
	case n.part > 0:
		return AttributeNode
	case n.part < 0:
		return NamespaceNode
	}
	return kindOfType(n.tree.Type)
}

func kindOfType(t xmlquery.NodeType) NodeKind {
	switch t {
	case xmlquery.ElementNode:
		return ElementNode
	case xmlquery.TextNode:
		return TextNode
	case xmlquery.CommentNode:
		return CommentNode
	}
	return InstructionNode
}

// Tree returns nil for a root, and the owner of an attribute or a namespace.
func (n Node) Tree() *xmltree.Node { return n.tree }

// AppendChildren adds n's children to a list.
func (n Node) AppendChildren(list []Node) []Node {
	for c, ok := n.child(forwards); ok; c, ok = c.sibling(forwards) {
		list = append(list, c)
	}
	return list
}

// Walk visits n and all below it in document order, until visit returns false. It reports
// whether it got to the end.
func (n Node) Walk(visit func(Node) bool) bool { return visit(n) && walkBelow(n, visit) }

// AppendKey adds letters and digits that no other node of n's document has.
func (n Node) AppendKey(key []byte) []byte {
	if n.tree == nil {
		return key
	}
	if n.top > 0 {
		key = strconv.AppendInt(append(key, 't'), int64(n.top), 10)
	}
	key = strconv.AppendInt(append(key, 'e'), int64(xmltree.Order(n.tree)), 10)
	switch {
	case n.part > 0:
		key = strconv.AppendInt(append(key, 'a'), int64(n.part), 10)
	case n.part < 0:
		key = strconv.AppendInt(append(key, 'n'), int64(-n.part), 10)
	}
	return key
}

// ResultRoot returns the root of a result tree fragment, which must have no links. To an
// expression it is a root like any other.
func ResultRoot(f xmltree.Fragment) Node {
	tops, _ := f.Nodes(xmltree.Unmetered) // if f is released, so is the root
	all := new(struct {
		fragment, asNodes document
		slots             [2]Slot
	})
	serial := documents.Add(2)
	all.fragment = document{serial: serial - 1, source: f, tops: tops, slot: &all.slots[0], asNodes: &all.asNodes}
	all.asNodes = document{serial: serial, source: f, tops: tops, slot: &all.slots[1]}
	return Node{document: &all.fragment, top: -1}
}

// Slot holds what a host has learned of a result tree fragment, so that the two are let go together.
type Slot struct{ Value any }

// Slot returns that of n's document, or nil if that is not from [ResultRoot].
func (n Node) Slot() *Slot { return n.document.slot }

// AsNodes returns a root with the same children, if n is that of a result tree fragment.
func (n Node) AsNodes() (root Node, isResult bool) {
	if n.tree != nil || n.document.asNodes == nil {
		return n, false
	}
	return Node{document: n.document.asNodes, top: -1}, true
}
