package xmltree

import (
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"
)

// arena hands out nodes numbered in document order. After its meter refuses,
// it goes on working and err says so: callers stop at their next check.
type arena struct {
	meter Meter
	pool  *Pool  // nil if the nodes come from the heap
	lease *lease // what new nodes are stamped with
	slab  []Node // allocated, but not yet handed out
	count int    // handed out so far
	err   error
}

func (a *arena) spend(bytes int) {
	if a.err == nil {
		a.err = a.meter.Spend(bytes)
	}
}

// fail records err, unless there has been an error already.
func (a *arena) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *arena) node(kind xmlquery.NodeType, data string) *Node {
	if len(a.slab) == 0 {
		// Doubling keeps small trees small, and large ones to few allocations.
		a.slab = a.pool.takeNodes(max(a.count, 2))
		a.spend(len(a.slab) * nodeSize)
	}
	n := &a.slab[0]
	a.slab = a.slab[1:]
	a.count++

	n.Type = kind
	n.Data = data
	n.LineNumber = a.count << plainBits
	n.ProcInst = a.lease.stamp()
	return n
}

// copier copies subtrees, following links.
type copier struct {
	arena
	scopes Scopes
	// detach makes it copy attributes and strings too, which are otherwise shared.
	detach bool
	// inFold means that the originals are about to be erased, with their attributes.
	inFold bool
}

// add gives parent a copy of n, or of all that n stands for.
func (c *copier) add(parent, n *Node, moved bool) {
	switch {
	case n.Type == linkNode:
		c.add(parent, n.FirstChild, true)
	case isFold(n):
		c.addFold(parent, n, moved)
	case moved:
		appendChild(parent, c.moved(n))
	default:
		appendChild(parent, c.copy(n))
	}
}

func (c *copier) addFold(parent, fold *Node, moved bool) {
	c.inFold = true
	for n := range c.scopes.unfoldBriefly(fold) {
		c.add(parent, n, moved)
	}
	c.inFold = false
}

// moved copies a subtree out of its tree, with the declarations that it needs
// from its old ancestors.
func (c *copier) moved(n *Node) *Node {
	clone := c.copy(n)
	if IsElement(n) && c.err == nil {
		clone.Attr = slices.Clip(clone.Attr) // or append could write to the original's
		for _, b := range c.scopes.inherited(n) {
			clone.Attr = append(clone.Attr, declaration(c.keep(b.prefix), c.keep(b.namespace)))
		}
	}
	return clone
}

func (c *copier) copy(n *Node) *Node {
	clone := c.node(n.Type, c.keep(n.Data))
	clone.Prefix = c.keep(n.Prefix)
	clone.NamespaceURI = c.keep(n.NamespaceURI)
	clone.Attr = n.Attr
	if c.detach || c.inFold {
		clone.Attr = c.detachAttrs(n.Attr)
	}
	// On any other node, ProcInst is the original's stamp, which the copy does not take.
	if n.Type == xmlquery.ProcessingInstruction {
		clone.ProcInst = &xmlquery.ProcInstData{Target: clone.Data, Inst: c.keep(n.ProcInst.Inst)}
	}

	for child := n.FirstChild; child != nil && c.err == nil; child = child.NextSibling {
		c.add(clone, child, false)
	}
	return clone
}

func (c *copier) detachAttrs(attrs []Attr) []Attr {
	c.spend(len(attrs) * attrSize)
	attrs = slices.Clone(attrs)
	for i := range attrs {
		a := &attrs[i]
		a.Name.Space = c.keep(a.Name.Space)
		a.Name.Local = c.keep(a.Name.Local)
		a.Value = c.keep(a.Value)
		a.NamespaceURI = c.keep(a.NamespaceURI)
	}
	return attrs
}

// keep returns s for use in the copy. A parsed string is a slice of its whole
// document, so a detached copy needs one of its own.
func (c *copier) keep(s string) string {
	if !c.detach || s == "" {
		return s
	}
	c.spend(len(s))
	return strings.Clone(s)
}
