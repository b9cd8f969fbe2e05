package query

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/table"
	"github.com/weft/weft/service"
)

const comparisons = "= == != <> < <= > >= is"

// comparedWith reports whether token i is one side of a comparison, and returns
// the other side if that is a column of a known type.
func (s *statement) comparedWith(i int) (column table.Column, compared bool) {
	ts, operator := s.tokens, i-1
	switch {
	case ts.at(i - 1).is(arithmetic), ts.at(i + 1).is(arithmetic):
		return column, false
	case ts.at(i + 1).is(comparisons):
		if end := ts.operandEnd(i + 2); !ts.at(end + 1).is(arithmetic) {
			column = s.columnAt(end)
		}
		return column, true
	case ts.at(i-1).is("not") && ts.at(i-2).is("is"):
		operator = i - 2
	case ts.at(i-1).is("and") && ts.at(i-3).is("between"):
		operator = i - 3
	case ts.at(i - 1).is("( ,"):
		for operator--; ts.at(operator+1).is(",") && i-operator < 200; {
			operator -= 2
		}
	}
	if !ts.at(operator).is(comparisons+" between in") || ts.at(operator).is(comparisons) && ts.at(i-1).is("( ,") {
		return column, false
	}
	left := operator - 1
	if ts.at(left).is("not") {
		left--
	}
	if !ts.at(left-1).is(arithmetic) && (!ts.at(left-1).is(".") || !ts.at(left-3).is(arithmetic)) {
		column = s.columnAt(left)
	}
	return column, true
}

// parameters returns the statement's inputs. Each takes the type of a column that
// it is compared with.
func (s *statement) parameters() (fields []service.Field) {
	index := map[string]int{}
	for i, t := range s.tokens {
		if t.kind != parameter {
			continue
		}
		column, _ := s.comparedWith(i)
		if t.clause == "limit" {
			column.Type = service.Long
		}
		at, known := index[t.value]
		if !known {
			at, index[t.value] = len(fields), len(fields)
			fields = append(fields, service.Field{Name: t.value, Type: service.String})
		}
		if column.Type != "" && column.Type != service.Any {
			fields[at].Type = column.Type
		}
		fields[at].Secret = fields[at].Secret || column.Secret
	}
	return fields
}

// translate returns the tokens as SQLite must read them.
func (s *statement) translate() (tokens, error) {
	out := slices.Clone(s.tokens)
	for i, t := range out {
		// A boolean column holds 1 or 0, which no string equals.
		if truth := strings.ToLower(t.value); t.kind == literal && (truth == "true" || truth == "false") {
			if column, _ := s.comparedWith(i); column.Type == service.Boolean {
				out[i].source = " " + truth + " "
			}
		}
	}
	_, err := (&concatenation{s, out, map[int]bool{}}).rewrite(0, len(out))
	return out, err
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`)

// specialise fits translated tokens to one run.
func (s *statement) specialise(translated tokens, arguments map[string]table.Value, now time.Time) tokens {
	const dates = "date time datetime julianday unixepoch strftime timediff"
	out, instant := slices.Clone(translated), "'"+now.UTC().Format("2006-01-02 15:04:05.000")+"'"
	for i, t := range out {
		switch {
		case t.kind == parameter && plainNumber.MatchString(arguments[t.value].Text):
			// Beside an expression such as count(*), SQLite ranks any text above any number.
			if column, compared := s.comparedWith(i); compared && (column.Type == "" || column.Type == service.Any) {
				out[i].source = " cast(" + t.source + " as numeric)"
			}
		// The scout must work out the same arguments as the exact run, so time stands still.
		case t.is("current_timestamp current_time current_date"):
			out[i].source = strings.Replace(t.value[len("current_"):], "timestamp", "datetime", 1) + "(" + instant + ")"
		case t.is("(") && out.at(i-1).is(dates):
			for j := i + 1; j < t.closer; j = max(j, out[j].closer) + 1 {
				if out[j].kind == literal && strings.EqualFold(out[j].value, "now") {
					out[j].source = instant
				}
			}
		}
	}
	return out
}
