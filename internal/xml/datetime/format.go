package datetime

import (
	"fmt"
	"strings"
	"time"
)

// Format writes a value, with names in English.
func (p Picture) Format(v Value) string {
	var out strings.Builder
	for _, m := range p {
		switch {
		case m.component == 0:
			out.WriteString(m.literal)
		case m.isZone() && v.hasZone:
			out.WriteString(m.zone(v.time))
		case m.isZone():
		case m.isName():
			out.WriteString(m.name(v.time))
		case m.component == 'f':
			out.WriteString(m.fraction(v.time))
		default:
			out.WriteString(m.digits(numberOf(m.component, v.time)))
		}
	}
	return out.String()
}

func numberOf(component byte, t time.Time) int {
	switch component {
	case 'Y':
		return t.Year()
	case 'M':
		return int(t.Month())
	case 'D':
		return t.Day()
	case 'd':
		return t.YearDay()
	case 'F':
		return (int(t.Weekday())+6)%7 + 1 // from Monday
	case 'W':
		_, week := t.ISOWeek()
		return week
	case 'H':
		return t.Hour()
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	}
	return t.Second()
}

func (m marker) digits(n int) string {
	text := fmt.Sprintf("%0*d", m.least, n)
	if m.component == 'Y' && m.most > 0 {
		text = text[max(0, len(text)-m.most):]
	}
	if m.modifier == "o" {
		text += ordinalEnding(n)
	}
	return text
}

func ordinalEnding(n int) string {
	if n%100/10 == 1 || n%10 > 3 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[n%10]
}

// fraction cuts, and does not round, so that it never carries into the seconds.
func (m marker) fraction(t time.Time) string {
	digits := fmt.Sprintf("%09d", t.Nanosecond())
	if m.most > 0 {
		digits = digits[:min(m.most, len(digits))]
	}
	digits = strings.TrimRight(digits, "0")
	return digits + strings.Repeat("0", max(0, max(m.least, 1)-len(digits)))
}

func (m marker) name(t time.Time) string {
	if m.months != nil {
		return m.months[t.Month()-1]
	}
	name := t.Format("PM")
	switch m.component {
	case 'M':
		name = t.Month().String()
	case 'F':
		name = t.Weekday().String()
	}
	if m.most > 0 {
		name = name[:min(m.most, len(name))]
	}
	switch m.style {
	case "N":
		name = strings.ToUpper(name)
	case "n":
		name = strings.ToLower(name)
	default:
		name = name[:1] + strings.ToLower(name[1:])
	}
	return fmt.Sprintf("%-*s", m.least, name)
}

func (m marker) zone(t time.Time) string {
	name, offset := t.Zone()
	if m.isName() && name != "" {
		return name
	}
	if offset == 0 && m.modifier == "t" {
		return "Z"
	}
	text := t.Format("-07:00")
	switch {
	case m.isName():
	case len(m.style) > 2 && !strings.Contains(m.style, ":"):
		text = strings.Replace(text, ":", "", 1)
	case len(m.style) <= 2:
		text = strings.TrimSuffix(text, ":00")
	}
	hours, _, _ := strings.Cut(m.style, ":")
	if !m.isName() && len(hours)%2 == 1 && text[1] == '0' {
		text = text[:1] + text[2:]
	}
	if m.component == 'z' {
		return "GMT" + text
	}
	return text
}
