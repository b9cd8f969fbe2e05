package sql

import (
	"strings"

	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// SQLite ranks any text above any number, and every parameter arrives as text. So
// Weft works out, from its neighbours, what type a parameter is meant to have.

// No column has these types, so a parameter that meets one is still declared as text.
const (
	// numeric is the type of a computed number, whole or not.
	numeric service.Type = "numeric"
	// truth is the type of a condition, and of the words true and false.
	truth service.Type = "truth"
)

const (
	comparisons      = "= == != <> < <= > >= is"
	matches          = "like glob regexp match"
	numericFunctions = "abs avg ceil ceiling count floor instr julianday length mod pow power round sqrt sum total trunc unixepoch"
	textFunctions    = "concat concat_ws date datetime format hex lower ltrim printf replace rtrim " +
		"strftime substr substring time trim upper"
	// choices give back one of their arguments.
	choices = "coalesce ifnull max min nullif"
)

// isText reports whether SQLite holds a type as text. It has no type for dates.
func isText(t service.Type) bool {
	return t == service.String || t == service.Date || t == service.DateTime || t == service.Binary
}

// isKnown reports whether a type says anything about its values.
func isKnown(t service.Type) bool { return t != "" && t != service.Any }

// operandType describes the operand that ends at token last. It has no type if
// that is not certain.
func (s *statement) operandType(last int) table.Column {
	if known, found := s.types[last]; found {
		return known
	}
	s.types[last] = table.Column{} // as an alias can lead back here
	var column table.Column
	switch t := s.tokens.at(last); {
	case t.kind == number:
		column.Type = numeric
	case t.kind == literal && !isBooleanText(t.value):
		column.Type = service.String
	case s.tokens.closes(last):
		column = s.groupType(t.parent)
	case t.is("true false") && len(s.meaningsOf(last)) == 0:
		column.Type = truth
	default:
		column = s.columnAt(last)
	}
	s.types[last] = column
	return column
}

// groupType describes a CASE, a function's result or an expression in parentheses.
func (s *statement) groupType(open int) table.Column {
	ts := s.tokens
	isCase := ts[open].is("case")
	switch function := ts.at(open - 1); {
	case isCase:
	case function.is(numericFunctions):
		return table.Column{Type: numeric}
	case function.is(textFunctions):
		return table.Column{Type: service.String}
	case function.isName() && !function.is(choices), ts.isSubquery(open):
		return table.Column{}
	}
	// The group gives one of its values, so the first whose type is known decides.
	for i := open + 1; i < ts[open].closer; i = ts.nextSibling(i) {
		startsValue := ts[i-1].is("then else") || !isCase && ts[i-1].is("( , distinct")
		if !startsValue {
			continue
		}
		if ts.startsCondition(i) {
			return table.Column{Type: truth}
		}
		if column := s.typeFrom(i); isKnown(column.Type) {
			return column
		}
	}
	return table.Column{}
}

// operatorType describes the result of the arithmetic operator at token i.
func (s *statement) operatorType(i int) table.Column {
	joins := s.hasTextOperand(i)
	if s.tokens[i].is("||") || s.tokens[i].is("+") && joins {
		return table.Column{Type: service.String}
	}
	return table.Column{Type: numeric}
}

// hasTextOperand reports whether operator i is beside a string, or between a parameter and text.
func (s *statement) hasTextOperand(i int) bool {
	ts := s.tokens
	if ts.at(i-1).kind == literal || ts.at(i+1).kind == literal {
		return true
	}
	if ts.at(i-1).kind != parameter && ts.at(i+1).kind != parameter {
		return false
	}
	return isText(s.operandType(i-1).Type) || isText(s.operandType(ts.operandEnd(i+1)).Type)
}

// typeFrom describes the expression that starts at token first.
func (s *statement) typeFrom(first int) table.Column {
	last := s.tokens.operandEnd(first)
	if s.tokens.at(last + 1).is(arithmetic) {
		return s.operatorType(last + 1)
	}
	return s.operandType(last)
}

// typeUpTo describes the expression that ends at token last, or at a NOT after it.
func (s *statement) typeUpTo(last int) table.Column {
	if s.tokens.at(last).is("not") {
		last--
	}
	if before := s.tokens.operandStart(last) - 1; s.tokens.at(before).is(arithmetic) {
		return s.operatorType(before)
	}
	return s.operandType(last)
}

// columnAt describes the column, or the alias, that token i names. It has no type if the name
// can mean things of different types, and it is secret if any of them is.
func (s *statement) columnAt(i int) (found table.Column) {
	for n, meaning := range s.meaningsOf(i) {
		if n > 0 && found.Type != meaning.Type {
			return table.Column{}
		}
		if !found.Secret {
			found = meaning
		}
	}
	return found
}

// meaningsOf returns all that token i may name. It does not work out which are in reach there.
func (s *statement) meaningsOf(i int) (meanings []table.Column) {
	views, results := s.owners(i)
	name := s.tokens.at(i).value
	for _, v := range views {
		for _, columns := range [][]table.Column{v.Inputs, v.Outputs, v.further} {
			if at := table.Index(columns, name); at >= 0 {
				meanings = append(meanings, columns[at])
			}
		}
	}
	for _, last := range results {
		if !strings.EqualFold(s.tokens.at(last).value, name) { // as in "active as active"
			meanings = append(meanings, s.typeUpTo(last))
		}
	}
	return meanings
}

// usage is what the place of an operand calls for.
type usage struct {
	table.Column
	// compared means that Column is the other side of a comparison.
	compared bool
	// chosen means that it gets there through a function such as coalesce, or as a result of CASE.
	chosen bool
}

// usageOf looks at the neighbours of the operand from token first to token last.
func (s *statement) usageOf(first, last int) usage {
	ts := s.tokens
	before := ts.at(first - 1)
	after := ts.at(last + 1)
	if after.is(arithmetic) {
		return usage{Column: s.operatorType(last + 1)}
	}
	if before.is(arithmetic) {
		return usage{Column: s.operatorType(first - 1)}
	}
	if ts.startsNullTest(last + 1) {
		return usage{Column: table.Column{Type: service.Any}}
	}
	if column, compared := s.counterpart(first, last); compared {
		return usage{Column: column, compared: true}
	}
	if ts.isTested(first, last) {
		return usage{Column: table.Column{Type: truth}}
	}

	// With nothing beside it, the operand is used as the group around it is.
	open := ts[first].parent
	if open < 0 {
		return usage{}
	}
	isArgument := before.is("( ,") && after.is(", )") && !ts.isSubquery(open)
	isCaseResult := before.is("then else") && after.is("when else end")
	switch function := ts.at(open - 1); {
	case isArgument && function.is("in"):
		return usage{Column: s.typeUpTo(open - 2), compared: true}
	case isArgument && !function.isName():
		return s.usageOf(open, ts[open].closer)
	case isArgument && function.is(choices), isCaseResult:
		u := s.usageOf(ts.operandStart(ts[open].closer), ts[open].closer)
		if u.Type == truth && function.is("min max nullif") { // which compare their arguments with each other first
			u = usage{}
		}
		// A result that nothing tests stays text, even beside one that is true or false.
		if others := s.operandType(ts[open].closer); !isKnown(u.Type) && others.Type != truth {
			u.Column = others
		}
		u.chosen = true
		u.compared = u.compared || function.is("min max")
		return u
	}
	return usage{}
}

// counterpart describes the other side of a comparison, if the operand is in one.
func (s *statement) counterpart(first, last int) (column table.Column, compared bool) {
	ts := s.tokens
	if ts.at(last + 1).is("not") { // NOT IN and NOT BETWEEN compare as IN and BETWEEN do
		last++
	}
	before := ts.at(first - 1)
	after := ts.at(last + 1)
	open := ts[first].parent
	switch {
	case before.is(matches) && after.is("is"): // the IS is about the whole match
		return column, false
	case before.is(comparisons) && after.is("is"):
		return s.typeUpTo(first - 2), true
	case after.is("is") && ts.at(last+2).is("not"), after.is("in"):
		return s.typeFrom(last + 3), true
	case after.is(comparisons + " between"), after.is("when") && before.is("case"):
		return s.typeFrom(last + 2), true
	case before.is(comparisons + " between"):
		return s.typeUpTo(first - 2), true
	case before.is("not") && ts.at(first-2).is("is"):
		return s.typeUpTo(first - 3), true
	case before.is("when") && after.is("then") && open >= 0 && !ts[open+1].is("when"):
		return s.typeFrom(open + 1), true // CASE x WHEN operand THEN
	case before.is("and"): // perhaps x BETWEEN low AND operand
		if low := ts.chainStart(first - 2); ts.at(low - 1).is("between") {
			return s.typeUpTo(low - 2), true
		}
	}
	return column, false
}
