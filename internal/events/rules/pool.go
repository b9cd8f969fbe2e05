package rules

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// pool holds occurrences that wait for a partner or a time.
//
// Every entry is in one list, in the order of adding. A pool has one window, so what came first
// is due first, and the list does the work of a timer heap. An entry is also in some buckets
// of a hash index, which finds partners by the values of shared variables in constant time.
type pool struct {
	scope *scope
	// awaits is what the entries wait for, as a verdict says it.
	awaits string
	keys   [2]joinKeys // by side
	index  map[string]*bucket

	oldest, newest *entry
	added          uint64 // numbers the entries
	weight         int    // of all entries
	scratch        []byte // for keyOf
}

// side is the operand that an entry came from. A pool with one kind of entry uses leftSide.
// The numbers are part of the saved state.
type side int

const (
	leftSide side = iota
	rightSide
)

// The orders in which partners can give entries.
const (
	oldestFirst = false
	newestFirst = true
)

// never is the due time of what waits for no time.
const never = math.MaxInt64

// joinKeys says how one side of a pool is indexed. Two occurrences must agree on the variables that
// both bind, and with disj those differ from one pair to the next. So there may be several sets of each.
type joinKeys struct {
	// stored is the sets of variables that the entries may bind.
	stored []bitSet
	// probing is the sets of variables that an occurrence may bind when it looks for a partner.
	probing []bitSet
}

func keysOf(stored, probing []shape) joinKeys {
	return joinKeys{stored: distinctBound(stored), probing: distinctBound(probing)}
}

func distinctBound(shapes []shape) []bitSet {
	var sets []bitSet
	for _, shape := range shapes {
		if !slices.Contains(sets, shape.bound) {
			sets = append(sets, shape.bound)
		}
	}
	return sets
}

// entry is an occurrence in a pool.
type entry struct {
	*occurrence
	side         side
	due          int64
	number       uint64
	older, newer *entry
	links        []link // one for each bucket that it is in
}

// bucket lists the entries that have the same values for a set of variables.
type bucket struct {
	key            string
	oldest, newest *link
}

// link is an entry's place in the list of one bucket.
type link struct {
	entry        *entry
	bucket       *bucket
	older, newer *link
}

// keyOf names the bucket of the entries that bind the stored variables, and have these values
// for the shared ones. The key is good until the next call.
func (p *pool) keyOf(from side, stored, shared bitSet, values []string) []byte {
	key := p.scratch[:0]
	key = append(key, byte(from))
	key = binary.AppendUvarint(key, uint64(stored))
	key = binary.AppendUvarint(key, uint64(shared))
	for slot := range shared.members() {
		key = appendCounted(key, values[slot])
	}
	p.scratch = key
	return key
}

// add puts an occurrence at the end of the list, so it must be due no sooner than the others.
func (p *pool) add(o *occurrence, from side, due int64) {
	p.added++
	e := &entry{occurrence: o, side: from, due: due, number: p.added, older: p.newest}
	if p.newest == nil {
		p.oldest = e
	} else {
		p.newest.newer = e
	}
	p.newest = e
	p.weight += o.weight()
	p.addToIndex(e)
}

func (p *pool) addAll(all []*occurrence, from side, due int64) {
	for _, o := range all {
		p.add(o, from, due)
	}
}

// addToIndex files an entry once for each set of variables that it may share with a partner.
func (p *pool) addToIndex(e *entry) {
	probing := p.keys[e.side].probing
	// Buckets point into this slice, so it must never grow past its capacity.
	e.links = make([]link, 0, len(probing))
	for i, variables := range probing {
		shared := variables & e.bound
		isFiled := slices.ContainsFunc(probing[:i], func(earlier bitSet) bool {
			return earlier&e.bound == shared
		})
		if isFiled {
			continue
		}

		key := p.keyOf(e.side, e.bound, shared, e.values)
		b := p.index[string(key)]
		if b == nil {
			b = &bucket{key: string(key)}
			p.index[b.key] = b
		}
		e.links = append(e.links, link{entry: e, bucket: b})
		b.push(&e.links[len(e.links)-1])
	}
}

func (b *bucket) push(l *link) {
	l.older = b.newest
	if b.newest == nil {
		b.oldest = l
	} else {
		b.newest.newer = l
	}
	b.newest = l
}

func (b *bucket) unlink(l *link) {
	if l.older == nil {
		b.oldest = l.newer
	} else {
		l.older.newer = l.newer
	}
	if l.newer == nil {
		b.newest = l.older
	} else {
		l.newer.older = l.older
	}
}

// remove takes an entry out of the list and the index.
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

	for i := range e.links {
		l := &e.links[i]
		l.bucket.unlink(l)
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

// partners yields the entries of a side that agree with o on their shared variables. They may lie
// in several buckets, whose lists it merges. The caller may remove the one that it has just been given.
func (p *pool) partners(from side, o *occurrence, isNewestFirst bool) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		cursors := make([]*link, 0, 4) // small enough to stay on the stack
		cursors = p.appendCursors(cursors, from, o, isNewestFirst)
		for len(cursors) > 0 {
			i := nextCursor(cursors, isNewestFirst)
			current := cursors[i]

			// The cursor moves on before the caller can remove the entry.
			if isNewestFirst {
				cursors[i] = current.older
			} else {
				cursors[i] = current.newer
			}
			if cursors[i] == nil {
				cursors = slices.Delete(cursors, i, i+1)
			}
			if !yield(current.entry) {
				return
			}
		}
	}
}

// appendCursors adds the first link to read of each bucket that holds partners of o.
func (p *pool) appendCursors(cursors []*link, from side, o *occurrence, isNewestFirst bool) []*link {
	for _, stored := range p.keys[from].stored {
		key := p.keyOf(from, stored, stored&o.bound, o.values)
		b := p.index[string(key)]
		if b == nil {
			continue
		}
		if isNewestFirst {
			cursors = append(cursors, b.newest)
		} else {
			cursors = append(cursors, b.oldest)
		}
	}
	return cursors
}

// nextCursor returns the index of the cursor whose entry is the oldest, or the newest.
func nextCursor(cursors []*link, isNewestFirst bool) int {
	best := 0
	for i := 1; i < len(cursors); i++ {
		isNewer := cursors[i].entry.number > cursors[best].entry.number
		if isNewer == isNewestFirst {
			best = i
		}
	}
	return best
}

// hasPartner reports whether partners would yield anything.
func (p *pool) hasPartner(from side, o *occurrence) bool { return p.oldestPartner(from, o) != nil }

// oldestPartner returns nil if there is none.
func (p *pool) oldestPartner(from side, o *occurrence) *entry {
	for e := range p.partners(from, o, oldestFirst) {
		return e
	}
	return nil
}

// due returns when the first entry is due, or never.
func (p *pool) due() int64 {
	if p.oldest == nil {
		return never
	}
	return p.oldest.due
}

// takeDue removes and yields the entries that are due by then.
func (p *pool) takeDue(by int64) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for p.oldest != nil && p.oldest.due <= by {
			e := p.oldest
			p.remove(e)
			if !yield(e) {
				return
			}
		}
	}
}

// expire drops the entries whose windows have closed. A window includes its end.
func (p *pool) expire(now int64) {
	for p.due() < now {
		p.remove(p.oldest)
	}
}
