package xpath

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Lenient returns x with two departures from XPath 1.0 that antchfx/xpath makes, for expressions
// that were written against that. A number in the data may have an exponent, as 1.5e3 has,
// and matches() is false of an empty node-set.
func (x *Expr) Lenient() *Expr {
	lenient := *x
	lenient.lenient = true
	lenient.readsExponents = true
	return &lenient
}

var withExponent = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$`)

// toNumber converts a value as number() does.
func (e *evaluation) toNumber(value Value) float64 {
	if e.expr.readsExponents {
		return LenientNumber(value)
	}
	return value.Number()
}

// LenientNumber converts a value as number() does, but also reads an exponent.
func LenientNumber(value Value) float64 {
	switch value.(type) {
	case String, NodeSet:
		return ParseLeniently(value.String())
	}
	return value.Number()
}

// parseNumber returns NaN for text that is no number.
func (e *evaluation) parseNumber(text string) float64 {
	if e.expr.readsExponents {
		return ParseLeniently(text)
	}
	return String(text).Number()
}

// ParseLeniently is LenientNumber for a text.
func ParseLeniently(text string) float64 {
	number := String(text).Number()
	if !math.IsNaN(number) || !strings.ContainsAny(text, "eE") {
		return number
	}
	if text = xmltree.TrimSpace(text); withExponent.MatchString(text) {
		number, _ = strconv.ParseFloat(text, 64) // one that is out of range gives an infinity
	}
	return number
}
