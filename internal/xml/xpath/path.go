package xpath

import (
	"slices"

	"github.com/antchfx/xmlquery"
)

// path applies steps to start, or to the context node if start is nil.
type path struct {
	start term
	steps []*step
}

// step is an axis, a node test and predicates.
type step struct {
	axis axis
	test nodeTest
	// filters are the leading predicates that do not depend on position. They
	// are applied as the axis is walked.
	filters []term
	// positional are the other predicates, which need the list of nodes that pass filters.
	positional []term
	// limit, unless zero, is how many of that list can matter, as 1 for a[1].
	limit int

	stepPlan
}

// filter is a node-set with predicates.
type filter struct {
	set        term
	predicates []term

	site
	stages []*stage
}

func newFilter(set term, predicates []term) *filter {
	t := &filter{set: set, predicates: predicates, stages: stagesOf(predicates)}
	t.reads = readsOf(predicates...)
	return t
}

// rootTerm is "/".
type rootTerm struct{}

func (rootTerm) eval(_ *evaluation, f focus) Value { return NodeSet{f.node.Root()} }

func (p *path) eval(e *evaluation, f focus) Value { return p.nodes(e, f, false) }

// nodes returns what the path selects. With anyOne, the caller asks only whether
// that is empty, so the last step may stop at its first node.
func (p *path) nodes(e *evaluation, f focus, anyOne bool) NodeSet {
	if p.start == nil && len(p.steps) == 1 { // the commonest path needs no list to start from
		if nodes, isTaken := p.steps[0].takeShort(e, f.node); isTaken && (len(nodes) > 0 || !e.isWatched()) {
			return nodes
		}
	}
	var nodes NodeSet
	switch p.start.(type) {
	case nil:
		nodes = e.listOf(f.node)
	case rootTerm:
		nodes = e.listOf(f.node.Root())
	default:
		nodes = e.nodes(p.start, f, "a path")
	}
	flat := len(nodes) <= 1
	for i := 0; i < len(p.steps) && len(nodes) > 0; i++ {
		s := p.steps[i]
		from := nodes
		var isTaken bool
		if nodes, isTaken = s.takeShort(e, from...); !isTaken {
			nodes = s.take(e, origin{nodes: from, flat: flat}, anyOne && i == len(p.steps)-1)
		}
		flat = flat && s.axis.staysOrdered()
		if len(nodes) == 0 {
			s.advise(e, from)
		}
	}
	return nodes
}

// walk takes the step along the tree, with no help from a cache.
func (s *step) walk(e *evaluation, from origin, anyOne bool) (found NodeSet) {
	switch {
	case len(s.positional) > 0:
		found = s.fromEach(e, from.nodes)
	case s.isBareName() && !anyOne:
		found = s.namedChildren(e, from.nodes)
	case s.axis == attribute && len(s.filters) == 0 && !anyOne:
		found = s.attributes(e, from.nodes)
	default:
		found = s.fromAll(e, from.nodes, anyOne)
	}
	// Starting nodes that lead nowhere are work too.
	e.work += len(from.nodes) - 1
	// Children of nodes that do not hold one another are found in document order.
	if from.flat && s.axis.staysOrdered() {
		return found
	}
	return InDocumentOrder(found)
}

// isBareName reports whether s selects child elements by name, with no filters.
func (s *step) isBareName() bool {
	return s.axis == child && s.test.kind == xmlquery.ElementNode && len(s.filters) == 0
}

// accepts reports whether n passes the node test and the filters.
func (s *step) accepts(e *evaluation, n Node) bool {
	return s.test.matches(n, s.axis) && e.allHold(s.filters, n)
}

// attributes takes a step to attributes that has no predicates.
func (s *step) attributes(e *evaluation, from NodeSet) (found NodeSet) {
	for _, n := range from {
		walkAttributes(n, func(a Node) bool {
			if s.test.matches(a, attribute) {
				found = append(found, a)
			}
			return e.proceed()
		})
	}
	return found
}

// fromAll takes a step in which position does not matter. The axes of different
// starting nodes overlap, and visiting each node once keeps the step linear.
func (s *step) fromAll(e *evaluation, from NodeSet, anyOne bool) NodeSet {
	var (
		found    []Node
		furthest Node // the last node visited, other than an attribute or namespace
		visited  map[Node]bool
	)
	if len(from) > 1 && s.axis.converges() {
		visited = make(map[Node]bool, len(from))
	}
	visit := func(n Node) bool {
		if visited != nil {
			if visited[n] {
				return false // and so was the rest of this axis
			}
			visited[n] = true
		}
		if n.part == 0 {
			furthest = n
		}
		if s.accepts(e, n) {
			found = append(found, n)
		}
		return e.proceed() && (!anyOne || len(found) == 0)
	}

	downwards := s.axis == descendant || s.axis == descendantOrSelf
	for i, n := range from {
		switch {
		case e.err != nil || anyOne && len(found) > 0:
			return found
		case downwards && n.part == 0 && furthest.document != nil && documentOrder(n, furthest) <= 0:
			// An earlier walk went through n, and so through all below it.
		case s.axis == preceding && i+1 < len(from) && from[i+1].document == n.document:
			// Whatever precedes n also precedes the next node.
		default:
			s.axis.walk(n, visit)
		}
	}
	if s.axis.isReverse() && len(from) == 1 {
		slices.Reverse(found)
	}
	return found
}

// fromEach takes a step whose predicates count from each starting node.
func (s *step) fromEach(e *evaluation, from NodeSet) NodeSet {
	var found, candidates []Node
	visit := func(n Node) bool {
		if s.accepts(e, n) {
			candidates = append(candidates, n)
		}
		return e.proceed() && (s.limit == 0 || len(candidates) < s.limit)
	}
	distinct := len(from)
	for _, n := range from {
		if e.err != nil {
			return nil
		}
		candidates = candidates[:0]
		s.axis.walk(n, visit)
		found = append(found, e.keep(candidates, s.positional)...)
		// Overlapping axes would otherwise pile up the same nodes.
		if !s.axis.staysOrdered() && len(found) > 4*distinct {
			found = InDocumentOrder(found)
			distinct = max(distinct, len(found))
		}
	}
	return found
}

func (t *filter) eval(e *evaluation, f focus) Value { return t.nodes(e, f) }

func (t *filter) nodes(e *evaluation, f focus) NodeSet {
	nodes := e.nodes(t.set, f, "a predicate")
	// A number that is the same for every node is an index. Taking it as one
	// means that $rows[$i] in a loop does not cost the length of $rows.
	if first := t.predicates[0]; needsOf(first) == 0 {
		if index, is := first.eval(e, f).(Number); is {
			i := int(index)
			if Number(i) != index || i < 1 || i > len(nodes) {
				return NodeSet{}
			}
			if len(t.predicates) == 1 {
				return nodes[i-1 : i : i]
			}
			return e.keep(e.listOf(nodes[i-1]), t.predicates[1:])
		}
	}
	if len(nodes) < e.few {
		return e.keep(slices.Clone(nodes), t.predicates)
	}
	return e.remember(&t.site, nodes, nil, func() Value {
		return e.applyStages(nodes, t.stages, selection{way: forwards})
	}).(NodeSet)
}

// keep overwrites nodes with those that pass every predicate.
func (e *evaluation) keep(nodes []Node, predicates []term) []Node {
	for _, predicate := range predicates {
		kept := nodes[:0]
		for i, n := range nodes {
			if !e.proceed() {
				return nil
			}
			value := predicate.eval(e, focus{node: n, position: i + 1, size: len(nodes)})
			if selects(value, i+1) {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes
}

// selects reports whether a predicate's value keeps the node at a position.
func selects(value Value, position int) bool {
	if isNumber(value) {
		return value == Number(position)
	}
	return value.Boolean()
}
