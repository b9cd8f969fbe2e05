package simple

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// durationParts allows too few digits for any sum to overflow.
var durationParts = regexp.MustCompile(
	`^(-?)P(?:0*(\d{1,10})Y)?(?:0*(\d{1,11})M)?(?:0*(\d{1,13})D)?(?:T(?:0*(\d{1,14})H)?(?:0*(\d{1,16})M)?(?:0*(\d{1,18})(?:\.(\d+))?S)?)?$`)

func parseDuration(text string, _ *xmltree.Scope) (Value, bool) {
	parts := durationParts.FindStringSubmatch(text)
	if parts == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return Value{}, false
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // zero for a part that is left out
		return n
	}
	hours := 24*number(parts[4]) + number(parts[5])
	minutes := 60*hours + number(parts[6])
	v := Value{
		months: 12*number(parts[2]) + number(parts[3]),
		number: 60*minutes + number(parts[7]),
		text:   strings.TrimRight(parts[8], "0"),
	}
	v.isNegative = parts[1] == "-" && v != Value{}
	return v, true
}

// testMonths are those by which the standard orders durations. Between them, they start the
// shortest and the longest runs of months.
var testMonths = []struct {
	year  int
	month time.Month
}{{1696, time.September}, {1697, time.February}, {1903, time.March}, {1903, time.July}}

// compareDurations knows no order for a pair such as P1M and P30D.
func compareDurations(a, b Value) (order int, isKnown bool) {
	if a.isNegative != b.isNegative {
		return a.sign(), true
	}
	for i, start := range testMonths {
		end := func(v Value) int64 {
			month := start.month + time.Month(int64(v.sign())*v.months)
			return time.Date(start.year, month, 1, 0, 0, 0, 0, time.UTC).Unix() + int64(v.sign())*v.number
		}
		here := cmp.Or(cmp.Compare(end(a), end(b)), a.sign()*strings.Compare(a.text, b.text))
		if i > 0 && here != order {
			return 0, false
		}
		order = here
	}
	return order, true
}
