// Package numberformat writes numbers as XSLT does.
//
// A [Picture] is a format of format-number(), such as "#,##0.00". parse.go reads one, and
// picture.go writes by it. A [List] is a format of xsl:number, such as "1.a)".
package numberformat

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Symbols are the characters of a picture and of its output, as in xsl:decimal-format.
type Symbols struct {
	Decimal, Grouping, Percent, PerMille, Zero, Digit, Separator, Minus rune

	Infinity, NaN string
}

// Default has those of English.
var Default = Symbols{
	Decimal: '.', Grouping: ',', Percent: '%', PerMille: '‰', Zero: '0', Digit: '#', Separator: ';', Minus: '-',
	Infinity: "Infinity", NaN: "NaN",
}

// Picture is a parsed format.
type Picture struct {
	// Scale is 100 for per cent, 1000 for per mille, and else 1.
	Scale float64
	// Places is the most digits after the point.
	Places int

	symbols            Symbols
	positive, negative affixes
	leastWhole         int // digits before the point
	leastPlaces        int
	group              int // digits between separators, or zero
	showsPoint         bool
}

type affixes struct{ prefix, suffix string }

// Format rounds to the nearest digit. An exact half goes to the even one.
func (p *Picture) Format(x float64) string {
	x *= p.Scale
	switch {
	case math.IsNaN(x):
		return p.symbols.NaN
	case math.IsInf(x, 0):
		sides := p.affixes(x < 0)
		return sides.prefix + p.symbols.Infinity + sides.suffix
	}
	var room [32]byte
	digits := strconv.AppendFloat(room[:0], math.Abs(x), 'f', p.Places, 64)
	return p.Write(string(digits), x < 0)
}

func (p *Picture) affixes(isNegative bool) affixes {
	if isNegative {
		return p.negative
	}
	return p.positive
}

// Write takes a number that has been scaled and rounded, as digits with no sign.
func (p *Picture) Write(digits string, isNegative bool) string {
	whole, fraction, _ := strings.Cut(digits, ".")
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(0, p.leastWhole-len(whole))) + whole
	fraction = strings.TrimRight(fraction, "0")
	fraction += strings.Repeat("0", max(0, p.leastPlaces-len(fraction)))
	if whole == "" && fraction == "" {
		whole = "0"
	}

	sides := p.affixes(isNegative)
	out := append(make([]byte, 0, 64), sides.prefix...)
	out = appendDigits(out, whole, p.symbols.Zero, string(p.symbols.Grouping), p.group)
	if fraction != "" || p.showsPoint {
		out = utf8.AppendRune(out, p.symbols.Decimal)
		out = appendDigits(out, fraction, p.symbols.Zero, "", 0)
	}
	return string(append(out, sides.suffix...))
}

// appendDigits writes ASCII digits in the script of another zero, in groups from the right.
func appendDigits(out []byte, digits string, zero rune, separator string, group int) []byte {
	for i, digit := range digits {
		if i > 0 && group > 0 && (len(digits)-i)%group == 0 {
			out = append(out, separator...)
		}
		out = utf8.AppendRune(out, zero+digit-'0')
	}
	return out
}
