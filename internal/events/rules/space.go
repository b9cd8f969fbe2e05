// Package rules is the language of *.rules files, and its evaluator. The evaluator
// is a function of the events and times that it is given, so a live monitor, one that
// takes over from it and a replay all reach the same verdicts.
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
	// Doubts are what is allowed, but is more often a mistake.
	Doubts   []*source.Problem
	units    []*unit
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
	if f.space.text == "" {
		f.space = word{at: spot{sourceText: src}, text: source.Name(path)}
	}
	return compile(f)
}

// With returns the space that has the rules of two files.
func (s *Space) With(other *Space) (*Space, error) {
	both := &Space{s.Name, slices.Concat(s.Doubts, other.Doubts), slices.Concat(s.units, other.units), maps.Clone(s.mentions), s.causal || other.causal}
	maps.Copy(both.mentions, other.mentions)
	return both, both.repeats()
}

func (s *Space) repeats() error {
	var problems []error
	first := map[string]*unit{}
	for _, u := range s.units {
		key := string(u.kind) + " " + u.name.text
		if u.kind == kindReaction {
			key = u.fingerprint
		}
		if other := first[key]; other != nil && len(problems) < maxProblems {
			problems = append(problems, u.name.at.errorf("the %s %s is already defined, at %s", u.kind, u.name.text, other.name.at.place()))
		}
		first[key] = u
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
	return slices.EqualFunc(s.units, other.units, func(a, b *unit) bool {
		return a.fingerprint == b.fingerprint && slices.EqualFunc(a.reactions, b.reactions, func(a, b *reactionStatement) bool {
			return a.outcome == b.outcome && a.service.text == b.service.text
		})
	})
}

// Mention is a place where a file names a type of event.
type Mention struct {
	TypeName
	Place  source.Place
	Fields []string
}

// Mentions returns them in the order of the files.
func (s *Space) Mentions() (all []Mention) {
	for t, name := range s.mentions {
		m := Mention{TypeName: name, Place: t.name.at.place()}
		for _, a := range t.arguments {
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

// Calls returns those of the reactions.
func (s *Space) Calls() (all []Call) {
	for _, u := range s.units {
		for _, r := range u.reactions {
			call, bound := Call{Service: r.service.text, Place: r.service.at.place()}, always(u.trigger.shapes)
			if u.response != nil && (r.outcome == Satisfied || r.outcome == Unjustified) {
				bound |= always(u.response.shapes)
			}
			for slot := range bound.members() {
				call.Inputs = append(call.Inputs, u.scope.variables[slot])
			}
			if u.kind == kindRule {
				call.Inputs = append(call.Inputs, ruleInput, verdictInput)
			}
			all = append(all, call)
		}
	}
	return all
}
