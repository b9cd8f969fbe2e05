package xpath

import (
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/weft/weft/internal/xml/xmltree"
)

// A string may be a slice of a longer one, and a node keeps its whole document. This file tells a
// host what memory a value really holds.

// slice returns a part of a text. A small part is copied, or it would keep the rest alive.
func slice(text, part string) String {
	if len(text) > 64 && len(part) < len(text)/4 {
		return String(strings.Clone(part))
	}
	return String(part)
}

// Weight returns the memory that x has taken for its value, if that is kept. It leaves out new documents.
func (v *Evaluator) Weight(x *Expr, value Value) int {
	var original Value
	switch t := x.sliced.(type) {
	case *constant:
		return 0
	case *variable:
		original = v.e.frame.Variable(t.slot)
	}
	switch value := value.(type) {
	case String:
		if original == nil || !isSliceOf(original.String(), string(value)) {
			return len(value)
		}
	case NodeSet:
		whole, _ := original.(NodeSet)
		isSlice := cap(value) > 0 && cap(whole) > 0 && endOf(value) == endOf(whole)
		if !isSlice && v.e.cache.listOf(value) == nil {
			return len(value) * nodeSize
		}
	}
	return 0
}

func isSliceOf(text, part string) bool {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(text)))
	return offset < uintptr(len(text))
}

// slicedBy returns the term that t's value may be a slice of.
func slicedBy(t term) term {
	switch t := t.(type) {
	case *filter:
		return slicedBy(t.set)
	case *call:
		if slices.Contains([]string{"string", "substring", "substring-before", "substring-after"}, t.name) {
			return slicedBy(t.arguments[0])
		}
	}
	return t
}

// Footprint returns about the most memory that a value can keep alive. It leaves out the documents of a [JoinedRoot].
func Footprint(value Value) int {
	nodes, isNodes := value.(NodeSet)
	if text, isText := value.(String); isText {
		return 4 * len(text) // see slice
	}
	if !isNodes {
		return 0
	}
	size := len(nodes) * nodeSize
	for len(nodes) > 0 {
		d := nodes[0].document
		size += d.footprint()
		nodes = nodes[sort.Search(len(nodes), func(i int) bool { return nodes[i].document != d }):]
	}
	return size
}

func (d *document) footprint() int {
	if d.isGiven {
		return 0
	}
	if d.size.Load() == 0 {
		// A builder may have room for twice the nodes that it has used.
		const treeNodeSize = 2 * int(unsafe.Sizeof(xmltree.Node{}))
		size := 0
		Node{document: d, top: -1}.Walk(func(n Node) bool {
			size += treeNodeSize
			if n.tree != nil {
				size += xmltree.OwnSize(n.tree)
			}
			return true
		})
		d.size.Store(int64(size))
	}
	return int(d.size.Load())
}
