package wsipl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// forEach runs its body for each selected node. Every round starts from the contents that
// the loop started with, and the loop leaves those contents as they were.
type forEach struct {
	selection *xpath.Expr
	sorts     []sortKey
	variables block // the loop-variables, which see the selected node
	body      block
	// inTemplate: the body too sees the selected node, and its output is kept.
	inTemplate bool
	parallel   bool
	width      int // zero leaves it to the fanout policy
	site       fanout.Site
}

// sortKey is one sort element.
type sortKey struct {
	selection           *xpath.Expr // nil for the node itself
	numeric, descending bool
}

// forEach reads parallel as true, false, or the number of rounds to run at once.
func (c *compiler) forEach(n *xmltree.Node) instruction {
	selection := c.required(n, "select")
	l := &forEach{selection: c.expression(selection), inTemplate: c.inTemplate}
	if l.selection != nil && !l.selection.MaySelectNodes() {
		c.ValueErrorf(selection, 0, "for-each needs nodes, not a string, number or boolean")
	}
	parallel := optional(n, "parallel")
	isNumber := parallel.Given() && strings.Trim(parallel.Text, "0123456789") == ""
	if isNumber {
		l.parallel = true
		l.width = c.Count(parallel, 1, 1)
	} else {
		l.parallel = c.Flag(parallel)
	}

	c.conditional++
	defer func() { c.conditional-- }()
	if !l.parallel && !l.inTemplate {
		// What such a loop sets is still seen after it.
		c.loopContent(l, n)
		return l
	}
	c.nested(func() {
		if l.parallel {
			c.scope.shared = maps.Clone(c.scope.slots)
		}
		c.loopContent(l, n)
	})
	return l
}

// loopContent compiles the children of a for-each: sorts, then loop-variables, then the body.
func (c *compiler) loopContent(l *forEach, n *xmltree.Node) {
	nodes := slices.Collect(significant(n))
	for len(nodes) > 0 && (isNamed(nodes[0], "sort") || isNamed(nodes[0], "loop-variable")) {
		c.loopHeading(l, nodes[0])
		nodes = nodes[1:]
	}
	attributeAt := slices.IndexFunc(nodes, func(n *xmltree.Node) bool { return isNamed(n, "attribute") })
	if attributeAt >= 0 && l.parallel {
		c.Errorf(nodes[attributeAt], "a parallel loop cannot add attributes to the element around it")
	}
	l.body = c.steps(nodes)
}

// loopHeading compiles a sort or a loop-variable.
func (c *compiler) loopHeading(l *forEach, n *xmltree.Node) {
	c.checkAttributes(n, partAttributes[n.Data])
	if n.Data == "loop-variable" {
		// It is the round's own, even if a variable outside the loop has its name.
		delete(c.scope.shared, optional(n, "name").Text)
		l.variables = append(l.variables, c.assignment(n))
		return
	}
	c.expectEmpty(n)
	if len(l.variables) > 0 {
		c.Errorf(n, "sort must come before loop-variable")
	}
	l.sorts = append(l.sorts, sortKey{
		selection:  transient(c.expression(optional(n, "select"))),
		numeric:    c.Choice(optional(n, "data-type"), "text", "number") == "number",
		descending: c.Choice(optional(n, "order"), "ascending", "descending") == "descending",
	})
}

// run selects and sorts the nodes once, before any round.
func (l *forEach) run(f *frame) error {
	value, err := f.eval(l.selection)
	if err != nil {
		return err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		return errors.New("for-each needs nodes, and was given a string, number or boolean")
	}

	contents := f.contents
	root := f.root
	selected := f.selected
	defer func() {
		f.contents = contents
		f.root = root
		f.selected = selected
	}()

	if f.cache == nil {
		f.openCache()
		defer f.closeCache()
	}
	if nodes, err = l.sorted(f, nodes); err != nil {
		return err
	}
	if l.parallel {
		return l.runParallel(f, nodes)
	}
	for i := range nodes {
		f.contents = contents
		f.root = root
		if err := l.round(f, nodes, i); err != nil {
			return err
		}
	}
	return nil
}

// round runs the loop for nodes[i].
func (l *forEach) round(f *frame, nodes []xpath.Node, i int) error {
	f.selected = xpath.Focus{Node: nodes[i], Position: i + 1, Size: len(nodes)}
	if err := l.variables.run(f); err != nil {
		return err
	}
	if !l.inTemplate {
		f.selected = xpath.Focus{}
	}
	return l.body.run(f)
}

// runParallel gives each round a frame and a builder of its own, and then joins their
// outputs in the order of the nodes.
func (l *forEach) runParallel(f *frame, nodes []xpath.Node) error {
	pace := l.site.NewPace(f.ctx)
	if l.width > 0 {
		pace = fanout.Fixed(l.width)
	}
	outputs := make([]xmltree.Fragment, len(nodes))
	err := fanout.Each(f.ctx, pace, len(nodes), func(ctx context.Context, i int) (err error) {
		own := f.fork(ctx)
		own.out = xmltree.NewBuilder(f.run.budget)
		if err := l.round(own, nodes, i); err != nil {
			return err
		}
		outputs[i], err = own.out.Fragment()
		return err
	})
	if err != nil || !l.inTemplate {
		return err
	}
	for _, output := range outputs {
		f.out.Append(output)
	}
	return nil
}

// sortValue is what a sortKey gives for one node. Only the field of its data-type is set.
type sortValue struct {
	text   string
	number float64
}

// sortRow is a node with its value for each sortKey.
type sortRow struct {
	node   xpath.Node
	values []sortValue
}

// sorted returns the nodes in the loop's order. Those whose keys are equal keep document order.
func (l *forEach) sorted(f *frame, nodes []xpath.Node) ([]xpath.Node, error) {
	if len(l.sorts) == 0 {
		return nodes, nil
	}
	rows := make([]sortRow, len(nodes))
	for i, node := range nodes {
		f.selected = xpath.Focus{Node: node, Position: i + 1, Size: len(nodes)}
		rows[i] = sortRow{node: node, values: make([]sortValue, len(l.sorts))}
		for k, key := range l.sorts {
			value, err := key.eval(f, node)
			if err != nil {
				return nil, err
			}
			rows[i].values[k] = value
		}
	}
	slices.SortStableFunc(rows, l.compare)

	ordered := make([]xpath.Node, len(rows))
	for i := range rows {
		ordered[i] = rows[i].node
	}
	return ordered, nil
}

// eval needs node to be the frame's selected node.
func (k sortKey) eval(f *frame, node xpath.Node) (_ sortValue, err error) {
	var value xpath.Value
	if k.selection == nil {
		value = xpath.NodeSet{node}
	} else if value, err = f.eval(k.selection); err != nil {
		return sortValue{}, err
	}
	if k.numeric {
		return sortValue{number: value.Number()}, nil
	}
	return sortValue{text: value.String()}, nil
}

// compare orders two rows by the first key on which they differ.
func (l *forEach) compare(a, b sortRow) int {
	for k, key := range l.sorts {
		order := cmp.Or(
			cmp.Compare(a.values[k].number, b.values[k].number),
			cmp.Compare(a.values[k].text, b.values[k].text),
		)
		if key.descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
