package xpath

import (
	"math"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// functions are those that an expression can call without a prefix.
var functions = map[string]function{
	// XPath 1.0: node-sets.
	"last":          {result: kindNumber, needs: needsSize, run: contextSize},
	"position":      {result: kindNumber, needs: needsPosition, run: contextPosition},
	"count":         {min: 1, max: 1, onNodes: true, result: kindNumber}, // in call.eval, to see into a union
	"local-name":    ofName(func(n xmltree.Name) string { return n.Local }),
	"namespace-uri": ofName(func(n xmltree.Name) string { return n.Namespace }),
	"name":          ofName(xmltree.Name.String),
	// Only a DTD can make an attribute an ID, and none is read.
	"id": {min: 1, max: 1, result: kindNodeSet, run: always(NodeSet{})},

	// XPath 1.0: strings.
	"string":           ofString(func(s string) string { return s }),
	"normalize-space":  ofString(normalizeSpace),
	"concat":           {min: 2, max: math.MaxInt, result: kindString, run: concat},
	"starts-with":      stringTest(strings.HasPrefix),
	"contains":         stringTest(strings.Contains),
	"substring-before": {min: 2, max: 2, result: kindString, run: substringBefore},
	"substring-after":  {min: 2, max: 2, result: kindString, run: substringAfter},
	"substring":        {min: 2, max: 3, result: kindString, run: substring},
	"translate":        {min: 3, max: 3, result: kindString, run: translate},
	"string-length":    {max: 1, onContext: true, result: kindNumber, run: stringLength},

	// XPath 1.0: booleans.
	"boolean": {min: 1, max: 1, result: kindBoolean, run: toBoolean},
	"not":     {min: 1, max: 1, result: kindBoolean}, // in call.eval, to stop at the first node
	"true":    {result: kindBoolean, run: always(Boolean(true))},
	"false":   {result: kindBoolean, run: always(Boolean(false))},
	"lang":    {min: 1, max: 1, result: kindBoolean, needs: needsNode, run: lang},

	// XPath 1.0: numbers.
	"number":  {max: 1, onContext: true, result: kindNumber, run: toNumber},
	"sum":     ofNodes(kindNumber, sum),
	"floor":   toWhole(math.Floor, unbounded.Floor),
	"ceiling": toWhole(math.Ceil, unbounded.Ceil),
	"round":   {min: 1, max: 2, result: kindNumber, run: roundTo},

	// From XSLT, and from later versions of XPath.
	"current":         {result: kindNodeSet, volatile: true, run: currentNode},
	"format-number":   {min: 2, max: 2, result: kindString, run: formatNumber},
	"abs":             {min: 1, max: 1, result: kindNumber, run: abs},
	"encode-for-uri":  {min: 1, max: 1, result: kindString, run: encodeForURI},
	"serialize":       {min: 1, max: 1, onNodes: true, result: kindString, run: serialize},
	"ends-with":       stringTest(strings.HasSuffix),
	"lower-case":      ofString(strings.ToLower),
	"upper-case":      ofString(strings.ToUpper),
	"matches":         {min: 2, max: 3, flagsAt: 2, result: kindBoolean, run: matches},
	"replace":         {min: 3, max: 4, flagsAt: 3, result: kindString, run: replace},
	"tokenize":        {min: 1, max: 3, flagsAt: 2, result: kindNodeSet, builds: true, run: tokenize},
	"string-join":     {min: 1, max: 2, onNodes: true, scans: true, result: kindString, run: stringJoin},
	"distinct-values": ofNodes(kindNodeSet, distinctValues),
	"min":             ofNodes(kindNumber, extreme(minimizing)),
	"max":             ofNodes(kindNumber, extreme(maximizing)),
	"avg":             ofNodes(kindNumber, average),
	"parse-xml":       {min: 1, max: 1, result: kindNodeSet, builds: true, run: parseXML},
	"parse-json":      {min: 1, max: 1, result: kindNodeSet, builds: true, run: parseJSON},
}

func contextSize(i invocation) Value     { return Number(i.size) }
func contextPosition(i invocation) Value { return Number(i.position) }
func currentNode(i invocation) Value     { return NodeSet{i.current} }
func toBoolean(i invocation) Value       { return Boolean(i.args[0].Boolean()) }
func toNumber(i invocation) Value        { return i.numeric(i.args[0]).value() }

func always(value Value) func(invocation) Value {
	return func(invocation) Value { return value }
}

// ofNodes makes a function that reads all of one node-set.
func ofNodes(result kind, run func(invocation) Value) function {
	return function{min: 1, max: 1, onNodes: true, scans: true, result: result, run: run}
}

// ofName makes a function that gives a part of a node's name.
func ofName(part func(xmltree.Name) string) function {
	run := func(i invocation) Value {
		if nodes := i.nodes(); len(nodes) > 0 {
			return String(part(nodes[0].name()))
		}
		return String("")
	}
	return function{max: 1, onContext: true, onNodes: true, result: kindString, run: run}
}

// ofString makes a function from a string, by default the context node's, to a string.
func ofString(f func(string) string) function {
	run := func(i invocation) Value {
		return String(f(i.string(0)))
	}
	return function{max: 1, onContext: true, result: kindString, run: run}
}

// stringTest makes a function from two strings to a boolean.
func stringTest(f func(string, string) bool) function {
	run := func(i invocation) Value {
		return Boolean(f(i.string(0), i.string(1)))
	}
	return function{min: 2, max: 2, result: kindBoolean, run: run}
}
