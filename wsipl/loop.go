package wsipl

import (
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

// sorted returns the nodes in the loop's order. Those whose keys are equal keep document order.
func (l *forEach) sorted(f *frame, nodes []xpath.Node) ([]xpath.Node, error) {
	if len(l.sorts) == 0 {
		return nodes, nil
	}
	keys := make([]xpath.SortKey, len(l.sorts))
	for i, key := range l.sorts {
		keys[i] = key.in(f)
	}
	return xpath.Sort(nodes, keys)
}

// in returns the key as it is evaluated in a frame.
func (k sortKey) in(f *frame) xpath.SortKey {
	key := xpath.SortKey{Descending: k.descending}
	if k.numeric {
		key.Number = func(at xpath.Focus) (float64, error) {
			value, err := k.eval(f, at)
			if err != nil {
				return 0, err
			}
			return value.Number(), nil
		}
		return key
	}
	key.Text = func(at xpath.Focus) (string, error) {
		value, err := k.eval(f, at)
		if err != nil {
			return "", err
		}
		return value.String(), nil
	}
	return key
}

func (k sortKey) eval(f *frame, at xpath.Focus) (xpath.Value, error) {
	if k.selection == nil {
		return xpath.NodeSet{at.Node}, nil
	}
	f.selected = at
	return f.eval(k.selection)
}
