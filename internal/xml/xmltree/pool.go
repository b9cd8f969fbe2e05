package xmltree

import "sync"

// Pool lends memory to the trees of one request, and takes it all back at once.
// Nodes are most of what a request allocates, so this spares most collections.
// Text is never lent: strings taken from a tree stay good after Release.
// A nil Pool leaves everything to the garbage collector.
type Pool struct {
	mu    sync.Mutex
	nodes loan[Node]
	attrs loan[Attr]
	kept  bool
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

// Keep says that some tree will outlive the request, so Release must take nothing back.
func (p *Pool) Keep() {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.kept = true
	}
}

// Release erases every tree that was read or built with p.
func (p *Pool) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.kept {
		p.nodes.giveBack(&freeNodes)
		p.attrs.giveBack(&freeAttrs)
	}
}

type loan[T Node | Attr] struct {
	slabs []*[slab]T
	left  int // of the last slab
}

func (l *loan[T]) take(least, most int, free *sync.Pool) []T {
	if l.left < least {
		l.slabs, l.left = append(l.slabs, free.Get().(*[slab]T)), slab
	}
	start, count := slab-l.left, min(most, l.left)
	l.left -= count
	return l.slabs[len(l.slabs)-1][start : start+count]
}

func (l *loan[T]) giveBack(free *sync.Pool) {
	for i, lent := range l.slabs {
		if i == len(l.slabs)-1 {
			clear(lent[:slab-l.left])
		} else {
			clear(lent[:])
		}
		free.Put(lent)
	}
	*l = loan[T]{}
}
