package rules

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/charsets"
)

// Space is the compiled rules of one event space. It never changes.
type Space struct {
	Name string
	// Doubts are warnings: what is allowed, but is more often a mistake.
	Doubts []*source.Problem

	units []*unit
	// mentions is by pattern, so that one in a named event counts once, however often that is used.
	mentions map[*pattern]TypeName
	// causal means that some rule needs the events' clocks.
	causal bool
}

// TypeName is a type of event in a space.
type TypeName struct{ Space, Type string }

// Parse compiles a file. Each line of its error reads "path:line:column: cause".
func Parse(path string, data []byte) (*Space, error) {
	text, err := charsets.Decode(data, "")
	if err != nil {
		return nil, source.Start(path).Errorf("%v", err)
	}
	src := newSource(path, text)
	f, err := parse(src)
	if err != nil {
		return nil, err
	}
	if f.space.text == "" { // with no space line, the file's name is the space's
		f.space = word{at: position{sourceText: src}, text: source.Name(path)}
	}
	return compile(f)
}

// With returns the space that has the rules of two files.
func (s *Space) With(other *Space) (*Space, error) {
	both := &Space{
		Name:     s.Name,
		Doubts:   slices.Concat(s.Doubts, other.Doubts),
		units:    slices.Concat(s.units, other.units),
		mentions: maps.Clone(s.mentions),
		causal:   s.causal || other.causal,
	}
	maps.Copy(both.mentions, other.mentions)
	return both, both.checkDuplicates()
}

// checkDuplicates refuses two units of one kind and name. A reaction has no name, so its meaning counts.
func (s *Space) checkDuplicates() error {
	var problems []error
	seen := map[string]*unit{}
	for _, u := range s.units {
		key := string(u.kind) + " " + u.name.text
		if u.kind == kindReaction {
			key = u.fingerprint
		}
		earlier := seen[key]
		if earlier != nil && len(problems) < maxProblems {
			problem := u.name.at.errorf("the %s %s is already defined, at %s", u.kind, u.name.text, earlier.name.at.place())
			problems = append(problems, problem)
		}
		seen[key] = u
	}
	return errors.Join(problems...)
}

// Rules returns the names of the rules.
func (s *Space) Rules() (names []string) {
	for _, u := range s.units {
		if u.kind == kindRule {
			names = append(names, u.name.text)
		}
	}
	return names
}

// Equal reports whether two spaces have the same statements, whatever their layout.
func (s *Space) Equal(other *Space) bool {
	return slices.EqualFunc(s.units, other.units, (*unit).equal)
}

func (u *unit) equal(other *unit) bool {
	return u.fingerprint == other.fingerprint && slices.EqualFunc(u.reactions, other.reactions, (*reactionStatement).sameCall)
}

// Mention is a place where a file names a type of event.
type Mention struct {
	TypeName
	Place  source.Place
	Fields []string
}

// Mentions returns every mention of a type, in the order of the files.
func (s *Space) Mentions() (all []Mention) {
	for pat, name := range s.mentions {
		m := Mention{TypeName: name, Place: pat.name.at.place()}
		for _, a := range pat.arguments {
			m.Fields = append(m.Fields, a.field.text)
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b Mention) int {
		return cmp.Or(cmp.Compare(a.Place.Path, b.Place.Path), a.Place.Line-b.Place.Line, a.Place.Column-b.Place.Column)
	})
	return all
}

// Call is a place where a file calls a service.
type Call struct {
	Service string
	Place   source.Place
	// Inputs are those that it is sure to give.
	Inputs []string
}

// Calls returns the call of each reaction.
func (s *Space) Calls() (all []Call) {
	for _, u := range s.units {
		for _, r := range u.reactions {
			all = append(all, Call{Service: r.service.text, Place: r.service.at.place(), Inputs: u.sureInputs(r.outcome)})
		}
	}
	return all
}

// sureInputs names the inputs that every action on that outcome has.
func (u *unit) sureInputs(outcome Outcome) []string {
	bound := alwaysBound(u.trigger.shapes)
	wasMet := outcome == Satisfied || outcome == Unjustified
	if u.response != nil && wasMet {
		bound |= alwaysBound(u.response.shapes)
	}
	inputs := u.scope.namesOf(bound)
	if u.kind == kindRule {
		inputs = append(inputs, ruleInput, verdictInput)
	}
	return inputs
}

// RuleText returns a rule as it is written, or "" if there is none of that name.
func (s *Space) RuleText(name string) string {
	for _, u := range s.units {
		if u.kind == kindRule && u.name.text == name {
			return u.rule.text
		}
	}
	return ""
}
