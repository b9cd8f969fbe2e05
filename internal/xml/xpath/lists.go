package xpath

import (
	"slices"
	"sort"
)

// list is a long node-set that a Cache holds.
//
// Many node-sets are slices of one: a row's earlier siblings are a slice of all the rows.
// Each row has a different slice, so there is no use in remembering what comes of it.
// Work is done on the whole list instead, once, and each row cuts out its part of the result.
type list struct {
	nodes NodeSet
	// flat means that none of the nodes holds another.
	flat bool
}

// endOf returns an address that all slices of one array share. nodes must not be empty.
func endOf(nodes NodeSet) *Node { return &nodes[:cap(nodes)][cap(nodes)-1] }

// addList takes over nodes, and returns the slice to use for them. The caller holds the lock.
func (c *Cache) addList(nodes NodeSet) NodeSet {
	if len(nodes) < c.few {
		return nodes
	}
	l := &list{nodes: slices.Clip(nodes), flat: true}
	for i := 1; i < len(nodes) && l.flat; i++ {
		l.flat = !nodes[i-1].holds(nodes[i])
	}
	if c.lists == nil {
		c.lists = map[*Node]*list{}
	}
	c.lists[endOf(l.nodes)] = l
	return l.nodes
}

// listOf returns the list that nodes is a long slice of, or nil. The cache may be nil.
func (c *Cache) listOf(nodes NodeSet) *list {
	if c == nil || len(nodes) < c.few {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listOfLocked(nodes)
}

func (c *Cache) listOfLocked(nodes NodeSet) *list {
	if len(nodes) == 0 {
		return nil
	}
	return c.lists[endOf(nodes)]
}

// window is a node-set, seen as whole[from:to].
type window struct {
	whole    NodeSet
	from, to int
	flat     bool // true only if whole is known to be
}

// windowOn places nodes in the list that they were cut from. Any other node-set is its own whole.
func (e *evaluation) windowOn(nodes NodeSet) window {
	l := e.cache.listOf(nodes)
	if l == nil {
		return window{whole: nodes, to: len(nodes)}
	}
	from := len(l.nodes) - cap(nodes)
	return window{whole: l.nodes, from: from, to: from + len(nodes), flat: l.flat}
}

func (w window) isPartial() bool { return w.to-w.from < len(w.whole) }

// cut takes nodes that were found at or below those of the whole, and returns the ones that
// belong to the window. If any is below, the whole must be flat.
func (w window) cut(found NodeSet) NodeSet {
	if w.to < len(w.whole) {
		found = found[:found.CountBefore(w.whole[w.to])]
	}
	if w.from > 0 {
		found = found[found.CountBefore(w.whole[w.from]):]
	}
	return found
}

// CountBefore returns how many of the nodes come before n.
func (s NodeSet) CountBefore(n Node) int {
	count, _ := slices.BinarySearchFunc(s, n, documentOrder)
	return count
}

// after returns the nodes that come after n and after all that it holds.
func (s NodeSet) after(n Node) NodeSet {
	first := sort.Search(len(s), func(i int) bool {
		return documentOrder(s[i], n) > 0 && !n.holds(s[i])
	})
	return s[first:]
}

// Contains reports whether n is among the nodes.
func (s NodeSet) Contains(n Node) bool {
	_, found := slices.BinarySearchFunc(s, n, documentOrder)
	return found
}

// holds reports whether n is an ancestor of other.
func (n Node) holds(other Node) bool {
	for more := true; more && documentOrder(n, other) < 0; {
		other, more = other.Parent()
		if other == n {
			return true
		}
	}
	return false
}
