package xpath

import (
	"math"
	"regexp"
	"strconv"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Lenient returns x with two departures from XPath 1.0 that antchfx/xpath makes, for expressions
// that were written against that. A number in the data may have an exponent, as 1.5e3 has,
// and matches() is false of an empty node-set.
func (x *Expr) Lenient() *Expr {
	lenient := *x
	lenient.lenient = true
	return &lenient
}

var withExponent = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$`)

// toNumber converts a value as number() does.
func (e *evaluation) toNumber(value Value) float64 {
	if e.expr.lenient {
		switch value.(type) {
		case String, NodeSet:
			return e.parseNumber(value.String())
		}
	}
	return value.Number()
}

// parseNumber returns NaN for text that is no number.
func (e *evaluation) parseNumber(text string) float64 {
	number := String(text).Number()
	if !e.expr.lenient || !math.IsNaN(number) {
		return number
	}
	if text = xmltree.TrimSpace(text); withExponent.MatchString(text) {
		number, _ = strconv.ParseFloat(text, 64) // one that is out of range gives an infinity
	}
	return number
}
