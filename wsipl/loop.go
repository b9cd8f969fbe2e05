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

type forEach struct {
	selection *xpath.Expr
	sorts     []sortKey
	variables block // the loop-variables, which see the selected node
	body      block
	// inTemplate: the body too sees the selected node, and its output is kept.
	inTemplate bool
	parallel   bool
	width      int // zero leaves it to the fanout policy
}

type sortKey struct {
	selection           *xpath.Expr // nil for the node itself
	numeric, descending bool
}

func (c *compiler) forEach(n *xmltree.Node) instruction {
	selection := c.required(n, "select")
	l := &forEach{selection: c.expression(selection), inTemplate: c.inTemplate}
	if l.selection != nil && !l.selection.MaySelectNodes() {
		c.ValueErrorf(selection, 0, "for-each needs nodes, not a string, number or boolean")
	}
	if parallel := optional(n, "parallel"); strings.Trim(parallel.Text, "0123456789") == "" && parallel.Given() {
		l.parallel, l.width = true, c.Count(parallel, 1, 1)
	} else {
		l.parallel = c.Flag(parallel)
	}
	c.conditional++
	defer func() { c.conditional-- }()
	if !l.parallel && !l.inTemplate {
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

func (c *compiler) loopContent(l *forEach, n *xmltree.Node) {
	nodes := slices.Collect(significant(n))
	for ; len(nodes) > 0 && isOurs(nodes[0]) && (nodes[0].Data == "sort" || nodes[0].Data == "loop-variable"); nodes = nodes[1:] {
		c.checkAttributes(nodes[0], attributes[nodes[0].Data])
		if nodes[0].Data == "loop-variable" {
			delete(c.scope.shared, optional(nodes[0], "name").Text) // plainly meant to be the round's own
			l.variables = append(l.variables, c.assignment(nodes[0]))
			continue
		}
		c.children(nodes[0])
		if len(l.variables) > 0 {
			c.Errorf(nodes[0], "sort must come before loop-variable")
		}
		l.sorts = append(l.sorts, sortKey{
			selection:  c.expression(optional(nodes[0], "select")),
			numeric:    c.Choice(optional(nodes[0], "data-type"), "text", "number") == "number",
			descending: c.Choice(optional(nodes[0], "order"), "ascending", "descending") == "descending",
		})
	}
	if i := slices.IndexFunc(nodes, func(n *xmltree.Node) bool { return isOurs(n) && n.Data == "attribute" }); i >= 0 && l.parallel {
		c.Errorf(nodes[i], "a parallel loop cannot add attributes to the element around it")
	}
	l.body = c.steps(nodes)
}

func (l *forEach) run(f *frame) error {
	value, err := f.eval(l.selection)
	if err != nil {
		return err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		return errors.New("for-each needs nodes, and was given a string, number or boolean")
	}
	contents, root, selected := f.contents, f.root, f.selected
	defer func() { f.contents, f.root, f.selected = contents, root, selected }()
	if nodes, err = l.sorted(f, nodes); err != nil {
		return err
	}
	if l.parallel {
		return l.runTogether(f, nodes)
	}
	for i := range nodes {
		f.contents, f.root = contents, root
		if err := l.round(f, nodes, i); err != nil {
			return err
		}
	}
	return nil
}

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

func (l *forEach) runTogether(f *frame, nodes []xpath.Node) error {
	pace := fanout.NewPace(f.ctx)
	if l.width > 0 {
		pace = fanout.Fixed(l.width)
	}
	outputs := make([]xmltree.Fragment, len(nodes))
	err := fanout.Each(f.ctx, pace, len(nodes), func(ctx context.Context, i int) (err error) {
		own := f.fork(ctx)
		own.out = xmltree.NewBuilder(f.run.budget)
		if err = l.round(own, nodes, i); err == nil {
			outputs[i], err = own.out.Fragment()
		}
		return err
	})
	for i := 0; i < len(outputs) && l.inTemplate && err == nil; i++ {
		f.out.Append(outputs[i])
	}
	return err
}

// sorted keeps document order among nodes whose keys are equal.
func (l *forEach) sorted(f *frame, nodes []xpath.Node) ([]xpath.Node, error) {
	if len(l.sorts) == 0 {
		return nodes, nil
	}
	type key struct {
		text   string
		number float64
	}
	type row struct {
		node xpath.Node
		keys []key
	}
	rows := make([]row, len(nodes))
	for i, node := range nodes {
		f.selected, rows[i] = xpath.Focus{Node: node, Position: i + 1, Size: len(nodes)}, row{node, make([]key, len(l.sorts))}
		for k, sort := range l.sorts {
			var (
				value xpath.Value = xpath.NodeSet{node}
				err   error
			)
			if sort.selection != nil {
				if value, err = f.eval(sort.selection); err != nil {
					return nil, err
				}
			}
			if sort.numeric {
				rows[i].keys[k].number = value.Number()
			} else {
				rows[i].keys[k].text = value.String()
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		for k, sort := range l.sorts {
			order := cmp.Or(cmp.Compare(a.keys[k].number, b.keys[k].number), cmp.Compare(a.keys[k].text, b.keys[k].text))
			if order != 0 && sort.descending {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return 0
	})
	ordered := make([]xpath.Node, len(rows))
	for i := range rows {
		ordered[i] = rows[i].node
	}
	return ordered, nil
}
