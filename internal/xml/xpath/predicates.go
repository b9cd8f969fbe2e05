package xpath

import (
	"cmp"
	"slices"
)

// stage is a predicate that depends on position, with the conditions that come after it and
// do not. Stages are how predicates are applied to a long list without a visit to each node.
// The first stage has no such predicate.
type stage struct {
	site       // of the list that bounds are applied to
	positional term
	// bounds, unless nil, do the work of positional, along with any conditions taken from it.
	bounds []bound

	conditions []*condition // as they were written
	byRank     []*condition
	// limit, unless zero, is how many nodes the next stage can look at. They are the
	// first ones, or with fromEnd the last.
	limit   int
	fromEnd bool
}

// condition is a predicate, or one side of its "and", in which position does not matter.
type condition struct {
	site
	test term
	// lookups, unless nil, find the nodes that may meet it by index. With isExact, all of those do.
	lookups []*lookup
	isExact bool
}

// stagesOf plans a list of predicates.
func stagesOf(predicates []term) []*stage {
	stages := []*stage{{}}
	for _, predicate := range predicates {
		last := stages[len(stages)-1]
		tests := operandsOf("and", predicate)
		if dependsOnPosition(predicate) {
			last.limitTo(predicate)
			last = &stage{positional: predicate}
			last.bounds, tests = splitBounds(predicate)
			stages = append(stages, last)
		}
		for _, test := range tests {
			last.conditions = append(last.conditions, newCondition(test))
		}
	}
	for _, s := range stages {
		s.byRank = slices.Clone(s.conditions)
		slices.SortStableFunc(s.byRank, func(a, b *condition) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	return stages
}

func (st *stage) limitTo(next term) {
	st.limit = highestPosition(next)
	if isCallOf("last", next) {
		st.limit = 1
		st.fromEnd = true
	}
}

func newCondition(test term) *condition {
	c := &condition{test: test}
	c.reads = readsOf(test)
	if c.isFixed() {
		return c // one list of the nodes that meet it is smaller than an index
	}
	c.lookups, c.isExact = lookupsOf(test)
	if c.lookups != nil {
		// What the probes read is covered by their values.
		c.reads = reads{}
		for _, l := range c.lookups {
			c.add(l.key)
		}
	}
	return c
}

// rank puts first the conditions whose results are likeliest to be wanted again.
func (c *condition) rank() int {
	switch {
	case c.lookups != nil:
		return 1
	case c.isFixed():
		return 0
	}
	return 2
}

// selection says how much of a list is wanted, and how its positions are counted.
type selection struct {
	way    direction
	anyOne bool
}

// applyStages returns the nodes that pass all the stages.
func (e *evaluation) applyStages(nodes NodeSet, stages []*stage, want selection) NodeSet {
	s := e.narrow(nodes, stages[0])
	found := s.finish(e, s.nodes, stages, want)
	s.settle(e)
	return found
}

// sieve is a stage's conditions part of the way through a list.
type sieve struct {
	nodes NodeSet // those that the cache could not rule out
	rest  []term  // the conditions that they have yet to meet
	// unanswered are the questions that would have spared the rest, and scanned counts
	// the nodes that were tested for want of them.
	unanswered []question
	scanned    int
}

// narrow applies those of a stage's conditions that the cache can answer.
func (e *evaluation) narrow(nodes NodeSet, st *stage) *sieve {
	s := &sieve{nodes: nodes}
	var answered []*condition
	for _, c := range st.byRank {
		if len(s.nodes) < e.few {
			break
		}
		w := e.windowOn(s.nodes)
		found, isKnown := c.recall(e, s, w.whole)
		if !isKnown {
			continue
		}
		s.nodes = w.cut(found)
		if c.lookups == nil || c.isExact {
			answered = append(answered, c)
		}
	}
	// In their own order, the rest see no node that an earlier condition guards them from.
	for _, c := range st.conditions {
		if !slices.Contains(answered, c) {
			s.rest = append(s.rest, c.test)
		}
	}
	return s
}

// recall returns the nodes that meet c, or its lookups, if the cache can tell.
func (c *condition) recall(e *evaluation, s *sieve, nodes NodeSet) (found NodeSet, isKnown bool) {
	if c.lookups != nil {
		return c.lookUp(e, s, nodes)
	}
	if c.volatile {
		return nil, false
	}
	q := e.ask(&c.site, topicValue, nodes)
	a := e.recall(q, len(nodes), func() *answer {
		alone := sieve{rest: []term{c.test}}
		return &answer{value: alone.scan(e, nodes, forwards, 0)}
	})
	if a == nil {
		s.unanswered = append(s.unanswered, q)
		return nil, false
	}
	return a.value.(NodeSet), true
}

// finish takes some of the sieve's nodes through the rest of the first stage, and through the later ones.
func (s *sieve) finish(e *evaluation, nodes NodeSet, stages []*stage, want selection) NodeSet {
	way := want.way
	limit := stages[0].limit
	if stages[0].fromEnd {
		way = !way
	}
	if want.anyOne && len(stages) == 1 {
		limit = 1
	}
	nodes = s.scan(e, nodes, way, limit)
	if len(stages) == 1 || len(nodes) == 0 {
		return nodes
	}
	return e.applyStages(stages[1].choose(e, nodes, want.way), stages[1:], want)
}

// scan tests nodes one by one, from one end. It may stop once limit have passed, unless that is zero.
func (s *sieve) scan(e *evaluation, nodes NodeSet, way direction, limit int) (passed NodeSet) {
	if len(s.rest) == 0 {
		return nodes
	}
	for i := 0; i < len(nodes) && e.proceed() && (limit == 0 || len(passed) < limit); i++ {
		n := nodes[i]
		if way == backwards {
			n = nodes[len(nodes)-1-i]
		}
		s.scanned++
		if e.allHold(s.rest, n) {
			passed = append(passed, n)
		}
	}
	if way == backwards {
		slices.Reverse(passed)
	}
	return passed
}

func (s *sieve) settle(e *evaluation) {
	for _, q := range s.unanswered {
		e.pay(q, s.scanned)
	}
}
