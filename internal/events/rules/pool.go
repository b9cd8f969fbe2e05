package rules

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// pool holds occurrences that wait for a partner or a time. It finds partners by the
// values of shared variables, in constant time. A pool has one window, so what came
// first is due first, and a list does the work of a timer heap.
type pool struct {
	scope *scope
	// awaits is what the entries wait for, as a verdict says it.
	awaits string
	sides  [2]side
	index  map[string]*bucket

	oldest, newest *entry
	added          uint64
	weight         int
	key            []byte
}

// side is the sets of variables that one operand's entries may bind, and those that
// they may be looked up by.
type side struct{ stored, sought []set }

func sideOf(stored, sought []shape) (s side) {
	distinct := func(shapes []shape) (sets []set) {
		for _, shape := range shapes {
			if !slices.Contains(sets, shape.bound) {
				sets = append(sets, shape.bound)
			}
		}
		return sets
	}
	return side{distinct(stored), distinct(sought)}
}

type entry struct {
	*occurrence
	side         int
	due          int64
	number       uint64
	older, newer *entry
	links        []link
}

// bucket lists the entries that have the same values for a set of variables.
type bucket struct {
	key            string
	oldest, newest *link
}

type link struct {
	entry        *entry
	bucket       *bucket
	older, newer *link
}

const never = math.MaxInt64

func (p *pool) keyOf(side int, stored, shared set, values []string) []byte {
	key := binary.AppendUvarint(binary.AppendUvarint(append(p.key[:0], byte(side)), uint64(stored)), uint64(shared))
	for slot := range shared.members() {
		key = append(binary.AppendUvarint(key, uint64(len(values[slot]))), values[slot]...)
	}
	p.key = key
	return key
}

func (p *pool) add(o *occurrence, side int, due int64) {
	sought := p.sides[side].sought
	p.added++
	e := &entry{occurrence: o, side: side, due: due, number: p.added, older: p.newest, links: make([]link, 0, len(sought))}
	if p.newest == nil {
		p.oldest = e
	} else {
		p.newest.newer = e
	}
	p.newest, p.weight = e, p.weight+o.weight()
	for i, by := range sought {
		if slices.ContainsFunc(sought[:i], func(earlier set) bool { return earlier&o.bound == by&o.bound }) {
			continue
		}
		key := p.keyOf(side, o.bound, by&o.bound, o.values)
		b := p.index[string(key)]
		if b == nil {
			b = &bucket{key: string(key)}
			p.index[b.key] = b
		}
		e.links = append(e.links, link{entry: e, bucket: b, older: b.newest})
		l := &e.links[len(e.links)-1]
		if b.newest == nil {
			b.oldest = l
		} else {
			b.newest.newer = l
		}
		b.newest = l
	}
}

func (p *pool) remove(e *entry) {
	if e.older == nil {
		p.oldest = e.newer
	} else {
		e.older.newer = e.newer
	}
	if e.newer == nil {
		p.newest = e.older
	} else {
		e.newer.older = e.older
	}
	for _, l := range e.links {
		if l.older == nil {
			l.bucket.oldest = l.newer
		} else {
			l.older.newer = l.newer
		}
		if l.newer == nil {
			l.bucket.newest = l.older
		} else {
			l.newer.older = l.older
		}
		if l.bucket.oldest == nil {
			delete(p.index, l.bucket.key)
		}
	}
	p.weight -= e.weight()
}

// consume removes an entry with its twins, which were added beside it.
func (p *pool) consume(e *entry) {
	for e.older != nil && e.older.isTwin(e.occurrence) {
		p.remove(e.older)
	}
	for e.newer != nil && e.newer.isTwin(e.occurrence) {
		p.remove(e.newer)
	}
	p.remove(e)
}

// partners yields the entries of a side that agree with o on their shared variables.
// The caller may remove the one that it has just been given.
func (p *pool) partners(side int, o *occurrence, newestFirst bool) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		cursors := make([]*link, 0, 4)
		for _, stored := range p.sides[side].stored {
			if b := p.index[string(p.keyOf(side, stored, stored&o.bound, o.values))]; b != nil && newestFirst {
				cursors = append(cursors, b.newest)
			} else if b != nil {
				cursors = append(cursors, b.oldest)
			}
		}
		for len(cursors) > 0 {
			best := 0
			for i, l := range cursors {
				if i > 0 && (l.entry.number > cursors[best].entry.number) == newestFirst {
					best = i
				}
			}
			l := cursors[best]
			if cursors[best] = l.newer; newestFirst {
				cursors[best] = l.older
			}
			if cursors[best] == nil {
				cursors = slices.Delete(cursors, best, best+1)
			}
			if !yield(l.entry) {
				return
			}
		}
	}
}

func (p *pool) due() int64 {
	if p.oldest == nil {
		return never
	}
	return p.oldest.due
}

// takeDue removes and yields the entries that are due by then.
func (p *pool) takeDue(by int64) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e := p.oldest; e != nil && e.due <= by; e = p.oldest {
			if p.remove(e); !yield(e) {
				return
			}
		}
	}
}

// expire drops the entries whose windows have closed.
func (p *pool) expire(now int64) {
	for p.due() < now {
		p.remove(p.oldest)
	}
}
