package rules

import (
	"time"
)

// file is a rules file as it is written.
type file struct {
	space     word
	events    []*eventStatement
	fluents   []*fluentStatement
	rules     []*ruleStatement
	reactions []*reactionStatement
}

type eventStatement struct {
	name       word
	parameters []word
	pattern    *pattern
}

type fluentStatement struct {
	name                  word
	parameters            []word
	initiated, terminated *pattern
}

type ruleStatement struct {
	name    word
	trigger *pattern
	// A rule has either a response, with its deadline, or a fluent.
	response, fluent *pattern
	deadline         time.Duration
	recent, negated  bool
}

// reactionStatement has either an outcome and a rule, or a pattern.
type reactionStatement struct {
	outcome       Outcome
	rule, service word
	pattern       *pattern
}

type operator string

const (
	opEvent      operator = "" // of a type, or a named one
	opDisj       operator = "disj"
	opConj       operator = "conj"
	opSeq        operator = "seq"
	opNeg        operator = "neg"
	opPeriodic   operator = "periodic"
	opAfter      operator = "after"
	opAt         operator = "at"
	opCauses     operator = "causes"
	opConcurrent operator = "concurrent"
)

// operands spells what each operator takes: a pattern, a duration or a time.
var operands = map[operator]string{
	opDisj: "pp", opConj: "pp", opSeq: "pp", opNeg: "ppp", opPeriodic: "pdp", opAfter: "pd", opAt: "t", opCauses: "pp", opConcurrent: "pp",
}

// pairs reports whether the operator pairs occurrences, and so needs a window.
func (op operator) pairs() bool {
	return op == opConj || op == opSeq || op == opNeg || op == opCauses || op == opConcurrent
}

type pattern struct {
	op operator
	// name is the operator's or the event's, and space is that of another space's event.
	name, space word
	// arguments is nil if there are no brackets.
	arguments []argument
	parts     []*pattern
	// span is the window, the period or the delay, or -1 if it is not given.
	span   time.Duration
	moment time.Time
	recent bool
	tests  []writtenTest
}

type argument struct {
	field word
	// value is a variable, unless it is a literal.
	value     word
	isLiteral bool
}

type writtenTest struct {
	word
	gist string
}
