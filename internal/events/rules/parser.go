package rules

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/source/spelling"
)

// keywords start a clause or a statement. Any of them ends a pattern or a test.
var keywords = []string{
	"within", "consume", "where", "expect", "require", "call", "initiated", "terminated",
	"space", "event", "fluent", "rule", "on",
}

// bareLiteral matches the values that need no quotes.
var bareLiteral = regexp.MustCompile(`^(-?\d+(\.\d+)?|true|false)$`)

const (
	maxNesting    = 32
	maxStatements = 2000
	// shortestPeriod keeps a periodic event from taking all of the monitor's time.
	shortestPeriod = 10 * time.Millisecond
)

// parser fills in a file by recursive descent. It stops at the first mistake.
type parser struct {
	scanner
	file
	depth int // of nested patterns
}

func parse(text *sourceText) (*file, error) {
	p := new(parser)
	p.sourceText = text
	for count := 0; p.rest() != ""; count++ {
		if count == maxStatements {
			p.fail(p.here(), "a file may have at most %d statements", maxStatements)
		}
		p.statement()
	}
	if p.err != nil {
		return nil, p.err
	}
	return &p.file, nil
}

func (p *parser) statement() {
	at := p.here()
	first := leadingWord(p.rest())
	switch {
	case p.accept("space"):
		if p.space.text != "" {
			p.fail(at, "a file has one space; give the other a file of its own")
		}
		p.space = p.word("the space's name")
	case p.accept("event"):
		p.event()
	case p.accept("fluent"):
		p.fluent()
	case p.accept("rule"):
		p.rule(at)
	case p.accept("on"):
		p.reaction()
	case p.peek("within"), p.peek("consume"):
		p.fail(at, "%s belongs once after conj, seq, neg, causes or concurrent, or after what a rule expects", first)
	case p.err == nil:
		p.expected("space, event, fluent, rule or on")
		p.err.Message += spelling.Hint(first, slices.Values(keywords))
	}
}

// list reads the rest of a list whose opening bracket has been read.
func (p *parser) list(readItem func()) {
	for count := 0; ; count++ {
		if p.accept(")") || p.err != nil {
			return
		}
		if count > 0 && !p.accept(",") {
			p.expected(`"," or ")"`)
		}
		readItem()
	}
}

// parameters reads the variables in brackets after the name of an event or a fluent, if there are any.
func (p *parser) parameters() []word {
	if !p.accept("(") {
		return nil
	}
	var names []word
	p.list(func() {
		names = append(names, p.word("a variable"))
	})
	return names
}

func (p *parser) event() {
	e := new(eventStatement)
	e.name = p.word("the event's name")
	e.parameters = p.parameters()
	p.expect("=")
	e.pattern = p.pattern()
	p.events = append(p.events, e)
}

// fluent takes its two clauses in either order.
func (p *parser) fluent() {
	f := new(fluentStatement)
	f.name = p.word("the fluent's name")
	f.parameters = p.parameters()
	for {
		switch {
		case p.accept("initiated"):
			f.initiated = p.fluentClause(f.initiated)
		case p.accept("terminated"):
			f.terminated = p.fluentClause(f.terminated)
		case f.initiated == nil:
			p.expected(`"initiated by"`)
			return
		default:
			p.fluents = append(p.fluents, f)
			return
		}
	}
}

// fluentClause reads "by PATTERN". It fails if there was an earlier clause of the same kind.
func (p *parser) fluentClause(earlier *pattern) *pattern {
	if earlier != nil {
		p.fail(p.here(), "the fluent has this clause already; join several events with disj")
	}
	p.expect("by")
	return p.pattern()
}

// trailingComments matches the lines of comment that the scanner passes on its way to the next statement.
var trailingComments = regexp.MustCompile(`(?:\n\s*#[^\n]*)*\s*$`)

func (p *parser) rule(start position) {
	r := &ruleStatement{name: p.word("the rule's name")}
	p.expect(":")
	p.expect("when")
	r.trigger = p.pattern()
	switch {
	case p.accept("require"):
		r.negated = p.accept("not")
		r.fluent = p.reference(p.word("a fluent"))
	case p.accept("expect"):
		p.expectation(r)
	case p.peek("within"):
		p.fail(p.here(), "within belongs once after conj, seq, neg, causes or concurrent, or after what the rule expects")
	default:
		p.expected(`"expect" or "require"`)
	}
	r.text = trailingComments.ReplaceAllString(p.text[start.offset:p.offset], "")
	p.rules = append(p.rules, r)
}

// expectation reads what follows "expect".
func (p *parser) expectation(r *ruleStatement) {
	r.response = p.pattern()
	if r.response.op.pairs() && !p.peek("within") {
		r.deadline = r.response.span // a lone window serves both the operator and the rule
	} else {
		p.expect("within")
		r.deadline = p.duration(0)
	}

	for {
		switch {
		case p.accept("where"):
			r.response.tests = append(r.response.tests, p.xpath())
		case p.accept("consume"):
			r.recent = p.consumesRecent()
		default:
			return
		}
	}
}

func (p *parser) reaction() {
	r := &reactionStatement{outcome: p.outcome()}
	if r.outcome != noOutcome {
		r.rule = p.word("a rule")
	} else {
		r.pattern = p.pattern()
		// A bare word that "call" does not follow is most likely a misspelt outcome.
		if !p.peek("call") && r.pattern.arguments == nil {
			p.fail(r.pattern.name.at,
				"want violated, satisfied, unjustified or inconclusive and a rule, or else an event, and then call")
		}
	}
	p.expect("call")
	r.service = p.name("a service")
	p.reactions = append(p.reactions, r)
}

// outcome reads one if it comes next.
func (p *parser) outcome() Outcome {
	for _, outcome := range Outcomes {
		if p.accept(string(outcome)) {
			return outcome
		}
	}
	return noOutcome
}

// pattern reads an event or an operator, with its clauses. It never returns nil, even after a mistake.
func (p *parser) pattern() *pattern {
	if p.depth == maxNesting {
		p.fail(p.here(), "patterns may nest at most %d deep", maxNesting)
		return &pattern{}
	}
	p.depth++
	defer func() { p.depth-- }()

	if slices.ContainsFunc(keywords, p.peek) {
		p.expected("an event or an operator")
	}
	name := p.name("an event or an operator")
	op := operator(strings.ToLower(name.text))

	var pat *pattern
	switch {
	case p.accept("/"):
		pat = p.reference(p.name("an event"))
		pat.space = name
	case op.isKnown() && !name.quoted:
		pat = p.operation(op, name)
	default:
		pat = p.reference(name)
	}

	p.clauses(pat)
	if pat.lacksWindow() {
		p.fail(name.at, "%s needs a window, such as: within 10s", pat.op)
	}
	return pat
}

func (pat *pattern) lacksWindow() bool { return pat.op.pairs() && pat.span == noSpan }

// clauses reads within, where and consume, in any order. A second within is left for the rule.
func (p *parser) clauses(pat *pattern) {
	for {
		switch {
		case pat.lacksWindow() && p.accept("within"):
			pat.span = p.duration(0)
		case p.accept("where"):
			pat.tests = append(pat.tests, p.xpath())
		case pat.op.pairs() && p.accept("consume"):
			pat.recent = p.consumesRecent()
		default:
			return
		}
	}
}

// consumesRecent reads the word after "consume".
func (p *parser) consumesRecent() bool {
	if p.accept("recent") {
		return true
	}
	if !p.accept("oldest") {
		p.expected(`"recent" or "oldest"`)
	}
	return false
}

// operation reads the brackets of an operator.
func (p *parser) operation(op operator, name word) *pattern {
	pat := &pattern{op: op, name: name, span: noSpan}
	p.expect("(")
	for i, operand := range operandsOf[op] {
		if i > 0 && !p.accept(",") {
			p.expected(`"," and the next operand of ` + string(op))
		}
		switch operand {
		case patternOperand:
			pat.parts = append(pat.parts, p.pattern())
		case durationOperand:
			pat.span = p.duration(shortestSpan(op))
		case timeOperand:
			pat.moment = p.moment()
		}
	}
	for op == opDisj && p.accept(",") {
		pat.parts = append(pat.parts, p.pattern())
	}
	p.expect(")")
	return pat
}

// shortestSpan is never zero, because a timer cannot fire in the instant that starts it.
func shortestSpan(op operator) time.Duration {
	if op == opPeriodic {
		return shortestPeriod
	}
	return time.Nanosecond
}

func (p *parser) moment() time.Time {
	given := p.name("a time in quotes")
	moment, err := event.ParseTime(given.text)
	if err != nil {
		p.fail(given.at, "the time is wrong: %v, in quotes", err)
	}
	return moment
}

// reference reads the arguments, if any, that follow the name of an event or a fluent.
func (p *parser) reference(name word) *pattern {
	pat := &pattern{name: name, span: noSpan}
	if !p.accept("(") {
		return pat
	}
	pat.arguments = []argument{}
	p.list(func() {
		pat.arguments = append(pat.arguments, p.argument(name))
	})
	return pat
}

func (p *parser) argument(owner word) argument {
	field := p.name("a field")
	switch {
	case p.accept(":"):
		value := p.name("a variable, or a value in quotes")
		return argument{field: field, value: value, isLiteral: value.isLiteral()}
	case p.peek("("):
		// Only operators have patterns between their brackets.
		p.fail(owner.at, "unknown operator %s%s", owner.text, spelling.Hint(owner.text, operatorNames))
	case field.isLiteral():
		p.fail(field.at, `a value needs its field, as in park: "l2"`)
	}
	return argument{field: field, value: field}
}

func (w word) isLiteral() bool { return w.quoted || bareLiteral.MatchString(w.text) }

func operatorNames(yield func(string) bool) {
	for op := range operandsOf {
		if !yield(string(op)) {
			return
		}
	}
}
