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

// eventStatement names a pattern: "event NAME(PARAMETERS) = PATTERN".
type eventStatement struct {
	name       word
	parameters []word
	pattern    *pattern
}

// fluentStatement defines a fluent: a condition that holds from one event until another.
type fluentStatement struct {
	name       word
	parameters []word
	initiated  *pattern
	terminated *pattern // nil if the fluent never ends
}

// ruleStatement is "rule NAME: when TRIGGER", followed by either "expect RESPONSE within
// DEADLINE" or "require FLUENT".
type ruleStatement struct {
	name word
	// text is the statement as it is written.
	text    string
	trigger *pattern

	response *pattern
	deadline time.Duration
	recent   bool // a response meets the newest obligation, and not the oldest

	fluent  *pattern
	negated bool // "require not"
}

// reactionStatement is "on ... call SERVICE". It has either an outcome and a rule, or a pattern.
type reactionStatement struct {
	outcome Outcome
	rule    word
	pattern *pattern
	service word
}

// operator is how a pattern combines its parts.
type operator string

const (
	opEvent      operator = "" // a leaf: a type of event, or a named event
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

// operandKind is what may stand at one position between an operator's brackets.
type operandKind int

const (
	patternOperand operandKind = iota
	durationOperand
	timeOperand
)

// operandsOf lists what each operator takes. Only disj may take more.
var operandsOf = map[operator][]operandKind{
	opDisj:       {patternOperand, patternOperand},
	opConj:       {patternOperand, patternOperand},
	opSeq:        {patternOperand, patternOperand},
	opNeg:        {patternOperand, patternOperand, patternOperand},
	opPeriodic:   {patternOperand, durationOperand, patternOperand},
	opAfter:      {patternOperand, durationOperand},
	opAt:         {timeOperand},
	opCauses:     {patternOperand, patternOperand},
	opConcurrent: {patternOperand, patternOperand},
}

// isKnown reports whether the language has an operator of this name.
func (op operator) isKnown() bool { return operandsOf[op] != nil }

// pairs reports whether the operator pairs occurrences, and so needs a window.
func (op operator) pairs() bool {
	return op == opConj || op == opSeq || op == opNeg || op == opCauses || op == opConcurrent
}

// noSpan is the span of a pattern that was written without one. It is part of fingerprints.
const noSpan time.Duration = -1

// pattern is an event or an operator, with the clauses that follow it.
type pattern struct {
	op   operator
	name word // of the operator or the event
	// space is set if the event is that of another space.
	space word
	// arguments is nil if there are no brackets, and empty if they hold nothing.
	arguments []argument
	parts     []*pattern
	// span is the window, the period or the delay.
	span   time.Duration
	moment time.Time // of an at()
	recent bool      // pair with the newest partner, and not the oldest
	tests  []whereClause
}

// argument is "field: value". A lone name is both the field and the variable.
type argument struct {
	field word
	// value is a variable, unless it is a literal.
	value     word
	isLiteral bool
}

// whereClause is an XPath test as it is written.
type whereClause struct {
	at position
	// text has spaces in place of comments, so that an offset in it finds the place in the file.
	text string
	// canonical is the tokens with one space after each, whatever the layout was.
	canonical string
}
