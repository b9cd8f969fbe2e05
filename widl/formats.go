package widl

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

var typeNames = map[string]service.Type{
	"String": service.String, "Integer": service.Long, "Decimal": service.Decimal, "Boolean": service.Boolean, "Date": service.Date,
}

// valueType reads a TYPE, and counts its pairs of brackets.
func (c *compiler) valueType(v source.Value) (kind service.Type, depth int) {
	for v.Text = strings.TrimSpace(v.Text); depth < 2 && strings.HasSuffix(v.Text, "[]"); depth++ {
		v.Text = strings.TrimSuffix(v.Text, "[]")
	}
	return typeNames[c.Choice(v, "String", "Integer", "Decimal", "Boolean", "Date")], depth
}

// spellingOnPage is how a page writes values of a type.
type spellingOnPage struct {
	kind         service.Type
	decimalComma bool
	dateLayout   string
	description  string // for messages
}

func (c *compiler) spelling(e element) (s spellingOnPage, depth int) {
	s.kind, depth = c.valueType(e.get("TYPE"))
	s.decimalComma = c.Choice(e.get("DECIMAL"), ".", ",") == ","
	format := cmp.Or(e.get("FORMAT").Text, "yyyy-mm-dd")
	if s.dateLayout = dateLayout(format); s.dateLayout == "" {
		c.ValueErrorf(e.get("FORMAT"), 0, "FORMAT needs a day (d, dd), a month (m, mm, mmm, mmmm) and a year (yy, yyyy), with no other letters or digits")
	}
	if e.get("FORMAT").Given() && s.kind != service.Date {
		c.ValueErrorf(e.get("FORMAT"), 0, `FORMAT needs TYPE="Date"`)
	}
	s.description = map[service.Type]string{
		service.Long: "an Integer", service.Decimal: "a Decimal", service.Boolean: "a Boolean", service.Date: "a Date in the FORMAT " + format,
	}[s.kind]
	return s, depth
}

var (
	formatPart = regexp.MustCompile(`y+|m+|d+|[a-z0-9_]`)
	// Go's "1" and "2" take one digit or two.
	layouts       = map[string]string{"yyyy": "2006", "yy": "06", "mmmm": "January", "mmm": "Jan", "mm": "1", "m": "1", "dd": "2", "d": "2"}
	packedLayouts = map[string]string{"mm": "01", "dd": "02"}
)

// dateLayout turns dd/mm/yyyy into a layout for package time, or returns "".
func dateLayout(format string) string {
	format = strings.ToLower(format)
	packed, seen := strings.Trim(format, "ymd") == "", ""
	layout := formatPart.ReplaceAllStringFunc(format, func(part string) string {
		if seen += part[:1]; layouts[part] == "" {
			seen += "???"
		}
		if packed {
			return cmp.Or(packedLayouts[part], layouts[part])
		}
		return layouts[part]
	})
	if len(seen) != 3 || !strings.Contains(seen, "y") || !strings.Contains(seen, "m") || !strings.Contains(seen, "d") {
		return ""
	}
	return layout
}

// read returns a page's text as XML Schema writes it, or reports that it does not fit.
func (s *spellingOnPage) read(text string) (string, bool) {
	switch s.kind {
	case service.Long, service.Decimal:
		if normal, fits := types.Normal(s.kind, text); fits && !s.decimalComma {
			return normal, true
		}
		plain, fits := s.plainNumber(text)
		if !fits {
			return "", false
		}
		return types.Normal(s.kind, plain)
	case service.Boolean:
		switch strings.ToLower(text) {
		case "true", "yes", "y", "on", "1":
			return "true", true
		case "false", "no", "n", "off", "0":
			return "false", true
		}
		return "", false
	case service.Date:
		date, err := time.Parse(s.dateLayout, text)
		return date.Format(time.DateOnly), err == nil
	}
	return text, true
}

var (
	// A currency sign, as in $ or HK$, may stand on either side of the sign or the digits.
	// The K of 12 K€ is no part of one.
	amount = regexp.MustCompile(`^([-+−]?) ?(?:[A-Z]{0,3}\p{Sc} ?)?([-+−]?)([0-9.,](?:[0-9.,' ’]*[0-9.,])?)(?: ?(?:\p{Sc}|[A-Z]{2}\$))?$`)
	// Groups are of three digits, or of two as in India's 12,34,567.
	grouped    = regexp.MustCompile(`^[1-9][0-9]{0,2}(_[0-9]{3})+$|^[1-9][0-9]?(_[0-9]{2})+_[0-9]{3}$`)
	groupMarks = strings.NewReplacer(",", "_", ".", "_", " ", "_", "'", "_", "’", "_")
)

func (s *spellingOnPage) plainNumber(text string) (string, bool) {
	parts := amount.FindStringSubmatch(text)
	if parts == nil || parts[1] != "" && parts[2] != "" {
		return "", false
	}
	point := "."
	if s.decimalComma {
		point = ","
	}
	whole, fraction, hasPoint := strings.Cut(parts[3], point)
	if whole = groupMarks.Replace(whole); strings.Contains(whole, "_") && !grouped.MatchString(whole) {
		return "", false
	}
	plain := strings.Replace(parts[1]+parts[2], "−", "-", 1) + strings.ReplaceAll(whole, "_", "")
	if hasPoint {
		plain += "." + fraction
	}
	return plain, true
}
