package xpath

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

type function struct {
	min, max int
	result   kind
	needs    needs
	// onContext: with no argument, the context node is the argument.
	onContext bool
	// onNodes: the first argument must be a node-set.
	onNodes bool
	// flagsAt, unless zero, marks the second argument as a regular expression
	// and is the index of the argument that holds its flags.
	flagsAt int
	run     func(invocation) Value
}

type call struct {
	name      string
	function  function
	arguments []term
	pattern   *regexp.Regexp // when it is written out
}

// invocation is a call with its arguments evaluated.
type invocation struct {
	*evaluation
	focus
	call *call
	args []Value
}

func (i invocation) string(n int) string {
	if n >= len(i.args) {
		return ""
	}
	text := i.args[n].String()
	i.work += len(text) / 16
	return text
}

func (i invocation) number(n int) float64 { return i.args[n].Number() }
func (i invocation) nodes() NodeSet       { return i.nodeSet(i.args[0], i.call.name+"()") }

func (c *call) prepare() (err error) {
	f, given := c.function, len(c.arguments)
	switch {
	case given < f.min:
		return fmt.Errorf("needs at least %d arguments, and has %d", f.min, given)
	case given > f.max:
		return fmt.Errorf("takes at most %d arguments, and has %d", f.max, given)
	case given == 0 && f.onContext:
		c.arguments = []term{&path{}}
	case f.onNodes && !mayBeNodes(c.arguments[0]):
		return errors.New("needs nodes, not a string, number or boolean")
	case f.flagsAt > 0 && given > 1:
		pattern, patternIsConstant := c.arguments[1].(*constant)
		flags, flagsAreConstant := &constant{String("")}, true
		if given > f.flagsAt {
			flags, flagsAreConstant = c.arguments[f.flagsAt].(*constant)
		}
		if patternIsConstant && flagsAreConstant {
			c.pattern, err = compilePattern(pattern.value.String(), flags.value.String())
		}
	}
	return err
}

func (c *call) eval(e *evaluation, f focus) Value {
	if c.name == "not" {
		return Boolean(!e.holds(c.arguments[0], f))
	}
	args := make([]Value, len(c.arguments))
	for i, argument := range c.arguments {
		args[i] = argument.eval(e, f)
	}
	if !e.proceed() {
		return NodeSet{}
	}
	return c.function.run(invocation{e, f, c, args})
}

func (x Extension) function() function {
	return function{min: x.MinArguments, max: x.MaxArguments, run: func(i invocation) Value {
		value, err := x.Call(i.frame, i.args)
		if err != nil {
			return i.fail(err)
		}
		return value
	}}
}

var functions = map[string]function{
	"last":          {result: kindNumber, needs: needsPosition, run: func(i invocation) Value { return Number(i.size) }},
	"position":      {result: kindNumber, needs: needsPosition, run: func(i invocation) Value { return Number(i.position) }},
	"count":         ofNodes(kindNumber, func(i invocation) Value { return Number(len(i.nodes())) }),
	"local-name":    ofName(func(n xmltree.Name) string { return n.Local }),
	"namespace-uri": ofName(func(n xmltree.Name) string { return n.Namespace }),
	"name":          ofName(xmltree.Name.String),
	// Only a DTD can make an attribute an ID, and none is read.
	"id": {min: 1, max: 1, result: kindNodeSet, run: func(invocation) Value { return NodeSet{} }},

	"string":           ofString(func(s string) string { return s }),
	"normalize-space":  ofString(func(s string) string { return strings.Join(words(s), " ") }),
	"concat":           {min: 2, max: math.MaxInt, result: kindString, run: concat},
	"starts-with":      stringTest(strings.HasPrefix),
	"contains":         stringTest(strings.Contains),
	"substring-before": {min: 2, max: 2, result: kindString, run: substringBefore},
	"substring-after":  {min: 2, max: 2, result: kindString, run: substringAfter},
	"substring":        {min: 2, max: 3, result: kindString, run: substring},
	"translate":        {min: 3, max: 3, result: kindString, run: translate},
	"string-length": {max: 1, onContext: true, result: kindNumber, run: func(i invocation) Value {
		return Number(utf8.RuneCountInString(i.string(0)))
	}},

	"boolean": {min: 1, max: 1, result: kindBoolean, run: func(i invocation) Value { return Boolean(i.args[0].Boolean()) }},
	"not":     {min: 1, max: 1, result: kindBoolean}, // in call.eval, to stop at the first node
	"true":    {result: kindBoolean, run: func(invocation) Value { return Boolean(true) }},
	"false":   {result: kindBoolean, run: func(invocation) Value { return Boolean(false) }},
	"lang":    {min: 1, max: 1, result: kindBoolean, needs: needsNode, run: lang},

	"number":  {max: 1, onContext: true, result: kindNumber, run: func(i invocation) Value { return Number(i.number(0)) }},
	"sum":     ofNodes(kindNumber, sum),
	"floor":   ofNumber(math.Floor),
	"ceiling": ofNumber(math.Ceil),
	"round":   ofNumber(round),

	"current":         {result: kindNodeSet, run: func(i invocation) Value { return NodeSet{i.current} }},
	"format-number":   {min: 2, max: 2, result: kindString, run: formatNumber},
	"ends-with":       stringTest(strings.HasSuffix),
	"lower-case":      ofString(strings.ToLower),
	"upper-case":      ofString(strings.ToUpper),
	"matches":         {min: 2, max: 3, flagsAt: 2, result: kindBoolean, run: matches},
	"replace":         {min: 3, max: 4, flagsAt: 3, result: kindString, run: replace},
	"tokenize":        {min: 1, max: 3, flagsAt: 2, result: kindNodeSet, run: tokenize},
	"string-join":     {min: 1, max: 2, onNodes: true, result: kindString, run: stringJoin},
	"distinct-values": ofNodes(kindNodeSet, distinctValues),
	"min":             ofNodes(kindNumber, extreme(math.Min)),
	"max":             ofNodes(kindNumber, extreme(math.Max)),
	"avg":             ofNodes(kindNumber, func(i invocation) Value { return Number(sum(i).Number() / float64(len(i.nodes()))) }),
	"parse-xml":       {min: 1, max: 1, result: kindNodeSet, run: parseXML},
	"parse-json":      {min: 1, max: 1, result: kindNodeSet, run: parseJSON},
}

func ofNodes(result kind, run func(invocation) Value) function {
	return function{min: 1, max: 1, onNodes: true, result: result, run: run}
}

func ofName(part func(xmltree.Name) string) function {
	return function{max: 1, onContext: true, onNodes: true, result: kindString, run: func(i invocation) Value {
		if nodes := i.nodes(); len(nodes) > 0 {
			return String(part(nodes[0].name()))
		}
		return String("")
	}}
}

func ofString(f func(string) string) function {
	return function{max: 1, onContext: true, result: kindString, run: func(i invocation) Value { return String(f(i.string(0))) }}
}

func stringTest(f func(string, string) bool) function {
	return function{min: 2, max: 2, result: kindBoolean, run: func(i invocation) Value { return Boolean(f(i.string(0), i.string(1))) }}
}

func ofNumber(f func(float64) float64) function {
	return function{min: 1, max: 1, result: kindNumber, run: func(i invocation) Value { return Number(f(i.number(0))) }}
}
