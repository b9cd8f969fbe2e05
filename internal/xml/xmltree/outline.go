package xmltree

import (
	"iter"
	"strings"
)

// These take a fragment apart level by level, for code that reads its outer elements and
// passes on what is in them. Unlike Nodes, they copy nothing and build nothing that was skimmed.

// Top yields the nodes at the top of f. The caller may read their names, attributes and Data,
// but must leave their children to [Fragment.Within] and [LeafText]. A released fragment yields nothing.
func (f Fragment) Top() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if f.Pin() != nil {
			return
		}
		defer f.Unpin()
		f.top(yield)
	}
}

// First returns the first element that Top yields, or nil.
func (f Fragment) First() *Node {
	for n := range f.Top() {
		if IsElement(n) {
			return n
		}
	}
	return nil
}

// Within is [Inside] for an element that f's Top has yielded.
func (f Fragment) Within(parent *Node) Fragment {
	inner := &list{lease: f.list.lease, notes: contentNotes(parent)}
	for n := range Children(parent) {
		if n.Type == linkNode {
			n = n.FirstChild
		}
		inner.nodes = append(inner.nodes, n)
		inner.folded = inner.folded || isFolded(n)
		if f.list.linked == nil || !hasLinks(n) {
			continue
		}
		if inner.linked == nil {
			inner.linked = map[*Node]bool{}
		}
		inner.linked[n] = true
	}
	return Fragment{inner}
}

func hasLinks(n *Node) bool {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == linkNode || hasLinks(child) {
			return true
		}
	}
	return false
}

// LeafText returns the text of an element that holds no other.
func LeafText(n *Node) (text string, isLeaf bool) {
	if only := n.FirstChild; only != nil && only.NextSibling == nil && IsText(only) {
		return only.Data, true
	}
	var all strings.Builder
	for child := range Children(n) {
		if child.Type == linkNode {
			child = child.FirstChild
		}
		if IsElement(child) || isFold(child) {
			return "", false
		}
		if IsText(child) {
			all.WriteString(child.Data)
		}
	}
	return all.String(), IsElement(n)
}
