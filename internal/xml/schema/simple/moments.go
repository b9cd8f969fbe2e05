package simple

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// maxYearDigits keeps the seconds of a moment within an int64.
const maxYearDigits = 10

// moment is a date, a time or a part of a date, while it is being read.
type moment struct {
	rest  string
	isBad bool

	year, month, day, hour, minute, second int
	fraction                               string
}

// momentParser returns the parser for a layout, in which each of YMDhms is a number and anything
// else stands for itself. A zone may follow.
func momentParser(layout string) func(string, *xmltree.Scope) (Value, bool) {
	isTimeOfDay := layout[0] == 'h'
	return func(text string, _ *xmltree.Scope) (Value, bool) {
		m := moment{rest: text, year: 2000, month: 1, day: 1} // a leap year, for --02-29
		for i := range len(layout) {
			m.take(layout[i])
		}
		hasZone := m.rest != ""
		offset := m.takeZone()
		endsDay := m.hour == 24 && m.minute == 0 && m.second == 0 && m.fraction == ""
		if m.isBad || m.rest != "" || m.hour == 24 && !endsDay {
			return Value{}, false
		}
		if endsDay && isTimeOfDay {
			m.hour = 0
		}
		date := time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC)
		seconds := date.Unix() + int64(3600*m.hour+60*m.minute+m.second-offset)
		isInMonth := m.day <= 28 || date.Day() == m.day
		return Value{number: seconds, text: m.fraction, hasZone: hasZone}, isInMonth
	}
}

// take reads one part of a layout.
func (m *moment) take(part byte) {
	switch part {
	case 'Y':
		m.takeYear()
	case 'M':
		m.month = m.takeTwoDigits(1, 12)
	case 'D':
		m.day = m.takeTwoDigits(1, 31)
	case 'h':
		m.hour = m.takeTwoDigits(0, 24)
	case 'm':
		m.minute = m.takeTwoDigits(0, 59)
	case 's':
		m.second = m.takeTwoDigits(0, 59)
		m.takeFraction()
	default:
		m.require(m.skip(part))
	}
}

func (m *moment) require(holds bool) { m.isBad = m.isBad || !holds }

func (m *moment) skip(c byte) bool {
	found := m.rest != "" && m.rest[0] == c
	if found {
		m.rest = m.rest[1:]
	}
	return found
}

func (m *moment) takeDigits() string {
	digits := m.rest[:countDigits(m.rest)]
	m.rest = m.rest[len(digits):]
	return digits
}

func (m *moment) takeTwoDigits(least, most int) int {
	digits := m.takeDigits()
	if len(digits) != 2 {
		m.isBad = true
		return least
	}
	n := int(10*(digits[0]-'0') + digits[1] - '0')
	m.require(least <= n && n <= most)
	return n
}

func (m *moment) takeYear() {
	isNegative := m.skip('-')
	digits := m.takeDigits()
	m.require(len(digits) == 4 || len(digits) > 4 && len(digits) <= maxYearDigits && digits[0] != '0')
	m.year, _ = strconv.Atoi(digits)
	m.require(m.year != 0)
	if isNegative {
		m.year = -m.year
	}
}

func (m *moment) takeFraction() {
	if m.skip('.') {
		digits := m.takeDigits()
		m.require(digits != "")
		m.fraction = strings.TrimRight(digits, "0")
	}
}

// widestZone is how many seconds a zone may be from UTC.
const widestZone = 14 * 3600

// takeZone returns the seconds by which a zone is ahead of UTC.
func (m *moment) takeZone() int {
	if m.rest == "" || m.skip('Z') {
		return 0
	}
	isBehind := m.skip('-')
	m.require(isBehind || m.skip('+'))
	offset := 3600 * m.takeTwoDigits(0, 14)
	m.require(m.skip(':'))
	offset += 60 * m.takeTwoDigits(0, 59)
	m.require(offset <= widestZone)
	if isBehind {
		return -offset
	}
	return offset
}

// compareMoments orders one that has a zone against one that has none only if no zone would change the answer.
func compareMoments(a, b Value) (int, bool) {
	compareShifted := func(seconds int64) int {
		return cmp.Or(cmp.Compare(a.number, b.number+seconds), strings.Compare(a.text, b.text))
	}
	if a.hasZone == b.hasZone {
		return compareShifted(0), true
	}
	order := compareShifted(-widestZone)
	return order, order == compareShifted(widestZone)
}
