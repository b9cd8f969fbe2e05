package xmltree

import (
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/antchfx/xmlquery"
)

// linkNode is the type of a node that stands for its FirstChild, a subtree of
// another tree. Links let a built element hold shared subtrees without copying
// them. They never leave this package.
const linkNode = xmlquery.NotationNode

// Fragment is a read-only list of nodes. The zero value is empty.
//
// The nodes are shared with the trees that they came from, so their Parent and
// sibling pointers say nothing about their place in the fragment.
type Fragment struct {
	list *list
}

type list struct {
	nodes  []*Node
	linked map[*Node]bool // those of nodes that have links below them
	plain  atomic.Pointer[[]*Node]
}

// Of returns a fragment of nodes that belong to finished trees.
func Of(nodes ...*Node) Fragment { return Fragment{&list{nodes: nodes}} }

// Inside returns the children of an element, which may be nil.
func Inside(parent *Node) Fragment {
	if parent == nil {
		return Fragment{}
	}
	return Of(slices.Collect(Children(parent))...)
}

// IsEmpty reports whether f has no nodes.
func (f Fragment) IsEmpty() bool { return len(f.raw()) == 0 }

func (f Fragment) raw() []*Node {
	if f.list == nil {
		return nil
	}
	return f.list.nodes
}

// Nodes returns the nodes for reading. The first call copies any subtrees that
// built elements only link to; a fragment that is just written never pays that.
func (f Fragment) Nodes(meter Meter) ([]*Node, error) {
	if f.list == nil || f.list.linked == nil {
		return f.raw(), nil
	}
	if plain := f.list.plain.Load(); plain != nil {
		return *plain, nil
	}
	plain := slices.Clone(f.list.nodes)
	c := copier{arena: arena{meter: meter}}
	for i, n := range plain {
		if f.list.linked[n] {
			plain[i] = c.moved(n)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	f.list.plain.Store(&plain)
	return plain, nil
}

// Leaves yields the elements that hold nothing but text. Unlike Nodes, it copies nothing.
func (f Fragment) Leaves() iter.Seq2[*Node, string] {
	return func(yield func(*Node, string) bool) {
		for _, n := range f.raw() {
			if text, isLeaf := leafText(n); isLeaf && !yield(n, text) {
				return
			}
		}
	}
}

func leafText(n *Node) (text string, isLeaf bool) {
	var all strings.Builder
	for child := range Children(n) {
		if child.Type == linkNode {
			child = child.FirstChild
		}
		if IsElement(child) {
			return "", false
		} else if IsText(child) {
			all.WriteString(child.Data)
		}
	}
	return all.String(), IsElement(n)
}

// Detached returns a copy under a new document node. It shares no memory with
// f, so it may be changed, and keeping it does not keep whole source documents.
func (f Fragment) Detached(meter Meter) (*Node, error) {
	c := copier{arena: arena{meter: meter}, detach: true}
	document := &Node{Type: xmlquery.DocumentNode}
	for _, n := range f.raw() {
		appendChild(document, c.moved(n))
	}
	return document, c.err
}

// SoleElement returns f's one element, if nothing but white space and comments
// stands beside it.
func (f Fragment) SoleElement() (Fragment, bool) {
	var sole *Node
	for _, n := range f.raw() {
		switch {
		case IsElement(n) && sole == nil:
			sole = n
		case IsElement(n), IsText(n) && TrimSpace(n.Data) != "":
			return Fragment{}, false
		}
	}
	if sole == nil {
		return Fragment{}, false
	}
	return Fragment{&list{nodes: []*Node{sole}, linked: f.list.linked}}, true
}

// arena hands out nodes numbered in document order. After its meter refuses,
// it goes on working and err says so: callers stop at their next check.
type arena struct {
	meter Meter
	pool  *Pool
	slab  []Node
	count int
	err   error
}

func (a *arena) spend(bytes int) {
	if a.err == nil {
		a.err = a.meter.Spend(bytes)
	}
}

func (a *arena) node(kind xmlquery.NodeType, data string) *Node {
	if len(a.slab) == 0 {
		a.slab = a.pool.takeNodes(max(a.count, 2))
		a.spend(len(a.slab) * nodeSize)
	}
	n := &a.slab[0]
	a.slab, a.count = a.slab[1:], a.count+1
	n.Type, n.Data, n.LineNumber = kind, data, a.count<<plainBits
	return n
}

// copier copies subtrees, following links.
type copier struct {
	arena
	scopes Scopes
	detach bool
}

// moved copies a subtree out of its tree.
func (c *copier) moved(n *Node) *Node {
	clone := c.copy(n)
	if IsElement(n) && c.err == nil {
		clone.Attr = slices.Clip(clone.Attr)
		for _, b := range c.scopes.inherited(n) {
			clone.Attr = append(clone.Attr, declaration(c.keep(b.prefix), c.keep(b.namespace)))
		}
	}
	return clone
}

func (c *copier) copy(n *Node) *Node {
	if n.Type == linkNode {
		return c.moved(n.FirstChild)
	}
	clone := c.node(n.Type, c.keep(n.Data))
	clone.Prefix, clone.NamespaceURI = c.keep(n.Prefix), c.keep(n.NamespaceURI)
	clone.Attr, clone.ProcInst = n.Attr, n.ProcInst
	if c.detach {
		c.spend(len(n.Attr) * attrSize)
		clone.Attr = slices.Clone(n.Attr)
		for i := range clone.Attr {
			a := &clone.Attr[i]
			a.Name.Space, a.Name.Local = c.keep(a.Name.Space), c.keep(a.Name.Local)
			a.Value, a.NamespaceURI = c.keep(a.Value), c.keep(a.NamespaceURI)
		}
		if n.ProcInst != nil {
			clone.ProcInst = &xmlquery.ProcInstData{Target: clone.Data, Inst: c.keep(n.ProcInst.Inst)}
		}
	}
	for child := n.FirstChild; child != nil && c.err == nil; child = child.NextSibling {
		appendChild(clone, c.copy(child))
	}
	return clone
}

func (c *copier) keep(s string) string {
	if !c.detach || s == "" {
		return s
	}
	c.spend(len(s))
	return strings.Clone(s)
}
