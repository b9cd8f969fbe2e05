package simple

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// cutSign returns a number without its sign.
func cutSign(text string) (unsigned string, isNegative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// countDigits returns how many a text starts with.
func countDigits(text string) int {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return i
		}
	}
	return len(text)
}

func isDigits(text string) bool { return countDigits(text) == len(text) }

func isInteger(text string) bool {
	digits, _ := cutSign(text)
	return isDigits(digits)
}

// parseDecimal keeps the digits as text, without zeros at either end, so a number may have any length.
func parseDecimal(text string, _ *xmltree.Scope) (Value, bool) {
	digits, isNegative := cutSign(text)
	whole := countDigits(digits)
	hasPoint := whole < len(digits)
	if digits == "" || digits == "." || hasPoint && (digits[whole] != '.' || !isDigits(digits[whole+1:])) {
		return Value{}, false
	}
	if hasPoint {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	digits = strings.TrimLeft(digits, "0")
	return Value{text: digits, isNegative: isNegative && digits != ""}, true
}

// digits returns how many a decimal has before its point, and after it.
func (v Value) digits() (whole, fraction int) {
	whole = countDigits(v.text)
	return whole, max(0, len(v.text)-whole-1)
}

func compareDecimals(a, b Value) (int, bool) {
	if a.isNegative != b.isNegative {
		return a.sign(), true
	}
	magnitude := cmp.Or(cmp.Compare(countDigits(a.text), countDigits(b.text)), strings.Compare(a.text, b.text))
	return a.sign() * magnitude, true
}

// sign takes zero for positive.
func (v Value) sign() int {
	if v.isNegative {
		return -1
	}
	return 1
}

// floatParser returns the parser for float or for double.
func floatParser(bits int) func(string, *xmltree.Scope) (Value, bool) {
	return func(text string, _ *xmltree.Scope) (Value, bool) {
		// Go reads more than XML Schema does, such as 0x1p4 and Infinity.
		isSpecial := text == "INF" || text == "-INF" || text == "NaN"
		if !isSpecial && strings.Trim(text, "0123456789+-.eE") != "" {
			return Value{}, false
		}
		number, err := strconv.ParseFloat(text, bits)
		if number == 0 {
			number = 0 // and not minus zero
		}
		return Value{number: int64(math.Float64bits(number))}, err == nil || errors.Is(err, strconv.ErrRange)
	}
}

func compareFloats(a, b Value) (int, bool) {
	x := math.Float64frombits(uint64(a.number))
	y := math.Float64frombits(uint64(b.number))
	return cmp.Compare(x, y), math.IsNaN(x) == math.IsNaN(y)
}
