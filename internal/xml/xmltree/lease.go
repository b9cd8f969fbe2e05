package xmltree

import (
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/antchfx/xmlquery"
)

// ErrReleased is the error of reading a Fragment after the Pool that lent its
// nodes was released.
var ErrReleased = errors.New("xmltree: contents were read after their request ended")

// A lease says whether lent nodes may still be read. Each Pool has its own, and
// it is never used again, so it stays released whoever has the memory next.
//
// A nil *lease is that of nodes that were not lent, and never ends.
type lease struct {
	// marker is what the ProcInst field of a lent node points to. It must be the
	// first field, so that stampOf can turn that pointer back into the lease.
	marker xmlquery.ProcInstData

	// state counts the pins, and has releasedBit set once the pool is released.
	// One word holds both, so that a pin and a release cannot miss each other.
	state atomic.Int32
	// kept means that the lease will never be released.
	kept atomic.Bool

	// parts, unless nil, makes this a joint lease, for a fragment with nodes from
	// several pools. It lasts as long as all of them do, and has no state itself.
	parts []*lease

	// skimmed, unless nil, makes this no lease at all, but the stamp of a document's
	// folded nodes. Their lease is that document's.
	skimmed *skimmed
}

const releasedBit = 1 << 30

// stamp returns the value that marks a node as belonging to l. Node is not our
// type and has no spare field, but only a processing instruction uses ProcInst.
func (l *lease) stamp() *xmlquery.ProcInstData {
	if l == nil {
		return nil
	}
	return &l.marker
}

// leaseOf returns the lease that n is stamped with.
func leaseOf(n *Node) *lease {
	if n.Type == xmlquery.ProcessingInstruction {
		// It has no room for a stamp, but came from the same pool as its parent.
		n = n.Parent
	}
	if n == nil {
		return nil
	}
	l := stampOf(n)
	if l != nil && l.skimmed != nil {
		return l.skimmed.lease
	}
	return l
}

func stampOf(n *Node) *lease { return (*lease)(unsafe.Pointer(n.ProcInst)) }

// released reports whether the nodes may no longer be read.
func (l *lease) released() bool {
	if l == nil {
		return false
	}
	for _, part := range l.parts {
		if part.state.Load()&releasedBit != 0 {
			return true
		}
	}
	return l.state.Load()&releasedBit != 0
}

// pin keeps the nodes from being recycled until unpin. If it is too late for
// that, it reports false, and unpin must not be called.
func (l *lease) pin() bool {
	if l == nil {
		return true
	}
	// Count first and look afterwards: either release sees the pin, or we see the release.
	l.addPins(1)
	if l.released() {
		l.addPins(-1)
		return false
	}
	return true
}

func (l *lease) unpin() {
	if l != nil {
		l.addPins(-1)
	}
}

func (l *lease) addPins(delta int32) {
	if l.parts == nil {
		l.state.Add(delta)
	}
	for _, part := range l.parts {
		part.state.Add(delta)
	}
}

// release ends the lease. It reports whether the memory is free to be used
// again, which it is not if something is pinning it or it was released before.
func (l *lease) release() (free bool) {
	return l.state.Or(releasedBit) == 0
}

// join returns a lease that ends as soon as either l or other does.
func (l *lease) join(other *lease) *lease {
	if other == nil || other == l {
		return l
	}
	return l.joinDistinct(other)
}

// joinDistinct is the rare case of join, kept apart so that join is inlined.
func (l *lease) joinDistinct(other *lease) *lease {
	// Leaving out kept leases keeps the result small when a request merges many
	// replies that other requests fetched.
	if other.kept.Load() {
		return l
	}
	if l == nil || l.kept.Load() {
		return other
	}

	parts := slices.Clip(l.members())
	for _, part := range other.members() {
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) == len(l.members()) {
		return l
	}
	return &lease{parts: parts}
}

// members returns the leases of single pools that l stands for.
func (l *lease) members() []*lease {
	if l.parts == nil {
		return []*lease{l}
	}
	return l.parts
}
