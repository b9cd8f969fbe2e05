package exslt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// In EXSLT, a text that is no date gives empty text, or NaN, and never a failure.
var dates = module{
	"date-time": {Result: xpath.KindString, Call: func(frame xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
		return xpath.String(now(frame).as(hasDate | hasTime)), nil
	}},
	"date":               textOf(hasDate, func(m moment) string { return m.as(hasDate) }),
	"time":               textOf(hasTime, func(m moment) string { return m.as(hasTime) }),
	"month-name":         textOf(hasMonth, func(m moment) string { return m.Format("January") }),
	"month-abbreviation": textOf(hasMonth, func(m moment) string { return m.Format("Jan") }),
	"day-name":           textOf(hasDate, func(m moment) string { return m.Format("Monday") }),
	"day-abbreviation":   textOf(hasDate, func(m moment) string { return m.Format("Mon") }),

	"year":                 numberOf(hasYear, moment.Year),
	"month-in-year":        numberOf(hasMonth, func(m moment) int { return int(m.Month()) }),
	"week-in-year":         numberOf(hasDate, weekInYear),
	"week-in-month":        numberOf(hasDate, weekInMonth),
	"day-in-year":          numberOf(hasDate, moment.YearDay),
	"day-in-month":         numberOf(hasDay, moment.Day),
	"day-of-week-in-month": numberOf(hasDate, dayOfWeekInMonth),
	"day-in-week":          numberOf(hasDate, func(m moment) int { return int(m.Weekday()) + 1 }),
	"hour-in-day":          numberOf(hasTime, moment.Hour),
	"minute-in-hour":       numberOf(hasTime, moment.Minute),
	"second-in-minute": ofMoment(hasTime, xpath.KindNumber, notANumber, func(m moment) xpath.Value {
		return xpath.Number(xpath.String(m.Format("05.999999999")).Number())
	}),
	"leap-year": ofMoment(hasYear, xpath.KindUnknown, notANumber, func(m moment) xpath.Value {
		return xpath.Boolean(time.Date(m.Year(), time.December, 31, 0, 0, 0, 0, time.UTC).YearDay() == 366)
	}),

	"seconds":      {MaxArguments: 1, Result: xpath.KindNumber, Call: seconds},
	"duration":     {MaxArguments: 1, Result: xpath.KindString, Call: durationOfSeconds},
	"add":          ofTwoTexts(add),
	"add-duration": ofTwoTexts(func(a, b string) string { return sumOf([]string{a, b}) }),
	"difference":   ofTwoTexts(differenceOf),
	"sum":          pure(1, 1, xpath.KindString, sum),
	"format-date":  withPattern(formatDate),
	"parse-date":   withPattern(parseDate),
}

var notANumber = xpath.Number(math.NaN())

// now is the request's time, in UTC.
func now(frame xpath.Frame) moment {
	ctx := frame.(functions.Frame).Context()
	state := request.From(ctx)
	state.Recorder.NoteClock(ctx)
	return moment{Time: state.Now.UTC(), parts: hasDate | hasTime, hasZone: true}
}

// ofMoment makes a function of one that has some parts, which by default is now.
func ofMoment(needed parts, result xpath.Kind, invalid xpath.Value, f func(moment) xpath.Value) xpath.Extension {
	call := func(frame xpath.Frame, given []xpath.Value) (xpath.Value, error) {
		if len(given) == 0 {
			return f(now(frame)), nil
		}
		if m, isValid := parseMoment(given[0].String(), needed); isValid {
			return f(m), nil
		}
		return invalid, nil
	}
	// The time does not move during a request.
	return xpath.Extension{MaxArguments: 1, Result: result, Reads: xpath.ReadsNothing, Call: call}
}

func textOf(needed parts, f func(moment) string) xpath.Extension {
	return ofMoment(needed, xpath.KindString, xpath.String(""), func(m moment) xpath.Value { return xpath.String(f(m)) })
}

func numberOf(needed parts, f func(moment) int) xpath.Extension {
	return ofMoment(needed, xpath.KindNumber, notANumber, func(m moment) xpath.Value { return xpath.Number(f(m)) })
}

func ofTwoTexts(f func(a, b string) string) xpath.Extension {
	return pure(2, 2, xpath.KindString, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
		return xpath.String(f(a[0].String(), a[1].String())), nil
	})
}

func weekInYear(m moment) int {
	_, week := m.ISOWeek()
	return week
}

// weekInMonth starts a week on Monday. The first is the one that has the month's first day.
func weekInMonth(m moment) int {
	sinceMonday := (int(m.Weekday()) + 6) % 7
	return (m.Day()-sinceMonday+5)/7 + 1
}

func dayOfWeekInMonth(m moment) int { return (m.Day()-1)/7 + 1 }

// seconds counts from 1970 to a date, or through a duration that has no months.
func seconds(frame xpath.Frame, given []xpath.Value) (xpath.Value, error) {
	if len(given) == 0 {
		return xpath.Number(now(frame).Unix()), nil
	}
	if m, isValid := parseMoment(given[0].String(), hasYear); isValid {
		return xpath.Number(m.secondsSince(time.Unix(0, 0))), nil
	}
	if d, err := datetime.ParseDuration(given[0].String()); err == nil && d.Months() == 0 {
		return xpath.Number(d.Seconds()), nil
	}
	return notANumber, nil
}

func durationOfSeconds(frame xpath.Frame, given []xpath.Value) (xpath.Value, error) {
	if len(given) == 0 {
		return xpath.String(formatDuration(0, float64(now(frame).Unix()))), nil
	}
	return xpath.String(formatDuration(0, given[0].Number())), nil
}

// add gives a type that is as exact as the moment's, or as the result needs.
func add(text, duration string) string {
	m, isValid := parseMoment(text, hasYear)
	d, err := datetime.ParseDuration(duration)
	if !isValid || err != nil {
		return ""
	}
	m.Time = d.After(m.Time)
	switch {
	case m.Year() < 1 || m.Year() > 9999:
		return ""
	case m.Format(layouts[hasTime]) != "00:00:00":
		m.parts |= hasDate | hasTime
	case m.Day() != 1:
		m.parts |= hasDate
	case m.Month() != time.January:
		m.parts |= hasMonth
	}
	return m.as(m.parts)
}

// differenceOf counts in months if either moment has no day.
func differenceOf(first, second string) string {
	from, fromIsValid := parseMoment(first, hasYear)
	to, toIsValid := parseMoment(second, hasYear)
	months := 12 * (to.Year() - from.Year())
	switch shared := from.parts & to.parts; {
	case !fromIsValid || !toIsValid:
		return ""
	case shared&hasMonth == 0:
		return formatDuration(months, 0)
	case shared&hasDay == 0:
		return formatDuration(months+int(to.Month()-from.Month()), 0)
	case shared&hasTime == 0:
		return formatDuration(0, to.midnight().secondsSince(from.midnight().Time))
	}
	return formatDuration(0, to.secondsSince(from.Time))
}

func (m moment) midnight() moment {
	m.Time = time.Date(m.Year(), m.Month(), m.Day(), 0, 0, 0, 0, m.Location())
	return m
}

func sum(_ xmltree.Meter, a arguments) (xpath.Value, error) {
	nodes, err := a.nodes(0)
	if len(nodes) == 0 {
		return xpath.String(""), err
	}
	return xpath.String(sumOf(stringsOf(nodes))), nil
}

func sumOf(durations []string) string {
	months := 0
	seconds := 0.0
	for _, text := range durations {
		d, err := datetime.ParseDuration(text)
		if err != nil {
			return ""
		}
		months += d.Months()
		seconds += d.Seconds()
	}
	return formatDuration(months, seconds)
}

// formatDuration gives empty text for one that XML Schema cannot write, such as a month less a day.
func formatDuration(months int, seconds float64) string {
	if !(math.Abs(seconds) < 1e15) || float64(months)*seconds < 0 {
		return ""
	}
	sign := ""
	if months < 0 || seconds < 0 {
		sign = "-"
	}
	months = max(months, -months)
	digits, fraction, _ := strings.Cut(xpath.Number(math.Abs(seconds)).String(), ".")
	whole, _ := strconv.Atoi(digits)
	fraction = strings.TrimRight(fraction[:min(len(fraction), 9)], "0")

	part := func(count int, unit string) string {
		if count == 0 {
			return ""
		}
		return strconv.Itoa(count) + unit
	}
	date := part(months/12, "Y") + part(months%12, "M") + part(whole/86400, "D")
	clock := part(whole/3600%24, "H") + part(whole/60%60, "M")
	if fraction == "" {
		clock += part(whole%60, "S")
	} else {
		clock += fmt.Sprintf("%d.%sS", whole%60, fraction)
	}
	switch {
	case clock != "":
		return sign + "P" + date + "T" + clock
	case date != "":
		return sign + "P" + date
	}
	return "P0D"
}
