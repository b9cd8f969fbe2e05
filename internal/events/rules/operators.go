package rules

import (
	"slices"
	"strings"
)

// node is a plan with its state.
type node struct {
	*plan
	// inputs has a node for each operand, or one for the named event that a leaf stands for.
	inputs []*node
	// waiting holds the occurrences that wait for a partner or for a time.
	waiting *pool
	// forbidden holds the recent occurrences of what a neg forbids.
	forbidden *pool
}

// newNode builds the nodes of a plan. The order in which it makes pools is part of the saved state.
func (r *runner) newNode(p *plan, now int64) *node {
	n := &node{plan: p}
	for _, operand := range p.operands {
		n.inputs = append(n.inputs, r.newNode(operand, now))
	}

	partner := "a partner in " + string(p.op)
	switch p.op {
	case opEvent:
		if p.defined != nil {
			n.inputs = []*node{r.newNode(p.defined, now)}
		} else if !slices.Contains(r.types, p.typeName) {
			r.types = append(r.types, p.typeName)
		}
	case opAt:
		n.waiting = r.newTimerPool(p.scope, "the time of at")
		if moment := p.moment.UnixNano(); moment >= now {
			n.waiting.add(p.scope.blankOccurrence(), leftSide, moment)
		}
	case opAfter:
		n.waiting = r.newTimerPool(p.scope, "the time of after")
	case opPeriodic:
		n.waiting = r.newTimerPool(p.scope, "the end of periodic", p.leftKeys())
	case opSeq:
		n.waiting = r.newPool(p.scope, partner, p.leftKeys())
	case opNeg:
		n.waiting = r.newPool(p.scope, partner, p.leftKeys())
		n.forbidden = r.newPool(p.scope, "a pair of neg to prevent", keysOf(p.operands[2].shapes, p.shapes))
	case opConj, opCauses, opConcurrent:
		n.waiting = r.newPool(p.scope, partner, p.leftKeys(), p.rightKeys())
	}
	return n
}

// leftKeys lets the occurrences of the right operand find those of the left.
func (p *plan) leftKeys() joinKeys { return keysOf(p.operands[0].shapes, p.operands[1].shapes) }

// rightKeys lets the occurrences of the left operand find those of the right.
func (p *plan) rightKeys() joinKeys { return keysOf(p.operands[1].shapes, p.operands[0].shapes) }

// blankOccurrence returns one that has room for the scope's variables, and binds none.
func (s *scope) blankOccurrence() *occurrence {
	return &occurrence{values: make([]string, len(s.variables))}
}

// step returns, in order, the occurrences that end at this instant. A whole instant
// is taken at once because windows and intervals include both their ends.
func (n *node) step(at *instant) []*occurrence {
	var found []*occurrence
	switch n.op {
	case opEvent:
		if n.defined != nil {
			found = n.stepNamedEvent(at)
		} else {
			found = n.stepType(at)
		}
	case opDisj:
		for _, input := range n.inputs {
			found = append(found, input.step(at)...)
		}
	case opAt, opAfter:
		found = n.stepTimer(at)
	case opPeriodic:
		found = n.stepPeriodic(at)
	case opSeq, opNeg:
		found = n.stepOrdered(at)
	default:
		found = n.stepUnordered(at)
	}

	if !n.op.pairs() && n.ownTests != 0 { // the others test as they pair
		found = n.applyTests(found)
	}
	if len(found) > 1 {
		slices.SortStableFunc(found, byLatestEvent)
		found = withoutRepeats(found)
	}
	return found
}

// applyTests drops the occurrences that fail the node's tests. A test that lacks a variable stays pending.
func (n *node) applyTests(found []*occurrence) []*occurrence {
	passed := found[:0]
	for _, o := range found {
		o.pending |= n.ownTests
		if n.scope.decideTests(o) {
			passed = append(passed, o)
		}
	}
	return passed
}

// dueAfter returns when a window or a timer that starts at this instant ends.
func (n *node) dueAfter(at *instant) int64 { return at.time + int64(n.span) }

// stepType matches the instant's events against a type and its arguments.
func (n *node) stepType(at *instant) []*occurrence {
	var found []*occurrence
	for _, a := range at.events {
		if !hasType(a.Event, n.typeName) {
			continue
		}
		o := n.bind(func(b binding) (string, bool) {
			text, has := a.Field(b.field)
			return strings.Clone(text), has // or one short value would keep its whole event in memory
		})
		if o == nil {
			continue
		}
		o.start = at.time
		o.end = at.time
		o.witnesses = []*witness{a.witness}
		found = append(found, o)
	}
	return found
}

// stepNamedEvent carries the occurrences of a named event out of its scope and into the node's.
func (n *node) stepNamedEvent(at *instant) []*occurrence {
	var found []*occurrence
	for _, inner := range n.inputs[0].step(at) {
		o := n.bind(func(b binding) (string, bool) {
			return inner.values[b.parameter], true
		})
		if o == nil {
			continue
		}
		o.start = inner.start
		o.end = inner.end
		o.witnesses = inner.witnesses
		found = append(found, o)
	}
	return found
}

// bind gives the node's variables the values of their fields. It returns nil if a field is
// missing, differs from its literal, or differs from another field that has the same variable.
func (n *node) bind(valueOf func(binding) (text string, has bool)) *occurrence {
	o := n.scope.blankOccurrence()
	for _, b := range n.bindings {
		text, has := valueOf(b)
		if !has {
			return nil
		}
		if !b.isVariable() {
			if text != b.literal {
				return nil
			}
			continue
		}
		if o.bound.has(b.slot) && o.values[b.slot] != text {
			return nil
		}
		o.values[b.slot] = text
		o.bound |= 1 << b.slot
	}
	return o
}

// tick returns an occurrence of no length that rests on what started the timer.
func (e *entry) tick() *occurrence {
	o := *e.occurrence
	o.start = e.due
	o.end = e.due
	return &o
}

// stepTimer is at and after. An at has no input: its one timer is set when the node is made.
func (n *node) stepTimer(at *instant) []*occurrence {
	var found []*occurrence
	for timer := range n.waiting.takeDue(at.time) {
		found = append(found, timer.tick())
	}
	for _, input := range n.inputs {
		for _, o := range input.step(at) {
			n.waiting.add(o, leftSide, n.dueAfter(at))
		}
	}
	return found
}

// maxCatchUp bounds the ticks that one leap of time brings, as after an event dated 1970.
const maxCatchUp = 100_000

// stepPeriodic fires the timers that are due and sets them again. Then it stops and starts timers.
func (n *node) stepPeriodic(at *instant) []*occurrence {
	var found []*occurrence
	for timer := range n.waiting.takeDue(at.time) {
		found = append(found, timer.tick())
		ticksAhead := (at.horizon - at.time) / int64(n.span)
		if ticksAhead > maxCatchUp {
			at.recordEviction(n.waiting, timer.occurrence)
		} else {
			n.waiting.add(timer.occurrence, leftSide, n.dueAfter(at))
		}
	}

	allStarts := n.inputs[0].step(at)
	allEnds := n.inputs[1].step(at)
	for starts, ends := range interleave(allStarts, allEnds) {
		// Ends go first, so that an event that is both does not stop the timer that it starts.
		for _, end := range ends {
			n.stopTimers(end)
		}
		for _, start := range starts {
			n.waiting.add(start, leftSide, n.dueAfter(at))
		}
	}
	return found
}

func (n *node) stopTimers(end *occurrence) {
	for timer := range n.waiting.partners(leftSide, end, oldestFirst) {
		if n.inhibits(end, timer.occurrence) {
			n.waiting.remove(timer)
		}
	}
}

// inhibits reports whether an inhibitor, which agrees with the other occurrence on their shared
// variables, also passes those of its tests that needed the other's.
func (n *node) inhibits(inhibitor, other *occurrence) bool {
	if inhibitor.pending == 0 {
		return true
	}
	withoutTests := *other
	withoutTests.pending = 0
	return n.scope.join(&withoutTests, inhibitor, 0) != nil
}
