package xpath

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

// document puts a root over nodes that are shared with other trees, and so
// cannot point to it themselves.
type document struct {
	serial uint64          // orders nodes of different documents
	tops   []*xmltree.Node // the children of the root, or else all the pieces
	pieces *xmltree.Pieces // nil unless it is from JoinedRoot
	// source is where tops came from, and knows whether they may still be read.
	source xmltree.Fragment

	// isFalse is as in FalseNodes.
	isFalse bool
	// asNodes is nil unless this is a result tree fragment. See ResultRoot.
	asNodes *document
	// slot is nil unless this is one of such a pair.
	slot *Slot
	// isGiven means that it is from JoinedRoot. For any other, size is zero until Footprint needs it.
	isGiven bool
	size    atomic.Int64

	building sync.Once
	buildErr error
}

// build fills in tops, which for a skimmed fragment means building its tree.
func (d *document) build(meter xmltree.Meter) error {
	d.building.Do(func() { d.tops, d.buildErr = d.source.Nodes(meter) })
	return d.buildErr
}

// documents gives each document its serial.
var documents atomic.Uint64

// Node is a node as XPath sees it. Two Nodes are the same node if they are equal.
type Node struct {
	document *document
	tree     *xmltree.Node // nil for the root; the owner of an attribute or namespace
	top      int32         // which of document.tops holds it; -1 for the root
	part     int32         // above 0 an attribute, below 0 a namespace; both count from 1
}

// Root returns a root node whose children are the nodes of f. It and the nodes
// under it are good for as long as f is; see [xmltree.ErrReleased].
func Root(f xmltree.Fragment, meter xmltree.Meter) (Node, error) {
	root := LazyRoot(f)
	return root, root.document.build(meter)
}

// JoinedRoot is Root for a document that a stylesheet is given. It makes no copy of the subtrees
// that f only links to. In return, the tree node of an element may not be read for its children
// unless [Node.IsWhole] says so.
func JoinedRoot(f xmltree.Fragment, meter xmltree.Meter) (Node, error) {
	root := LazyRoot(f)
	d := root.document
	d.isGiven = true
	if !f.HasLinks() {
		return root, d.build(meter)
	}
	d.building.Do(func() {
		if d.pieces, d.buildErr = f.Pieces(meter); d.buildErr == nil {
			d.tops = d.pieces.Nodes
		}
	})
	return root, d.buildErr
}

// IsWhole reports whether n's children are those of its tree node.
func (n Node) IsWhole() bool {
	if pieces := n.document.pieces; pieces != nil && n.tree != nil {
		return n.part != 0 || pieces.Of(n.top).First == xmltree.NoPiece
	}
	return n.tree != nil
}

// joint returns how a root, or a top, stands to the tops.
func (n Node) joint() xmltree.Joint {
	d := n.document
	if d.pieces != nil {
		return *d.pieces.Of(n.top)
	}
	return xmltree.Joint{Parent: xmltree.NoPiece, Previous: n.top - 1, Next: n.top + 1, Last: int32(len(d.tops) - 1)}
}

// LazyRoot is Root for a node that serves only as the focus of expressions. The first that
// looks at it builds the tree, so one such as "$n + 1" costs a large message nothing.
func LazyRoot(f xmltree.Fragment) Node {
	return Node{document: &document{serial: documents.Add(1), source: f}, top: -1}
}

// source returns the fragment that n is in, which for the zero Node is empty.
func (n Node) source() xmltree.Fragment {
	if n.document == nil {
		return xmltree.Fragment{}
	}
	return n.document.source
}

func (n Node) isFalse() bool { return n.document != nil && n.document.isFalse && n.Element() != nil }

func (n Node) isReleased() bool { return n.source().Err() != nil }

// Root returns the root of the document that n is in.
func (n Node) Root() Node { return Node{document: n.document, top: -1} }

// at returns another node under the same top as n.
func (n Node) at(tree *xmltree.Node) Node { return Node{document: n.document, tree: tree, top: n.top} }

// topAt returns the ith of the tops, if there is one.
func (n Node) topAt(i int32) (Node, bool) {
	if i < 0 || int(i) >= len(n.document.tops) {
		return Node{}, false
	}
	return Node{document: n.document, tree: n.document.tops[i], top: i}, true
}

// isTop reports whether n is one of the tops. The Parent and siblings of its
// tree node are then those of another tree, and must not be followed.
func (n Node) isTop() bool { return n.document.tops[n.top] == n.tree }

// Element returns the tree node if n is an element, else nil.
func (n Node) Element() *xmltree.Node {
	if n.tree == nil || n.part != 0 || !xmltree.IsElement(n.tree) {
		return nil
	}
	return n.tree
}

// Attribute returns the element and the name of an attribute node.
func (n Node) Attribute() (owner Node, name xmltree.Name, is bool) {
	if n.part <= 0 {
		return Node{}, xmltree.Name{}, false
	}
	return n.at(n.tree), n.Name(), true
}

// Parent returns the element or root that holds n.
func (n Node) Parent() (Node, bool) {
	switch {
	case n.tree == nil:
		return Node{}, false
	case n.part != 0:
		return n.at(n.tree), true
	case n.isTop():
		if above, isElement := n.topAt(n.joint().Parent); isElement {
			return above, true
		}
		return n.Root(), true
	}
	return n.at(n.tree.Parent), true
}

// child returns the first child, or going backwards the last.
func (n Node) child(way direction) (Node, bool) {
	switch {
	case !n.IsWhole() && way == backwards:
		return n.topAt(n.joint().Last)
	case !n.IsWhole():
		return n.topAt(n.joint().First)
	case n.part != 0 || n.tree.FirstChild == nil:
		return Node{}, false
	case way == backwards:
		return n.at(n.tree.LastChild), true
	}
	return n.at(n.tree.FirstChild), true
}

// sibling returns the next sibling, or going backwards the previous.
func (n Node) sibling(way direction) (Node, bool) {
	switch {
	case n.tree == nil || n.part != 0:
		return Node{}, false
	case n.isTop() && way == backwards:
		return n.topAt(n.joint().Previous)
	case n.isTop():
		return n.topAt(n.joint().Next)
	case way == backwards:
		return n.at(n.tree.PrevSibling), n.tree.PrevSibling != nil
	}
	return n.at(n.tree.NextSibling), n.tree.NextSibling != nil
}

// namespaces returns the prefixes in scope at an element, sorted, and their URIs.
func (n Node) namespaces() ([]string, map[string]string) {
	var scopes xmltree.Scopes
	bound := scopes.At(n.tree).All()
	maps.DeleteFunc(bound, func(_, namespace string) bool { return namespace == "" })
	bound["xml"] = xmltree.NamespaceXML
	return slices.Sorted(maps.Keys(bound)), bound
}

// Name is zero for a root, a text and a comment.
func (n Node) Name() xmltree.Name {
	switch {
	case n.tree == nil:
		return xmltree.Name{}
	case n.part > 0:
		return xmltree.AttrName(n.tree.Attr[n.part-1])
	case n.part < 0:
		prefixes, _ := n.namespaces()
		return xmltree.Name{Local: prefixes[-n.part-1]}
	case xmltree.IsElement(n.tree) || n.tree.Type == xmlquery.ProcessingInstruction:
		return xmltree.NameOf(n.tree)
	}
	return xmltree.Name{}
}

// String returns the node's string value, or "" if its fragment is released.
func (n Node) String() string {
	switch {
	case n.isReleased():
		return ""
	case n.tree == nil && len(n.document.tops) == 1 && xmltree.IsText(n.document.tops[0]):
		return n.document.tops[0].Data
	case !n.IsWhole():
		var text strings.Builder
		walkBelow(n, func(below Node) bool {
			if xmltree.IsText(below.tree) {
				text.WriteString(below.tree.Data)
			}
			return true
		})
		return text.String()
	case n.part > 0:
		return n.tree.Attr[n.part-1].Value
	case n.part < 0:
		prefixes, bound := n.namespaces()
		return bound[prefixes[-n.part-1]]
	}
	return xmltree.Text(n.tree)
}

// Notes returns those of an element or a root.
func (n Node) Notes() xmltree.Notes {
	if element := n.Element(); element != nil {
		return xmltree.NotesOf(element)
	}
	if n.tree == nil {
		return n.source().Notes()
	}
	return xmltree.Notes{}
}

// CopyTo adds the node to what b is building. A root gives its children.
func (n Node) CopyTo(b *xmltree.Builder) {
	switch {
	case n.isReleased():
		b.Append(n.source()) // which makes b fail
	case n.tree == nil:
		b.Note(n.source().Notes())
		n.copyChildrenTo(b)
	case !n.IsWhole():
		b.StartLike(n.tree)
		b.CopyNotes(n.tree)
		n.copyChildrenTo(b)
		b.End()
	case n.part > 0:
		b.CopyAttr(n.tree, n.tree.Attr[n.part-1])
	case n.part < 0:
		var scopes xmltree.Scopes
		// A namespace node is copied by declaring its prefix, as if a name had used it.
		b.DeclareMentioned(n.Name().Local+":x", scopes.At(n.tree))
	default:
		b.Share(n.tree)
	}
}

func (n Node) copyChildrenTo(b *xmltree.Builder) {
	child.walk(n, func(c Node) bool {
		c.CopyTo(b)
		return b.Err() == nil
	})
}

// documentOrder puts an element first, then its namespaces, its attributes and its children.
func documentOrder(a, b Node) int {
	switch {
	case a.document != b.document:
		return cmp.Compare(a.document.serial, b.document.serial)
	case a.top != b.top:
		return cmp.Compare(a.top, b.top)
	case a.tree != b.tree:
		return cmp.Compare(xmltree.Order(a.tree), xmltree.Order(b.tree))
	case a.part <= 0 && b.part <= 0:
		return cmp.Compare(b.part, a.part)
	}
	return cmp.Compare(a.part, b.part)
}

// InDocumentOrder sorts nodes in place, and removes repeats.
func InDocumentOrder(nodes []Node) NodeSet {
	if !slices.IsSortedFunc(nodes, documentOrder) {
		slices.SortFunc(nodes, documentOrder)
	}
	return slices.Compact(nodes)
}

// Content returns the children of an element or root, if any is an element.
func (n Node) Content() (content xmltree.Fragment, holdsElements bool) {
	switch {
	case n.isReleased():
		return n.source(), true // which fails when it is read
	case n.tree == nil && slices.ContainsFunc(n.document.tops, xmltree.IsElement):
		return xmltree.Of(n.document.tops...), true
	case n.Element() != nil && xmltree.FirstElement(n.tree) != nil:
		return xmltree.Inside(n.tree), true
	}
	return content, false
}
