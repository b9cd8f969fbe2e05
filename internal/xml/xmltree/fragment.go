package xmltree

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/antchfx/xmlquery"
)

// linkNode is the type of a node that stands for its FirstChild, a subtree of
// another tree. Links let a built element hold shared subtrees without copying
// them. They never leave this package.
const linkNode = xmlquery.NotationNode

// Fragment is a read-only list of nodes. The zero value is empty.
//
// The nodes are shared with the trees that they came from, so their Parent and
// sibling pointers say nothing about their place in the fragment.
//
// If a [Pool] lent any of the nodes, the fragment ends when that pool is released.
// From then on every read fails with [ErrReleased], or, where a method has no
// error to return, shows nothing.
type Fragment struct {
	list *list
}

// list is behind a pointer so that a Fragment is small and comparable.
type list struct {
	nodes  []*Node
	linked map[*Node]bool          // those of nodes that have links below them
	folded bool                    // whether any of nodes is; see Skim
	plain  atomic.Pointer[[]*Node] // nodes with no links or folds, once Nodes has made them
	lease  *lease                  // covers nodes and all that they link to
	notes  []Attr                  // see Notes
}

// Of returns a fragment of nodes that belong to finished trees. If they are lent,
// their pool must not have been released yet.
func Of(nodes ...*Node) Fragment {
	var shared *lease
	for _, n := range nodes {
		shared = shared.join(leaseOf(n))
	}
	return Fragment{&list{nodes: nodes, lease: shared, folded: slices.ContainsFunc(nodes, isFolded)}}
}

// Inside returns the children of an element, which may be nil.
func Inside(parent *Node) Fragment {
	if parent == nil {
		return Fragment{}
	}
	children := slices.Collect(Children(parent))
	return Fragment{&list{nodes: children, lease: leaseOf(parent), folded: isFolded(parent), notes: contentNotes(parent)}}
}

// ElementsInside returns those children of an element, which may be nil, that are elements.
func ElementsInside(parent *Node) Fragment {
	if parent == nil {
		return Fragment{}
	}
	return Fragment{&list{nodes: elementsAmong(Children(parent)), lease: leaseOf(parent), folded: isFolded(parent)}}
}

// Elements returns those of f's nodes that are elements. If f is released, it returns f itself.
func (f Fragment) Elements() Fragment {
	if f.list == nil || f.Pin() != nil {
		return f
	}
	defer f.Unpin()
	return Fragment{&list{nodes: elementsAmong(slices.Values(f.raw())), linked: f.list.linked, lease: f.list.lease, folded: f.list.folded}}
}

func elementsAmong(nodes iter.Seq[*Node]) (elements []*Node) {
	for n := range nodes {
		if isFold(n) {
			n = new(*n)
			n.Type = elementsFoldNode
		}
		if IsElement(n) || isFold(n) {
			elements = append(elements, n)
		}
	}
	return elements
}

// Err returns ErrReleased if f can no longer be read.
func (f Fragment) Err() error {
	if f.list != nil && f.list.lease.released() {
		return ErrReleased
	}
	return nil
}

// Pin keeps f's nodes intact until Unpin, even if their pool is released meanwhile.
// The methods of Fragment pin it themselves; Pin is for code that walks the result
// of Nodes. If it returns ErrReleased, Unpin must not be called.
func (f Fragment) Pin() error {
	if f.list != nil && !f.list.lease.pin() {
		return ErrReleased
	}
	return nil
}

// Unpin undoes one successful Pin.
func (f Fragment) Unpin() {
	if f.list != nil {
		f.list.lease.unpin()
	}
}

// IsEmpty reports whether f has no nodes. It reads none of them, so a released
// fragment does not pass for an empty one.
func (f Fragment) IsEmpty() bool { return len(f.raw()) == 0 }

// HasLinks reports whether f shares subtrees that [Fragment.Nodes] would have to copy.
func (f Fragment) HasLinks() bool { return f.list != nil && f.list.linked != nil }

// raw returns the nodes with their links. To read them, the caller must pin f.
func (f Fragment) raw() []*Node {
	if f.list == nil {
		return nil
	}
	return f.list.nodes
}

// top yields the nodes of raw, with those that a fold stands for in its place.
func (f Fragment) top(yield func(*Node) bool) {
	var scopes Scopes
	for _, n := range f.raw() {
		if !isFold(n) {
			if !yield(n) {
				return
			}
			continue
		}
		// A loop over the iterator itself would move yield to the heap, in every call.
		for _, unfolded := range slices.Collect(scopes.unfold(n, nil)) {
			if !yield(unfolded) {
				return
			}
		}
	}
}

// Nodes returns the nodes for reading. The first call copies any subtrees that built
// elements only link to, and builds what was skimmed. A fragment that is just written
// never pays that.
//
// The nodes are good only as long as f is. See Pin.
func (f Fragment) Nodes(meter Meter) ([]*Node, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	if f.list == nil || f.list.linked == nil && !f.list.folded {
		return f.raw(), nil
	}
	if plain := f.list.plain.Load(); plain != nil {
		return *plain, nil
	}
	return f.makePlain(meter)
}

// makePlain replaces the nodes that have links or folds by ones that have none.
func (f Fragment) makePlain(meter Meter) ([]*Node, error) {
	if err := f.Pin(); err != nil {
		return nil, err
	}
	defer f.Unpin()

	// The copies share attributes that may be lent, so they carry f's lease.
	c := copier{arena: arena{meter: meter, lease: f.list.lease, pool: f.list.lease.poolIn(meter)}}
	plain := make([]*Node, 0, len(f.list.nodes))
	for _, n := range f.list.nodes {
		switch {
		case f.list.linked[n]:
			plain = append(plain, c.moved(n))
		case isFolded(n):
			plain, c.err = appendBuilt(plain, n)
		default:
			plain = append(plain, n)
		}
		if c.err != nil {
			return nil, c.err
		}
	}
	f.list.plain.Store(&plain)
	return plain, nil
}

// Leaves yields the elements that hold nothing but text, each with that text.
// Unlike Nodes, it copies nothing. A released fragment yields nothing.
func (f Fragment) Leaves() iter.Seq2[*Node, string] {
	return func(yield func(*Node, string) bool) {
		if f.Pin() != nil {
			return
		}
		defer f.Unpin()

		for n := range f.top {
			text, isLeaf := LeafText(n)
			if isLeaf && !yield(n, text) {
				return
			}
		}
	}
}

// Detached returns a copy under a new document node. It shares no memory with
// f, so it may be changed, it outlives any pool, and keeping it does not keep whole
// source documents. If f is released, it returns an empty document and ErrReleased.
func (f Fragment) Detached(meter Meter) (*Node, error) {
	document := &Node{Type: xmlquery.DocumentNode}
	if err := f.Pin(); err != nil {
		return document, err
	}
	defer f.Unpin()

	c := copier{arena: arena{meter: meter}, detach: true}
	document.Attr = c.detachAttrs(f.Notes().attrs)
	for _, n := range f.raw() {
		if c.err == nil {
			c.add(document, n, true)
		}
	}
	return document, c.err
}

// SoleElement returns f's one element, if nothing but white space and comments
// stands beside it. If f is released, it returns f itself and false, so that a caller
// who goes on to read the result gets ErrReleased.
func (f Fragment) SoleElement() (Fragment, bool) {
	if f.Pin() != nil {
		return f, false
	}
	defer f.Unpin()

	var sole *Node
	for n := range f.top {
		switch {
		case IsElement(n) && sole == nil:
			sole = n
		case IsElement(n), IsText(n) && TrimSpace(n.Data) != "":
			return Fragment{}, false
		}
	}
	if sole == nil {
		return Fragment{}, false
	}
	return Fragment{&list{nodes: []*Node{sole}, linked: f.list.linked, folded: isFolded(sole), lease: f.list.lease}}, true
}
