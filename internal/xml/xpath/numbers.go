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

func sum(i invocation) Value {
	total := 0.0
	i.some(i.nodes(), func(text string) bool {
		total += String(text).Number()
		return false
	})
	return Number(total)
}

func extreme(pick func(float64, float64) float64) func(invocation) Value {
	return func(i invocation) Value {
		best := i.nodes().Number()
		i.some(i.nodes(), func(text string) bool {
			best = pick(best, String(text).Number())
			return false
		})
		return Number(best)
	}
}

// picture splits a format into prefix, whole digits, fraction digits and suffix.
var picture = regexp.MustCompile(`^([^#0,.;]*)([#,]*[0,]*)(?:\.(0*#*))?([^#0,.;]*)$`)

func formatNumber(i invocation) Value {
	x := i.number(0)
	positive, negative, hasNegative := strings.Cut(i.string(1), ";")
	parts, negativeParts := picture.FindStringSubmatch(positive), picture.FindStringSubmatch(negative)
	if parts == nil || negativeParts == nil || parts[2]+parts[3] == "" {
		return i.failf("format-number() needs a format such as '#,##0.00'")
	}
	if math.IsNaN(x) {
		return String("NaN")
	}
	prefix, suffix := parts[1], parts[4]
	if strings.Contains(prefix+suffix, "%") {
		x *= 100
	} else if strings.Contains(prefix+suffix, "‰") {
		x *= 1000
	}
	if x < 0 && hasNegative {
		prefix, suffix = negativeParts[1], negativeParts[4]
	} else if x < 0 {
		prefix = "-" + prefix
	}
	return String(prefix + formatDigits(math.Abs(x), parts[2], parts[3]) + suffix)
}

func formatDigits(x float64, wholeFormat, fractionFormat string) string {
	if math.IsInf(x, 0) {
		return "Infinity"
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', len(fractionFormat), 64), ".")
	fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), strings.Count(fractionFormat, "0"))]
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(0, strings.Count(wholeFormat, "0")-len(whole))) + whole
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
