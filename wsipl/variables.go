package wsipl

import (
	"errors"
	"fmt"
	"maps"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// scope is the variables visible at a point of the script.
//
// Each task runs on its own copy of the slots, so a local shadows a global by
// taking over its slot, and until it is set the global shows through.
type scope struct {
	slots map[string]int
	// shared are the locals from outside a parallel loop, which no round may set.
	shared map[string]int
	read   []int // the slots that expressions have mentioned
}

func (c *compiler) localScope() *scope { return &scope{slots: maps.Clone(c.globals)} }

// nested compiles something whose variables are not seen after it.
func (c *compiler) nested(compile func()) {
	outer := c.scope
	c.scope = &scope{slots: maps.Clone(outer.slots), shared: outer.shared}
	compile()
	outer.read, c.scope = append(outer.read, c.scope.read...), outer
}

// declare returns the slot that an assignment at n writes. In a template that is
// always a new one, as in XSLT; in a task a name keeps its slot.
func (c *compiler) declare(n *xmltree.Node, name string) int {
	if _, is := c.scope.shared[name]; is && !c.inTemplate {
		c.Errorf(n, "a parallel loop cannot set $%s, which belongs outside it", name)
	}
	slot, exists := c.scope.slots[name]
	if !exists || c.inTemplate {
		slot = c.script.slots
		c.script.slots++
		c.scope.slots[name] = slot
	}
	return slot
}

func (c *compiler) compileGlobals(elements []*xmltree.Node) {
	c.scope = &scope{slots: c.globals}
	var distinct []*xmltree.Node
	for _, n := range elements {
		name := optional(n, "name").Text
		if _, taken := c.globals[name]; taken {
			c.Errorf(n, "the global $%s is already declared", name)
			continue
		}
		c.declare(n, name)
		distinct = append(distinct, n)
	}
	assignments, needs := make([]*assignment, len(distinct)), make([][]int, len(distinct))
	for slot, n := range distinct {
		c.children(n)
		c.name(c.required(n, "name"))
		c.scope.read = nil
		assignments[slot] = &assignment{optional(n, "name").Text, slot, valueSource{selection: c.expression(c.required(n, "select"))}}
		needs[slot] = c.scope.read
	}
	order, cycle := dependencyOrder(needs)
	if cycle != nil {
		c.Errorf(distinct[cycle[0]], "globals depend on each other in a cycle: %s",
			describeCycle(cycle, func(slot int) string { return "$" + optional(distinct[slot], "name").Text }))
	}
	for _, slot := range order {
		c.script.globals = append(c.script.globals, assignments[slot])
	}
}

type assignment struct {
	name  string
	slot  int
	value valueSource
}

func (c *compiler) assignment(n *xmltree.Node) instruction {
	if !hasContent(n) {
		c.required(n, "select")
	}
	value := c.valueSource(n) // first, so that it sees the old variable
	name := c.name(c.required(n, "name"))
	return &assignment{name, c.declare(n, name), value}
}

func (a *assignment) run(f *frame) (err error) {
	if f.variables[a.slot], err = a.value.eval(f); err == nil && f.run.observer != nil {
		f.run.observer(f.ctx, f.run.signature.Name, a.name, f.variables[a.slot])
	}
	return err
}

// names is what an expression at one element can mention.
type names struct {
	*scope
	namespaces *xmltree.Scope
}

func (n names) Namespace(prefix string) string { return n.namespaces.Lookup(prefix) }

func (n names) Variable(name string) (int, error) {
	slot, known := n.slots[name]
	if !known {
		return 0, fmt.Errorf("unknown variable $%s%s", name, spelling.Hint(name, maps.Keys(n.slots)))
	}
	n.read = append(n.read, slot)
	return slot, nil
}

// expression compiles a whole attribute, and returns nil for an absent one.
func (c *compiler) expression(v source.Value) *xpath.Expr {
	if !v.Given() {
		return nil
	}
	return c.expressionAt(v, 0, len(v.Text))
}

func (c *compiler) expressionAt(v source.Value, start, end int) *xpath.Expr {
	x, err := xpath.Compile(v.Text[start:end], names{c.scope, c.namespaces.At(v.Element)})
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		c.ValueErrorf(v, start+syntax.Offset, "%s", syntax.Message)
	}
	return x
}
