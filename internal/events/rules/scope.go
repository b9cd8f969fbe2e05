package rules

import (
	"context"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// bitSet holds variables by their slots, or tests by their numbers, in a scope.
type bitSet uint64

const (
	setSize = 64
	fullSet = ^bitSet(0)
)

func (s bitSet) has(i int) bool               { return s&(1<<i) != 0 }
func (s bitSet) isSubsetOf(other bitSet) bool { return s&^other == 0 }

// first returns the lowest member.
func (s bitSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// members yields them from the lowest up.
func (s bitSet) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 {
			if !yield(s.first()) {
				return
			}
			s &= s - 1 // clears the lowest bit
		}
	}
}

// scope is the variables and tests of one rule, fluent or named event.
type scope struct {
	variables []string // by slot
	tests     []*test
	// bound are the variables that an argument has bound so far.
	bound bitSet
	// private are those of them that belong to an event whose absence matters, and so have no value outside it.
	private bitSet
}

// slot returns a variable's slot, and gives it one if it is new.
func (s *scope) slot(name string) (int, error) {
	if i := slices.Index(s.variables, name); i >= 0 {
		return i, nil
	}
	if len(s.variables) == setSize {
		return 0, fmt.Errorf("a statement may have at most %d variables", setSize)
	}
	s.variables = append(s.variables, name)
	return len(s.variables) - 1, nil
}

func (s *scope) namesOf(variables bitSet) []string {
	var names []string
	for slot := range variables.members() {
		names = append(names, s.variables[slot])
	}
	return names
}

// test is a compiled where clause. It is decided as soon as its variables have values, which
// may be only when its event is paired with another.
type test struct {
	at         position
	expression *xpath.Expr
	variables  bitSet
}

// shape is which variables an occurrence binds, and which tests still wait for
// theirs. The branches of a disj give a pattern several shapes.
type shape struct {
	bound   bitSet
	pending bitSet
}

func (a shape) with(b shape) shape {
	return shape{bound: a.bound | b.bound, pending: a.pending | b.pending}
}

// alwaysBound returns the variables that every one of the shapes binds.
func alwaysBound(shapes []shape) bitSet {
	all := fullSet
	for _, s := range shapes {
		all &= s.bound
	}
	return all
}

// sometimesBound returns the variables that any of the shapes binds.
func sometimesBound(shapes []shape) bitSet {
	var all bitSet
	for _, s := range shapes {
		all |= s.bound
	}
	return all
}

// pendingTests returns the tests that still wait in any of the shapes.
func pendingTests(shapes []shape) bitSet {
	var all bitSet
	for _, s := range shapes {
		all |= s.pending
	}
	return all
}

// decidable returns the pending tests that now have their variables.
func (s *scope) decidable(of shape) bitSet {
	var ready bitSet
	for i := range of.pending.members() {
		if s.tests[i].variables.isSubsetOf(of.bound) {
			ready |= 1 << i
		}
	}
	return ready
}

// decideTests runs those of an occurrence's pending tests that have their variables, and
// takes them off its shape. It reports whether they all passed.
func (s *scope) decideTests(o *occurrence) bool {
	ready := s.decidable(o.shape)
	o.pending &^= ready
	for i := range ready.members() {
		value, err := s.tests[i].expression.Eval(context.Background(), testFrame(o.values), emptyFocus)
		if err != nil || !value.Boolean() {
			return false
		}
	}
	return true
}

// emptyFocus stands in for the document that XPath wants, and that a test never reads.
var emptyFocus = func() xpath.Focus {
	root, _ := xpath.Root(xmltree.Fragment{}, xmltree.Unmetered) // only a meter can refuse
	return xpath.Focus{Node: root, Position: 1, Size: 1}
}()

// testFrame gives a running test the values of an occurrence, by slot.
type testFrame []string

func (f testFrame) Variable(slot int) xpath.Value { return xpath.String(f[slot]) }
func (testFrame) Limits() xmltree.Limits          { return xmltree.Limits{}.OrDefault() }

// testNames resolves names while a test is compiled. A test can mention variables alone.
type testNames struct {
	scope *scope
	test  *test
}

func (testNames) Namespace(string) string                         { return "" }
func (testNames) Function(string, string) (xpath.Extension, bool) { return xpath.Extension{}, false }

// Variable also notes that the test reads it.
func (n testNames) Variable(name string) (int, error) {
	slot, err := n.scope.slot(name)
	n.test.variables |= 1 << slot
	return slot, err
}
