package rules

import (
	"iter"
	"slices"
	"strings"
)

// node is a plan with its state.
type node struct {
	*plan
	inputs  []*node
	waiting *pool
	// forbidden holds the recent occurrences of what a neg forbids.
	forbidden *pool
}

func (r *runner) node(p *plan, now int64) *node {
	n := &node{plan: p}
	for _, operand := range p.operands {
		n.inputs = append(n.inputs, r.node(operand, now))
	}
	between := func(stored, sought int) side { return sideOf(p.operands[stored].shapes, p.operands[sought].shapes) }
	awaits := "a partner in " + string(p.op)
	switch p.op {
	case opEvent:
		if p.defined != nil {
			n.inputs = []*node{r.node(p.defined, now)}
		} else if !slices.Contains(r.types, p.typeName) {
			r.types = append(r.types, p.typeName)
		}
	case opAt, opAfter:
		n.waiting = r.timer(r.pool(p.scope, "the time of "+string(p.op)))
		if p.op == opAt && p.moment.UnixNano() >= now {
			n.waiting.add(&occurrence{values: make([]string, len(p.scope.variables))}, 0, p.moment.UnixNano())
		}
	case opPeriodic:
		n.waiting = r.timer(r.pool(p.scope, "the end of periodic", between(0, 1)))
	case opSeq:
		n.waiting = r.pool(p.scope, awaits, between(0, 1))
	case opNeg:
		n.waiting = r.pool(p.scope, awaits, between(0, 1))
		n.forbidden = r.pool(p.scope, "a pair of neg to prevent", sideOf(p.operands[2].shapes, p.shapes))
	case opConj, opCauses, opConcurrent:
		n.waiting = r.pool(p.scope, awaits, between(0, 1), between(1, 0))
	}
	return n
}

// step returns, in order, the occurrences that end at this instant. A whole instant
// is taken at once because windows and intervals include both their ends.
func (n *node) step(at *instant) (found []*occurrence) {
	switch n.op {
	case opEvent:
		found = n.match(at)
	case opDisj:
		for _, input := range n.inputs {
			found = append(found, input.step(at)...)
		}
	case opAt, opAfter:
		found = n.delay(at)
	case opPeriodic:
		found = n.repeat(at)
	case opSeq, opNeg:
		found = n.follow(at)
	default:
		found = n.combine(at)
	}
	if !n.op.pairs() && n.own != 0 { // the others test as they pair
		found = slices.DeleteFunc(found, func(o *occurrence) bool {
			o.untested |= n.own
			return !n.scope.passes(o)
		})
	}
	if len(found) > 1 {
		slices.SortStableFunc(found, inOrder)
		found = withoutRepeats(found)
	}
	return found
}

// withoutRepeats makes one occurrence of an event that two branches read alike.
func withoutRepeats(sorted []*occurrence) []*occurrence {
	kept, twins := sorted[:0], 0
	for _, o := range sorted {
		if len(kept) > 0 && !kept[len(kept)-1].isTwin(o) {
			twins = len(kept)
		}
		if !slices.ContainsFunc(kept[twins:], func(k *occurrence) bool { return k.shape == o.shape && slices.Equal(k.values, o.values) }) {
			kept = append(kept, o)
		}
	}
	return kept
}

func (n *node) match(at *instant) (found []*occurrence) {
	if n.defined != nil {
		for _, inner := range n.inputs[0].step(at) {
			if o := n.bind(func(b binding) (string, bool) { return inner.values[b.from], true }); o != nil {
				o.start, o.end, o.witnesses = inner.start, inner.end, inner.witnesses
				found = append(found, o)
			}
		}
		return found
	}
	for _, e := range at.events {
		if !e.is(n.typeName) {
			continue
		}
		// Cloned, or one short value would keep its whole event in memory.
		if o := n.bind(func(b binding) (string, bool) { text, has := e.Field(b.field); return strings.Clone(text), has }); o != nil {
			o.start, o.end, o.witnesses = at.time, at.time, []*witness{e.witness}
			found = append(found, o)
		}
	}
	return found
}

// bind returns nil unless the event has every field, with the values that are asked for.
func (n *node) bind(field func(binding) (string, bool)) *occurrence {
	o := &occurrence{values: make([]string, len(n.scope.variables))}
	for _, b := range n.bindings {
		switch text, has := field(b); {
		case !has, b.to < 0 && text != b.literal, b.to >= 0 && o.bound.has(b.to) && o.values[b.to] != text:
			return nil
		case b.to >= 0:
			o.values[b.to], o.bound = text, o.bound|1<<b.to
		}
	}
	return o
}

// tick returns an occurrence of no length that rests on what started the timer.
func (e *entry) tick() *occurrence {
	o := *e.occurrence
	o.start, o.end = e.due, e.due
	return &o
}

func (n *node) delay(at *instant) (found []*occurrence) {
	for e := range n.waiting.takeDue(at.time) {
		found = append(found, e.tick())
	}
	for _, input := range n.inputs {
		for _, o := range input.step(at) {
			n.waiting.add(o, 0, at.time+int64(n.span))
		}
	}
	return found
}

// maxCatchUp bounds the ticks that one leap of time brings, as after an event dated 1970.
const maxCatchUp = 100_000

func (n *node) repeat(at *instant) (found []*occurrence) {
	for e := range n.waiting.takeDue(at.time) {
		if found = append(found, e.tick()); (at.horizon-at.time)/int64(n.span) > maxCatchUp {
			at.evict(n.waiting, e.occurrence)
		} else {
			n.waiting.add(e.occurrence, 0, at.time+int64(n.span))
		}
	}
	for twins := range interleave(n.inputs[0].step(at), n.inputs[1].step(at)) {
		for _, end := range twins[1] {
			for e := range n.waiting.partners(0, end, false) {
				if n.hinders(end, e.occurrence) {
					n.waiting.remove(e)
				}
			}
		}
		for _, start := range twins[0] {
			n.waiting.add(start, 0, at.time+int64(n.span))
		}
	}
	return found
}

// hinders decides the tests of a hindrance that needed the other's variables.
func (n *node) hinders(hindrance, other *occurrence) bool {
	if hindrance.untested == 0 {
		return true
	}
	bare := *other
	bare.untested = 0
	return n.scope.join(&bare, hindrance, 0) != nil
}

// interleave yields the occurrences of two operands in order, twins together.
func interleave(left, right []*occurrence) iter.Seq[[2][]*occurrence] {
	return func(yield func([2][]*occurrence) bool) {
		for rest := [2][]*occurrence{left, right}; len(rest[0])+len(rest[1]) > 0; {
			var first *occurrence
			if len(rest[1]) == 0 || len(rest[0]) > 0 && inOrder(rest[0][0], rest[1][0]) <= 0 {
				first = rest[0][0]
			} else {
				first = rest[1][0]
			}
			var twins [2][]*occurrence
			for side, list := range rest {
				count := 0
				for count < len(list) && list[count].isTwin(first) {
					count++
				}
				twins[side], rest[side] = list[:count], list[count:]
			}
			if !yield(twins) {
				return
			}
		}
	}
}

// combine is conj, causes and concurrent, whose operands may come in either order.
func (n *node) combine(at *instant) (found []*occurrence) {
	n.waiting.expire(at.time)
	for twins := range interleave(n.inputs[0].step(at), n.inputs[1].step(at)) {
		both := n.pair(twins[1], 0)
		if both == nil {
			both = n.pair(twins[0], 1)
		}
		if both != nil {
			found = append(found, both)
			continue
		}
		for side, list := range twins {
			for _, o := range list {
				n.waiting.add(o, side, at.time+int64(n.span))
			}
		}
	}
	return found
}

// follow is seq and neg.
func (n *node) follow(at *instant) (found []*occurrence) {
	n.waiting.expire(at.time)
	if n.op == opNeg {
		n.forbidden.expire(at.time)
		for _, o := range n.inputs[2].step(at) {
			n.forbidden.add(o, 0, at.time+int64(n.span))
		}
	}
	// Those that begin a pair wait until the instant is over, as none of it follows them.
	var beginnings []*occurrence
	for twins := range interleave(n.inputs[0].step(at), n.inputs[1].step(at)) {
		if both := n.pair(twins[1], 0); both != nil {
			found = append(found, both)
		} else {
			beginnings = append(beginnings, twins[0]...)
		}
	}
	for _, o := range beginnings {
		n.waiting.add(o, 0, at.time+int64(n.span))
	}
	return found
}

// pair finds, and consumes, a partner on that side for one of the twins.
func (n *node) pair(twins []*occurrence, side int) *occurrence {
	for _, o := range twins {
		if o.end-o.start > int64(n.span) {
			continue
		}
		for e := range n.waiting.partners(side, o, n.recent) {
			a, b := e.occurrence, o
			if side == 1 {
				a, b = b, a
			}
			if o.end-e.start > int64(n.span) {
				n.waiting.remove(e)
				continue
			}
			if isRelated := n.relates(a, b); !isRelated && !n.recent && (n.op == opSeq || n.op == opNeg) {
				break // the others ended later still
			} else if !isRelated {
				continue
			}
			if both := n.scope.join(a, b, n.own); both != nil && (n.op != opNeg || !n.isPrevented(e, both)) {
				n.waiting.consume(e)
				return both
			}
		}
	}
	return nil
}

func (n *node) relates(a, b *occurrence) bool {
	switch n.op {
	case opSeq, opNeg:
		return a.end < b.start
	case opCauses:
		return a.causes(b)
	case opConcurrent:
		return !a.causes(b) && !b.causes(a)
	}
	return true
}

// isPrevented looks for what neg forbids, from the pair's first occurrence until now.
func (n *node) isPrevented(first *entry, both *occurrence) bool {
	for x := range n.forbidden.partners(0, both, true) {
		if x.end < first.end {
			break
		}
		if x.isPartOf(first.occurrence) || !n.hinders(x.occurrence, both) {
			continue
		}
		// If it prevents every pair that first could make, later searches need not meet it.
		if x.untested == 0 && (x.bound & sometimes(n.operands[1].shapes)).within(first.bound) {
			n.waiting.remove(first)
		}
		return true
	}
	return false
}
