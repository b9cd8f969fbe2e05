package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
)

type kind string

const (
	kindRule     kind = "rule"
	kindFluent   kind = "fluent"
	kindReaction kind = "reaction"
)

// unit is a statement that has state: a rule, a fluent, or a reaction to an event.
type unit struct {
	kind kind
	name word
	// fingerprint changes with the statement's meaning, and not with its layout.
	fingerprint string
	scope       *scope
	// trigger initiates a fluent, and response, which may be nil, terminates it.
	trigger, response *plan
	parameters        set
	rule              *ruleStatement
	// fluent is what a rule requires, with these arguments.
	fluent    *unit
	arguments []binding
	reactions []*reactionStatement
	// causes are the types in its trigger.
	causes []string
}

// compiler goes on after a problem, so that an author sees them all at once.
type compiler struct {
	space    *Space
	events   map[string]*eventStatement
	fluents  map[string]*fluentStatement
	problems []*source.Problem
	reported map[int]bool // by offset

	// Of the statement being compiled.
	statement       spot
	earlierProblems int
	nodes           int
	gist            strings.Builder
	entered         []*eventStatement
	types           []string
}

const maxProblems = 50

func (c *compiler) errorf(at spot, format string, args ...any) {
	if !c.reported[at.offset] && len(c.problems) < maxProblems {
		c.problems, c.reported[at.offset] = append(c.problems, at.errorf(format, args...)), true
	}
}

func compile(f *file) (*Space, error) {
	c := &compiler{events: map[string]*eventStatement{}, fluents: map[string]*fluentStatement{}, reported: map[int]bool{}}
	c.space = &Space{Name: c.spaceName(f.space), mentions: map[*pattern]TypeName{}}
	for _, f := range f.fluents {
		c.fluents[f.name.text] = f
	}
	for _, e := range f.events {
		if c.events[e.name.text] != nil {
			c.errorf(e.name.at, "the event %s is already defined", e.name.text)
		} else if lower := strings.ToLower(e.name.text); operands[operator(lower)] != "" || slices.Contains(keywords, lower) {
			c.errorf(e.name.at, "%s is a word of the language, and cannot name an event", e.name.text)
		}
		c.events[e.name.text] = e
	}
	for _, e := range f.events {
		c.begin(e.name.at)
		c.named(e, e.name.at)
	}
	fluents, rules := map[string]*unit{}, map[string]*unit{}
	for _, statement := range f.fluents {
		fluents[statement.name.text] = c.fluent(statement)
	}
	for _, statement := range f.rules {
		rules[statement.name.text] = c.rule(statement, fluents)
	}
	for _, statement := range f.reactions {
		c.reaction(statement, rules)
	}
	slices.SortStableFunc(c.problems, func(a, b *source.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	var all []error
	for _, p := range c.problems {
		all = append(all, p)
	}
	return c.space, errors.Join(append(all, c.space.repeats())...)
}

var validSpace = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// IsSpaceName reports whether a space, and so a stream, can have the name.
func IsSpaceName(name string) bool { return validSpace.MatchString(name) }

func (c *compiler) spaceName(name word) string {
	if !IsSpaceName(name.text) {
		c.errorf(name.at, "%q cannot name a space; a space line gives it a name of up to 64 letters A to Z, digits, _ and -", name.text)
	}
	return name.text
}

func (c *compiler) begin(at spot) {
	c.statement, c.nodes, c.earlierProblems, c.types = at, 0, len(c.problems), nil
	c.gist.Reset()
}

func (c *compiler) add(u *unit) *unit {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", u.kind, u.name.text, c.gist.String()))
	u.fingerprint = hex.EncodeToString(sum[:16])
	c.space.units = append(c.space.units, u)
	return u
}

func (c *compiler) fluent(f *fluentStatement) *unit {
	c.begin(f.name.at)
	u := &unit{kind: kindFluent, name: f.name, scope: c.scopeOf(f.parameters)}
	u.parameters = 1<<len(u.scope.variables) - 1
	u.trigger = c.whole(f.initiated, u.scope)
	c.allBound(f.parameters, u.trigger)
	if f.terminated != nil {
		u.response = c.whole(f.terminated, u.scope)
		// Such an event would end the fluent for all values, which a slip of the keys must not do.
		if bound := sometimes(u.response.shapes); bound != 0 && bound&u.parameters == 0 && u.parameters != 0 && len(u.scope.tests) == 0 {
			c.errorf(f.terminated.name.at, "this binds none of the variables of %s; to end it for all values, bind nothing", f.name.text)
		}
	}
	return c.add(u)
}

func (c *compiler) rule(r *ruleStatement, fluents map[string]*unit) *unit {
	c.begin(r.name.at)
	u := &unit{kind: kindRule, name: r.name, scope: new(scope), rule: r}
	u.trigger = c.whole(r.trigger, u.scope)
	u.causes = slices.Clone(c.types)
	fmt.Fprintf(&c.gist, " %d %t %t ", r.deadline, r.recent, r.negated)
	if r.response != nil {
		ofTrigger := len(u.scope.tests)
		u.response = c.plan(r.response, u.scope)
		c.decided(u.scope, c.joined(u.scope, u.trigger.shapes, u.response.shapes), ^set(0))
		for _, t := range u.scope.tests[ofTrigger:] {
			if t.variables&(sometimes(u.response.shapes)|u.scope.private) == 0 {
				c.errorf(t.at, "this tests the trigger alone, and so belongs before expect")
			}
		}
		if asks, answers := sometimes(u.trigger.shapes), sometimes(u.response.shapes); asks != 0 && answers != 0 && asks&answers == 0 && untested(u.response.shapes) == 0 {
			c.doubt(r.response.name.at, "this shares no variable with the trigger, so any response meets any obligation")
		}
		return c.add(u)
	}
	name := r.fluent.name
	if u.fluent = fluents[name.text]; u.fluent == nil {
		c.errorf(name.at, "unknown fluent %s%s", name.text, spelling.Hint(name.text, maps.Keys(fluents)))
		return c.add(u)
	}
	fmt.Fprintf(&c.gist, "%q", name.text)
	u.arguments = c.bind(r.fluent.arguments, u.scope, name, c.fluents[name.text].parameters)
	for i, b := range u.arguments {
		if b.to >= 0 && !always(u.trigger.shapes).has(b.to) && len(c.problems) == c.earlierProblems {
			c.unbound(r.fluent.arguments[i].value.at, u.scope, b.to, u.trigger.shapes)
		}
	}
	if r.fluent.arguments == nil && u.fluent.parameters != 0 {
		c.errorf(name.at, "%s needs its arguments; with empty brackets it means that it holds for any values", name.text)
	}
	return c.add(u)
}

func (c *compiler) reaction(r *reactionStatement, rules map[string]*unit) {
	if r.pattern != nil {
		c.begin(r.pattern.name.at)
		u := &unit{kind: kindReaction, name: r.pattern.name, scope: new(scope), reactions: []*reactionStatement{r}}
		u.trigger = c.whole(r.pattern, u.scope)
		fmt.Fprintf(&c.gist, "%q", r.service.text)
		c.doubtLoop(r, c.types)
		c.add(u)
		return
	}
	switch u := rules[r.rule.text]; {
	case u == nil:
		c.errorf(r.rule.at, "unknown rule %s%s", r.rule.text, spelling.Hint(r.rule.text, maps.Keys(rules)))
	case slices.Contains(u.scope.variables, ruleInput), slices.Contains(u.scope.variables, verdictInput):
		c.errorf(r.rule.at, "the call's inputs %s and %s would hide a variable of %s; rename it", ruleInput, verdictInput, r.rule.text)
	case slices.ContainsFunc(u.reactions, func(o *reactionStatement) bool { return o.outcome == r.outcome && o.service.text == r.service.text }):
		c.errorf(r.rule.at, "this reaction is given twice")
	default:
		c.doubtLoop(r, u.causes)
		u.reactions = append(u.reactions, r)
	}
}

func (c *compiler) doubt(at spot, format string, args ...any) {
	c.space.Doubts = append(c.space.Doubts, at.errorf(format, args...))
}

func (c *compiler) doubtLoop(r *reactionStatement, causes []string) {
	if name := r.service.text; slices.Contains(causes, "Q."+name) || slices.Contains(causes, "R."+name) {
		c.doubt(r.service.at, "a call of %s can set this off again, perhaps for ever", name)
	}
}
