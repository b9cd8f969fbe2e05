package xpath

import (
	"errors"
	"fmt"
	"regexp"
)

// function describes something that can be called, for the compiler to check and run.
type function struct {
	min, max int // how many arguments it takes
	result   Kind
	needs    needs
	// onContext means that with no argument, the context node is the argument.
	onContext bool
	// onNodes means that the first argument must be a node-set.
	onNodes bool
	// onStrings means that of a node-set it wants only the first node's string.
	onStrings bool
	// readsRoot means that it depends on the document of the context node.
	readsRoot bool
	// scans means that it reads every node of its first argument, and depends on its arguments alone.
	scans bool
	// builds means that it makes new nodes from its arguments.
	builds bool
	// volatile means that it may have a different value each time.
	volatile bool
	// flagsAt, unless zero, marks the second argument as a regular expression
	// and is the index of the argument that holds its flags.
	flagsAt int
	// isConditional means that its first argument chooses which of the other two is its value.
	isConditional bool
	isIdentity    bool                          // see Extension
	check         func(constants []Value) error // may be nil
	run           func(invocation) Value
	index         func(Frame, Node, Value) (*Index, error) // in place of run; see Extension
}

// call is the term for a function call.
type call struct {
	name      string
	function  function
	arguments []term
	pattern   *regexp.Regexp // its regular expression, if that is a constant
	site
}

// invocation is a call with its arguments evaluated.
type invocation struct {
	*evaluation
	focus
	call *call
	args []Value
}

// string returns the nth argument as a string, or "" if it was left out.
func (i invocation) string(n int) string {
	if n >= len(i.args) {
		return ""
	}
	text := i.args[n].String()
	i.work += len(text) / 16
	return text
}

// number returns the nth argument as a number.
func (i invocation) number(n int) float64 { return i.toNumber(i.args[n]) }

// nodes returns the first argument, which must be a node-set.
func (i invocation) nodes() NodeSet { return i.nodeSet(i.args[0], i.call.name+"()") }

// prepare checks the arguments, and does what can be done at compile time.
func (c *call) prepare() error {
	f := c.function
	given := len(c.arguments)
	switch {
	case given < f.min:
		return fmt.Errorf("needs at least %d arguments, and has %d", f.min, given)
	case given > f.max:
		return fmt.Errorf("takes at most %d arguments, and has %d", f.max, given)
	case given == 0 && f.onContext:
		c.arguments = []term{&path{}} // a path of no steps is the context node
	case f.onNodes && !mayBeNodes(c.arguments[0]):
		return errors.New("needs nodes, not a string, number or boolean")
	case f.flagsAt > 0 && given > 1:
		return c.compileConstantPattern()
	case f.check != nil:
		return f.check(c.constants())
	}
	return nil
}

// constants returns the arguments, with nil for each that is no constant.
func (c *call) constants() []Value {
	values := make([]Value, len(c.arguments))
	for i, argument := range c.arguments {
		if given, is := argument.(*constant); is {
			values[i] = given.value
		}
	}
	return values
}

// compileConstantPattern sets c.pattern if both the pattern and its flags are constants.
func (c *call) compileConstantPattern() (err error) {
	pattern, isConstant := c.arguments[1].(*constant)
	if !isConstant {
		return nil
	}
	flags := ""
	if len(c.arguments) > c.function.flagsAt {
		given, isConstant := c.arguments[c.function.flagsAt].(*constant)
		if !isConstant {
			return nil
		}
		flags = given.value.String()
	}
	c.pattern, err = compilePattern(pattern.value.String(), flags)
	return err
}

func (c *call) eval(e *evaluation, f focus) Value {
	if c.name == "not" {
		return Boolean(!e.holds(c.arguments[0], f))
	}
	if c.name == "count" {
		return Number(e.count(c.arguments[0], f))
	}
	if c.function.index != nil {
		return c.lookUp(e, f)
	}
	if c.function.isConditional {
		if e.holds(c.arguments[0], f) {
			return c.arguments[1].eval(e, f)
		}
		return c.arguments[2].eval(e, f)
	}
	outer := len(e.arguments)
	for _, argument := range c.arguments {
		var value Value
		if _, isPath := argument.(*path); isPath && c.function.onStrings {
			value = String(e.string(argument, f))
		} else {
			value = argument.eval(e, f)
		}
		e.arguments = append(e.arguments, value)
	}
	value := c.run(e, f, e.arguments[outer:])
	e.arguments = e.arguments[:outer]
	return value
}

func (c *call) run(e *evaluation, f focus, args []Value) Value {
	if !e.proceed() {
		return NodeSet{}
	}
	i := invocation{evaluation: e, focus: f, call: c, args: args}
	run := func() Value { return c.function.run(i) }
	if c.function.scans {
		if nodes, _ := args[0].(NodeSet); len(nodes) >= e.few {
			return e.remember(&c.site, nodes, args[1:], run)
		}
	}
	if c.function.builds && e.expr.mayReuseNodes {
		return e.remember(&c.site, NodeSet{f.node.Root()}, args, run)
	}
	return run()
}
