package xpath

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// round takes halves towards positive infinity, and keeps the sign of zero.
func round(x float64) float64 {
	floor := math.Floor(x)
	if x-floor >= 0.5 {
		floor++
	}
	return math.Copysign(floor, x)
}

func sum(i invocation) Value { return Number(i.fold(adding)) }

func average(i invocation) Value {
	return Number(sum(i).Number() / float64(len(i.nodes())))
}

// extreme makes min() or max(). Both give NaN for an empty node-set.
func extreme(f fold) func(invocation) Value {
	return func(i invocation) Value {
		if len(i.nodes()) == 0 {
			return Number(math.NaN())
		}
		return Number(i.fold(f))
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
	x := i.number(0)
	first, second, hasNegative := strings.Cut(i.string(1), ";")
	positive, positiveIsValid := parsePicture(first)
	negative, negativeIsValid := parsePicture(second)
	if !positiveIsValid || !negativeIsValid || positive.whole+positive.fraction == "" {
		return i.failf("format-number() needs a format such as '#,##0.00'")
	}
	if math.IsNaN(x) {
		return String("NaN")
	}

	switch affixes := positive.prefix + positive.suffix; {
	case strings.Contains(affixes, "%"):
		x *= 100
	case strings.Contains(affixes, "‰"):
		x *= 1000
	}
	digits := formatDigits(math.Abs(x), positive.whole, positive.fraction)
	switch {
	case x >= 0:
		return String(positive.prefix + digits + positive.suffix)
	case hasNegative:
		return String(negative.prefix + digits + negative.suffix)
	}
	return String("-" + positive.prefix + digits + positive.suffix)
}

// formatDigits writes a number that is not negative. In the formats, "0" is a
// digit that is always shown, and "#" one that is shown only if it matters.
func formatDigits(x float64, wholeFormat, fractionFormat string) string {
	if math.IsInf(x, 0) {
		return "Infinity"
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', len(fractionFormat), 64), ".")
	significant := len(strings.TrimRight(fraction, "0"))
	fraction = fraction[:max(significant, strings.Count(fractionFormat, "0"))]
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
