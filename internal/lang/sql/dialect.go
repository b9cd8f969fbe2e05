package sql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// parameters returns the statement's inputs. Each takes the type of a column that
// it is compared with. Where those differ it is text, which SQLite can convert.
func (s *statement) parameters() (fields []service.Field) {
	index := map[string]int{}
	for i, t := range s.tokens {
		if t.kind != parameter {
			continue
		}
		at, known := index[t.value]
		if !known {
			at, index[t.value] = len(fields), len(fields)
			fields = append(fields, service.Field{Name: t.value})
		}
		field, u := &fields[at], s.usageOf(i, i)
		switch {
		case t.clause == "limit":
			field.Type = service.Long
		case !u.compared, u.chosen, !isKnown(u.Type), u.Type == numeric:
		case field.Type != service.String:
			field.Type = u.Type
		}
		field.Secret = field.Secret || u.Secret
	}
	for i := range fields {
		fields[i].Type = cmp.Or(fields[i].Type, service.String)
	}
	return fields
}

func isTruth(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// translate returns the tokens as SQLite must read them.
func (s *statement) translate() (tokens, error) {
	clear(s.types) // an open table may have gained columns
	out := slices.Clone(s.tokens)
	for i, t := range out {
		switch {
		case t.kind == literal && isTruth(t.value):
			if err := s.fitTruth(&out[i], s.usageOf(i, i), t.value); err != nil {
				return nil, err
			}
		// As text, it reaches an input with all its digits.
		case t.kind == number && len(t.source) > exactDigits && longDecimal.MatchString(t.source):
			if u := s.usageOf(i, i); u.compared && !u.chosen && u.Type == service.Decimal && u.Name != "" {
				out[i].source = "'" + t.source + "'"
			}
		}
	}
	_, err := (&concatenation{s, out, map[int]bool{}}).rewrite(0, len(out))
	return out, err
}

// fitTruth lets 'true' equal a boolean column, which holds 1 or 0.
func (s *statement) fitTruth(t *token, u usage, truth string) error {
	if u.Type == service.Boolean {
		t.source = " " + truth + " "
	} else if u.compared && u.Type == "" && s.readsBooleans() {
		return errorAt(*t, "it is unclear whether %s is compared with a boolean or with text; cast the other side as text, or compare it with %s unquoted", t.source, truth)
	}
	return nil
}

var (
	longDecimal = regexp.MustCompile(`^\d+\.\d+$`)
	anyNumber   = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)
	// code is digits that are unlikely to be meant as a number.
	code = regexp.MustCompile(`^0\d|\d{19}`)
)

// fitParameter converts a parameter that came as text to what its place calls for.
func (s *statement) fitParameter(t *token, u usage, text string) error {
	isNumber := anyNumber.MatchString(text)
	wantsNumber := u.Type == numeric || u.chosen && isKnown(u.Type) && !isText(u.Type) && u.Type != service.Boolean
	switch {
	case isNumber && (wantsNumber || u.compared && !isKnown(u.Type) && !code.MatchString(text)):
		t.source = " cast(" + t.source + " as numeric)"
	case wantsNumber && (text != "" || !s.testsForEmpty):
		return errorAt(*t, "the input %s must be a number", t.value)
	case isTruth(text):
		return s.fitTruth(t, u, text)
	}
	return nil
}

// specialise fits translated tokens to one run.
func (s *statement) specialise(translated tokens, arguments map[string]table.Value, now time.Time) (tokens, error) {
	const dates = "date time datetime julianday unixepoch strftime timediff"
	out, instant := slices.Clone(translated), "'"+now.UTC().Format("2006-01-02 15:04:05.000")+"'"
	for i, t := range out {
		switch {
		case t.kind == parameter && arguments[t.value].Type == service.String:
			if err := s.fitParameter(&out[i], s.usageOf(i, i), arguments[t.value].Text); err != nil {
				return nil, err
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
	return out, nil
}
