package xpath

import "slices"

// stepPlan is what a step needs to take its nodes from a Cache, in place of a walk.
type stepPlan struct {
	site
	stages []*stage // nil for a step that a walk takes as fast as a list would
	// bare is the step without its predicates, or nil if it has none.
	bare *step
	// around is for an axis that goes sideways. It lists the nodes on both sides, from the
	// parent or the root, which is the same list for every row.
	around *step
}

// plan is called once the step's axis and predicates are final.
func (s *step) plan() {
	predicates := slices.Concat(s.filters, s.positional)
	s.reads = readsOf(predicates...)
	if len(predicates) > 0 {
		s.bare = &step{axis: s.axis, test: s.test}
	}
	switch s.axis {
	case followingSibling, precedingSibling:
		s.around = &step{axis: child, test: s.test}
	case following, preceding:
		s.around = &step{axis: descendant, test: s.test}
	}
	if s.bare != nil || s.around != nil {
		s.stages = stagesOf(predicates)
	}
}

// origin is the nodes that a step starts from.
type origin struct {
	nodes NodeSet // never empty
	flat  bool    // true only if none of them holds another
}

// take returns what the step selects, in document order. With anyOne it may stop at any one node.
func (s *step) take(e *evaluation, from origin, anyOne bool) (found NodeSet) {
	if e.isCostly(&s.site) {
		if found, isKnown := s.recall(e, from.nodes, anyOne); isKnown {
			return found
		}
	}
	before := e.work
	if s.stages == nil {
		found = s.walk(e, from, anyOne)
	} else {
		found = s.compute(e, from, anyOne)
	}
	if spent := e.work - before; spent >= e.few {
		s.pay(e, from.nodes, anyOne, spent)
	}
	return found
}

// question asks about the whole list that from is a slice of, if the step allows that.
func (s *step) question(e *evaluation, from NodeSet, anyOne bool) (question, window) {
	w := e.windowOn(from)
	if w.isPartial() && w.flat && s.axis.goesDown() {
		return e.ask(&s.site, topicValue, w.whole), w
	}
	about := topicValue
	if anyOne {
		about = topicAnyOne
	}
	return e.ask(&s.site, about, from), window{whole: from, to: len(from)}
}

func (s *step) recall(e *evaluation, from NodeSet, anyOne bool) (found NodeSet, isKnown bool) {
	if !e.isCostly(&s.site) {
		return nil, false
	}
	q, w := s.question(e, from, anyOne)
	price := secondUse
	if w.isPartial() {
		price = len(w.whole)
	}
	a := e.recall(q, price, func() *answer {
		return &answer{value: s.compute(e, origin{nodes: w.whole}, q.key.topic == topicAnyOne)}
	})
	if a == nil {
		return nil, false
	}
	return w.cut(a.value.(NodeSet)), true
}

func (s *step) pay(e *evaluation, from NodeSet, anyOne bool, work int) {
	if work < e.few || s.volatile {
		return
	}
	q, w := s.question(e, from, anyOne)
	if w.isPartial() {
		work = min(work, len(from)) // the price is in starting nodes
	}
	e.pay(q, work)
}

// compute applies the predicates to a list of the nodes on the axis, if the cache has one.
// Otherwise it walks the axis.
func (s *step) compute(e *evaluation, from origin, anyOne bool) NodeSet {
	countsApart := len(from.nodes) > 1 && len(s.positional) > 0
	if countsApart && (s.around != nil || s.axis == descendant || s.axis == descendantOrSelf) {
		return s.computeEach(e, from.nodes)
	}
	lister, start := s.lister(from.nodes)
	if lister == nil || countsApart && s.axis != child && s.axis != attribute {
		return s.walk(e, from, anyOne)
	}

	listed, isKnown := lister.recall(e, start, false)
	want := selection{way: direction(s.axis.isReverse()), anyOne: anyOne}
	switch {
	case !isKnown:
		before := e.work
		found := s.walk(e, from, anyOne)
		lister.pay(e, start, false, e.work-before)
		return found
	case lister == s.around:
		return s.beside(e, from.nodes[0], listed, want)
	case countsApart:
		return s.byParent(e, listed, want)
	}
	return e.applyStages(listed, s.stages, want)
}

// lister returns a step that lists all the nodes which s has to choose from, and where it
// starts. It returns nil if there is no such step but s.
func (s *step) lister(from NodeSet) (*step, NodeSet) {
	n := from[0]
	switch {
	case s.around == nil || len(from) > 1:
		return s.bare, from
	case s.around.axis == descendant:
		return s.around, NodeSet{n.Root()}
	case n.tree == nil || n.part != 0:
		return nil, nil // it has no siblings
	}
	above, _ := n.Parent()
	return s.around, NodeSet{above}
}

// computeEach takes the step from one node at a time.
func (s *step) computeEach(e *evaluation, from NodeSet) NodeSet {
	var found NodeSet
	distinct := len(from)
	for i := 0; i < len(from) && e.proceed(); i++ {
		own := s.compute(e, origin{nodes: from[i : i+1 : i+1], flat: true}, false)
		e.work += len(own)
		found = append(found, own...)
		// Overlapping axes would otherwise pile up the same nodes.
		if len(found) > 4*distinct {
			found = InDocumentOrder(found)
			distinct = max(distinct, len(found))
		}
	}
	return InDocumentOrder(found)
}

// beside takes a sideways step from n, given the nodes on both sides of it.
func (s *step) beside(e *evaluation, n Node, around NodeSet, want selection) NodeSet {
	if want.way == forwards {
		return e.applyStages(around.after(n), s.stages, want)
	}
	// Ancestors come before n, but do not precede it. Most are at an end of the list.
	nodes := around[:around.CountBefore(n)]
	for len(nodes) > 0 && nodes[0].holds(n) {
		nodes = nodes[1:]
	}
	for len(nodes) > 0 && nodes[len(nodes)-1].holds(n) {
		nodes = nodes[:len(nodes)-1]
	}
	sieve := e.narrow(nodes, s.stages[0])
	if s.axis == preceding && sieve.nodes.containsAncestorOf(n) {
		sieve.rest = slices.Insert(sieve.rest, 0, term(notAbove{n}))
	}
	found := sieve.finish(e, sieve.nodes, s.stages, want)
	sieve.settle(e)
	return found
}

func (s NodeSet) containsAncestorOf(n Node) (found bool) {
	walkAncestors(n, func(above Node) bool {
		found = s.Contains(above)
		return !found
	})
	return found
}

// notAbove is true of any node but the ancestors of one.
type notAbove struct{ node Node }

func (t notAbove) eval(_ *evaluation, f focus) Value { return Boolean(!f.node.holds(t.node)) }

// byParent applies the predicates to children of several nodes, counting positions under each.
// An index thus serves //a[@id = $k][1], whatever number of parents the a elements have.
func (s *step) byParent(e *evaluation, children NodeSet, want selection) NodeSet {
	sieve := e.narrow(children, s.stages[0])
	var found []NodeSet
	for _, group := range s.groups(e, sieve.nodes) {
		if !e.proceed() {
			break
		}
		found = append(found, sieve.finish(e, group, s.stages, want))
	}
	sieve.settle(e)
	return e.unite(found...)
}

// groups divides nodes by their parents.
func (s *step) groups(e *evaluation, nodes NodeSet) []NodeSet {
	if len(nodes) < e.few {
		return e.groupByParent(nodes)
	}
	q := e.ask(&s.bare.site, topicGroups, nodes)
	a := e.recall(q, secondUse, func() *answer {
		groups := e.groupByParent(nodes)
		return &answer{groups: groups, size: 2 * (len(groups) + len(nodes)) * nodeSize}
	})
	if a != nil {
		return a.groups
	}
	e.pay(q, len(nodes))
	return e.groupByParent(nodes)
}

func (e *evaluation) groupByParent(nodes NodeSet) (groups []NodeSet) {
	e.work += len(nodes)
	places := map[Node]int{}
	for _, n := range nodes {
		above, _ := n.Parent()
		place, isKnown := places[above]
		if !isKnown {
			place = len(groups)
			places[above] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], n)
	}
	if len(groups) == 1 {
		groups[0] = nodes // which may be a slice of a list, as the copy is not
	}
	return groups
}
