package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
)

// unitKind is the kind of statement that a unit was compiled from. It is part of fingerprints.
type unitKind string

const (
	kindRule     unitKind = "rule"
	kindFluent   unitKind = "fluent"
	kindReaction unitKind = "reaction"
)

// unit is a statement that has state: a rule, a fluent, or a reaction to an event.
type unit struct {
	kind unitKind
	name word
	// fingerprint changes with the statement's meaning, and not with its layout.
	// Saved state belongs to the unit that has the same one.
	fingerprint string
	scope       *scope
	// trigger is a rule's or a reaction's pattern, or what initiates a fluent.
	trigger *plan
	// response, which may be nil, is what a rule expects or what terminates a fluent.
	response  *plan
	reactions []*reactionStatement

	// parameters are the variables that a fluent holds for.
	parameters bitSet

	// The rest is for rules.
	rule *ruleStatement
	// fluent is what the rule requires, with these arguments.
	fluent    *unit
	arguments []binding
	// triggerTypes are the types of event in the trigger.
	triggerTypes []string
}

// compiler goes on after a problem, so that an author sees them all at once.
type compiler struct {
	space    *Space
	events   map[string]*eventStatement
	fluents  map[string]*fluentStatement
	problems []*source.Problem
	// reported holds offsets. A named event is compiled at each use, but its mistakes are told once.
	reported map[int]bool

	// The rest is about the statement being compiled.
	statement       position
	earlierProblems int
	nodes           int
	// canonical spells out the statement's meaning, and is hashed into its fingerprint.
	// Fingerprints are stored, so what is written here, and in what order, must not change.
	canonical strings.Builder
	// expanding is the named events that are being written out, outermost first.
	expanding []*eventStatement
	types     []string // of the events met so far
}

const maxProblems = 50

func (c *compiler) errorf(at position, format string, args ...any) {
	if c.reported[at.offset] || len(c.problems) >= maxProblems {
		return
	}
	c.problems = append(c.problems, at.errorf(format, args...))
	c.reported[at.offset] = true
}

// warnf notes what is allowed, but is more often a mistake.
func (c *compiler) warnf(at position, format string, args ...any) {
	c.space.Doubts = append(c.space.Doubts, at.errorf(format, args...))
}

// isSound reports whether the current statement has had no problem. Checks that
// would only echo an earlier problem ask this first.
func (c *compiler) isSound() bool { return len(c.problems) == c.earlierProblems }

// compile takes the statements kind by kind, so that each may name one that stands later in the file.
func compile(f *file) (*Space, error) {
	c := &compiler{
		events:   map[string]*eventStatement{},
		fluents:  map[string]*fluentStatement{},
		reported: map[int]bool{},
	}
	c.space = &Space{Name: c.spaceName(f.space), mentions: map[*pattern]TypeName{}}
	c.declare(f)

	// A named event is checked even if nothing uses it.
	for _, e := range f.events {
		c.begin(e.name.at)
		c.namedEvent(e, e.name.at)
	}
	fluents := map[string]*unit{}
	for _, statement := range f.fluents {
		fluents[statement.name.text] = c.fluent(statement)
	}
	rules := map[string]*unit{}
	for _, statement := range f.rules {
		rules[statement.name.text] = c.rule(statement, fluents)
	}
	for _, statement := range f.reactions {
		if statement.pattern != nil {
			c.eventReaction(statement)
		} else {
			c.verdictReaction(statement, rules)
		}
	}
	return c.space, c.err()
}

// declare notes the names of the file's fluents and events.
func (c *compiler) declare(f *file) {
	for _, fluent := range f.fluents {
		c.fluents[fluent.name.text] = fluent
	}
	for _, e := range f.events {
		lower := strings.ToLower(e.name.text)
		switch {
		case c.events[e.name.text] != nil:
			c.errorf(e.name.at, "the event %s is already defined", e.name.text)
		case operator(lower).isKnown() || slices.Contains(keywords, lower):
			c.errorf(e.name.at, "%s is a word of the language, and cannot name an event", e.name.text)
		}
		c.events[e.name.text] = e
	}
}

// err joins the problems in the order of the file.
func (c *compiler) err() error {
	slices.SortStableFunc(c.problems, func(a, b *source.Problem) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column)
	})
	var all []error
	for _, problem := range c.problems {
		all = append(all, problem)
	}
	all = append(all, c.space.checkDuplicates())
	return errors.Join(all...)
}

var validSpace = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// IsSpaceName reports whether a space, and so a stream, can have the name.
func IsSpaceName(name string) bool { return validSpace.MatchString(name) }

func (c *compiler) spaceName(name word) string {
	if !IsSpaceName(name.text) {
		c.errorf(name.at,
			"%q cannot name a space; a space line gives it a name of up to 64 letters A to Z, digits, _ and -", name.text)
	}
	return name.text
}

// begin starts a statement.
func (c *compiler) begin(at position) {
	c.statement = at
	c.earlierProblems = len(c.problems)
	c.nodes = 0
	c.canonical.Reset()
	c.types = nil
}

// finish gives the statement's unit its fingerprint, and adds it to the space.
func (c *compiler) finish(u *unit) *unit {
	u.fingerprint = digest(fmt.Appendf(nil, "%s %q %s", u.kind, u.name.text, c.canonical.String()))
	c.space.units = append(c.space.units, u)
	return u
}

func (c *compiler) fluent(f *fluentStatement) *unit {
	c.begin(f.name.at)
	u := &unit{kind: kindFluent, name: f.name, scope: c.scopeOf(f.parameters)}
	u.parameters = 1<<len(u.scope.variables) - 1 // all that the scope has so far
	u.trigger = c.closedPlan(f.initiated, u.scope)
	c.checkParameters(f.parameters, u.trigger)
	if f.terminated == nil {
		return c.finish(u)
	}

	u.response = c.closedPlan(f.terminated, u.scope)
	// Such an event would end the fluent for all values, which a misspelt variable must not do.
	bound := sometimesBound(u.response.shapes)
	bindsOnlyOthers := bound != 0 && bound&u.parameters == 0
	if bindsOnlyOthers && u.parameters != 0 && len(u.scope.tests) == 0 {
		c.errorf(f.terminated.name.at,
			"this binds none of the variables of %s; to end it for all values, bind nothing", f.name.text)
	}
	return c.finish(u)
}

func (c *compiler) rule(r *ruleStatement, fluents map[string]*unit) *unit {
	c.begin(r.name.at)
	u := &unit{kind: kindRule, name: r.name, scope: new(scope), rule: r}
	u.trigger = c.closedPlan(r.trigger, u.scope)
	u.triggerTypes = slices.Clone(c.types)
	fmt.Fprintf(&c.canonical, " %d %t %t ", r.deadline, r.recent, r.negated)
	if r.response != nil {
		c.expectation(u)
	} else {
		c.requirement(u, fluents)
	}
	return c.finish(u)
}

// expectation compiles what a rule expects. Its tests may read the trigger's variables too.
func (c *compiler) expectation(u *unit) {
	triggerTests := len(u.scope.tests)
	u.response = c.plan(u.rule.response, u.scope)
	together := c.joinShapes(u.scope, u.trigger.shapes, u.response.shapes)
	c.checkDecided(u.scope, together, fullSet)

	inTrigger := sometimesBound(u.trigger.shapes)
	inResponse := sometimesBound(u.response.shapes)
	for _, t := range u.scope.tests[triggerTests:] {
		if t.variables&(inResponse|u.scope.private) == 0 {
			c.errorf(t.at, "this tests the trigger alone, and so belongs before expect")
		}
	}

	sharesNothing := inTrigger != 0 && inResponse != 0 && inTrigger&inResponse == 0
	if sharesNothing && pendingTests(u.response.shapes) == 0 {
		c.warnf(u.rule.response.name.at, "this shares no variable with the trigger, so any response meets any obligation")
	}
}

// requirement compiles a rule's use of a fluent.
func (c *compiler) requirement(u *unit, fluents map[string]*unit) {
	name := u.rule.fluent.name
	arguments := u.rule.fluent.arguments
	u.fluent = fluents[name.text]
	if u.fluent == nil {
		c.errorf(name.at, "unknown fluent %s%s", name.text, spelling.Hint(name.text, maps.Keys(fluents)))
		return
	}

	fmt.Fprintf(&c.canonical, "%q", name.text)
	u.arguments = c.bind(arguments, u.scope, name, c.fluents[name.text].parameters)
	inTrigger := alwaysBound(u.trigger.shapes)
	for i, b := range u.arguments {
		if b.isVariable() && !inTrigger.has(b.slot) && c.isSound() {
			c.reportUnbound(arguments[i].value.at, u.scope, b.slot, u.trigger.shapes)
		}
	}
	if arguments == nil && u.fluent.parameters != 0 {
		c.errorf(name.at, "%s needs its arguments; with empty brackets it means that it holds for any values", name.text)
	}
}

// eventReaction compiles "on PATTERN call SERVICE", which is a unit of its own.
func (c *compiler) eventReaction(r *reactionStatement) {
	c.begin(r.pattern.name.at)
	u := &unit{kind: kindReaction, name: r.pattern.name, scope: new(scope), reactions: []*reactionStatement{r}}
	u.trigger = c.closedPlan(r.pattern, u.scope)
	fmt.Fprintf(&c.canonical, "%q", r.service.text)
	c.warnOfLoop(r, c.types)
	c.finish(u)
}

// verdictReaction compiles "on OUTCOME RULE call SERVICE". It has no state, so it hangs on
// the rule's unit and leaves that unit's fingerprint alone.
func (c *compiler) verdictReaction(r *reactionStatement, rules map[string]*unit) {
	name := r.rule
	u := rules[name.text]
	switch {
	case u == nil:
		c.errorf(name.at, "unknown rule %s%s", name.text, spelling.Hint(name.text, maps.Keys(rules)))
	case slices.Contains(u.scope.variables, ruleInput), slices.Contains(u.scope.variables, verdictInput):
		c.errorf(name.at, "the call's inputs %s and %s would hide a variable of %s; rename it", ruleInput, verdictInput, name.text)
	case slices.ContainsFunc(u.reactions, r.sameCall):
		c.errorf(name.at, "this reaction is given twice")
	default:
		c.warnOfLoop(r, u.triggerTypes)
		u.reactions = append(u.reactions, r)
	}
}

// sameCall reports whether two reactions call the same service on the same outcome.
func (r *reactionStatement) sameCall(other *reactionStatement) bool {
	return r.outcome == other.outcome && r.service.text == other.service.text
}

// warnOfLoop looks for the reaction's own request or reply among the events that trigger it.
func (c *compiler) warnOfLoop(r *reactionStatement, triggerTypes []string) {
	name := r.service.text
	if slices.Contains(triggerTypes, "Q."+name) || slices.Contains(triggerTypes, "R."+name) {
		c.warnf(r.service.at, "a call of %s can set this off again, perhaps for ever", name)
	}
}
