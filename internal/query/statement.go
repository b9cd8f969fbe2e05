package query

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/table"
)

// statement is a query with its views found. It belongs to one run.
type statement struct {
	shape
	tokens tokens
	scope  *Scope
	views  []*view
	// modules are the views by the names that the statement calls them.
	modules map[string]*view
	// aliases are the views that a qualifier, in lower case, can stand for.
	aliases map[string][]*view
	// renamed are the names, in lower case, that the statement gives to results of its own.
	renamed map[string]bool
}

const maxViews = 64

func compile(sql string, scope *Scope) (s *statement, err error) {
	s = &statement{scope: scope, modules: map[string]*view{}, aliases: map[string][]*view{}, renamed: map[string]bool{}}
	if s.tokens, err = tokenize(sql); err != nil {
		return nil, err
	}
	if s.shape, err = s.tokens.outline(); err != nil {
		return nil, err
	}
	common := map[string]bool{} // the names of WITH clauses
	for i, t := range s.tokens {
		switch previous, name := s.tokens.at(i-1), strings.ToLower(t.value); {
		case !t.isName():
		case t.clause == "with" && previous.is("with recursive ,"):
			common[name] = true
		case t.clause == "select" && previous.is("as"):
			s.renamed[name] = true
		}
	}
	for i, t := range s.tokens {
		if t.clause == "from" && s.tokens.at(i-1).is("from join , (") && (t.isName() || t.kind == literal) {
			if err := s.addReference(i, common); err != nil {
				return nil, err
			}
		}
	}
	s.noteConditions()
	return s, nil
}

// addReference reads the name of a table that starts at token first.
func (s *statement) addReference(first int, common map[string]bool) error {
	ts, last := s.tokens, first
	name := ts[first].spelt()
	for ; ts.at(last+1).is(".") && last+2 < len(ts); last += 2 {
		name += "." + ts[last+2].spelt()
	}
	key := strings.ToLower(name)
	if common[key] || key == "json_each" || key == "json_tree" {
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

// owners returns the views that the column named by token i may belong to.
func (s *statement) owners(i int) []*view {
	t := s.tokens.at(i)
	if !t.isName() || s.tokens.at(i+1).is("( .") {
		return nil
	}
	if s.tokens.at(i - 1).is(".") {
		if views := s.aliases[strings.ToLower(s.tokens.at(i-2).value)]; views != nil {
			return views
		}
	}
	if s.renamed[strings.ToLower(t.value)] {
		return nil
	}
	return s.views
}

// columnAt returns the column that token i names. It has no type if that is not certain.
func (s *statement) columnAt(i int) (found table.Column) {
	for _, v := range s.owners(i) {
		for _, columns := range [][]table.Column{v.Inputs, v.Outputs, v.further} {
			if at := table.Index(columns, s.tokens[i].value); at < 0 {
				continue
			} else if found.Type != "" && found.Type != columns[at].Type {
				return table.Column{}
			} else if !found.Secret {
				found = columns[at]
			}
		}
	}
	return found
}

func (s *statement) noteConditions() {
	for i, t := range s.tokens {
		if t.clause != "where" && t.clause != "on" && t.clause != "having" {
			continue
		}
		for _, v := range s.owners(i) {
			if input := table.Index(v.Inputs, t.value); input >= 0 {
				v.conditioned[input] = true
			}
		}
	}
}
