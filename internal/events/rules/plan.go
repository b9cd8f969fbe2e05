package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xpath"
)

// plan is a pattern with its names resolved. Each use of a named event gets a copy
// of that event's plan, so that no two rules share state.
type plan struct {
	*pattern
	scope    *scope
	operands []*plan
	// defined is the named event that an opEvent stands for. If nil, it stands for a type.
	defined  *plan
	typeName TypeName
	bindings []binding
	own      set // its tests
	shapes   []shape
}

// binding is an argument.
type binding struct {
	field string
	// from is the field's slot in a named event or a fluent.
	from int
	// to is the variable's slot, or -1 if the field must equal the literal.
	to      int
	literal string
}

const (
	maxNodes  = 500
	maxShapes = 32
)

// plan compiles a pattern. After a problem, what it returns is only good for finding more.
func (c *compiler) plan(t *pattern, s *scope) *plan {
	p := &plan{pattern: t, scope: s, shapes: []shape{{}}}
	if c.nodes++; c.nodes > maxNodes {
		c.errorf(c.statement, "with its named events written out, this has more than %d events and operators", maxNodes)
		return p
	}
	fmt.Fprintf(&c.gist, "%s(", t.op)
	switch t.op {
	case opEvent:
		c.reference(p)
	case opAt:
		fmt.Fprint(&c.gist, t.moment.UnixNano())
	case opDisj:
		p.shapes = nil
		for _, part := range t.parts {
			p.shapes = append(p.shapes, c.operand(p, part).shapes...)
		}
	case opAfter:
		p.shapes = c.operand(p, t.parts[0]).shapes
	case opPeriodic:
		p.shapes = c.operand(p, t.parts[0]).shapes
		c.hindrance(p, t.parts[1])
	case opNeg:
		p.shapes = c.joined(s, c.operand(p, t.parts[1]).shapes, c.operand(p, t.parts[2]).shapes)
		c.hindrance(p, t.parts[0])
	default:
		p.shapes = c.joined(s, c.operand(p, t.parts[0]).shapes, c.operand(p, t.parts[1]).shapes)
		c.space.causal = c.space.causal || t.op == opCauses || t.op == opConcurrent
	}
	fmt.Fprintf(&c.gist, ")%d,%t;", t.span, t.recent)
	for _, written := range t.tests {
		p.own |= c.test(written, s)
	}
	p.shapes = c.joined(s, p.shapes, []shape{{untested: p.own}})
	// Deciding it later would be too late: a partner that fails it would have been used up.
	if waiting := untested(p.shapes); t.op.pairs() && waiting != 0 {
		test := s.tests[waiting.first()]
		c.errorf(test.at, "this test is decided as %s pairs, and no operand of that always binds %s", t.op, s.variables[(test.variables&^always(p.shapes)).first()])
	}
	return p
}

func (c *compiler) operand(of *plan, t *pattern) *plan {
	p := c.plan(t, of.scope)
	of.operands = append(of.operands, p)
	return p
}

// hindrance compiles an operand that is never part of an occurrence: what neg
// forbids, or what ends a periodic.
func (c *compiler) hindrance(of *plan, t *pattern) {
	s := of.scope
	before := s.bound
	p := c.operand(of, t)
	own := sometimes(p.shapes) &^ sometimes(of.shapes)
	if stray := own & before; stray != 0 {
		c.errorf(t.name.at, "%s joins nothing here, since no other operand of %s binds it", s.variables[stray.first()], of.op)
	}
	s.private |= own
	c.decided(s, c.joined(s, of.shapes, p.shapes), untested(p.shapes))
}

func (c *compiler) joined(s *scope, left, right []shape) (all []shape) {
	for _, a := range left {
		for _, b := range right {
			both := a.with(b)
			if both.untested &^= s.decidable(both); slices.Contains(all, both) {
				continue
			}
			if len(all) == maxShapes {
				c.errorf(c.statement, "the branches of disj bind variables in more than %d combinations", maxShapes)
				return all
			}
			all = append(all, both)
		}
	}
	return all
}

func always(shapes []shape) set {
	all := ^set(0)
	for _, s := range shapes {
		all &= s.bound
	}
	return all
}

func sometimes(shapes []shape) (all set) {
	for _, s := range shapes {
		all |= s.bound
	}
	return all
}

func untested(shapes []shape) (all set) {
	for _, s := range shapes {
		all |= s.untested
	}
	return all
}

// decided complains of those among some tests that can still be waiting.
func (c *compiler) decided(s *scope, shapes []shape, among set) {
	for _, shape := range shapes {
		for i := range (shape.untested & among).members() {
			c.unbound(s.tests[i].at, s, (s.tests[i].variables &^ shape.bound).first(), shapes)
		}
	}
}

func (c *compiler) unbound(at spot, s *scope, slot int, shapes []shape) {
	if sometimes(shapes).has(slot) {
		c.errorf(at, "%s is bound by only some branches of a disj", s.variables[slot])
		return
	}
	var known []string
	for i := range sometimes(shapes).members() {
		known = append(known, s.variables[i])
	}
	c.errorf(at, "no argument binds %s here%s", s.variables[slot], spelling.Hint(s.variables[slot], slices.Values(known)))
}

// whole compiles a pattern whose tests can wait for nothing outside it.
func (c *compiler) whole(t *pattern, s *scope) *plan {
	p := c.plan(t, s)
	c.decided(s, p.shapes, ^set(0))
	return p
}

// ordersText finds, in a gist, < or > beside a quotation that is no number.
var ordersText = regexp.MustCompile(`^(?:[^'"]|'[^']*'|"[^"]*")*?(?:[<>] (?:= )?` + notNumber + `|` + notNumber + ` [<>])`)

const notNumber = `(?:'(?:[^']*[^'\d. -]|[^']+-)[^']*'|"(?:[^"]*[^"\d. -]|[^"]+-)[^"]*")`

func (c *compiler) test(written writtenTest, s *scope) set {
	fmt.Fprintf(&c.gist, "%q", written.gist)
	t := &test{at: written.at}
	x, err := xpath.Compile(written.text, testNames{s, t})
	switch syntax, _ := errors.AsType[*xpath.SyntaxError](err); {
	case err != nil:
		c.errorf(spot{t.at.sourceText, t.at.offset + syntax.Offset}, "%s", syntax.Message)
	case x.ReadsFocus() || t.variables == 0:
		c.errorf(t.at, "a test reads variables, each with its $ and with no quotes around the whole, as in: where $total > 100")
	case ordersText.MatchString(written.gist):
		c.errorf(t.at, "< and > compare numbers, so this is never true; translate($day, '-', '') makes a number of a date")
	case x.MaySelectNodes():
		c.errorf(t.at, "variables hold text, so compare this with something, as in: where $paid = 'true'")
	case len(s.tests) == setSize:
		c.errorf(t.at, "a statement may have at most %d tests", setSize)
	default:
		t.expression, s.tests = x, append(s.tests, t)
		return 1 << (len(s.tests) - 1)
	}
	return 0
}

// reference resolves the name of a type or of a named event.
func (c *compiler) reference(p *plan) {
	name, arguments := p.name, p.arguments
	prefix, _, dotted := strings.Cut(name.text, ".")
	switch defined := c.events[name.text]; {
	case defined != nil && !name.quoted && p.space.text == "":
		p.defined = c.named(defined, name.at)
		if arguments == nil {
			for _, parameter := range defined.parameters {
				parameter.at = name.at
				arguments = append(arguments, argument{field: parameter, value: parameter})
			}
		}
		p.bindings = c.bind(arguments, p.scope, name, defined.parameters)
	case name.quoted && name.text == "":
		c.errorf(name.at, "a type cannot be empty")
	case c.fluents[name.text] != nil && !name.quoted:
		c.errorf(name.at, "%s is a fluent, which a rule can require, and not an event", name.text)
	case !name.quoted && !dotted:
		hint := spelling.Hint(name.text, maps.Keys(c.events))
		if hint == "" {
			hint = "; a type has a dot, as in Q." + name.text + ", or is in quotes"
		}
		c.errorf(name.at, "unknown event %s%s", name.text, hint)
	case !name.quoted && prefix != strings.ToUpper(prefix) && slices.Contains([]string{"Q", "R", "AS"}, strings.ToUpper(prefix)):
		c.errorf(name.at, "write %s in capitals, or put the type in quotes if it is meant as it is", strings.ToUpper(prefix))
	default:
		p.typeName = TypeName{c.space.Name, name.text}
		if p.space.text != "" {
			p.typeName.Space = c.spaceName(p.space)
		}
		fmt.Fprintf(&c.gist, "%q/%q", p.typeName.Space, name.text)
		c.space.mentions[p.pattern], c.types = p.typeName, append(c.types, name.text)
		p.bindings = c.bind(arguments, p.scope, word{}, nil)
	}
	for _, b := range p.bindings {
		if b.to >= 0 {
			p.shapes[0].bound |= 1 << b.to
		}
	}
}

// named compiles a named event in a scope of its own, whose first slots are its parameters.
func (c *compiler) named(e *eventStatement, use spot) *plan {
	s := c.scopeOf(e.parameters)
	if slices.Contains(c.entered, e) {
		c.errorf(use, "the event %s is defined by itself", e.name.text)
		return nil
	}
	c.entered = append(c.entered, e)
	p := c.whole(e.pattern, s)
	c.entered = c.entered[:len(c.entered)-1]
	c.allBound(e.parameters, p)
	return p
}

func (c *compiler) scopeOf(parameters []word) *scope {
	s := new(scope)
	for i, parameter := range parameters {
		fmt.Fprintf(&c.gist, "%q", parameter.text)
		if slot, err := s.slot(parameter.text); err != nil {
			c.errorf(parameter.at, "%v", err)
			break
		} else if slot != i {
			c.errorf(parameter.at, "%s is listed twice", parameter.text)
			break
		}
	}
	return s
}

func (c *compiler) allBound(parameters []word, p *plan) {
	for _, parameter := range parameters {
		if slot := slices.Index(p.scope.variables, parameter.text); slot >= 0 && !always(p.shapes).has(slot) && len(c.problems) == c.earlierProblems {
			c.unbound(parameter.at, p.scope, slot, p.shapes)
		}
	}
}

// bind compiles arguments. Those of an owner must be among its parameters.
func (c *compiler) bind(arguments []argument, s *scope, owner word, parameters []word) (bindings []binding) {
	names := make([]string, len(parameters))
	for i, parameter := range parameters {
		names[i] = parameter.text
	}
	for _, a := range arguments {
		fmt.Fprintf(&c.gist, "%q:%q,%t", a.field.text, a.value.text, a.isLiteral)
		b := binding{field: a.field.text, from: slices.Index(names, a.field.text), to: -1, literal: a.value.text}
		var err error
		if !a.isLiteral {
			b.to, err = s.slot(a.value.text)
		}
		switch {
		case owner.text != "" && b.from < 0:
			c.errorf(a.field.at, "%s has no field %s; it has (%s), and field: variable renames one", owner.text, b.field, strings.Join(names, ", "))
		case err != nil:
			c.errorf(a.value.at, "%v", err)
		case a.isLiteral:
		case b.field == "outcome" && (b.literal == "ok" || b.literal == "fault"):
			c.errorf(a.value.at, "this would name a variable %s; to test the outcome, write %q", b.literal, b.literal)
		case s.private.has(b.to):
			c.errorf(a.value.at, "%s joins nothing here, since its other use is in an event that neg forbids or that ends a periodic", b.literal)
		default:
			s.bound |= 1 << b.to
		}
		bindings = append(bindings, b)
	}
	return bindings
}
