package xpath

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/weft/weft/internal/xml/xmltree"
)

// In decimal arithmetic a Number stands for the decimal that it is written as, so 0.1 is exactly
// a tenth. That covers all with up to 15 digits, and lets positions, indexes and totals work as
// they do with doubles. Only a number with more digits needs a type of its own.

// longDecimal is a number that no Number is written as. It has no spare zeros.
type longDecimal string

func (d longDecimal) String() string  { return string(d) }
func (d longDecimal) Number() float64 { return String(d).Number() }
func (longDecimal) Boolean() bool     { return true }

// numeric is a number in either arithmetic. Two are equal just if their numbers are.
type numeric struct {
	float float64
	// digits is empty unless it is a longDecimal, of which float is the nearest double.
	digits string
}

// doubleDigits is how many digits any double keeps.
const doubleDigits = 15

// exactly reads text as a decimal, or as NaN.
func exactly(text string) numeric {
	n := numeric{float: String(text).Number()}
	if len(text) <= doubleDigits || math.IsNaN(n.float) {
		return n
	}
	if digits := withoutSpareZeros(xmltree.TrimSpace(text)); digits != Number(n.float).String() {
		n.digits = digits
	}
	return n
}

func withoutSpareZeros(text string) string {
	unsigned, isNegative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := cmp.Or(strings.TrimLeft(whole, "0"), "0") + "." + strings.TrimRight(fraction, "0")
	digits = strings.TrimSuffix(digits, ".")
	if isNegative && digits != "0" {
		return "-" + digits
	}
	return digits
}

func (n numeric) value() Value {
	if n.digits != "" {
		return longDecimal(n.digits)
	}
	return Number(n.float)
}

func (n numeric) isNaN() bool { return math.IsNaN(n.float) }

// less is false if either is NaN.
func (n numeric) less(other numeric) bool {
	if n.float != other.float || n.digits == other.digits {
		return n.float < other.float
	}
	// They are so close that only the digits differ.
	a, aIsNegative := strings.CutPrefix(n.value().String(), "-")
	b, bIsNegative := strings.CutPrefix(other.value().String(), "-")
	if aIsNegative != bIsNegative {
		return aIsNegative
	}
	aWhole, _, _ := strings.Cut(a, ".")
	bWhole, _, _ := strings.Cut(b, ".")
	isNearerZero := cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), cmp.Compare(a, b)) < 0
	return isNearerZero != aIsNegative
}

func (n numeric) negated() numeric {
	unsigned, isNegative := strings.CutPrefix(n.digits, "-")
	if n.digits == "" || isNegative {
		return numeric{float: -n.float, digits: unsigned}
	}
	return numeric{float: -n.float, digits: "-" + n.digits}
}

// numeric converts a value as number() does.
func (e *evaluation) numeric(value Value) numeric {
	if e.expr.isDecimal {
		switch value.(type) {
		case String, NodeSet, longDecimal:
			return exactly(value.String())
		}
	}
	return numeric{float: e.toNumber(value)}
}

func (e *evaluation) parseNumeric(text string) numeric {
	if e.expr.isDecimal {
		return exactly(text)
	}
	return numeric{float: e.parseNumber(text)}
}

// decimal128 has the digits and the range of IEEE 754's format of that name.
var decimal128 = apd.Context{Precision: 34, MaxExponent: 6144, MinExponent: -6143, Rounding: apd.RoundHalfUp, Traps: apd.DefaultTraps}

// longestOperand keeps the work of one operation small. Any result fits in it.
const longestOperand = 6200

// decimal returns zero after a failure.
func (e *evaluation) decimal(n numeric) *apd.Decimal {
	text := n.value().String()
	e.work += len(text)
	if len(text) > longestOperand {
		e.failf("a number has more than %d digits", longestOperand)
		return new(apd.Decimal)
	}
	d, _, _ := apd.NewFromString(text) // it is digits, or one of the words that apd knows too
	return d
}

func (e *evaluation) fromDecimal(d *apd.Decimal, err error) numeric {
	if err != nil {
		e.failf("the result is beyond the range of a decimal")
		return numeric{}
	}
	return exactly(d.Text('f'))
}

// calculate applies one of the five operators of arithmetic.
func (e *evaluation) calculate(operator string, left, right numeric) numeric {
	if e.expr.isDecimal && !left.isNaN() && !right.isNaN() {
		return e.calculateExactly(operator, e.decimal(left), e.decimal(right))
	}
	switch operator {
	case "+":
		return numeric{float: left.float + right.float}
	case "-":
		return numeric{float: left.float - right.float}
	case "*":
		return numeric{float: left.float * right.float}
	case "div":
		return numeric{float: left.float / right.float}
	}
	return numeric{float: math.Mod(left.float, right.float)}
}

var decimalOperations = map[string]func(result, left, right *apd.Decimal) (apd.Condition, error){
	"+":   decimal128.Add,
	"-":   decimal128.Sub,
	"*":   decimal128.Mul,
	"div": decimal128.Quo,
	"mod": decimal128.Rem,
}

func (e *evaluation) calculateExactly(operator string, left, right *apd.Decimal) numeric {
	if right.IsZero() && (operator == "div" || operator == "mod") {
		e.failf("division by zero")
		return numeric{}
	}
	result := new(apd.Decimal)
	_, err := decimalOperations[operator](result, left, right)
	return e.fromDecimal(result, err)
}

// mostPlaces bounds the decimal places that a number can be rounded to.
const mostPlaces = 400

// unbounded is for rounding, which makes no new digits and so needs no bound on them.
var unbounded = apd.Context{
	Precision: longestOperand + mostPlaces, MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent,
	Rounding: apd.RoundHalfUp, Traps: apd.DefaultTraps,
}

// quantize rounds to just that many places. Fewer than none make tens, hundreds and so on.
func (e *evaluation) quantize(n numeric, places int) *apd.Decimal {
	result := new(apd.Decimal)
	if _, err := unbounded.Quantize(result, e.decimal(n), int32(-places)); err != nil {
		e.failf("the number cannot be rounded to %d places", places)
		return new(apd.Decimal)
	}
	return result
}

// Computes reports whether the expression does arithmetic, in which a double may lose a digit.
func (x *Expr) Computes() bool { return computes(x.root) }

func computes(t term) bool {
	if b, is := t.(*binary); is && decimalOperations[b.operator] != nil {
		return true
	}
	isComputing := func(name string) bool { return isCallOf(name, t) }
	return slices.ContainsFunc([]string{"sum", "avg", "round", "format-number"}, isComputing) || slices.ContainsFunc(partsOf(t), computes)
}
