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

// set holds variables by their slots, or tests by their numbers, in a scope.
type set uint64

const setSize = 64

func (s set) has(i int) bool     { return s&(1<<i) != 0 }
func (s set) within(of set) bool { return s&^of == 0 }

func (s set) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros64(uint64(s))); s &= s - 1 {
		}
	}
}

func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

// scope is the variables and tests of one rule, fluent or named event.
type scope struct {
	variables []string
	tests     []*test
	// bound are the variables that an argument has bound so far. Of those, private
	// belong to an event whose absence matters, and so have no value outside it.
	bound, private set
}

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

// test is a where clause. It is decided as soon as its variables have values, which
// may be only when its event is paired with another.
type test struct {
	at         spot
	expression *xpath.Expr
	variables  set
}

// shape is which variables an occurrence binds, and which tests still wait for
// theirs. The branches of a disj give a pattern several shapes.
type shape struct{ bound, untested set }

func (a shape) with(b shape) shape { return shape{a.bound | b.bound, a.untested | b.untested} }

// decidable returns the waiting tests that now have their variables.
func (s *scope) decidable(of shape) (ready set) {
	for i := range of.untested.members() {
		if s.tests[i].variables.within(of.bound) {
			ready |= 1 << i
		}
	}
	return ready
}

// passes decides what tests it can, and strikes them off.
func (s *scope) passes(o *occurrence) bool {
	ready := s.decidable(o.shape)
	o.untested &^= ready
	for i := range ready.members() {
		value, err := s.tests[i].expression.Eval(context.Background(), testFrame(o.values), emptyFocus)
		if err != nil || !value.Boolean() {
			return false
		}
	}
	return true
}

var emptyFocus = func() xpath.Focus {
	root, _ := xpath.Root(xmltree.Fragment{}, xmltree.Unmetered) // only a meter can refuse
	return xpath.Focus{Node: root, Position: 1, Size: 1}
}()

type testFrame []string

func (f testFrame) Variable(slot int) xpath.Value { return xpath.String(f[slot]) }
func (testFrame) Limits() xmltree.Limits          { return xmltree.Limits{}.OrDefault() }

// testNames is what a test can mention: variables alone.
type testNames struct {
	*scope
	test *test
}

func (testNames) Namespace(string) string                         { return "" }
func (testNames) Function(string, string) (xpath.Extension, bool) { return xpath.Extension{}, false }

func (n testNames) Variable(name string) (int, error) {
	slot, err := n.slot(name)
	n.test.variables |= 1 << slot
	return slot, err
}
