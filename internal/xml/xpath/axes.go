package xpath

import (
	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

// axis is the direction of a step. The methods below depend on the order of the constants.
type axis int

const (
	child axis = iota
	attribute
	namespace
	self
	descendant
	descendantOrSelf
	followingSibling
	following
	// The rest run backwards.
	parent
	ancestor
	ancestorOrSelf
	precedingSibling
	preceding
)

// staysOrdered reports whether a step on this axis, from nodes that are in document
// order and do not hold one another, finds nodes of which the same is true.
func (a axis) staysOrdered() bool { return a <= self }

// goesDown reports whether the axis stays within the subtree of the node that it starts from.
func (a axis) goesDown() bool { return a <= descendantOrSelf }

// isReverse reports whether the axis runs against document order.
func (a axis) isReverse() bool { return a >= parent }

// converges reports whether walks from different nodes can meet, and are the same from there on.
func (a axis) converges() bool { return a >= followingSibling && a != parent && a != preceding }

var axes = map[string]axis{
	"child":              child,
	"attribute":          attribute,
	"namespace":          namespace,
	"self":               self,
	"descendant":         descendant,
	"descendant-or-self": descendantOrSelf,
	"following-sibling":  followingSibling,
	"following":          following,
	"parent":             parent,
	"ancestor":           ancestor,
	"ancestor-or-self":   ancestorOrSelf,
	"preceding-sibling":  precedingSibling,
	"preceding":          preceding,
}

// direction is the way to go among siblings.
type direction bool

const (
	forwards  direction = false
	backwards direction = true
)

// walk visits the nodes on the axis from n, nearest first, until visit returns false.
func (a axis) walk(n Node, visit func(Node) bool) {
	switch a {
	case self:
		visit(n)
	case child:
		if first, ok := n.child(forwards); ok && visit(first) {
			walkSiblings(first, forwards, visit)
		}
	case attribute:
		walkAttributes(n, visit)
	case namespace:
		walkNamespaces(n, visit)
	case descendant:
		walkBelow(n, visit)
	case descendantOrSelf:
		if visit(n) {
			walkBelow(n, visit)
		}
	case followingSibling:
		walkSiblings(n, forwards, visit)
	case precedingSibling:
		walkSiblings(n, backwards, visit)
	case parent:
		if p, ok := n.Parent(); ok {
			visit(p)
		}
	case ancestor:
		walkAncestors(n, visit)
	case ancestorOrSelf:
		if visit(n) {
			walkAncestors(n, visit)
		}
	case following:
		walkFollowing(n, visit)
	case preceding:
		walkPreceding(n, visit)
	}
}

func walkSiblings(n Node, way direction, visit func(Node) bool) {
	s, ok := n.sibling(way)
	for ok && visit(s) {
		s, ok = s.sibling(way)
	}
}

func walkAncestors(n Node, visit func(Node) bool) {
	p, ok := n.Parent()
	for ok && visit(p) {
		p, ok = p.Parent()
	}
}

// walkAttributes leaves out namespace declarations, which XPath does not count as attributes.
func walkAttributes(n Node, visit func(Node) bool) {
	if n.Element() == nil {
		return
	}
	for i := range n.tree.Attr {
		n.part = int32(i + 1)
		if _, declares := xmltree.Declares(n.tree.Attr[i]); !declares && !visit(n) {
			return
		}
	}
}

func walkNamespaces(n Node, visit func(Node) bool) {
	if n.Element() == nil {
		return
	}
	prefixes, _ := n.namespaces()
	for i := range prefixes {
		n.part = int32(-i - 1)
		if !visit(n) {
			return
		}
	}
}

// walkBelow visits n's descendants in document order, and reports whether it got to the end.
func walkBelow(n Node, visit func(Node) bool) bool {
	for c, ok := n.child(forwards); ok; c, ok = c.sibling(forwards) {
		if !visit(c) {
			return false
		}
		if c.tree.FirstChild != nil && !walkBelow(c, visit) {
			return false
		}
	}
	return true
}

// walkFollowing visits the later siblings of n and of each ancestor, with all below them.
func walkFollowing(n Node, visit func(Node) bool) {
	// An element's content follows its attributes and namespaces.
	if n.part != 0 && !walkBelow(n.at(n.tree), visit) {
		return
	}
	for more := true; more; n, more = n.Parent() {
		for s, ok := n.sibling(forwards); ok; s, ok = s.sibling(forwards) {
			if !visit(s) || !walkBelow(s, visit) {
				return
			}
		}
	}
}

// walkPreceding visits the earlier siblings of n and of each ancestor, with all below them.
func walkPreceding(n Node, visit func(Node) bool) {
	for more := true; more; n, more = n.Parent() {
		for s, ok := n.sibling(backwards); ok; s, ok = s.sibling(backwards) {
			if !walkBackwards(s, visit) {
				return
			}
		}
	}
}

// walkBackwards visits n and its descendants in reverse document order, and
// reports whether it got to the end.
func walkBackwards(n Node, visit func(Node) bool) bool {
	for c, ok := n.child(backwards); ok; c, ok = c.sibling(backwards) {
		if !walkBackwards(c, visit) {
			return false
		}
	}
	return visit(n)
}

// nodeTest is a name test if kind is ElementNode. The zero value is node().
type nodeTest struct {
	kind         xmlquery.NodeType
	local        string // empty for any
	namespace    string
	anyNamespace bool
}

// matches reports whether n, found along an axis, passes the test.
func (t *nodeTest) matches(n Node, along axis) bool {
	switch {
	case t.kind == xmlquery.DocumentNode:
		return true
	case n.part != 0:
		// A name matches an attribute or a namespace only on that node's own axis.
		if t.kind != xmlquery.ElementNode || along != attribute && along != namespace {
			return false
		}
		name := n.Name()
		return t.matchesName(name.Local, name.Namespace)
	}
	return n.tree != nil && t.matchesTree(n.tree)
}

func (t *nodeTest) matchesTree(n *xmltree.Node) bool {
	return t.kind == xmlquery.DocumentNode || n.Type == t.kind && t.matchesName(n.Data, n.NamespaceURI)
}

func (t *nodeTest) matchesName(local, namespace string) bool {
	return (t.local == "" || t.local == local) && (t.anyNamespace || t.namespace == namespace)
}
