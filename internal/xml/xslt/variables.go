package xslt

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// valueSource is the select or the content of a variable or its like. With neither, the value is empty text.
type valueSource struct {
	selection *xpath.Expr
	content   block
}

func (c *compiler) valueSource(n *xmltree.Node) valueSource {
	selection := optional(n, "select")
	if !selection.Given() {
		return valueSource{content: c.block(n)}
	}
	if xmltree.FirstElement(n) != nil || !isBlank(xmltree.Text(n)) {
		c.Errorf(n, "%s has both a select and content", xmltree.NameOf(n))
	}
	return valueSource{selection: c.expression(selection)}
}

// eval leaves the value's weight charged to r.values.
func (s *valueSource) eval(r *run, at focus) (xpath.Value, error) {
	before := r.values.spent
	var value xpath.Value = xpath.String("")
	var weight int
	var err error
	switch {
	case s.selection != nil:
		value, err = r.xpath.Eval(s.selection, at)
		weight = max(r.values.spent-before, r.xpath.Weight(s.selection, value))
	case s.content != nil:
		var root xpath.Node
		root, weight, err = r.build(s.content, at)
		value = xpath.NodeSet{root}
	}
	if err != nil {
		return nil, err
	}
	r.values.releaseTo(before)
	return value, r.values.Spend(weight)
}

// build returns a result tree fragment, and the memory that it takes to keep that.
func (r *run) build(content block, at focus) (root xpath.Node, weight int, err error) {
	outer := r.out
	out := newResult(&r.memory, nil)
	r.out = out
	err = content.run(r, at)
	r.out = outer
	if err != nil {
		return root, 0, err
	}
	built, err := out.builder.Fragment()
	weight = fragmentSize + out.account.spent
	out.account.releaseTo(0)
	r.sweepAfter(weight)
	return xpath.ResultRoot(built), weight, err
}

// buildText returns the text that a block makes.
func (r *run) buildText(content block, at focus) (string, error) {
	if len(content) == 1 {
		switch only := content[0].instruction.(type) {
		case text:
			return only.value, nil
		case *valueOf:
			return only.selection.eval(r, at)
		}
	}
	root, _, err := r.build(content, at)
	if err != nil {
		return "", err
	}
	return root.String(), nil
}

// variable sets a local one.
type variable struct {
	slot  int
	value valueSource
}

func (c *compiler) variable(n *xmltree.Node) instruction { return c.local(n) }

// local compiles the value first, as a variable cannot see itself.
func (c *compiler) local(n *xmltree.Node) *variable {
	v := &variable{value: c.valueSource(n), slot: len(c.locals)}
	written := c.required(n, "name")
	declared := c.name(written)
	if written.Given() && slices.Contains(c.locals, declared) && !c.isForwardsCompatible() {
		c.ValueErrorf(written, 0, "$%s is declared already in this template, and a variable cannot change", written.Text)
	}
	c.locals = append(c.locals, declared)
	c.template.slots = max(c.template.slots, len(c.locals))
	return v
}

func (v *variable) run(r *run, at focus) error {
	value, err := v.value.eval(r, at)
	r.stack[r.frame.base+v.slot] = value
	return err
}

// param is a variable that the caller may give.
type param struct {
	*variable
	id int
}

// bodyWithParams compiles that of a template or a function.
func (c *compiler) bodyWithParams(n *xmltree.Node) (body block) {
	params, rest := c.leading(c.content(n), "param")
	for _, child := range params {
		p := param{variable: c.local(child), id: c.paramID(c.name(optional(child, "name")))}
		body = append(body, step{instruction: p, site: c.site(child)})
	}
	return append(body, c.blockOf(rest)...)
}

func (p param) run(r *run, at focus) error {
	for _, given := range slices.Backward(r.frame.arguments) {
		if given.id == p.id {
			r.stack[r.frame.base+p.slot] = given.value
			return nil
		}
	}
	return p.variable.run(r, at)
}

// global is a top-level variable or param.
type global struct {
	template
	name    name
	isParam bool
	value   valueSource
}

func (c *compiler) declareGlobal(d declaration) func() {
	written := c.required(d.Node, "name")
	g := &global{name: c.name(written), isParam: d.Data == "param"}
	g.template = template{title: "the variable $" + written.Text, site: c.site(d.Node)}
	c.claim(d, "variable", g.name)

	s := c.stylesheet
	if index, overrides := s.globalSlots[g.name]; overrides {
		s.globals[index] = g
	} else {
		s.globalSlots[g.name] = len(s.globals)
		s.globals = append(s.globals, g)
	}
	return func() {
		c.startTemplate(&g.template)
		g.value = c.valueSource(d.Node)
	}
}

type globalValue struct {
	value     xpath.Value
	isStarted bool
}

// global evaluates one when it is first needed, since they may use each other in any order.
// It returns nil after a failure, which it leaves in globalErr.
func (r *run) global(index int) xpath.Value {
	state := &r.globalValues[index]
	if state.value != nil {
		return state.value
	}
	g := r.globals[index]
	if given := r.Input.Params[g.name]; g.isParam && given != nil {
		state.value = given
		return given
	}
	if state.isStarted {
		r.globalErr = fmt.Errorf("$%s depends on itself", g.name.Local)
		return nil
	}

	state.isStarted = true
	held := r.values.spent
	err := r.inFrame(&g.template, func() error {
		if err := r.proceed(); err != nil {
			return err
		}
		value, err := g.value.eval(r, focus{Node: r.source.root, Position: 1, Size: 1})
		if err != nil {
			return err
		}
		state.value = value
		weight := r.values.spent - held
		r.values.releaseTo(held)
		return r.memory.Spend(weight) // for the rest of the run
	})
	state.isStarted = false
	if err != nil {
		r.globalErr = err
		state.value = nil
	}
	return state.value
}
