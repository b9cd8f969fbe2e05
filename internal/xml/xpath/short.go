package xpath

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Most steps go from a node or two to a few children or attributes. Their lists are cut from
// one block, since an allocation would cost more than the step.

// largestBlock is in nodes. A list that is kept holds on to its whole block.
const largestBlock = 128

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
