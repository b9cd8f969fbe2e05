package xpath

import (
	"slices"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Most steps go from a node or two to a few children or attributes. Their lists are cut from
// one block, since an allocation would cost more than the step.

// largestBlock is in nodes. A list that is kept holds on to its whole block.
const largestBlock = 64

// reserve makes room in e.spare for that many more nodes.
func (e *evaluation) reserve(count int) {
	if cap(e.spare) < count {
		e.blockSize = min(2*e.blockSize+4, largestBlock)
		e.spare = make([]Node, 0, max(count, e.blockSize))
	}
}

// cut gives away the first nodes of e.spare.
func (e *evaluation) cut(count int) NodeSet {
	nodes := e.spare[:count:count]
	e.spare = e.spare[count:count]
	return nodes
}

func (e *evaluation) listOf(n Node) NodeSet {
	e.reserve(1)
	nodes := e.cut(1)
	nodes[0] = n
	return nodes
}

// takeShort takes a step that has no predicates, if that turns out to be less work than is worth a cache.
func (s *step) takeShort(e *evaluation, from ...Node) (_ NodeSet, isTaken bool) {
	allowed := min(e.few, defaultFew)
	if s.axis > attribute || s.bare != nil || len(from) >= allowed {
		return nil, false
	}
	if s.axis == child && len(from) > 1 && !haveFewChildren(from, allowed-len(from)) {
		return nil, false
	}
	found := e.spare
	visits := len(from)
	for _, n := range from {
		if !n.IsWhole() {
			return nil, false
		}
		if n.part != 0 {
			continue
		}
		if s.axis == child {
			for c := n.tree.FirstChild; c != nil && visits < allowed; c = c.NextSibling {
				visits++
				if s.test.matchesTree(c) {
					found = e.extend(found, n.at(c))
				}
			}
			continue
		}
		for i := 0; i < len(n.tree.Attr) && visits < allowed; i++ {
			visits++
			n.part = int32(i + 1)
			if _, declares := xmltree.Declares(n.tree.Attr[i]); !declares && s.test.matches(n, attribute) {
				found = e.extend(found, n)
			}
		}
	}
	if visits == allowed || !e.proceed() {
		return nil, false
	}
	e.work += visits - 1
	found = e.cut(len(found))
	if len(from) > 1 { // of which one may hold another
		found = slices.Clip(InDocumentOrder(found))
	}
	return found, true
}

// extend adds to a list that is at the start of e.spare.
func (e *evaluation) extend(list []Node, n Node) []Node {
	if len(list) == cap(list) {
		e.reserve(2*len(list) + 1)
		list = append(e.spare, list...)
	}
	return append(list, n)
}

// firstOf returns the first node of a path such as name, @id or ".", with no list at all. It
// reports false if there is none nearby, or with mustBeOnly if there may be a second.
func (e *evaluation) firstOf(t term, from Node, mustBeOnly bool) (first Node, isFound bool) {
	p, isPath := t.(*path)
	if !isPath || p.start != nil || len(p.steps) > 1 {
		return first, false
	}
	if len(p.steps) == 0 {
		return from, true
	}
	s := p.steps[0]
	if s.axis > attribute || s.bare != nil || !from.IsWhole() || from.part != 0 {
		return first, false
	}
	left := min(e.few, defaultFew)
	if s.axis == attribute {
		return s.namedAttribute(from, left)
	}
	for c := from.tree.FirstChild; c != nil; c = c.NextSibling {
		e.work++
		left--
		matches := s.test.matchesTree(c)
		switch {
		case left <= 0, matches && isFound:
			return first, false
		case matches && !mustBeOnly:
			return from.at(c), true
		case matches:
			first = from.at(c)
			isFound = true
		}
	}
	return first, isFound
}

// namedAttribute looks among so many, and only for a whole name, which no two can share.
func (s *step) namedAttribute(owner Node, most int) (_ Node, isFound bool) {
	if s.test.kind != xmlquery.ElementNode || s.test.local == "" || s.test.anyNamespace {
		return Node{}, false
	}
	for i := range min(len(owner.tree.Attr), most) {
		if a := &owner.tree.Attr[i]; s.test.matchesName(a.Name.Local, a.NamespaceURI) {
			_, declares := xmltree.Declares(*a)
			owner.part = int32(i + 1)
			return owner, !declares
		}
	}
	return Node{}, false
}

// haveFewChildren spares takeShort from filling a list that it would throw away.
func haveFewChildren(nodes []Node, limit int) bool {
	count := 0
	for _, n := range nodes {
		if !n.IsWhole() {
			return false
		}
		for c := n.tree.FirstChild; c != nil && count < limit; c = c.NextSibling {
			count++
		}
	}
	return count < limit
}
