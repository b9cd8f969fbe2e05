package xpath

import (
	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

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

var axes = map[string]axis{
	"child": child, "attribute": attribute, "namespace": namespace, "self": self,
	"descendant": descendant, "descendant-or-self": descendantOrSelf,
	"following-sibling": followingSibling, "following": following,
	"parent": parent, "ancestor": ancestor, "ancestor-or-self": ancestorOrSelf,
	"preceding-sibling": precedingSibling, "preceding": preceding,
}

// walk visits the nodes on the axis from n, nearest first, until visit says no.
func (a axis) walk(n Node, visit func(Node) bool) {
	switch a {
	case self:
		visit(n)
	case child:
		for c, ok := n.child(false); ok && visit(c); {
			c, ok = c.sibling(false)
		}
	case attribute:
		walkAttributes(n, visit)
	case namespace:
		walkNamespaces(n, visit)
	case descendant, descendantOrSelf:
		if a == descendant || visit(n) {
			walkBelow(n, visit)
		}
	case followingSibling, precedingSibling:
		for s, ok := n.sibling(a == precedingSibling); ok && visit(s); {
			s, ok = s.sibling(a == precedingSibling)
		}
	case parent:
		if p, ok := n.parent(); ok {
			visit(p)
		}
	case ancestor, ancestorOrSelf:
		if a == ancestor || visit(n) {
			for p, ok := n.parent(); ok && visit(p); {
				p, ok = p.parent()
			}
		}
	case following:
		walkFollowing(n, visit)
	case preceding:
		walkPreceding(n, visit)
	}
}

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
		if n.part = int32(-i - 1); !visit(n) {
			return
		}
	}
}

func walkBelow(n Node, visit func(Node) bool) bool {
	for c, ok := n.child(false); ok; c, ok = c.sibling(false) {
		if !visit(c) || c.tree.FirstChild != nil && !walkBelow(c, visit) {
			return false
		}
	}
	return true
}

func walkFollowing(n Node, visit func(Node) bool) {
	if n.part != 0 && !walkBelow(n.at(n.tree), visit) {
		return
	}
	for more := true; more; n, more = n.parent() {
		for s, ok := n.sibling(false); ok; s, ok = s.sibling(false) {
			if !visit(s) || !walkBelow(s, visit) {
				return
			}
		}
	}
}

func walkPreceding(n Node, visit func(Node) bool) {
	for more := true; more; n, more = n.parent() {
		for s, ok := n.sibling(true); ok; s, ok = s.sibling(true) {
			if !walkBackwards(s, visit) {
				return
			}
		}
	}
}

func walkBackwards(n Node, visit func(Node) bool) bool {
	for c, ok := n.child(true); ok; c, ok = c.sibling(true) {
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

func (t *nodeTest) matches(n Node, along axis) bool {
	switch {
	case t.kind == xmlquery.DocumentNode:
		return true
	case n.part != 0:
		if t.kind != xmlquery.ElementNode || along != attribute && along != namespace {
			return false
		}
		name := n.name()
		return t.matchesName(name.Local, name.Namespace)
	}
	return n.tree != nil && n.tree.Type == t.kind && t.matchesName(n.tree.Data, n.tree.NamespaceURI)
}

func (t *nodeTest) matchesName(local, namespace string) bool {
	return (t.local == "" || t.local == local) && (t.anyNamespace || t.namespace == namespace)
}
