package sql

import (
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// To SQLite, any text that does not start with a number is false, and that includes "true".
// This file finds the places where a parameter is taken for true or false.

const (
	beforeCondition = "where on having when and or not"
	beforeValue     = "( , select distinct then else"
	// otherOperators can follow an operand, and are neither arithmetic nor comparisons.
	otherOperators = matches + " not isnull notnull collate & | << >> -> ->>"
)

func isBoolean(t service.Type) bool { return t == service.Boolean || t == truth }

// isTested reports whether the operand from token first to token last is a condition by itself.
// It must have no arithmetic and no comparison beside it.
func (ts tokens) isTested(first, last int) bool {
	before := ts.at(first - 1)
	after := ts.at(last + 1)
	switch {
	case after.is(otherOperators), ts.isBetweensAnd(first - 1):
		return false
	case before.is("(") && ts.at(first-2).is("iif if"):
		return true
	}
	return before.is(beforeCondition) || before.is(beforeValue) && after.is("and or")
}

// isBetweensAnd reports whether token i is the AND of a BETWEEN, which joins no conditions.
func (ts tokens) isBetweensAnd(i int) bool {
	if !ts.at(i).is("and") {
		return false
	}
	for before := i - 1; before > ts[i].parent && !ts[before].is("and or"); before-- {
		if ts.closes(before) {
			before = ts[before].parent
		} else if ts[before].is("between") {
			return true
		}
	}
	return false
}

// startsCondition reports whether the expression that starts at token first gives true or false.
func (ts tokens) startsCondition(first int) bool {
	if ts.at(first).is("not exists") {
		return true
	}
	return ts.at(ts.operandEnd(first) + 1).is(comparisons + " in between like glob not and or")
}

// startsNullTest reports whether IS NULL or IS NOT NULL starts at token i.
func (ts tokens) startsNullTest(i int) bool {
	if !ts.at(i).is("is") {
		return false
	}
	return ts.at(i+1).is("null") || ts.at(i+1).is("not") && ts.at(i+2).is("null")
}

// checkConditions refuses a text such as "yes" for a parameter that is only ever a condition.
func (s *statement) checkConditions(arguments map[string]table.Value) error {
	var unclear []token
	isValue := map[string]bool{}
	for i, t := range s.tokens {
		if t.kind != parameter || arguments[t.value].Type != service.String {
			continue
		}
		text := arguments[t.value].Text
		if text == "" || isBooleanText(text) || numberPattern.MatchString(text) {
			continue
		}
		switch u := s.usageOf(i, i); {
		case u.Type == truth && !u.compared:
			unclear = append(unclear, t)
		case u.Type == service.Any: // a test for null gives the text no meaning
		default:
			isValue[t.value] = true
		}
	}
	for _, t := range unclear {
		if !isValue[t.value] {
			return errorAt(t, "the input %s must be true or false", t.value)
		}
	}
	return nil
}
