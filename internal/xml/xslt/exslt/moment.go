package exslt

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/internal/xml/xmltree"
)

// parts says which of them a moment has. Package datetime has only the two types that have
// a whole date, and EXSLT takes all eight of XML Schema's.
type parts uint8

const (
	hasYear parts = 1 << iota
	hasMonth
	hasDay
	hasTime

	hasDate = hasYear | hasMonth | hasDay
)

// moment is a date, a time, or a part of one. What it lacks is that of 1972-01-01T00:00:00Z, in a leap year.
type moment struct {
	time.Time
	parts   parts
	hasZone bool
}

var layouts = map[parts]string{
	hasDate | hasTime:  "2006-01-02T15:04:05.999999999",
	hasDate:            "2006-01-02",
	hasYear | hasMonth: "2006-01",
	hasYear:            "2006",
	hasMonth | hasDay:  "--01-02",
	hasMonth:           "--01",
	hasDay:             "---02",
	hasTime:            "15:04:05.999999999",
}

const zoneLayout = "Z07:00"

// parseMoment reports false unless the text is of a type that has the needed parts.
func parseMoment(text string, needed parts) (moment, bool) {
	text = xmltree.TrimSpace(text)
	if strings.HasPrefix(text, "--") { // the first edition of XML Schema wrote a month as --05--
		text = "--" + strings.Replace(text[2:], "--", "", 1)
	}
	// The order settles that 2026-01:00 is a year with a zone.
	for _, has := range []parts{hasDate | hasTime, hasDate, hasYear | hasMonth, hasYear, hasMonth | hasDay, hasMonth, hasDay, hasTime} {
		for _, zone := range []string{"", zoneLayout} {
			layout := layouts[has] + zone
			written := text
			if has&hasYear == 0 {
				layout = "2006 " + layout
				written = "1972 " + text
			}
			if t, err := time.ParseInLocation(layout, written, time.UTC); err == nil && t.Year() > 0 {
				return moment{Time: t, parts: has, hasZone: zone != ""}, has&needed == needed
			}
		}
	}
	return moment{}, false
}

// as writes some of the parts.
func (m moment) as(wanted parts) string {
	if m.hasZone {
		return m.Format(layouts[wanted] + zoneLayout)
	}
	return m.Format(layouts[wanted])
}

// secondsSince is exact to the nanosecond for as long as a double can be.
func (m moment) secondsSince(other time.Time) float64 {
	return datetime.Of(other).SecondsUntil(datetime.Of(m.Time))
}
