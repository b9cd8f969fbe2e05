package xpath

import (
	"math"
	"slices"
)

// bound is "position() operator value", where the value is the same at every position.
type bound struct {
	operator  string // empty for a predicate that is only the value, as [3] is
	value     term
	readsRoot bool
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
	if kindOf(predicate) != KindBoolean {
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
	_, isLong := value.(longDecimal)
	_, isBoolean := value.(Boolean)
	nodes, _ := value.(NodeSet)
	switch {
	case b.operator == "" && !isNumber(value) && value.Boolean():
		return 1, math.Inf(1), true
	case b.operator == "" && !isNumber(value):
		return 1, 0, true
	case isBoolean || isLong || len(nodes) > 1:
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
