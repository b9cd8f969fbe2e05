package xmltree

import "sync"

// Pool lends memory to the trees of one request, and takes it all back at once.
// Nodes are most of what a request allocates, so this spares most collections.
//
// After Release, a Fragment that holds or links to any of its nodes fails with
// [ErrReleased]. A bare *Node cannot be checked, so it must not be kept that long.
// Text is never lent: strings taken from a tree stay good.
//
// The zero value is ready to use, once. A Pool that is nil or already released
// lends nothing, and leaves new trees to the garbage collector.
type Pool struct {
	lease lease

	mu    sync.Mutex
	nodes loan[Node]
	attrs loan[Attr]
}

// slab is the unit in which memory is lent and allocated.
const slab = 256

var (
	freeNodes = sync.Pool{New: func() any { return new([slab]Node) }}
	freeAttrs = sync.Pool{New: func() any { return new([slab]Attr) }}
)

// takeNodes returns room for at least one node, and at most as many as are wanted.
func (p *Pool) takeNodes(wanted int) []Node {
	if p == nil {
		return make([]Node, min(wanted, slab))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.nodes.take(1, wanted, &freeNodes)
}

// takeAttrs returns room for those needed now, and for some of those wanted later.
func (p *Pool) takeAttrs(needed, wanted int) []Attr {
	if p == nil || needed > slab {
		return make([]Attr, max(needed, min(wanted, slab)))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.attrs.take(needed, max(needed, wanted), &freeAttrs)
}

// Keep says that some tree will outlive the request, so Release must take nothing
// back. After Release it is too late, and Keep does nothing.
func (p *Pool) Keep() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.lease.released() {
		p.lease.kept.Store(true)
	}
}

// Release ends every tree that was read or built with p, unless Keep was called.
func (p *Pool) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lease.kept.Load() {
		return
	}
	// Memory that is still being read or written is left to the garbage collector.
	if p.lease.release() {
		p.nodes.giveBack(&freeNodes)
		p.attrs.giveBack(&freeAttrs)
	}
	p.nodes = loan[Node]{}
	p.attrs = loan[Attr]{}
}

// borrow pins the pool for a reader or builder that is about to fill its nodes.
// It returns the lease to stamp them with and to unpin, or nil if p lends nothing.
func (p *Pool) borrow() *lease {
	if p == nil || !p.lease.pin() {
		return nil
	}
	return &p.lease
}

// lender is a Meter whose request has a pool, which may be nil.
type lender interface{ Pool() *Pool }

// poolIn returns the meter's pool if l is its lease, and else nil. The caller has pinned l.
func (l *lease) poolIn(meter Meter) *Pool {
	if owner, lends := meter.(lender); lends && owner.Pool() != nil && l == &owner.Pool().lease {
		return owner.Pool()
	}
	return nil
}

// A loan is the slabs of one type that a Pool has taken.
type loan[T Node | Attr] struct {
	slabs []*[slab]T
	left  int // unused entries at the end of the last slab
}

// take returns between least and most entries, all from one slab.
func (l *loan[T]) take(least, most int, free *sync.Pool) []T {
	if l.left < least {
		l.slabs = append(l.slabs, free.Get().(*[slab]T))
		l.left = slab
	}
	start := slab - l.left
	count := min(most, l.left)
	l.left -= count
	return l.slabs[len(l.slabs)-1][start : start+count]
}

// giveBack erases what was used, so that the next borrower finds zero values.
func (l *loan[T]) giveBack(free *sync.Pool) {
	for i, lent := range l.slabs {
		if i == len(l.slabs)-1 {
			clear(lent[:slab-l.left])
		} else {
			clear(lent[:])
		}
		free.Put(lent)
	}
}
