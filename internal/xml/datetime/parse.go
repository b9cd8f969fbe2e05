package datetime

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// CheckReadable returns an error unless the picture says enough to read a date by.
func (p Picture) CheckReadable() error {
	has := func(component byte) bool {
		return slices.ContainsFunc(p, func(m marker) bool { return m.component == component })
	}
	hasDay := has('d') || has('M') && has('D')
	switch {
	case !has('Y') || !hasDay:
		return errors.New("the picture needs a year, a month and a day")
	case has('h') && !has('P') && !has('H'):
		return errors.New("the picture needs [P] beside [h]")
	}
	return nil
}

// Parse is the reverse of Format, for a picture that CheckReadable has passed. The zone, which may
// be nil, is that of a text with no offset. If either gives one, the result is in UTC.
func (p Picture) Parse(text string, zone *time.Location) (Value, error) {
	r := &reading{rest: xmltree.TrimSpace(text), numbers: map[byte]int{}, zone: zone}
	for i, m := range p {
		// In [Y0001][M01][D01] only the widths say where a number ends.
		isPacked := i+1 < len(p) && p[i+1].isNumber() || i > 0 && p[i-1].isNumber()
		if !r.take(m, isPacked) {
			return Value{}, fmt.Errorf("it does not fit the picture at %.12q", r.rest)
		}
	}
	if r.rest != "" {
		return Value{}, fmt.Errorf("%.12q is left over", r.rest)
	}
	return r.value()
}

// reading is what a text has said so far.
type reading struct {
	rest string
	// numbers are by component. P is 0 or 12, and f is in nanoseconds.
	numbers map[byte]int
	zone    *time.Location
}

func (r *reading) take(m marker, isPacked bool) (fits bool) {
	switch {
	case m.component == 0:
		r.rest, fits = strings.CutPrefix(r.rest, m.literal)
		return fits
	case m.isZone():
		return r.takeOffset()
	case m.isName():
		return r.takeName(m)
	}
	return r.takeNumber(m, isPacked)
}

// usualWidths has those that are not 2.
var usualWidths = map[byte]int{'Y': 4, 'd': 3, 'F': 1, 'f': 9}

func (r *reading) takeNumber(m marker, isPacked bool) bool {
	width := cmp.Or(m.most, max(m.least, cmp.Or(usualWidths[m.component], 2)))
	count := min(width, len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789")))
	// A short year could be of any century.
	if count == 0 || count < width && (isPacked || m.component == 'Y') {
		return false
	}
	digits := r.rest[:count]
	if m.component == 'f' {
		digits = (digits + "000000000")[:9]
	}
	n, err := strconv.Atoi(digits)
	r.rest = r.rest[count:]
	if m.modifier == "o" {
		r.rest = strings.TrimPrefix(r.rest, ordinalEnding(n))
	}
	if m.component == 'Y' && width == 2 {
		n = 1969 + (n+100-69)%100 // as POSIX has it
	}
	r.numbers[m.component] = n
	return err == nil
}

// takeName tries what Format would write for each value, in any letter case. It takes the
// longest that fits, since one month's name may start with another's.
func (r *reading) takeName(m marker) bool {
	longest := 0
	for i := range 12 {
		t := time.Date(2001, time.Month(i+1), 1, 2*i, 0, 0, 0, time.UTC) // its months start on all seven days
		name := m.name(t)
		if len(name) <= longest || len(r.rest) < len(name) || !strings.EqualFold(r.rest[:len(name)], name) {
			continue
		}
		longest = len(name)
		r.numbers[m.component] = numberOf(m.component, t)
		if m.component == 'P' {
			r.numbers['P'] = t.Hour() / 12 * 12
		}
	}
	r.rest = r.rest[longest:]
	return longest > 0
}

var offsetParts = regexp.MustCompile(`^(?:GMT|UTC)?(?:([+-])(\d\d?)(?::?([0-5]\d))?|Z)?`)

func (r *reading) takeOffset() bool {
	parts := offsetParts.FindStringSubmatch(r.rest)
	hours, _ := strconv.Atoi(parts[1] + parts[2]) // zero if there are none
	minutes, _ := strconv.Atoi(parts[1] + parts[3])
	if parts[0] == "" || hours < -14 || hours > 14 {
		return false
	}
	r.rest = r.rest[len(parts[0]):]
	r.zone = time.FixedZone("", 3600*hours+60*minutes)
	return true
}

func (r *reading) value() (Value, error) {
	n := r.numbers
	month, hasMonth := n['M']
	day, hasDay := n['D']
	if !hasMonth || !hasDay {
		month = 1
		day = n['d']
	}
	hour, hasHour := n['H']
	if !hasHour {
		hour = n['h']%12 + n['P']
	}
	v := Value{time: time.Date(n['Y'], time.Month(month), day, hour, n['m'], n['s'], n['f'], time.UTC)}
	// time.Date makes March of 31 February, so each number is held against the result.
	for component, given := range n {
		if component != 'P' && component != 'f' && numberOf(component, v.time) != given {
			return Value{}, errors.New("there is no such date or time")
		}
	}
	if r.zone == nil {
		return v, v.checkYear()
	}
	instant := onClocksOf(r.zone, v.time)
	if !readsAs(instant, v.time) {
		return Value{}, fmt.Errorf("the clocks of %s skip that time", r.zone)
	}
	v = Of(instant)
	return v, v.checkYear()
}
