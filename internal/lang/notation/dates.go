package notation

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/service"
)

// Dates is how a site writes dates and times. The zero value is as ISO 8601 does.
type Dates struct {
	// Zone, unless nil, is that of the site's clocks.
	Zone *time.Location

	formats []format // tried in order; the first is for writing
}

// format is one such as dd/mm/yyyy hh:nn.
type format struct {
	picture datetime.Picture
	// isTwelveHour means that it has AM/PM.
	isTwelveHour bool
}

// SetFormats reads one or more formats with | between them. The months are twelve names, or nil for English.
func (d *Dates) SetFormats(text string, months []string) error {
	// A | may also be what stands between the day, the month and the year.
	if sole, err := parseFormat(text, months); err == nil {
		d.formats = []format{sole}
		return nil
	}
	for alternative := range strings.SplitSeq(text, "|") {
		f, err := parseFormat(strings.TrimSpace(alternative), months)
		if err != nil {
			return err
		}
		d.formats = append(d.formats, f)
	}
	return nil
}

// markers has each part of a format as a picture writes it.
var markers = map[string]string{
	"yyyy": "[Y0001]", "yy": "[Y01]",
	"mmmm": "[MNn]", "mmm": "[MNn,*-3]", "mm": "[M01]", "m": "[M1]",
	"dddd": "[FNn]", "ddd": "[FNn,*-3]", "dd": "[D01]", "d": "[D1]",
	"hh": "[H01]", "h": "[H1]", "nn": "[m01]", "n": "[m01]", "ss": "[s01]", "s": "[s01]",
	"am/pm": "[PN]",
}

var (
	// formatWord is what may hold parts: AM/PM, or a run of letters and digits.
	formatWord = regexp.MustCompile(`(?i)am/pm|[a-z0-9_]+`)
	// madeOfParts tells a word such as yyyymmdd or ddThh from one such as "at".
	madeOfParts = regexp.MustCompile(`(?i)^(am/pm|[ymdhns]+(t[ymdhns]+)?)$`)
	formatPart  = regexp.MustCompile(`(?i)am/pm|y+|m+|d+|h+|n+|s+`)
	// complete lists the sets of components, in sorted order, that say when something is.
	complete = regexp.MustCompile(`^DF?(M|HM)P?Y(m|ms)?$`)

	brackets = strings.NewReplacer("[", "[[", "]", "]]")
)

var errFormat = errors.New("FORMAT needs one day (d, dd), one month (m, mm, mmm, mmmm) and one year (yy, yyyy), " +
	"and may have an hour (h, hh), minutes (nn), seconds (ss) and AM/PM")

func parseFormat(text string, months []string) (format, error) {
	var components []byte
	translate := func(part string) string {
		marker := cmp.Or(markers[strings.ToLower(part)], "[?]")
		components = append(components, marker[1])
		return marker
	}
	picture := formatWord.ReplaceAllStringFunc(brackets.Replace(collapse(text)), func(word string) string {
		if !madeOfParts.MatchString(word) {
			return word
		}
		return formatPart.ReplaceAllStringFunc(word, translate)
	})

	slices.Sort(components)
	needsHour := bytes.ContainsAny(components, "mP")
	if !complete.Match(components) || needsHour && !slices.Contains(components, 'H') {
		return format{}, errFormat
	}
	f := format{isTwelveHour: slices.Contains(components, 'P')}
	if f.isTwelveHour {
		picture = strings.NewReplacer("[H01]", "[h01]", "[H1]", "[h1]").Replace(picture)
	}
	parsed, err := datetime.ParsePicture(picture)
	f.picture = parsed.WithMonths(months)
	return f, err
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// newspaperTimes are how English prose, and Django, write the halves of the day.
var newspaperTimes = strings.NewReplacer("a.m.", "AM", "p.m.", "PM", "A.M.", "AM", "P.M.", "PM", "noon", "12 PM", "midnight", "12 AM")

func (d *Dates) read(text string, kind service.Type) (string, bool) {
	text = collapse(text)
	formats := d.formats
	if formats == nil && kind == service.DateTime && preciseTime.MatchString(text) {
		value, err := datetime.Parse(strings.Replace(text, " ", "T", 1))
		return d.inZone(value).String(), err == nil
	}
	if formats == nil {
		formats = usualFormats[kind].formats
	}

	for _, f := range formats {
		written := text
		if f.isTwelveHour {
			written = newspaperTimes.Replace(text)
		}
		value, err := f.picture.Parse(written, d.Zone)
		if err != nil {
			continue
		}
		if kind == service.Date {
			return value.String()[:len(time.DateOnly)], true
		}
		return d.inZone(value).String(), true
	}
	return "", false
}

// preciseTime matches a time of ISO 8601 that has a fraction or an offset, as no FORMAT can.
var preciseTime = regexp.MustCompile(`\d\d:\d\d:\d\d[.Z+-]`)

// usualFormats are for a variable with no FORMAT.
var usualFormats = map[service.Type]Dates{
	service.Date:     mustFormat("yyyy-mm-dd", nil),
	service.DateTime: mustFormat("yyyy-mm-ddThh:nn:ss|yyyy-mm-ddThh:nn|yyyy-mm-dd hh:nn:ss|yyyy-mm-dd hh:nn", nil),
}

func mustFormat(text string, months []string) (d Dates) {
	if err := d.SetFormats(text, months); err != nil {
		panic(err)
	}
	return d
}

func (d *Dates) inZone(v datetime.Value) datetime.Value {
	if d.Zone == nil {
		return v
	}
	return v.In(d.Zone)
}

func (d *Dates) write(text string) (string, error) {
	formats := d.formats
	if formats == nil && d.Zone == nil {
		return text, nil
	}
	if formats == nil {
		formats = usualFormats[service.DateTime].formats
	}
	value, err := datetime.Parse(text)
	if err != nil {
		return "", err
	}
	return formats[0].picture.Format(d.inZone(value)), nil
}
