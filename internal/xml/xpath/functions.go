package xpath

import (
	"math"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// standardFunctions are those of XPath 1.0, and XSLT's current().
var standardFunctions = map[string]function{
	// XPath 1.0: node-sets.
	"last":          {result: KindNumber, needs: needsSize, run: contextSize},
	"position":      {result: KindNumber, needs: needsPosition, run: contextPosition},
	"count":         {min: 1, max: 1, onNodes: true, result: KindNumber}, // in call.eval, to see into a union
	"local-name":    ofName(func(n xmltree.Name) string { return n.Local }),
	"namespace-uri": ofName(func(n xmltree.Name) string { return n.Namespace }),
	"name":          ofName(xmltree.Name.String),
	// Only a DTD can make an attribute an ID, and none is read.
	"id": {min: 1, max: 1, result: KindNodeSet, run: always(NodeSet{})},

	// XPath 1.0: strings.
	"string":           ofString(func(s string) string { return s }),
	"normalize-space":  ofString(normalizeSpace),
	"concat":           {min: 2, max: math.MaxInt, onStrings: true, result: KindString, run: concat},
	"starts-with":      stringTest(strings.HasPrefix),
	"contains":         stringTest(strings.Contains),
	"substring-before": {min: 2, max: 2, onStrings: true, result: KindString, run: substringBefore},
	"substring-after":  {min: 2, max: 2, onStrings: true, result: KindString, run: substringAfter},
	"substring":        {min: 2, max: 3, onStrings: true, result: KindString, run: substring},
	"translate":        {min: 3, max: 3, onStrings: true, result: KindString, run: translate},
	"string-length":    {max: 1, onContext: true, onStrings: true, result: KindNumber, run: stringLength},

	// XPath 1.0: booleans.
	"boolean": {min: 1, max: 1, result: KindBoolean, run: toBoolean},
	"not":     {min: 1, max: 1, result: KindBoolean}, // in call.eval, to stop at the first node
	"true":    {result: KindBoolean, run: always(Boolean(true))},
	"false":   {result: KindBoolean, run: always(Boolean(false))},
	"lang":    {min: 1, max: 1, result: KindBoolean, needs: needsNode, run: lang},

	// XPath 1.0: numbers.
	"number":  {max: 1, onContext: true, onStrings: true, result: KindNumber, run: toNumber},
	"sum":     ofNodes(KindNumber, sum),
	"floor":   toWhole(math.Floor, unbounded.Floor),
	"ceiling": toWhole(math.Ceil, unbounded.Ceil),
	"round":   {min: 1, max: 2, result: KindNumber, run: roundTo},

	"current": {result: KindNodeSet, volatile: true, run: currentNode},
}

// addedFunctions are from XSLT, and from later versions of XPath.
var addedFunctions = map[string]function{
	"format-number":   {min: 2, max: 2, result: KindString, run: formatNumber},
	"abs":             {min: 1, max: 1, result: KindNumber, run: abs},
	"encode-for-uri":  {min: 1, max: 1, result: KindString, run: encodeForURI},
	"serialize":       {min: 1, max: 1, onNodes: true, result: KindString, run: serialize},
	"ends-with":       stringTest(strings.HasSuffix),
	"lower-case":      ofString(strings.ToLower),
	"upper-case":      ofString(strings.ToUpper),
	"matches":         {min: 2, max: 3, flagsAt: 2, result: KindBoolean, run: matches},
	"replace":         {min: 3, max: 4, flagsAt: 3, result: KindString, run: replace},
	"tokenize":        {min: 1, max: 3, flagsAt: 2, result: KindNodeSet, builds: true, run: tokenize},
	"string-join":     {min: 1, max: 2, onNodes: true, scans: true, result: KindString, run: stringJoin},
	"distinct-values": ofNodes(KindNodeSet, distinctValues),
	"min":             ofNodes(KindNumber, extreme(minimizing)),
	"max":             ofNodes(KindNumber, extreme(maximizing)),
	"avg":             ofNodes(KindNumber, average),
	"parse-xml":       {min: 1, max: 1, result: KindNodeSet, builds: true, run: parseXML},
	"parse-json":      {min: 1, max: 1, result: KindNodeSet, builds: true, run: parseJSON},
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
func ofNodes(result Kind, run func(invocation) Value) function {
	return function{min: 1, max: 1, onNodes: true, scans: true, result: result, run: run}
}

// ofName makes a function that gives a part of a node's name.
func ofName(part func(xmltree.Name) string) function {
	run := func(i invocation) Value {
		if nodes := i.nodes(); len(nodes) > 0 {
			return String(part(nodes[0].Name()))
		}
		return String("")
	}
	return function{max: 1, onContext: true, onNodes: true, result: KindString, run: run}
}

// ofString makes a function from a string, by default the context node's, to a string.
func ofString(f func(string) string) function {
	run := func(i invocation) Value {
		return String(f(i.string(0)))
	}
	return function{max: 1, onContext: true, onStrings: true, result: KindString, run: run}
}

// stringTest makes a function from two strings to a boolean.
func stringTest(f func(string, string) bool) function {
	run := func(i invocation) Value {
		return Boolean(f(i.string(0), i.string(1)))
	}
	return function{min: 2, max: 2, onStrings: true, result: KindBoolean, run: run}
}
