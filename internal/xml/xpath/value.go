package xpath

import (
	"math"
	"strconv"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Value is a String, a Number, a Boolean or a NodeSet. Its methods are XPath's
// conversions.
type Value interface {
	String() string
	Number() float64
	Boolean() bool
}

type (
	// String is XPath's string.
	String string
	// Number is XPath's number.
	Number float64
	// Boolean is XPath's boolean.
	Boolean bool
	// NodeSet is in document order, has no repeats and is never changed.
	NodeSet []Node
)

func isNumber(value Value) bool {
	switch value.(type) {
	case Number, longDecimal:
		return true
	}
	return false
}

func (s String) String() string { return string(s) }
func (s String) Boolean() bool  { return s != "" }
func (s String) Number() float64 {
	text := xmltree.TrimSpace(string(s))
	if number, isShort := shortNumber(text); isShort {
		return number
	}
	// ParseFloat accepts more than XPath does, such as "+1", "1e3" and "Inf".
	for i, c := range []byte(text) {
		allowed := c >= '0' && c <= '9' || c == '.' || c == '-' && i == 0
		if !allowed {
			return math.NaN()
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(number, 0) { // too many digits make an infinity, not NaN
		return math.NaN()
	}
	return number
}

// shortNumber reads up to 15 digits, with or without a point. Both they and the power of ten
// are exact as doubles, so the one division rounds as ParseFloat does.
func shortNumber(text string) (number float64, isShort bool) {
	if text == "" || text == "." || len(text) > doubleDigits {
		return 0, false
	}
	var digits, scale int64
	for _, c := range []byte(text) {
		switch {
		case c >= '0' && c <= '9':
			digits = 10*digits + int64(c-'0')
			scale *= 10
		case c == '.' && scale == 0:
			scale = 1
		default:
			return 0, false
		}
	}
	return float64(digits) / float64(max(scale, 1)), true
}

func (n Number) Number() float64 { return float64(n) }
func (n Number) Boolean() bool   { return n != 0 && !math.IsNaN(float64(n)) }
func (n Number) String() string {
	switch {
	case n == 0: // negative zero too
		return "0"
	case n > 0 && n < 1e15 && n == Number(int64(n)):
		return strconv.FormatInt(int64(n), 10)
	case math.IsInf(float64(n), 1):
		return "Infinity"
	case math.IsInf(float64(n), -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(float64(n), 'f', -1, 64)
}

func (b Boolean) String() string { return strconv.FormatBool(bool(b)) }
func (b Boolean) Boolean() bool  { return bool(b) }
func (b Boolean) Number() float64 {
	if b {
		return 1
	}
	return 0
}

func (s NodeSet) Boolean() bool   { return len(s) > 1 || len(s) == 1 && !s[0].isFalse() }
func (s NodeSet) Number() float64 { return String(s.String()).Number() }
func (s NodeSet) String() string {
	if len(s) == 0 {
		return ""
	}
	return s[0].String()
}
