package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/source/spelling"
)

var (
	statements = []string{"space", "event", "fluent", "rule", "on"}
	keywords   = append([]string{"within", "consume", "where", "expect", "require", "call", "initiated", "terminated"}, statements...)
	literal    = regexp.MustCompile(`^(-?\d+(\.\d+)?|true|false)$`)
)

const (
	maxNesting    = 32
	maxStatements = 2000
	// shortestPeriod keeps a periodic event from taking all of the monitor's time.
	shortestPeriod = 10 * time.Millisecond
)

type parser struct {
	scanner
	file
	depth int
}

func parse(s *sourceText) (*file, error) {
	p := &parser{scanner: scanner{spot: spot{sourceText: s}}}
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
	switch at := p.here(); {
	case p.take("space"):
		if p.space.text != "" {
			p.fail(at, "a file has one space; give the other a file of its own")
		}
		p.space = p.word("the space's name")
	case p.take("event"):
		e := &eventStatement{name: p.word("the event's name"), parameters: p.parameters()}
		p.want("=")
		e.pattern = p.pattern()
		p.events = append(p.events, e)
	case p.take("fluent"):
		p.fluent()
	case p.take("rule"):
		p.rule()
	case p.take("on"):
		p.reaction()
	case p.sees("within"), p.sees("consume"):
		p.fail(at, "%s belongs once after conj, seq, neg, causes or concurrent, or after what a rule expects", leadingWord(p.rest()))
	default:
		known := p.err
		if p.expected("space, event, fluent, rule or on"); known == nil {
			p.err.Message += spelling.Hint(leadingWord(p.text[at.offset:]), slices.Values(keywords))
		}
	}
}

// list reads the rest of a list in brackets.
func (p *parser) list(item func()) {
	for first := true; !p.take(")") && p.err == nil; first = false {
		if !first && !p.take(",") {
			p.expected(`"," or ")"`)
		}
		item()
	}
}

func (p *parser) parameters() (names []word) {
	if p.take("(") {
		p.list(func() { names = append(names, p.word("a variable")) })
	}
	return names
}

func (p *parser) fluent() {
	f := &fluentStatement{name: p.word("the fluent's name"), parameters: p.parameters()}
	for {
		var clause **pattern
		switch {
		case p.take("initiated"):
			clause = &f.initiated
		case p.take("terminated"):
			clause = &f.terminated
		case f.initiated == nil:
			p.expected(`"initiated by"`)
			return
		default:
			p.fluents = append(p.fluents, f)
			return
		}
		if *clause != nil {
			p.fail(p.here(), "the fluent has this clause already; join several events with disj")
		}
		p.want("by")
		*clause = p.pattern()
	}
}

func (p *parser) rule() {
	r := &ruleStatement{name: p.word("the rule's name")}
	p.want(":")
	p.want("when")
	r.trigger = p.pattern()
	switch {
	case p.take("require"):
		r.negated = p.take("not")
		r.fluent = p.reference(p.word("a fluent"))
	case p.take("expect"):
		r.response = p.pattern()
		// A lone window serves both the operator and the rule.
		if r.deadline = r.response.span; p.sees("within") || !r.response.op.pairs() {
			p.want("within")
			r.deadline = p.duration(0)
		}
		for p.where(r.response) || p.consume(&r.recent) {
		}
	case p.sees("within"):
		p.fail(p.here(), "within belongs once after conj, seq, neg, causes or concurrent, or after what the rule expects")
	default:
		p.expected(`"expect" or "require"`)
	}
	p.rules = append(p.rules, r)
}

func (p *parser) reaction() {
	r := new(reactionStatement)
	if i := slices.IndexFunc(Outcomes, func(o Outcome) bool { return p.take(string(o)) }); i >= 0 {
		r.outcome, r.rule = Outcomes[i], p.word("a rule")
	} else if r.pattern = p.pattern(); !p.sees("call") && r.pattern.arguments == nil {
		p.fail(r.pattern.name.at, "want violated, satisfied, unjustified or inconclusive and a rule, or else an event, and then call")
	}
	p.want("call")
	r.service = p.name("a service")
	p.reactions = append(p.reactions, r)
}

func (p *parser) pattern() (t *pattern) {
	if p.depth++; p.depth > maxNesting {
		p.fail(p.here(), "patterns may nest at most %d deep", maxNesting)
		return &pattern{}
	}
	defer func() { p.depth-- }()
	if slices.ContainsFunc(keywords, p.sees) {
		p.expected("an event or an operator")
	}
	name := p.name("an event or an operator")
	switch op := operator(strings.ToLower(name.text)); {
	case p.take("/"):
		t = p.reference(p.name("an event"))
		t.space = name
	case operands[op] != "" && !name.quoted:
		t = p.operation(op, name)
	default:
		t = p.reference(name)
	}
	for {
		if t.op.pairs() && t.span < 0 && p.take("within") {
			t.span = p.duration(0)
		} else if !p.where(t) && (!t.op.pairs() || !p.consume(&t.recent)) {
			break
		}
	}
	if t.op.pairs() && t.span < 0 {
		p.fail(name.at, "%s needs a window, such as: within 10s", t.op)
	}
	return t
}

func (p *parser) operation(op operator, name word) *pattern {
	t := &pattern{op: op, name: name, span: -1}
	p.want("(")
	for i, operand := range operands[op] {
		if i > 0 && !p.take(",") {
			p.expected(`"," and the next operand of ` + string(op))
		}
		switch operand {
		case 'p':
			t.parts = append(t.parts, p.pattern())
		case 'd':
			t.span = p.duration(map[operator]time.Duration{opAfter: time.Nanosecond, opPeriodic: shortestPeriod}[op])
		case 't':
			var err error
			given := p.name("a time in quotes")
			if t.moment, err = event.ParseTime(given.text); err != nil {
				p.fail(given.at, "the time is wrong: %v, in quotes", err)
			}
		}
	}
	for op == opDisj && p.take(",") {
		t.parts = append(t.parts, p.pattern())
	}
	p.want(")")
	return t
}

func (p *parser) reference(name word) *pattern {
	t := &pattern{name: name, span: -1}
	if !p.take("(") {
		return t
	}
	t.arguments = []argument{}
	p.list(func() {
		a := argument{field: p.name("a field")}
		if a.value = a.field; p.take(":") {
			a.value = p.name("a variable, or a value in quotes")
			a.isLiteral = a.value.quoted || literal.MatchString(a.value.text)
		} else if p.sees("(") {
			p.fail(name.at, "unknown operator %s%s", name.text, operatorHint(name.text))
		} else if a.field.quoted || literal.MatchString(a.field.text) {
			p.fail(a.field.at, `a value needs its field, as in park: "l2"`)
		}
		t.arguments = append(t.arguments, a)
	})
	return t
}

func operatorHint(name string) string {
	return spelling.Hint(name, func(yield func(string) bool) {
		for op := range maps.Keys(operands) {
			if !yield(string(op)) {
				return
			}
		}
	})
}

func (p *parser) where(t *pattern) bool {
	if !p.take("where") {
		return false
	}
	test, gist := p.xpath()
	t.tests = append(t.tests, writtenTest{test, gist})
	return true
}

func (p *parser) consume(recent *bool) bool {
	if !p.take("consume") {
		return false
	}
	if *recent = p.take("recent"); !*recent && !p.take("oldest") {
		p.expected(`"recent" or "oldest"`)
	}
	return true
}
