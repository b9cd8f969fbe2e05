// Package datetime reads, writes and adds the dates and times of XML Schema.
//
// A [Value] is an xs:date or an xs:dateTime, with or without a time zone. duration.go adds to one.
// A [Picture] is a layout in the notation of XPath 3.1, which format.go writes and parse.go reads.
package datetime

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container often has no zone files

	"github.com/weft/weft/internal/xml/xmltree"
)

// Value is a date, or a date and a time.
type Value struct {
	// time is in UTC if there is no zone.
	time    time.Time
	hasZone bool
	isDate  bool
}

// Of returns an instant in UTC.
func Of(t time.Time) Value { return Value{time: t.UTC(), hasZone: true} }

const (
	dateTimeLayout = "2006-01-02T15:04:05.999999999"
	zoneLayout     = "Z07:00"
)

// Parse reads an xs:dateTime or an xs:date.
func Parse(text string) (Value, error) {
	text = xmltree.TrimSpace(text)
	// XML Schema lets a day end at 24:00.
	before, after, endsDay := strings.Cut(text, "T24:00:00")
	if endsDay && !strings.HasPrefix(after, ".") {
		v, err := Parse(before + "T00:00:00" + after)
		v.time = v.time.AddDate(0, 0, 1)
		return v, cmp.Or(err, v.checkYear())
	}
	for _, v := range []Value{{hasZone: true}, {}, {isDate: true}, {isDate: true, hasZone: true}} {
		t, err := time.ParseInLocation(v.layout(), text, time.UTC)
		if err == nil {
			v.time = t
			return v, nil
		}
	}
	return Value{}, errors.New("it is not a date such as 2026-01-31, or a time such as 2026-01-31T09:30:00Z")
}

func (v Value) layout() string {
	layout := dateTimeLayout
	if v.isDate {
		layout = time.DateOnly
	}
	if v.hasZone {
		layout += zoneLayout
	}
	return layout
}

func (v Value) String() string { return v.time.Format(v.layout()) }

var errYear = errors.New("the year is not from 1 to 9999")

func (v Value) checkYear() error {
	if v.time.Year() < 1 || v.time.Year() > 9999 {
		return errYear
	}
	return nil
}

// In returns the value as a zone's clocks show it. A date, or a time with no zone, is taken to
// be on those clocks already.
func (v Value) In(zone *time.Location) Value {
	if v.hasZone && !v.isDate {
		return Value{time: v.time.In(zone), hasZone: true}
	}
	return Value{time: onClocksOf(zone, v.time), hasZone: true, isDate: v.isDate}
}

// onClocksOf returns the first instant at which a zone's clocks read as t does. If they skip
// that reading, the result reads otherwise.
func onClocksOf(zone *time.Location, t time.Time) time.Time {
	found := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	// Where clocks go back, time.Date may give either instant.
	_, offset := found.Zone()
	_, offsetBefore := found.Add(-24 * time.Hour).Zone()
	if earlier := found.Add(time.Duration(offset-offsetBefore) * time.Second); earlier.Before(found) && readsAs(earlier, t) {
		return earlier
	}
	return found
}

func readsAs(a, b time.Time) bool { return a.Format(time.DateTime) == b.Format(time.DateTime) }

// SecondsUntil is negative if the other is earlier. A value with no zone counts as UTC.
func (v Value) SecondsUntil(other Value) float64 {
	// Not Sub, which cannot span 300 years. One division leaves no stray digits.
	nanoseconds := big.NewInt(other.time.Unix() - v.time.Unix())
	nanoseconds.Mul(nanoseconds, big.NewInt(1e9))
	nanoseconds.Add(nanoseconds, big.NewInt(int64(other.time.Nanosecond()-v.time.Nanosecond())))
	seconds, _ := new(big.Rat).SetFrac(nanoseconds, big.NewInt(1e9)).Float64()
	return seconds
}

var (
	// zoneName keeps a client's text from naming any other file.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){0,2}$`)
	// zones has those that were loaded, by name, since each load reads a file.
	zones sync.Map
)

// Zone finds a name such as Europe/Berlin, or reads an offset such as +02:00.
func Zone(name string) (*time.Location, error) {
	if known, found := zones.Load(name); found {
		return known.(*time.Location), nil
	}
	if t, err := time.ParseInLocation(zoneLayout, name, time.UTC); err == nil {
		return t.Location(), nil
	}
	if name != "Local" && zoneName.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			zones.Store(strings.Clone(name), zone)
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time zone such as Europe/Berlin or +02:00", name)
}
