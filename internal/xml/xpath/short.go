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
func (s *step) takeShort(e *evaluation, from NodeSet) (found NodeSet, isTaken bool) {
	left := min(e.few, defaultFew) - len(from)
	if s.axis > attribute || s.bare != nil || left <= 0 {
		return nil, false
	}
	allowed := left
	found = e.spare
	keep := func(n Node) {
		if len(found) == cap(found) {
			e.reserve(2*len(found) + 1)
			found = append(e.spare, found...) //nolint:gocritic // it moves to the new block
		}
		found = append(found, n)
	}
	for _, n := range from {
		switch {
		case n.tree == nil:
			return nil, false
		case n.part != 0:
		case s.axis == attribute:
			for i := 0; i < len(n.tree.Attr) && left > 0; i++ {
				left--
				n.part = int32(i + 1)
				if _, declares := xmltree.Declares(n.tree.Attr[i]); !declares && s.test.matches(n, attribute) {
					keep(n)
				}
			}
		default:
			for c := n.tree.FirstChild; c != nil && left > 0; c = c.NextSibling {
				left--
				if s.test.matchesTree(c) {
					keep(n.at(c))
				}
			}
		}
	}
	e.work += allowed - left
	if left == 0 || !e.proceed() {
		return nil, false
	}
	found = e.cut(len(found))
	if len(from) > 1 { // of which one may hold another
		found = slices.Clip(InDocumentOrder(found))
	}
	return found, true
}
