// Package notation reads and writes values as sites do: $1,234.50, 04.07.2026 18:30, Yes.
//
// A [Notation] turns such text into the form that XML Schema gives its type, and back.
// number.go has amounts, and dates.go the formats of dates and times. [Guess] proposes a
// notation for some samples. Start reading at [Notation.Read].
package notation

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/service"
)

// Notation is how a site writes the values of one type.
type Notation struct {
	Type         service.Type
	DecimalComma bool
	// Dates is for a Date or a DateTime.
	Dates Dates
	// Nulls are the texts that stand for no value.
	Nulls []string
}

// IsNumber reports whether the type is one of numbers.
func (n *Notation) IsNumber() bool { return n.Type == service.Long || n.Type == service.Decimal }

// IsNull reports whether a text is one of the Nulls, in any letter case.
func (n *Notation) IsNull(text string) bool {
	return slices.ContainsFunc(n.Nulls, func(null string) bool { return strings.EqualFold(null, text) })
}

// Read returns a site's text as XML Schema writes it, or reports that it does not fit.
func (n *Notation) Read(text string) (value string, fits bool) {
	switch n.Type {
	case service.Long, service.Decimal:
		return n.readNumber(text)
	case service.Boolean:
		truth, fits := ReadBoolean(text)
		return strconv.FormatBool(truth), fits
	case service.Date, service.DateTime:
		return n.Dates.read(text, n.Type)
	}
	return text, true
}

// Write is the reverse of Read. It groups no digits.
func (n *Notation) Write(value string) (string, error) {
	switch {
	case n.IsNumber() && n.DecimalComma:
		return strings.Replace(value, ".", ",", 1), nil
	case n.Type == service.Date || n.Type == service.DateTime:
		return n.Dates.write(value)
	}
	return value, nil
}

// ReadBoolean reads the words that forms and tables use for true and false.
func ReadBoolean(text string) (truth, fits bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

// SplitList reads a list such as "- N/A". Its entries may hold spaces if one of the
// separators is used between them.
func SplitList(list, separators string) []string {
	if !strings.ContainsAny(list, separators) {
		return strings.Fields(list)
	}
	entries := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(separators, r) })
	for i := range entries {
		entries[i] = strings.TrimSpace(entries[i])
	}
	return entries
}
