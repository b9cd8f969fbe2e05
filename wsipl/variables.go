package wsipl

import (
	"errors"
	"fmt"
	"maps"
	"slices"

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

// localScope returns the scope that a task or handler starts with.
func (c *compiler) localScope() *scope { return &scope{slots: maps.Clone(c.globals)} }

// nested compiles something whose variables are not seen after it.
func (c *compiler) nested(compile func()) {
	outer := c.scope
	c.scope = &scope{slots: maps.Clone(outer.slots), shared: outer.shared}
	compile()
	outer.read = append(outer.read, c.scope.read...)
	c.scope = outer
}

// declare returns the slot that an assignment at n writes. In a template that is
// always a new one, as in XSLT; in a task a name keeps its slot.
func (c *compiler) declare(n *xmltree.Node, name string) int {
	if _, isShared := c.scope.shared[name]; isShared && !c.inTemplate {
		c.Errorf(n, "a parallel loop cannot set $%s, which belongs outside it", name)
	}
	slot, exists := c.scope.slots[name]
	// A local takes over an input's slot, as it does a global's.
	if input := c.inputs[name]; !exists && input != nil && !c.inTemplate {
		c.scope.slots[name] = input.slot
		return input.slot
	}
	if !exists || c.inTemplate {
		slot = c.script.slots
		c.script.slots++
		c.scope.slots[name] = slot
	}
	return slot
}

// compileGlobals orders the top-level variables so that each comes after those it reads.
func (c *compiler) compileGlobals(elements []*xmltree.Node) {
	declared := c.declareGlobals(elements)
	c.declareInputs()
	assignments := make([]*assignment, len(declared))
	needs := make([][]int, len(declared))
	for slot, n := range declared {
		c.expectEmpty(n)
		c.scope.read = nil
		assignments[slot] = &assignment{
			name:  c.name(c.required(n, "name")),
			slot:  slot,
			value: valueSource{selection: c.expression(c.required(n, "select"))},
		}
		needs[slot] = c.scope.read
	}
	order, cycle := dependencyOrder(needs)
	if cycle != nil {
		names := describeCycle(cycle, func(slot int) string { return "$" + assignments[slot].name })
		c.Errorf(declared[cycle[0]], "globals depend on each other in a cycle: %s", names)
	}
	for _, slot := range order {
		c.script.globals = append(c.script.globals, assignments[slot])
	}
}

// declareGlobals gives the globals the first slots, and returns their elements by slot.
func (c *compiler) declareGlobals(elements []*xmltree.Node) (declared []*xmltree.Node) {
	c.scope = &scope{slots: c.globals}
	for _, n := range elements {
		name := optional(n, "name").Text
		if _, taken := c.globals[name]; taken {
			c.Errorf(n, "the global $%s is already declared", name)
			continue
		}
		c.declare(n, name)
		declared = append(declared, n)
	}
	return declared
}

// assignment is a variable or a loop-variable.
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
	return &assignment{name: name, slot: c.declare(n, name), value: value}
}

// run also tells the observer, through which the monitor's rules watch variables.
func (a *assignment) run(f *frame) error {
	value, err := a.value.eval(f)
	if err != nil {
		return err
	}
	f.variables[a.slot] = value
	if f.run.observer != nil {
		f.run.observer(f.ctx, f.run.signature.Name, a.name, value)
	}
	return nil
}

// bindings are the variables, prefixes and functions that an expression at one element
// can mention. Package xpath asks for them as it compiles.
type bindings struct {
	*scope
	inputs     map[string]*inputVariable
	namespaces *xmltree.Scope
	// takesAny lets an unknown variable pass, in a script that will be compiled again before it runs.
	takesAny bool
}

func (b bindings) Namespace(prefix string) string { return b.namespaces.Lookup(prefix) }

// Variable returns a variable's slot. It notes the read, by which globals are put in order.
func (b bindings) Variable(name string) (int, error) {
	slot, known := b.slots[name]
	if input := b.inputs[name]; input != nil && (!known || slot == input.slot) {
		input.isRead = true
		return input.slot, nil
	}
	if !known && b.takesAny {
		return 0, nil
	}
	if !known {
		names := slices.AppendSeq(slices.Collect(maps.Keys(b.slots)), maps.Keys(b.inputs))
		return 0, fmt.Errorf("unknown variable $%s%s", name, spelling.Hint(name, slices.Values(names)))
	}
	b.read = append(b.read, slot)
	return slot, nil
}

// expression compiles a whole attribute, and returns nil for an absent one.
func (c *compiler) expression(v source.Value) *xpath.Expr {
	if !v.Given() {
		return nil
	}
	return c.expressionAt(v, 0, len(v.Text))
}

// expressionAt compiles v.Text[start:end], and returns nil after reporting a mistake.
func (c *compiler) expressionAt(v source.Value, start, end int) *xpath.Expr {
	compile := xpath.Compile
	if c.isDecimal {
		compile = xpath.CompileDecimal
	}
	known := bindings{scope: c.scope, inputs: c.inputs, namespaces: c.namespaces.At(v.Element), takesAny: c.awaitsOperation()}
	x, err := compile(v.Text[start:end], known)
	if err == nil && !c.isDecimal {
		c.mentions = append(c.mentions, mention{at: v, text: v.Text[start:end], computes: x.Computes()})
	}
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		c.ValueErrorf(v, start+syntax.Offset, "%s", syntax.Message)
	}
	return x
}

// transient marks an expression, unless it is nil, as one whose nodes reach no variable and no loop.
func transient(x *xpath.Expr) *xpath.Expr {
	if x == nil {
		return nil
	}
	return x.Transient()
}
