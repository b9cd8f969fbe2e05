package xpath

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/xml/xmltree"
)

// This is the step that most expressions are made of, and in a large tree most of its time is waiting for memory.

// gathering holds lists that nodes are gathered in, so that only the result is allocated.
var gathering = sync.Pool{New: func() any { return new(NodeSet) }}

// mostGathered keeps one huge list from holding its memory for as long as there is traffic.
const mostGathered = 1 << 16

// namedChildren is a step that is only a name.
func (s *step) namedChildren(e *evaluation, from NodeSet) NodeSet {
	list := gathering.Get().(*NodeSet)
	found := (*list)[:0]
	for batch := range slices.Chunk(from, batchSize) {
		if len(from) >= fetchFrom {
			e.fetched += fetchChildren(batch)
		}
		for _, n := range batch {
			found = s.appendChildren(e, found, n)
		}
	}
	if cap(found) > mostGathered {
		return found
	}
	result := append(NodeSet(nil), found...)
	clear(found)
	*list = found
	gathering.Put(list)
	return result
}

func (s *step) appendChildren(e *evaluation, found NodeSet, n Node) NodeSet {
	switch {
	case !n.IsWhole():
		for top, ok := n.child(forwards); ok && e.proceed(); top, ok = top.sibling(forwards) {
			if s.test.matchesTree(top.tree) {
				found = append(found, top)
			}
		}
	case n.part == 0:
		for c := n.tree.FirstChild; c != nil && e.proceed(); c = c.NextSibling {
			if xmltree.IsElement(c) && s.test.matchesName(c.Data, c.NamespaceURI) {
				found = append(found, n.at(c))
			}
		}
	}
	return found
}

const (
	// fetchFrom is about how many nodes, with their children, no longer stay in the cache.
	fetchFrom       = 256
	batchSize       = 16
	fetchedChildren = 16
)

// fetchChildren brings the first children of some nodes into the processor's cache. Each sibling's address is in the
// one before it, so going through one node's children waits for each in turn. Going across the nodes waits for many at once.
// The result means nothing, but keeps the compiler from leaving out the reads.
func fetchChildren(batch NodeSet) (sum int) {
	var next [batchSize]*xmltree.Node
	for i, n := range batch {
		if n.tree != nil {
			next[i] = n.tree.FirstChild
		}
	}
	for range fetchedChildren {
		before := sum
		for i, c := range next {
			if c != nil {
				sum += 1 + len(c.Data) + len(c.NamespaceURI)
				next[i] = c.NextSibling
			}
		}
		if sum == before {
			break
		}
	}
	return sum
}
