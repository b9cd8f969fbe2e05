package exslt

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

var sets = module{
	"difference":    ofTwoSets(xpath.KindNodeSet, difference),
	"intersection":  ofTwoSets(xpath.KindNodeSet, intersection),
	"has-same-node": ofTwoSets(xpath.KindBoolean, hasSameNode),
	"leading":       ofTwoSets(xpath.KindNodeSet, leading),
	"trailing":      ofTwoSets(xpath.KindNodeSet, trailing),
	"distinct":      added("distinct-values"),
}

// added returns a function that Weft has under another name.
func added(name string) xpath.Extension {
	f, _ := xpath.Added(name)
	return f
}

func ofTwoSets(result xpath.Kind, f func(a, b xpath.NodeSet) xpath.Value) xpath.Extension {
	return pure(2, 2, result, func(_ xmltree.Meter, given arguments) (xpath.Value, error) {
		a, firstErr := given.nodes(0)
		b, secondErr := given.nodes(1)
		return f(a, b), cmp.Or(firstErr, secondErr)
	})
}

// intersection goes through the shorter, so one node is quickly looked for among many.
func intersection(a, b xpath.NodeSet) xpath.Value {
	if len(b) < len(a) {
		a, b = b, a
	}
	return slices.DeleteFunc(slices.Clone(a), func(n xpath.Node) bool { return !b.Contains(n) })
}

// around divides a at the first node of b. If b has none, both parts are all of a.
func around(a, b xpath.NodeSet) (before, after xpath.NodeSet) {
	if len(b) == 0 {
		return a, a
	}
	if !a.Contains(b[0]) {
		return nil, nil
	}
	at := a.CountBefore(b[0])
	return a[:at], a[at+1:]
}

func leading(a, b xpath.NodeSet) xpath.Value {
	before, _ := around(a, b)
	return before
}

func trailing(a, b xpath.NodeSet) xpath.Value {
	_, after := around(a, b)
	return after
}

func difference(a, b xpath.NodeSet) xpath.Value {
	return slices.DeleteFunc(slices.Clone(a), b.Contains)
}

func hasSameNode(a, b xpath.NodeSet) xpath.Value { return xpath.Boolean(intersection(a, b).Boolean()) }
