package xslt

import (
	"errors"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// call is a template with all that it is to be called with.
type call struct {
	template  *template
	rule      *rule
	at        focus
	arguments []argument
	// carried is the memory that a tail call's arguments keep, of what their template held.
	carried int
}

// argument is the value of a with-param.
type argument struct {
	id    int // of the param's name
	value xpath.Value
}

// maxTailCalls is how many may follow one another. They take no stack, so only a count can tell
// that they have no end.
const maxTailCalls = 10_000_000

// call runs a template, and then each that the one before has left as its tail.
func (r *run) call(c call) error {
	outer := r.frame
	held := r.values.spent
	var err error
	for count := 0; ; count++ {
		r.frame = frame{rule: c.rule, arguments: c.arguments, held: held + frameSize}
		r.push(c.template)
		err = r.values.Spend(frameSize + c.carried)
		if count == maxTailCalls {
			err = fault.New(http.StatusUnprocessableEntity, "the recursion has gone on for %d calls, and may be endless", maxTailCalls)
		}
		if err == nil {
			err = c.template.body.run(r, c.at)
		}
		if err != nil {
			err = r.locate(err, c.template.site)
		}
		r.pop()
		r.values.releaseTo(held)
		if err != nil || r.tail.template == nil {
			break
		}

		c = r.tail
		r.tail = call{}
	}
	r.frame = outer
	return err
}

// push gives the frame a template's variables.
func (r *run) push(t *template) {
	r.frame.template = t
	r.frame.base = len(r.stack)
	r.stack = slices.Grow(r.stack, t.slots)[:len(r.stack)+t.slots]
}

func (r *run) pop() {
	clear(r.stack[r.frame.base:])
	r.stack = r.stack[:r.frame.base]
}

// inFrame does some work with the variables of a template that is not called.
func (r *run) inFrame(t *template, work func() error) error {
	outer := r.frame
	r.frame = frame{held: r.values.spent}
	r.push(t)
	err := work()
	if err != nil {
		err = r.locate(err, t.site)
	}
	r.pop()
	r.frame = outer
	return err
}

// callOrLeave leaves a tail call for the template's caller to make.
func (r *run) callOrLeave(c call, isTail bool) error {
	if isTail {
		for _, a := range c.arguments {
			c.carried += xpath.Footprint(a.value)
		}
		c.carried = r.outliving(c.carried)
		r.tail = c
		return nil
	}
	return r.call(c)
}

// apply calls the best rule for each node.
func (r *run) apply(m *mode, nodes []xpath.Node, arguments []argument, isTail bool) error {
	for i, n := range nodes {
		best, err := m.find(r, n, nil)
		if err != nil {
			return err
		}
		c := call{rule: best, at: focus{Node: n, Position: i + 1, Size: len(nodes)}, arguments: arguments}
		if err := r.applyRule(m, c, isTail && i == len(nodes)-1); err != nil {
			return err
		}
	}
	return nil
}

// applyRule takes the built-in one if the call has none.
func (r *run) applyRule(m *mode, c call, isTail bool) error {
	if c.rule != nil {
		c.template = c.rule.template
		if len(c.template.body) == 0 {
			return nil
		}
		return r.callOrLeave(c, isTail)
	}
	switch c.at.Node.Kind() {
	case xpath.RootNode, xpath.ElementNode:
		c.template = m.builtIn
		return r.callOrLeave(c, isTail)
	case xpath.TextNode, xpath.AttributeNode:
		r.out.builder.Text(c.at.Node.String())
	}
	return nil
}

type applyTemplates struct {
	selection *xpath.Expr // nil for the children
	mode      *mode
	sorts     []sortKey
	params    withParams
	isTail    bool
	// passesArguments is for the built-in rule, which hands on those that it was given.
	passesArguments bool
}

func (c *compiler) applyTemplates(n *xmltree.Node) instruction {
	a := &applyTemplates{selection: c.selection(optional(n, "select")), mode: c.mode(c.name(optional(n, "mode")))}
	for _, child := range c.children(n, "sort", "with-param") {
		if child.Data == "sort" {
			a.sorts = append(a.sorts, c.sortKey(child))
		} else {
			a.params = c.addParam(a.params, child)
		}
	}
	return a
}

func (a *applyTemplates) markTail() { a.isTail = true }

func (a *applyTemplates) run(r *run, at focus) error {
	held := r.values.spent
	listed := len(r.nodes)
	nodes, err := r.selectSorted(a.selection, a.sorts, at, "apply-templates")
	if err != nil || len(nodes) == 0 {
		return err
	}
	arguments := r.frame.arguments
	if !a.passesArguments {
		if arguments, err = a.params.eval(r, at); err != nil {
			return err
		}
	}
	err = r.apply(a.mode, nodes, arguments, a.isTail)
	r.nodes = r.nodes[:listed]
	r.values.releaseTo(held)
	return err
}

// selectSorted takes the children if the selection is nil. It lists those at the end of r.nodes.
func (r *run) selectSorted(selection *xpath.Expr, sorts []sortKey, at focus, user string) ([]xpath.Node, error) {
	var nodes xpath.NodeSet
	var err error
	if selection == nil {
		start := len(r.nodes)
		r.nodes = at.Node.AppendChildren(r.nodes)
		nodes = r.nodes[start:]
	} else if nodes, err = r.xpath.Nodes(selection, at, user); err != nil {
		return nil, err
	}
	// A recursion may hold a long list at each level.
	if err := r.values.Spend(len(nodes) * nodeSize); err != nil || len(sorts) == 0 {
		return nodes, err
	}
	return r.sorted(nodes, sorts, at)
}

type applyImports struct{}

func (c *compiler) applyImports(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	return applyImports{}
}

func (applyImports) run(r *run, at focus) error {
	current := r.frame.rule
	if current == nil {
		return errors.New("apply-imports needs a template that has matched a node, and cannot stand in a for-each")
	}
	best, err := current.mode.find(r, at.Node, current.level)
	if err != nil {
		return err
	}
	return r.applyRule(current.mode, call{rule: best, at: at}, false)
}

type callTemplate struct {
	template *template
	params   withParams
	isTail   bool
}

func (c *compiler) callTemplate(n *xmltree.Node) instruction {
	called := c.required(n, "name")
	t := &callTemplate{template: c.named[c.name(called)]}
	if t.template == nil && called.Given() {
		c.ValueErrorf(called, 0, "there is no template %s%s", called.Text, hint(c.name(called), c.named))
	}
	for _, child := range c.children(n, "with-param") {
		t.params = c.addParam(t.params, child)
	}
	return t
}

func (t *callTemplate) markTail() { t.isTail = true }

func (t *callTemplate) run(r *run, at focus) error {
	held := r.values.spent
	arguments, err := t.params.eval(r, at)
	if err != nil {
		return err
	}
	err = r.callOrLeave(call{template: t.template, rule: r.frame.rule, at: at, arguments: arguments}, t.isTail)
	r.values.releaseTo(held)
	return err
}

type withParams []withParam

type withParam struct {
	id    int
	value valueSource
}

func (c *compiler) addParam(params withParams, n *xmltree.Node) withParams {
	id := c.paramID(c.name(c.required(n, "name")))
	return append(params, withParam{id: id, value: c.valueSource(n)})
}

// paramID gives each name a number, which is quicker to look for.
func (c *compiler) paramID(called name) int {
	id, isKnown := c.paramIDs[called]
	if !isKnown {
		id = len(c.paramIDs)
		c.paramIDs[called] = id
	}
	return id
}

func (params withParams) eval(r *run, at focus) ([]argument, error) {
	if len(params) == 0 {
		return nil, nil
	}
	arguments := make([]argument, len(params))
	for i := range params {
		var err error
		if arguments[i].value, err = params[i].value.eval(r, at); err != nil {
			return nil, err
		}
		arguments[i].id = params[i].id
	}
	return arguments, nil
}
