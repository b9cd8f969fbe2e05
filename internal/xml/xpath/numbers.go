package xpath

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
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
	return function{min: 1, max: 1, result: kindNumber, run: run}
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

// A picture is a format of format-number(), such as "$#,##0.00", in its parts.
type picture struct {
	prefix, whole, fraction, suffix string
}

var pictureParts = regexp.MustCompile(`^([^#0,.;]*)([#,]*[0,]*)(?:\.(0*#*))?([^#0,.;]*)$`)

func parsePicture(format string) (p picture, valid bool) {
	parts := pictureParts.FindStringSubmatch(format)
	if parts == nil {
		return picture{}, false
	}
	return picture{prefix: parts[1], whole: parts[2], fraction: parts[3], suffix: parts[4]}, true
}

// formatNumber is XSLT's. After a ";" may come a second picture, which gives
// the prefix and suffix of negative numbers.
func formatNumber(i invocation) Value {
	n := i.numeric(i.args[0])
	first, second, hasNegative := strings.Cut(i.string(1), ";")
	positive, positiveIsValid := parsePicture(first)
	negative, negativeIsValid := parsePicture(second)
	if !positiveIsValid || !negativeIsValid || positive.whole+positive.fraction == "" {
		return i.failf("format-number() needs a format such as '#,##0.00'")
	}
	if n.isNaN() {
		return String("NaN")
	}

	switch affixes := positive.prefix + positive.suffix; {
	case strings.Contains(affixes, "%"):
		n = i.calculate("*", n, numeric{float: 100})
	case strings.Contains(affixes, "‰"):
		n = i.calculate("*", n, numeric{float: 1000})
	}
	digits := formatDigits(i.fixed(n, len(positive.fraction)), positive.whole, positive.fraction)
	switch {
	case n.float >= 0:
		return String(positive.prefix + digits + positive.suffix)
	case hasNegative:
		return String(negative.prefix + digits + negative.suffix)
	}
	return String("-" + positive.prefix + digits + positive.suffix)
}

// fixed writes a number without its sign, and with that many places.
func (e *evaluation) fixed(n numeric, places int) string {
	switch {
	case e.expr.isDecimal:
		return strings.TrimPrefix(e.quantize(n, min(places, mostPlaces)).Text('f'), "-")
	case math.IsInf(n.float, 0):
		return "Infinity"
	}
	return strconv.FormatFloat(math.Abs(n.float), 'f', places, 64)
}

// formatDigits takes what fixed has written. In the formats, "0" is a
// digit that is always shown, and "#" one that is shown only if it matters.
func formatDigits(digits string, wholeFormat, fractionFormat string) string {
	if digits == "Infinity" {
		return digits
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	significant := len(strings.TrimRight(fraction, "0"))
	fraction = fraction[:significant] + strings.Repeat("0", max(0, strings.Count(fractionFormat, "0")-significant))
	whole = strings.TrimLeft(whole, "0")
	padding := max(0, strings.Count(wholeFormat, "0")-len(whole))
	whole = strings.Repeat("0", padding) + whole

	// The last comma gives the size of every group.
	if comma := strings.LastIndex(wholeFormat, ","); comma >= 0 {
		group := len(wholeFormat) - comma - 1
		for at := len(whole) - group; group > 0 && at > 0; at -= group {
			whole = whole[:at] + "," + whole[at:]
		}
	}
	switch {
	case fraction != "":
		return whole + "." + fraction
	case whole == "":
		return "0"
	}
	return whole
}
