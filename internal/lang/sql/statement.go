package sql

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// syntax is what a query's text alone tells. Runs can share one.
type syntax struct {
	shape
	sql    string
	tokens tokens
}

func parse(sql string) (parsed syntax, err error) {
	parsed.sql = sql
	if parsed.tokens, err = tokenize(sql); err == nil {
		parsed.shape, err = parsed.tokens.outline()
	}
	return parsed, err
}

// statement is a query with its views found. It belongs to one run, as a reply can add columns.
type statement struct {
	syntax
	scope *Scope
	views []*view
	// modules are the views by the names that the statement calls them.
	modules map[string]*view
	// aliases are the views that a qualifier, in lower case, can stand for.
	aliases map[string][]*view
	// renamed are the names, in lower case, that the statement gives to results of its
	// own, with the last token of each such result, or -1.
	renamed map[string][]int
	// common are the tokens that name a WITH clause, by that name in lower case.
	common map[string][]int
	types  map[int]table.Column
	// With both of these, a later call in the program can feed an earlier one.
	recursive, callsInWith bool
	// spelt holds every name, in lower case.
	spelt map[string]bool
}

const maxViews, maxAliases = 64, 16

func (parsed syntax) compile(scope *Scope) (*statement, error) {
	parsed.tokens = slices.Clone(parsed.tokens)
	s := &statement{syntax: parsed, scope: scope, modules: map[string]*view{}, aliases: map[string][]*view{},
		renamed: map[string][]int{}, common: map[string][]int{}, types: map[int]table.Column{}, spelt: map[string]bool{}}
	for i, t := range s.tokens {
		if t.isName() {
			s.noteName(i)
		}
	}
	for i, t := range s.tokens {
		if t.clause == "from" && s.tokens.at(i-1).is("from join , (") && (t.isName() || t.kind == literal) {
			if err := s.addReference(i); err != nil {
				return nil, err
			}
		}
	}
	s.noteMentions()
	return s, nil
}

// noteName records token i if it is a name that the statement defines.
func (s *statement) noteName(i int) {
	ts := s.tokens
	t, previous, name := ts[i], ts.at(i-1), strings.ToLower(ts[i].value)
	switch s.spelt[name] = true; {
	case t.clause == "with" && previous.is("with recursive ,"):
		s.common[name] = append(s.common[name], i)
	case t.clause == "arguments" && ts[t.parent].clause == "with", len(s.renamed[name]) >= maxAliases:
		s.renamed[name] = []int{-1}
	case t.clause != "select", ts.at(t.parent).clause == "select" && !ts[t.parent+1].is("select with"):
	case previous.is("as"):
		s.renamed[name] = append(s.renamed[name], i-2)
	case previous.endsOperand():
		s.renamed[name] = append(s.renamed[name], i-1)
	}
}

// namesCommon reports whether token i is within reach of a WITH clause of that name.
func (s *statement) namesCommon(i int, name string) bool {
	ts := s.tokens
	for _, definition := range slices.Backward(s.common[name]) {
		if open := ts[definition].parent; open < 0 || open < i && i < ts[open].closer {
			body := definition + 1
			for body < len(ts) && (!ts[body].is("(") || body == definition+1) {
				body = max(body, ts[body].closer) + 1
			}
			// SQLite does not insist on the word RECURSIVE.
			s.recursive = s.recursive || body < i && i < ts.at(body).closer
			return true
		}
	}
	return false
}

// addReference reads the name of a table that starts at token first.
func (s *statement) addReference(first int) error {
	ts, last := s.tokens, first
	name := ts[first].spelt()
	for ; ts.at(last+1).is(".") && last+2 < len(ts); last += 2 {
		name += "." + ts[last+2].spelt()
	}
	key := strings.ToLower(name)
	if s.namesCommon(first, key) || key == "json_each" || key == "json_tree" {
		return nil
	}
	v, err := s.scope.view(name)
	if err != nil {
		return errorAt(ts[first], "%v", err)
	}
	if i := slices.IndexFunc(s.views, func(known *view) bool { return known.name == v.name }); i >= 0 {
		v = s.views[i]
	} else if s.views = append(s.views, v); len(s.views) > maxViews {
		return errorAt(ts[first], "the statement names more than %d views", maxViews)
	}
	if other := s.modules[key]; other != nil && other != v {
		return errorAt(ts[first], "SQL cannot tell %s from %s, as they differ only in letter case", v.name, other.name)
	}
	s.modules[key] = v
	for open := ts[first].parent; open >= 0; open = ts[open].parent {
		s.callsInWith = s.callsInWith || ts[open].clause == "with"
	}

	alias := ts.at(last + 1)
	if alias.is("as") {
		alias = ts.at(last + 2)
	}
	if last > first { // SQLite would take geo.GetAllStates for a table in another database
		for i := first; i <= last; i++ {
			ts[i].source = ""
		}
		if ts[first].source = quote(name); !alias.isName() {
			ts[first].source, key = quote(name)+" as "+quote(lastPart(name)), lastPart(key)
		}
	}
	if alias.isName() {
		key = strings.ToLower(alias.value)
	}
	s.aliases[key] = append(s.aliases[key], v)
	return nil
}

func (t token) spelt() string {
	if t.kind == word {
		return t.source
	}
	return t.value
}

// owners returns the views, and the renamed results, that token i may be a column of.
func (s *statement) owners(i int) (views []*view, renamed []int) {
	t := s.tokens.at(i)
	if !t.isName() || s.tokens.at(i+1).is("( .") {
		return nil, nil
	}
	if s.tokens.at(i - 1).is(".") {
		if views := s.aliases[strings.ToLower(s.tokens.at(i-2).value)]; views != nil {
			return views, nil
		}
	}
	return s.views, s.renamed[strings.ToLower(t.value)]
}

// noteMentions finds the inputs that must be bound, because NULL would mislead there.
func (s *statement) noteMentions() {
	ts := s.tokens
	for i, t := range ts {
		if ts.at(i+1).is(".") && ts.at(i+3).is(".") && t.clause != "from" && s.modules[strings.ToLower(t.value+"."+ts[i+2].value)] != nil {
			ts[i].source, ts[i+1].source = "", "" // geo.GetAllStates.State
		}
		onlyShown := t.clause == "select" && t.depth == 0 && ts.at(i+1).is(", from") && ts.at(ts.operandStart(i)-1).is("select distinct ,")
		views, _ := s.owners(i)
		for _, v := range views {
			if input := table.Index(v.Inputs, t.value); input >= 0 && !ts.at(i-1).is("as") && (!onlyShown || v.twin(t.value) != "") {
				v.mentioned[input] = true
			}
		}
	}
}

// readsBooleans reports whether a boolean column may be behind an expression of unknown type.
func (s *statement) readsBooleans() bool {
	if slices.ContainsFunc(s.views, (*view).isUnknown) {
		return false
	}
	return slices.ContainsFunc(s.views, func(v *view) bool {
		return slices.ContainsFunc(v.columns(), func(c table.Column) bool {
			return c.Type == service.Boolean && s.spelt[strings.ToLower(c.Name)]
		})
	})
}
