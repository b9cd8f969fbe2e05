package xpath

import (
	"hash/maphash"
	"math"
	"slices"
)

// site is a place in an expression whose work a Cache can save. Its address names it.
type site struct {
	// reads is what the result depends on, beside the nodes that go in.
	reads
}

// topic tells apart the questions that one site may ask about the same nodes.
type topic int

const (
	topicValue topic = iota
	topicAnyOne
	topicTextIndex
	topicNumberIndex
	topicDigest
	topicTotals
	topicGroups
)

// question is a piece of work, with all that its result depends on.
type question struct {
	site  *site
	input NodeSet // never empty
	given []Value // other operands, and the values of the site's variables
	key   questionKey
}

// questionKey takes the same time to make however large the question is. So different
// questions may share one, and isSame has the last word.
type questionKey struct {
	topic       topic
	first, last Node
	size        int
	given       uint64
}

// answer is the result of a question. The topic says which field is set.
type answer struct {
	value  Value
	index  index
	digest *digest
	totals *totals
	groups []NodeSet

	size     int      // in bytes, leaving out value
	question question // guarded by the cache's lock
}

func (e *evaluation) ask(s *site, about topic, input NodeSet, operands ...Value) question {
	q := question{site: s, input: input, given: slices.Clone(operands)}
	for _, slot := range s.slots {
		q.given = append(q.given, e.frame.Variable(slot))
	}
	q.key = questionKey{topic: about, first: input[0], last: input[len(input)-1], size: len(input)}
	for _, value := range q.given {
		q.key.given = 31*q.key.given + roughHash(value)
	}
	return q
}

var hashSeed = maphash.MakeSeed()

// roughHash looks only at the ends of a long value.
func roughHash(value Value) uint64 {
	switch value := value.(type) {
	case String:
		text := string(value)
		end := min(len(text), 64)
		return 31*maphash.String(hashSeed, text[:end]) + maphash.String(hashSeed, text[len(text)-end:]) + uint64(len(text))
	case NodeSet:
		if len(value) > 0 {
			return maphash.Comparable(hashSeed, [2]Node{value[0], value[len(value)-1]}) + uint64(len(value))
		}
	case longDecimal:
		return roughHash(String(value))
	case Number, Boolean:
		return maphash.Comparable(hashSeed, math.Float64bits(value.Number()))
	}
	return 0
}

func (e *evaluation) isSame(a, b question) bool {
	return e.isSameSet(a.input, b.input) && slices.EqualFunc(a.given, b.given, e.isSameValue)
}

func (e *evaluation) isSameValue(a, b Value) bool {
	switch a := a.(type) {
	case NodeSet:
		other, is := b.(NodeSet)
		return is && e.isSameSet(a, other)
	case Number:
		// By their bits, NaN is itself and the two zeros differ.
		other, is := b.(Number)
		return is && math.Float64bits(float64(a)) == math.Float64bits(float64(other))
	}
	return a == b
}

// isSameSet is quick for one slice, since a node-set is never changed.
func (e *evaluation) isSameSet(a, b NodeSet) bool {
	if len(a) != len(b) {
		return false
	}
	if len(a) == 0 || &a[0] == &b[0] {
		return true
	}
	e.work += len(a)
	return slices.Equal(a, b)
}

// secondUse is the price of an answer that costs no more to keep than to work out once again.
const secondUse = 1

// recall returns the answer to q, or nil. It builds one only when doing without has cost
// the price, so that building never takes much longer than it would have saved.
// build may return nil to give up.
func (e *evaluation) recall(q question, price int, build func() *answer) *answer {
	a, isDue := e.cache.find(e, q, price)
	if !isDue {
		return a
	}
	if !e.try(func() { a = build() }) || a == nil {
		return nil
	}
	e.cache.store(q, a)
	return a
}

// workBeforeOwnCache spares a small evaluation that was given no cache the cost of making one.
const workBeforeOwnCache = 4096

// pay records work that an answer to q would have saved.
func (e *evaluation) pay(q question, work int) {
	if work < e.few || e.err != nil {
		return
	}
	if e.cache == nil {
		if e.work < workBeforeOwnCache {
			return
		}
		e.cache = NewCache(e.frame.Limits().Meter)
	}
	e.cache.credit(q, work)
}

// isCostly reports whether any work has been recorded for a site.
func (e *evaluation) isCostly(s *site) bool { return e.cache.history(s) != nil }

// remember returns what compute does, which must depend only on input, the operands and
// the site's variables.
func (e *evaluation) remember(s *site, input NodeSet, operands []Value, compute func() Value) Value {
	if s.volatile {
		return compute()
	}
	if e.isCostly(s) {
		build := func() *answer { return &answer{value: compute()} }
		if a := e.recall(e.ask(s, topicValue, input, operands...), secondUse, build); a != nil {
			return a.value
		}
	}
	before := e.work
	value := compute()
	if spent := e.work - before; spent >= e.few {
		e.pay(e.ask(s, topicValue, input, operands...), spent)
	}
	return value
}

// try runs work that the expression may never have come to by itself, such as a predicate
// on nodes that an earlier one would have dropped. So a failure in it is not the expression's.
func (e *evaluation) try(work func()) (succeeded bool) {
	if e.err != nil {
		return false
	}
	work()
	if e.err == nil {
		return true
	}
	if e.ctx.Err() == nil {
		e.err = nil
		e.memos = nil // some may be from after the failure
	}
	return false
}
