package xpath

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/weft/weft/internal/xml/numberformat"
)

// round takes halves towards positive infinity, and keeps the sign of zero.
func round(x float64) float64 {
	floor := math.Floor(x)
	if x-floor >= 0.5 {
		floor++
	}
	return math.Copysign(floor, x)
}

// toWhole makes floor() or ceiling(), from how each kind of arithmetic does that.
func toWhole(ofDouble func(float64) float64, ofDecimal func(result, x *apd.Decimal) (apd.Condition, error)) function {
	run := func(i invocation) Value {
		n := i.numeric(i.args[0])
		if n.digits == "" {
			return Number(ofDouble(n.float))
		}
		result := new(apd.Decimal)
		_, err := ofDecimal(result, i.decimal(n))
		return i.fromDecimal(result, err).value()
	}
	return function{min: 1, max: 1, result: KindNumber, run: run}
}

// roundTo is round(), with the number of places that XPath 3.0 has added.
func roundTo(i invocation) Value {
	n := i.numeric(i.args[0])
	places := 0.0
	if len(i.args) > 1 {
		places = i.number(1)
	}
	switch {
	case places != math.Trunc(places) || math.Abs(places) > 34:
		return i.failf("round() needs a whole number of places from -34 to 34")
	case i.expr.isDecimal && !n.isNaN():
		return exactly(i.quantize(n, int(places)).Text('f')).value()
	case places < 0:
		return Number(round(n.float/math.Pow(10, -places)) * math.Pow(10, -places))
	}
	return Number(round(n.float*math.Pow(10, places)) / math.Pow(10, places))
}

func abs(i invocation) Value {
	n := i.numeric(i.args[0])
	if math.Signbit(n.float) {
		n = n.negated()
	}
	return n.value()
}

func sum(i invocation) Value { return i.fold(adding).value() }

func average(i invocation) Value {
	count := len(i.nodes())
	if count == 0 {
		return Number(math.NaN())
	}
	return i.calculate("div", i.fold(adding), numeric{float: float64(count)}).value()
}

// extreme makes min() or max(). Both give NaN for an empty node-set.
func extreme(f fold) func(invocation) Value {
	return func(i invocation) Value {
		if len(i.nodes()) == 0 {
			return Number(math.NaN())
		}
		return i.fold(f).value()
	}
}

// formatNumber is XSLT's. After a ";" may come a second picture, which gives
// the prefix and suffix of negative numbers.
func formatNumber(i invocation) Value {
	n := i.numeric(i.args[0])
	picture, isValid := numberformat.ParsePlain(i.string(1))
	if !isValid {
		return i.failf("format-number() needs a format such as '#,##0.00'")
	}
	if !i.expr.isDecimal || n.isNaN() {
		return String(picture.Format(n.float))
	}
	if picture.Scale != 1 {
		n = i.calculate("*", n, numeric{float: picture.Scale})
	}
	rounded := i.quantize(n, min(picture.Places, mostPlaces)).Text('f')
	return String(picture.Write(strings.TrimPrefix(rounded, "-"), n.float < 0))
}
