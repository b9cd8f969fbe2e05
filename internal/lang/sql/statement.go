package sql

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

const (
	maxViews = 64
	// maxAliases bounds the results of one name whose types are worked out.
	maxAliases = 16
)

// syntax is what a query's text alone tells. Runs can share one.
type syntax struct {
	shape
	sql    string
	tokens tokens
}

// parse splits a query and finds its clauses. Most mistakes are left for SQLite to find.
func parse(sql string) (syntax, error) {
	ts, err := tokenize(sql)
	if err != nil {
		return syntax{}, err
	}
	found, err := ts.outline()
	if err != nil {
		return syntax{}, err
	}
	return syntax{shape: found, sql: sql, tokens: ts}, nil
}

// statement is a query with its views found. It belongs to one run, as a reply can add columns.
// The names that are keys in its maps are in lower case.
type statement struct {
	syntax
	scope *Scope
	views []*view
	// modules are the views by the names that the statement calls them.
	modules map[string]*view
	// qualifiers are the views that a name before a dot can stand for.
	qualifiers map[string][]*view
	// aliases are the names that the statement gives to results of its own, with the last
	// token of each such result, or -1 if that is not known.
	aliases map[string][]int
	// commonTables are the tokens that name a WITH clause, by that name.
	commonTables map[string][]int
	// names holds every name in the statement.
	names map[string]bool
	// types remembers what operandType has found, by token.
	types map[int]table.Column
	// With both of these, a later call in the program can feed an earlier one.
	recursive, callsInWith bool
}

// compile finds the views that a query names.
func (parsed syntax) compile(scope *Scope) (*statement, error) {
	parsed.tokens = slices.Clone(parsed.tokens) // the names of views are rewritten
	s := &statement{
		syntax:       parsed,
		scope:        scope,
		modules:      map[string]*view{},
		qualifiers:   map[string][]*view{},
		aliases:      map[string][]int{},
		commonTables: map[string][]int{},
		names:        map[string]bool{},
		types:        map[int]table.Column{},
	}
	for i, t := range s.tokens {
		if t.isName() {
			s.noteName(i)
		}
	}
	for i := range s.tokens {
		if !s.tokens.startsTableName(i) {
			continue
		}
		if err := s.addReference(i); err != nil {
			return nil, err
		}
	}
	for i := range s.tokens {
		s.shortenQualifier(i)
		s.noteMention(i)
	}
	return s, nil
}

// startsTableName allows for a string, which SQLite takes for a name there.
func (ts tokens) startsTableName(i int) bool {
	t := ts[i]
	return t.clause == "from" && ts.at(i-1).is("from join , (") && (t.isName() || t.kind == literal)
}

// noteName records token i, and what it stands for if the statement defines it there.
func (s *statement) noteName(i int) {
	ts := s.tokens
	t := ts[i]
	previous := ts.at(i - 1)
	name := strings.ToLower(t.value)
	s.names[name] = true

	isColumnOfWith := t.clause == "arguments" && ts[t.parent].clause == "with"
	isInsideResult := ts.at(t.parent).clause == "select" && !ts[t.parent+1].is("select with")
	switch {
	case t.clause == "with" && previous.is("with recursive ,"):
		s.commonTables[name] = append(s.commonTables[name], i)
	case isColumnOfWith, len(s.aliases[name]) >= maxAliases:
		s.aliases[name] = []int{-1}
	case t.clause != "select", isInsideResult:
		// No alias can stand here. The AS of a cast is followed by a type.
	case previous.is("as"):
		s.aliases[name] = append(s.aliases[name], i-2)
	case previous.endsOperand():
		s.aliases[name] = append(s.aliases[name], i-1)
	}
}

// findCommonTable returns the token that names the WITH clause which token i means by a name.
func (s *statement) findCommonTable(i int, name string) (definition int, found bool) {
	for _, definition := range slices.Backward(s.commonTables[name]) {
		open := s.tokens[definition].parent
		if open < 0 || s.tokens.encloses(open, i) {
			return definition, true
		}
	}
	return 0, false
}

// encloses reports whether token i is inside the group that starts at token open.
func (ts tokens) encloses(open, i int) bool { return open < i && i < ts.at(open).closer }

// commonTableBody returns the ( of the query of a WITH clause, given the token of its name.
func (ts tokens) commonTableBody(definition int) int {
	i := ts.nextSibling(definition + 1) // past AS, or past a list of columns
	for i < len(ts) && !ts[i].is("(") {
		i = ts.nextSibling(i)
	}
	return i
}

// addReference reads the name of a table that starts at token first.
func (s *statement) addReference(first int) error {
	ts := s.tokens
	name, last := ts.dottedName(first)
	key := strings.ToLower(name)
	if definition, found := s.findCommonTable(first, key); found {
		// SQLite does not insist on the word RECURSIVE.
		s.recursive = s.recursive || ts.encloses(ts.commonTableBody(definition), first)
		return nil
	}
	if key == "json_each" || key == "json_tree" {
		return nil
	}

	v, err := s.addView(ts[first], name)
	if err != nil {
		return err
	}
	s.callsInWith = s.callsInWith || ts.isInWith(first)

	alias := ts.at(last + 1)
	if alias.is("as") {
		alias = ts.at(last + 2)
	}
	qualifier := key
	if last > first {
		// SQLite would take geo.GetAllStates for a table in another database.
		replacement := quote(name)
		if !alias.isName() {
			replacement += " as " + quote(lastPart(name))
			qualifier = lastPart(key)
		}
		ts.replace(first, last, replacement)
	}
	if alias.isName() {
		qualifier = strings.ToLower(alias.value)
	}
	s.qualifiers[qualifier] = append(s.qualifiers[qualifier], v)
	return nil
}

// addView returns the statement's one view of the service that a name means.
func (s *statement) addView(at token, name string) (*view, error) {
	v, err := s.scope.view(name)
	if err != nil {
		return nil, errorAt(at, "%v", err)
	}
	if i := slices.IndexFunc(s.views, func(known *view) bool { return known.name == v.name }); i >= 0 {
		v = s.views[i]
	} else {
		s.views = append(s.views, v)
	}
	if len(s.views) > maxViews {
		return nil, errorAt(at, "the statement names more than %d views", maxViews)
	}

	key := strings.ToLower(name)
	if other := s.modules[key]; other != nil && other != v {
		return nil, errorAt(at, "SQL cannot tell %s from %s, as they differ only in letter case", v.name, other.name)
	}
	s.modules[key] = v
	return v, nil
}

// dottedName returns the name that starts at token first, and its last token.
func (ts tokens) dottedName(first int) (name string, last int) {
	name = ts[first].asWritten()
	last = first
	for ts.at(last+1).is(".") && last+2 < len(ts) {
		last += 2
		name += "." + ts[last].asWritten()
	}
	return name, last
}

// asWritten returns a name in its own letter case, without quotes.
func (t token) asWritten() string {
	if t.kind == word {
		return t.source
	}
	return t.value
}

// isInWith reports whether token i is in the query of a WITH clause, however deep.
func (ts tokens) isInWith(i int) bool {
	for open := ts[i].parent; open >= 0; open = ts[open].parent {
		if ts[open].clause == "with" {
			return true
		}
	}
	return false
}

// replace has SQLite read text in the place of the tokens from first to last.
func (ts tokens) replace(first, last int, text string) {
	for i := first; i <= last; i++ {
		ts[i].source = ""
	}
	ts[first].source = text
}

// shortenQualifier drops the geo. of a geo.GetAllStates.State that starts at token i, as
// addReference has given such a view its last part for an alias.
func (s *statement) shortenQualifier(i int) {
	ts := s.tokens
	hasThreeParts := ts.at(i+1).is(".") && ts.at(i+3).is(".")
	if !hasThreeParts || ts[i].clause == "from" {
		return
	}
	if s.modules[strings.ToLower(ts[i].value+"."+ts[i+2].value)] != nil {
		ts.replace(i, i+1, "")
	}
}

// owners returns the views that token i may be a column of, and the results that it may be an alias of.
func (s *statement) owners(i int) (views []*view, results []int) {
	ts := s.tokens
	t := ts.at(i)
	if !t.isName() || ts.at(i+1).is("( .") {
		return nil, nil
	}
	if ts.at(i - 1).is(".") {
		if views := s.qualifiers[strings.ToLower(ts.at(i-2).value)]; views != nil {
			return views, nil
		}
	}
	return s.views, s.aliases[strings.ToLower(t.value)]
}

// noteMention marks the input that token i names as one that must be bound, if NULL would mislead there.
func (s *statement) noteMention(i int) {
	ts := s.tokens
	if ts.at(i - 1).is("as") {
		return
	}
	name := ts[i].value
	views, _ := s.owners(i)
	for _, v := range views {
		input := table.Index(v.Inputs, name)
		if input < 0 {
			continue
		}
		// Showing a NULL is harmless, unless the author is likely to have meant an output.
		if !ts.isOnlyShown(i) || v.outputLike(name) != "" {
			v.mentioned[input] = true
		}
	}
}

// isOnlyShown reports whether the operand that ends at token i is a whole result of the outermost SELECT.
func (ts tokens) isOnlyShown(i int) bool {
	if ts[i].clause != "select" || ts[i].depth > 0 {
		return false
	}
	return ts.at(ts.operandStart(i)-1).is("select distinct ,") && ts.at(i+1).is(", from")
}

// hasUnknownColumns reports whether a view is an open table that no reply has described yet.
func (s *statement) hasUnknownColumns() bool { return slices.ContainsFunc(s.views, (*view).isUnknown) }

// readsBooleans reports whether a boolean column may be behind an expression of unknown type.
func (s *statement) readsBooleans() bool {
	if s.hasUnknownColumns() {
		return false
	}
	for _, v := range s.views {
		for _, c := range v.columns() {
			if c.Type == service.Boolean && s.names[strings.ToLower(c.Name)] {
				return true
			}
		}
	}
	return false
}
