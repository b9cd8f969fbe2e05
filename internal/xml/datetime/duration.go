package datetime

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Duration is an xs:duration. Months are kept apart, as they differ in length.
type Duration struct {
	months      int
	seconds     int64
	nanoseconds int64
}

// durationParts allows too few digits for any sum to overflow.
var durationParts = regexp.MustCompile(
	`^(-?)P(?:(\d{1,5})Y)?(?:(\d{1,7})M)?(?:(\d{1,8})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,11})M)?(?:(\d{1,13})(?:\.(\d+))?S)?)?$`)

// ParseDuration reads one such as P1M or -PT90S.
func ParseDuration(text string) (Duration, error) {
	text = xmltree.TrimSpace(text)
	parts := durationParts.FindStringSubmatch(text)
	if parts == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return Duration{}, errors.New("it is not a duration such as P1M, P2DT12H or -PT90S")
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(parts[1]+digits, 10, 64) // zero for a part that is left out
		return n
	}
	hours := 24*number(parts[4]) + number(parts[5])
	minutes := 60*hours + number(parts[6])
	return Duration{
		months:      int(12*number(parts[2]) + number(parts[3])),
		seconds:     60*minutes + number(parts[7]),
		nanoseconds: number((parts[8] + "000000000")[:9]),
	}, nil
}

// Months returns the years and the months, as months.
func (d Duration) Months() int { return d.months }

// Seconds returns all the rest.
func (d Duration) Seconds() float64 { return float64(d.seconds) + float64(d.nanoseconds)/1e9 }

// After follows XML Schema: months come first, and a day that the new month lacks becomes its last.
func (d Duration) After(t time.Time) time.Time {
	lastDay := time.Date(t.Year(), t.Month()+time.Month(d.months)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	t = t.AddDate(0, d.months, min(0, lastDay-t.Day()))
	return time.Unix(t.Unix()+d.seconds, int64(t.Nanosecond())+d.nanoseconds).In(t.Location())
}

// Add keeps a date a date.
func (v Value) Add(d Duration) (Value, error) {
	t := d.After(v.time)
	if v.isDate {
		t = time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
	}
	v.time = t
	return v, v.checkYear()
}
