package xpath

import (
	"cmp"
	"math"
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

// bound is "position() operator value", where the value is the same at every position.
type bound struct {
	operator  string // empty for a predicate that is only the value, as [3] is
	value     term
	readsRoot bool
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

func (s *stage) limitTo(next term) {
	s.limit = highestPosition(next)
	if isCallOf("last", next) {
		s.limit = 1
		s.fromEnd = true
	}
}

// mirrored gives the comparison that means the same when its operands change places.
var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// splitBounds divides a positional predicate into bounds and other tests. It returns
// neither if the predicate uses position in any other way.
func splitBounds(predicate term) (bounds []bound, tests []term) {
	isUniform := func(t term) bool { return needsOf(t)&^needsSize == 0 }
	add := func(operator string, value term) {
		bounds = append(bounds, bound{operator: operator, value: value, readsRoot: readsOf(value).root})
	}
	if isUniform(predicate) {
		add("", predicate)
		return bounds, nil
	}
	if kindOf(predicate) != kindBoolean {
		return nil, nil
	}
	for _, test := range operandsOf("and", predicate) {
		b, isBinary := test.(*binary)
		compares := isBinary && mirrored[b.operator] != ""
		switch {
		case needsOf(test)&^needsNode == 0:
			tests = append(tests, test)
		case compares && isCallOf("position", b.left) && isUniform(b.right):
			add(b.operator, b.right)
		case compares && isCallOf("position", b.right) && isUniform(b.left):
			add(mirrored[b.operator], b.left)
		default:
			return nil, nil
		}
	}
	return bounds, tests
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

// choose applies the stage's positional predicate.
func (st *stage) choose(e *evaluation, nodes NodeSet, way direction) NodeSet {
	from, to, isKnown := st.span(e, nodes)
	if !isKnown {
		nodes = slices.Clone(nodes)
		if way == backwards {
			slices.Reverse(nodes)
		}
		nodes = e.keep(nodes, []term{st.positional})
		if way == backwards {
			slices.Reverse(nodes)
		}
		return nodes
	}
	if to-from >= e.few && e.cache.listOf(nodes) == nil {
		// Later work can share its results only between slices of a list that the cache holds.
		nodes = e.remember(&st.site, nodes, nil, func() Value {
			e.work += len(nodes)
			return nodes
		}).(NodeSet)
	}
	if way == backwards {
		return nodes[len(nodes)-to : len(nodes)-from]
	}
	return nodes[from:to]
}

// span returns the slice of the positions that is within the stage's bounds.
func (st *stage) span(e *evaluation, nodes NodeSet) (from, to int, isKnown bool) {
	first := 1.0
	last := float64(len(nodes))
	for _, b := range st.bounds {
		var value Value
		evaluate := func() { value = b.value.eval(e, focus{node: nodes[0], size: len(nodes)}) }
		if b.readsRoot && !nodes.isInOneDocument() || !e.try(evaluate) {
			return 0, 0, false
		}
		least, greatest, isRange := b.positions(e, value)
		if !isRange {
			return 0, 0, false
		}
		first = max(first, least)
		last = min(last, greatest)
	}
	if first <= last { // and neither is NaN
		return int(first) - 1, int(last), st.bounds != nil
	}
	return 0, 0, true
}

// positions returns the range that b allows when it has that value.
func (b bound) positions(e *evaluation, value Value) (least, greatest float64, isRange bool) {
	_, isNumber := value.(Number)
	_, isBoolean := value.(Boolean)
	nodes, _ := value.(NodeSet)
	switch {
	case b.operator == "" && !isNumber && value.Boolean():
		return 1, math.Inf(1), true
	case b.operator == "" && !isNumber:
		return 1, 0, true
	case isBoolean || len(nodes) > 1:
		return 0, 0, false
	}
	x := e.toNumber(value)
	switch b.operator {
	case "<":
		return 1, math.Ceil(x) - 1, true
	case "<=":
		return 1, math.Floor(x), true
	case ">":
		return math.Floor(x) + 1, math.Inf(1), true
	case ">=":
		return math.Ceil(x), math.Inf(1), true
	}
	return math.Ceil(x), math.Floor(x), true
}
