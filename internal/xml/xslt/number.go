package xslt

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/xml/numberformat"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// number is xsl:number.
type number struct {
	level       string
	count, from pattern
	// varies means that the patterns read a local variable, so nothing that they find can be kept.
	varies bool
	value  *xpath.Expr

	format, groupingSeparator, groupingSize valueTemplate
}

func (c *compiler) number(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	c.reads.locals = false
	compiled := &number{
		level: c.choice(optional(n, "level"), "single", "multiple", "any"),
		count: c.pattern(optional(n, "count")),
		from:  c.pattern(optional(n, "from")),
	}
	compiled.varies = c.reads.locals
	compiled.value = c.expression(optional(n, "value"))
	compiled.format = c.valueTemplate(optional(n, "format"))
	compiled.groupingSeparator = c.valueTemplate(optional(n, "grouping-separator"))
	compiled.groupingSize = c.valueTemplate(optional(n, "grouping-size"))
	return compiled
}

func (n *number) run(r *run, at focus) error {
	numbers, err := n.numbers(r, at)
	if err != nil || len(numbers) == 0 {
		return err
	}
	if x := numbers[0]; math.IsNaN(x) || math.IsInf(x, 0) || x < 0 {
		r.out.builder.Text(xpath.Number(x).String())
		return nil
	}
	format, formatErr := n.format.eval(r, at)
	separator, separatorErr := n.groupingSeparator.eval(r, at)
	size, sizeErr := n.groupingSize.eval(r, at)

	list := numberformat.ParseList(format)
	list.GroupingSeparator = separator
	list.GroupingSize, _ = strconv.Atoi(xmltree.TrimSpace(size)) // zero, for no groups, if it is no number
	r.out.builder.Text(list.Format(numbers))
	return cmp.Or(formatErr, separatorErr, sizeErr)
}

func (n *number) numbers(r *run, at focus) ([]float64, error) {
	switch {
	case n.value != nil:
		value, err := r.xpath.Eval(n.value, at)
		return []float64{math.Floor(xpath.LenientNumber(value) + 0.5)}, err
	case n.level == "any":
		count, err := n.inDocument(r, at.Node)
		return []float64{float64(count)}, err
	}
	return n.ofAncestors(r, at.Node)
}

// class tells which nodes count together. Without a count pattern, they are those of one kind and name.
type class struct {
	kind xpath.NodeKind
	name name
}

func (n *number) classOf(node xpath.Node) class {
	if n.count != nil {
		return class{}
	}
	called := node.Name()
	return class{kind: node.Kind(), name: name{Local: called.Local, Namespace: called.Namespace}}
}

// counts reports whether a node is counted when another is being numbered.
func (n *number) counts(r *run, node, numbered xpath.Node) (bool, error) {
	if n.count != nil {
		return n.count.matches(r, node)
	}
	return n.classOf(node) == n.classOf(numbered), nil
}

// ofAncestors numbers the node and those above it among their siblings, the outermost first.
func (n *number) ofAncestors(r *run, numbered xpath.Node) (numbers []float64, err error) {
	for node, more := numbered, true; more; node, more = node.Parent() {
		isStart, startErr := n.from.matches(r, node)
		counts, countErr := n.counts(r, node, numbered)
		if err = cmp.Or(startErr, countErr); isStart || err != nil {
			break
		}
		if !counts {
			continue
		}
		before := 0
		if parent, hasParent := node.Parent(); hasParent && node.Kind() != xpath.AttributeNode {
			siblings, err := n.tally(r, parent)
			if err != nil {
				return nil, err
			}
			before = siblings.counted[n.classOf(node)].CountBefore(node)
		}
		numbers = append(numbers, float64(before+1))
		if n.level == "single" {
			break
		}
	}
	slices.Reverse(numbers)
	return numbers, err
}

// inDocument counts up to a node, from the last that matches from.
func (n *number) inDocument(r *run, numbered xpath.Node) (int, error) {
	all, err := n.tally(r, numbered.Root())
	if err != nil {
		return 0, err
	}
	counted := all.counted[n.classOf(numbered)]
	count := counted.CountBefore(numbered)
	starts := all.starts.CountBefore(numbered)
	if all.starts.Contains(numbered) {
		starts++
	}
	if starts > 0 {
		count -= counted.CountBefore(all.starts[starts-1])
	}
	counts, err := n.counts(r, numbered, numbered)
	if counts {
		count++
	}
	return count, err
}

// tally lists the nodes that count, so that a number is a search and not a walk.
type tally struct {
	counted map[class]xpath.NodeSet
	starts  xpath.NodeSet // those that match from
}

type tallyKey struct {
	instruction *number
	top         xpath.Node
}

// fewSiblings is how many are as quickly listed again as looked up.
const fewSiblings = 8

// tally lists the children of top, or with the level any, all of its document.
func (n *number) tally(r *run, top xpath.Node) (tally, error) {
	v := r.viewOf(top)
	key := tallyKey{instruction: n, top: top}
	if known, found := v.tallies[key]; found {
		return known, nil
	}
	t := tally{counted: map[class]xpath.NodeSet{}}
	visited := 0
	var err error
	visit := func(node xpath.Node) bool {
		visited++
		err = cmp.Or(err, n.add(r, &t, node))
		return err == nil
	}
	if n.level == "any" {
		top.Walk(visit)
	} else {
		for _, child := range top.AppendChildren(nil) {
			visit(child)
		}
	}
	if err != nil || n.varies || visited < fewSiblings {
		return t, err
	}

	if v.tallies == nil {
		v.tallies = map[tallyKey]tally{}
	}
	v.tallies[key] = t
	size := len(t.starts) * nodeSize
	for _, nodes := range t.counted {
		size += entrySize + len(nodes)*nodeSize
	}
	return t, v.meter.Spend(size)
}

func (n *number) add(r *run, t *tally, node xpath.Node) error {
	counts, err := n.counts(r, node, node)
	if counts {
		t.counted[n.classOf(node)] = append(t.counted[n.classOf(node)], node)
	}
	if err != nil || n.level != "any" {
		return cmp.Or(err, r.proceed())
	}
	isStart, err := n.from.matches(r, node)
	if isStart {
		t.starts = append(t.starts, node)
	}
	return cmp.Or(err, r.proceed())
}
