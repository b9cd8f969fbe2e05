package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xpath"
)

// plan is a pattern with its names resolved. Each use of a named event gets a copy
// of that event's plan, so that no two rules share state.
type plan struct {
	*pattern
	scope *scope
	// operands are in the order of the parts, but for neg: its pair comes first, and what it forbids last.
	operands []*plan
	// defined is the named event that an opEvent stands for. If nil, it stands for typeName.
	defined  *plan
	typeName TypeName
	bindings []binding
	// ownTests are the where clauses that follow this very pattern.
	ownTests bitSet
	// shapes are all those that its occurrences can have.
	shapes []shape
}

// Limits of one statement. Named events and disj multiply, so a short text could otherwise make a huge plan.
const (
	maxNodes  = 500
	maxShapes = 32
)

// plan compiles a pattern. After a problem, what it returns is only good for finding more.
func (c *compiler) plan(pat *pattern, s *scope) *plan {
	p := &plan{pattern: pat, scope: s, shapes: []shape{{}}}
	c.nodes++
	if c.nodes > maxNodes {
		c.errorf(c.statement, "with its named events written out, this has more than %d events and operators", maxNodes)
		return p
	}

	fmt.Fprintf(&c.canonical, "%s(", pat.op)
	c.operands(p)
	fmt.Fprintf(&c.canonical, ")%d,%t;", pat.span, pat.recent)

	for _, clause := range pat.tests {
		p.ownTests |= c.test(clause, s)
	}
	p.shapes = c.joinShapes(s, p.shapes, []shape{{pending: p.ownTests}})

	// Deciding a test after pairing would be too late: a partner that fails it would have been used up.
	pending := pendingTests(p.shapes)
	if pat.op.pairs() && pending != 0 {
		t := s.tests[pending.first()]
		missing := t.variables &^ alwaysBound(p.shapes)
		c.errorf(t.at, "this test is decided as %s pairs, and no operand of that always binds %s",
			pat.op, s.variables[missing.first()])
	}
	return p
}

// closedPlan compiles a pattern whose tests can wait for nothing outside it.
func (c *compiler) closedPlan(pat *pattern, s *scope) *plan {
	p := c.plan(pat, s)
	c.checkDecided(s, p.shapes, fullSet)
	return p
}

// operands compiles what stands between a pattern's brackets, and works out its shapes.
func (c *compiler) operands(p *plan) {
	switch p.op {
	case opEvent:
		c.reference(p)
	case opAt:
		fmt.Fprint(&c.canonical, p.moment.UnixNano())
	case opDisj:
		p.shapes = nil
		for _, part := range p.parts {
			branch := c.operand(p, part)
			p.shapes = append(p.shapes, branch.shapes...)
		}
	case opAfter:
		p.shapes = c.operand(p, p.parts[0]).shapes
	case opPeriodic:
		p.shapes = c.operand(p, p.parts[0]).shapes
		c.inhibitor(p, p.parts[1])
	case opNeg:
		c.pair(p, p.parts[1], p.parts[2])
		c.inhibitor(p, p.parts[0])
	case opCauses, opConcurrent:
		c.pair(p, p.parts[0], p.parts[1])
		c.space.causal = true
	default:
		c.pair(p, p.parts[0], p.parts[1])
	}
}

func (c *compiler) operand(parent *plan, pat *pattern) *plan {
	p := c.plan(pat, parent.scope)
	parent.operands = append(parent.operands, p)
	return p
}

// pair compiles two operands whose occurrences the parent joins.
func (c *compiler) pair(parent *plan, left, right *pattern) {
	leftShapes := c.operand(parent, left).shapes
	rightShapes := c.operand(parent, right).shapes
	parent.shapes = c.joinShapes(parent.scope, leftShapes, rightShapes)
}

// inhibitor compiles an operand that is never part of an occurrence: what neg forbids, or
// what ends a periodic. The variables that it alone binds have no value anywhere else.
func (c *compiler) inhibitor(parent *plan, pat *pattern) {
	s := parent.scope
	boundBefore := s.bound
	p := c.operand(parent, pat)

	private := sometimesBound(p.shapes) &^ sometimesBound(parent.shapes)
	if stray := private & boundBefore; stray != 0 {
		c.errorf(pat.name.at, "%s joins nothing here, since no other operand of %s binds it",
			s.variables[stray.first()], parent.op)
	}
	s.private |= private

	together := c.joinShapes(s, parent.shapes, p.shapes)
	c.checkDecided(s, together, pendingTests(p.shapes))
}

// joinShapes returns the distinct shapes that a left and a right occurrence can have together.
func (c *compiler) joinShapes(s *scope, left, right []shape) []shape {
	var all []shape
	for _, a := range left {
		for _, b := range right {
			both := a.with(b)
			both.pending &^= s.decidable(both)
			if slices.Contains(all, both) {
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

// checkDecided reports each of the given tests that one of the shapes leaves without a variable.
func (c *compiler) checkDecided(s *scope, shapes []shape, tests bitSet) {
	for _, shape := range shapes {
		for i := range (shape.pending & tests).members() {
			t := s.tests[i]
			missing := t.variables &^ shape.bound
			c.reportUnbound(t.at, s, missing.first(), shapes)
		}
	}
}

// reportUnbound says why a variable that is needed may have no value.
func (c *compiler) reportUnbound(at position, s *scope, slot int, shapes []shape) {
	name := s.variables[slot]
	bound := sometimesBound(shapes)
	if bound.has(slot) {
		c.errorf(at, "%s is bound by only some branches of a disj", name)
		return
	}
	c.errorf(at, "no argument binds %s here%s", name, spelling.Hint(name, slices.Values(s.namesOf(bound))))
}

// ordersText finds, in a test's canonical text, < or > beside a quotation that is no number.
var ordersText = regexp.MustCompile(`^(?:[^'"]|'[^']*'|"[^"]*")*?(?:[<>] (?:= )?` + notNumber + `|` + notNumber + ` [<>])`)

const notNumber = `(?:'(?:[^']*[^'\d. -]|[^']+-)[^']*'|"(?:[^"]*[^"\d. -]|[^"]+-)[^"]*")`

// test compiles a where clause into the scope. It returns a set of that one test, or the
// empty set after a problem. Valid XPath that cannot mean what its author meant is refused too.
func (c *compiler) test(clause whereClause, s *scope) bitSet {
	fmt.Fprintf(&c.canonical, "%q", clause.canonical)
	t := &test{at: clause.at}
	expression, err := xpath.Compile(clause.text, testNames{scope: s, test: t})
	switch {
	case err != nil:
		syntax, _ := errors.AsType[*xpath.SyntaxError](err)
		at := t.at
		at.offset += syntax.Offset
		c.errorf(at, "%s", syntax.Message)
	case expression.ReadsFocus() || t.variables == 0:
		c.errorf(t.at, "a test reads variables, each with its $ and with no quotes around the whole, as in: where $total > 100")
	case ordersText.MatchString(clause.canonical):
		c.errorf(t.at, "< and > compare numbers, so this is never true; translate($day, '-', '') makes a number of a date")
	case expression.MaySelectNodes():
		c.errorf(t.at, "variables hold text, so compare this with something, as in: where $paid = 'true'")
	case len(s.tests) == setSize:
		c.errorf(t.at, "a statement may have at most %d tests", setSize)
	default:
		t.expression = expression
		s.tests = append(s.tests, t)
		return 1 << (len(s.tests) - 1)
	}
	return 0
}
