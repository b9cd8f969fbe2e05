package exslt

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// field is a run of one letter in a pattern of Java's SimpleDateFormat, or else literal text.
type field struct {
	letter byte
	width  int
	text   string
}

func isASCIILetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func fieldsOf(pattern string) (fields []field) {
	isQuoted := false
	for pattern != "" {
		length := 1
		switch c := pattern[0]; {
		case strings.HasPrefix(pattern, "''"):
			fields = append(fields, field{text: "'"})
			length = 2
		case c == '\'':
			isQuoted = !isQuoted
		case isASCIILetter(c) && !isQuoted:
			length = len(pattern) - len(strings.TrimLeft(pattern, pattern[:1]))
			fields = append(fields, field{letter: c, width: length})
		default:
			fields = append(fields, field{text: pattern[:1]})
		}
		pattern = pattern[length:]
	}
	return fields
}

// letterNeeds has the parts that a moment must have for each letter.
var letterNeeds = map[byte]parts{
	'G': hasYear, 'y': hasYear, 'M': hasMonth, 'd': hasDay,
	'D': hasDate, 'E': hasDate, 'F': hasDate, 'w': hasDate, 'W': hasDate,
	'a': hasTime, 'h': hasTime, 'H': hasTime, 'k': hasTime, 'K': hasTime, 'm': hasTime, 's': hasTime, 'S': hasTime,
	'z': 0, 'Z': 0, 'X': 0,
}

// withPattern makes a function of a text and a pattern, which must have only letters that are known.
func withPattern(f func(text string, pattern []field) string) xpath.Extension {
	return pure(2, 2, xpath.KindString, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
		pattern := fieldsOf(a[1].String())
		for _, field := range pattern {
			if _, isKnown := letterNeeds[field.letter]; !isKnown && field.letter != 0 {
				return nil, fmt.Errorf("a pattern for dates cannot have the letter %c, except between apostrophes", field.letter)
			}
		}
		return xpath.String(f(a[0].String(), pattern)), nil
	})
}

// formatDate writes nothing for a part that the moment lacks, but takes a date to be at midnight.
func formatDate(text string, pattern []field) string {
	m, isValid := parseMoment(text, 0)
	if !isValid {
		return ""
	}
	if m.parts&hasDate == hasDate {
		m.parts |= hasTime
	}
	var out strings.Builder
	for _, f := range pattern {
		switch needed := letterNeeds[f.letter]; {
		case f.letter == 0:
			out.WriteString(f.text)
		case m.parts&needed == needed:
			out.WriteString(f.format(m))
		}
	}
	return out.String()
}

// namesLayout returns the layout of a field that is no plain number, or "".
func (f field) namesLayout() string {
	switch {
	case f.letter == 'M' && f.width > 3:
		return "January"
	case f.letter == 'M' && f.width == 3:
		return "Jan"
	case f.letter == 'E' && f.width > 3:
		return "Monday"
	case f.letter == 'y' && f.width == 2:
		return "06"
	case f.letter == 'X':
		return [...]string{"Z07", "Z0700", "Z07:00"}[min(f.width, 3)-1]
	}
	return map[byte]string{'E': "Mon", 'a': "PM", 'Z': "-0700", 'G': "AD"}[f.letter]
}

func (f field) format(m moment) string {
	if layout := f.namesLayout(); layout != "" {
		return m.Format(layout)
	}
	if f.letter == 'z' {
		return strings.TrimSuffix(m.Format("GMT-07:00"), "+00:00")
	}
	numbers := map[byte]int{
		'y': m.Year(), 'M': int(m.Month()), 'd': m.Day(), 'D': m.YearDay(),
		'F': dayOfWeekInMonth(m), 'w': weekInYear(m), 'W': weekInMonth(m),
		'H': m.Hour(), 'k': (m.Hour()+23)%24 + 1, 'K': m.Hour() % 12, 'h': (m.Hour()+11)%12 + 1,
		'm': m.Minute(), 's': m.Second(), 'S': m.Nanosecond() / 1e6,
	}
	digits := strconv.Itoa(numbers[f.letter])
	return strings.Repeat("0", max(0, f.width-len(digits))) + digits
}

// reading is what parseDate has read so far.
type reading struct {
	rest    string
	numbers map[byte]int // by the letter
	parts   parts
	zone    string
	isPM    bool
}

// parseDate gives the type of XML Schema that has the parts which the pattern has.
func parseDate(text string, fields []field) string {
	r := reading{rest: xmltree.TrimSpace(text), numbers: map[byte]int{'y': 1972, 'M': 1, 'd': 1}}
	for i, f := range fields {
		abutsNext := i+1 < len(fields) && fields[i+1].letter != 0
		if !r.read(f, abutsNext) {
			return ""
		}
	}
	n := r.numbers
	hour := n['H'] + n['k']%24 + n['K'] + n['h']%12
	if r.isPM && hour < 12 {
		hour += 12
	}
	written := fmt.Sprintf("%04d-%02d-%02dT%02d:%02d:%02d.%03d%s", n['y'], n['M'], n['d'], hour, n['m'], n['s'], n['S'], r.zone)
	m, isValid := parseMoment(written, 0)
	if !isValid || r.rest != "" || layouts[r.parts] == "" {
		return ""
	}
	return m.as(r.parts)
}

var (
	leadingWord = regexp.MustCompile(`^\pL+`)
	leadingZone = regexp.MustCompile(`^(?:(?:GMT|UTC)?([-+]\d\d):?(\d\d)?|Z|GMT|UTC)`)
)

func (r *reading) read(f field, abutsNext bool) (found bool) {
	switch {
	case f.letter == 0:
		r.rest, found = strings.CutPrefix(r.rest, f.text)
		return found
	case strings.IndexByte("zZX", f.letter) >= 0:
		return r.readZone()
	case f.letter == 'M' && f.width >= 3, strings.IndexByte("EaG", f.letter) >= 0:
		return r.readWord(f.letter)
	case strings.IndexByte("yMdHkKhmsS", f.letter) < 0:
		return false
	}
	length := len(r.rest) - len(strings.TrimLeft(r.rest, "0123456789"))
	if abutsNext {
		length = min(length, f.width)
	}
	number, err := strconv.Atoi(r.rest[:length])
	if f.letter == 'y' && f.width <= 2 && length == 2 {
		year, _ := time.Parse("06", r.rest[:length]) // from 1969 to 2068
		number = year.Year()
	}
	r.rest = r.rest[length:]
	r.numbers[f.letter] = number
	r.parts |= letterNeeds[f.letter]
	return err == nil
}

func (r *reading) readWord(letter byte) bool {
	word := leadingWord.FindString(r.rest)
	r.rest = r.rest[len(word):]
	switch letter {
	case 'M':
		month, err := time.Parse("Jan", word[:min(len(word), 3)])
		r.numbers['M'] = int(month.Month())
		r.parts |= hasMonth
		return err == nil
	case 'a':
		r.isPM = strings.EqualFold(word, "PM")
		return r.isPM || strings.EqualFold(word, "AM")
	}
	return word != ""
}

func (r *reading) readZone() bool {
	match := leadingZone.FindStringSubmatch(r.rest)
	if match == nil {
		return false
	}
	r.rest = r.rest[len(match[0]):]
	r.zone = "Z"
	if match[1] != "" {
		r.zone = match[1] + ":" + cmp.Or(match[2], "00")
	}
	return true
}
