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

var (
	decimalPattern = regexp.MustCompile(`^\d+\.\d+$`)
	numberPattern  = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)
	// codePattern matches digits that are unlikely to be meant as a number, such as 007.
	codePattern = regexp.MustCompile(`^0\d|\d{19}`)
)

// dateFunctions take 'now' for the current time.
const dateFunctions = "date time datetime julianday unixepoch strftime timediff"

// parameters returns the statement's inputs. Each takes the type of a column that
// it is compared with. Where those differ it is text, which SQLite can convert.
func (s *statement) parameters() (fields []service.Field) {
	index := map[string]int{}
	for i, t := range s.tokens {
		if t.kind != parameter {
			continue
		}
		if _, known := index[t.value]; !known {
			index[t.value] = len(fields)
			fields = append(fields, service.Field{Name: t.value})
		}
		field := &fields[index[t.value]]

		u := s.usageOf(i, i)
		meetsColumn := u.compared && !u.chosen && isKnown(u.Type) && u.Type != numeric && u.Type != truth
		switch {
		case t.clause == "limit":
			field.Type = service.Long
		case meetsColumn && field.Type != service.String:
			field.Type = u.Type
		}
		field.Secret = field.Secret || u.Secret
	}
	for i := range fields {
		fields[i].Type = cmp.Or(fields[i].Type, service.String)
	}
	return fields
}

func isBooleanText(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// translate returns the tokens as SQLite must read them.
func (s *statement) translate() (tokens, error) {
	clear(s.types) // an open table may have gained columns
	out := slices.Clone(s.tokens)
	for i, t := range out {
		switch {
		case t.kind == literal && isBooleanText(t.value):
			if err := s.fitBoolean(&out[i], s.usageOf(i, i), t.value); err != nil {
				return nil, err
			}
		case t.kind == number && len(t.source) > exactDigits && decimalPattern.MatchString(t.source):
			fitLongDecimal(&out[i], s.usageOf(i, i))
		}
	}
	c := &concatenation{statement: s, out: out, joined: map[int]bool{}}
	_, err := c.rewrite(0, len(out))
	return out, err
}

// fitLongDecimal quotes a number that is compared with a decimal column. As text, it
// reaches an input with all its digits.
func fitLongDecimal(t *token, u usage) {
	if u.compared && !u.chosen && u.Type == service.Decimal && u.Name != "" {
		t.source = "'" + t.source + "'"
	}
}

// fitBoolean lets 'true' equal a boolean column, which holds 1 or 0, and be true as a condition.
func (s *statement) fitBoolean(t *token, u usage, text string) error {
	if isBoolean(u.Type) {
		t.source = " " + text + " "
		return nil
	}
	if u.compared && u.Type == "" && s.readsBooleans() {
		return errorAt(*t, "it is unclear whether %s is compared with a boolean or with text; "+
			"cast the other side as text, or compare it with %s unquoted", t.source, text)
	}
	return nil
}

// fitParameter converts a parameter that came as text to what its place calls for.
func (s *statement) fitParameter(t *token, u usage, text string) error {
	isNumberType := isKnown(u.Type) && !isText(u.Type) && !isBoolean(u.Type)
	wantsNumber := u.Type == numeric || u.chosen && isNumberType
	mayBeNumber := u.compared && (!isKnown(u.Type) || u.Type == truth) && !codePattern.MatchString(text)
	isMeantEmpty := text == "" && s.testsForEmpty
	switch {
	case (wantsNumber || mayBeNumber) && numberPattern.MatchString(text):
		t.source = " cast(" + t.source + " as numeric)"
	case wantsNumber && !isMeantEmpty:
		return errorAt(*t, "the input %s must be a number", t.value)
	case isBooleanText(text):
		return s.fitBoolean(t, u, text)
	}
	return nil
}

// specialise fits translated tokens to one run's arguments and time. The scout must work
// out the same arguments as the exact run, so time stands still.
func (s *statement) specialise(translated tokens, arguments map[string]table.Value, now time.Time) (tokens, error) {
	if err := s.checkConditions(arguments); err != nil {
		return nil, err
	}
	out := slices.Clone(translated)
	instant := "'" + now.UTC().Format("2006-01-02 15:04:05.000") + "'"
	for i, t := range out {
		switch {
		case t.kind == parameter && arguments[t.value].Type == service.String:
			if err := s.fitParameter(&out[i], s.usageOf(i, i), arguments[t.value].Text); err != nil {
				return nil, err
			}
		case t.is("current_timestamp"):
			out[i].source = "datetime(" + instant + ")"
		case t.is("current_time current_date"):
			out[i].source = strings.TrimPrefix(t.value, "current_") + "(" + instant + ")"
		case t.is("(") && out.at(i-1).is(dateFunctions):
			out.replaceNow(i, instant)
		}
	}
	return out, nil
}

// replaceNow puts an instant in the place of each 'now' among the arguments after token open.
func (ts tokens) replaceNow(open int, instant string) {
	for i := open + 1; i < ts[open].closer; i = ts.nextSibling(i) {
		if ts[i].kind == literal && strings.EqualFold(ts[i].value, "now") {
			ts[i].source = instant
		}
	}
}
