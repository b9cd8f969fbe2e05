package widl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

// typeNames maps each TYPE of WIDL to the type of a signature.
var typeNames = map[string]service.Type{
	"String": service.String, "Integer": service.Long, "Decimal": service.Decimal, "Boolean": service.Boolean, "Date": service.Date,
}

// valueType reads a TYPE, and counts its pairs of brackets.
func (c *compiler) valueType(v source.Value) (kind service.Type, depth int) {
	v.Text = strings.TrimSpace(v.Text)
	for depth < 2 && strings.HasSuffix(v.Text, "[]") {
		v.Text = strings.TrimSuffix(v.Text, "[]")
		depth++
	}
	return typeNames[c.Choice(v, "String", "Integer", "Decimal", "Boolean", "Date")], depth
}

// valueFormat is how a page writes values of a type.
type valueFormat struct {
	kind         service.Type
	decimalComma bool
	dateLayout   string
	description  string // for messages
}

// valueFormat reads the TYPE, DECIMAL and FORMAT of an output.
func (c *compiler) valueFormat(e element) (f valueFormat, depth int) {
	f.kind, depth = c.valueType(e.get("TYPE"))
	f.decimalComma = c.Choice(e.get("DECIMAL"), ".", ",") == ","

	written := e.get("FORMAT")
	dateFormat := cmp.Or(written.Text, "yyyy-mm-dd")
	f.dateLayout = dateLayout(dateFormat)
	if f.dateLayout == "" {
		c.ValueErrorf(written, 0,
			"FORMAT needs a day (d, dd), a month (m, mm, mmm, mmmm) and a year (yy, yyyy), with no other letters or digits")
	}
	if written.Given() && f.kind != service.Date {
		c.ValueErrorf(written, 0, `FORMAT needs TYPE="Date"`)
	}

	switch f.kind {
	case service.Long:
		f.description = "an Integer"
	case service.Decimal:
		f.description = "a Decimal"
	case service.Boolean:
		f.description = "a Boolean"
	case service.Date:
		f.description = "a Date in the FORMAT " + dateFormat
	}
	return f, depth
}

var (
	// formatPart also matches other letters and digits, which package time might take for parts of a layout.
	formatPart = regexp.MustCompile(`y+|m+|d+|[a-z0-9_]`)
	// Go's "1" and "2" take one digit or two.
	layouts = map[string]string{
		"yyyy": "2006", "yy": "06",
		"mmmm": "January", "mmm": "Jan", "mm": "1", "m": "1",
		"dd": "2", "d": "2",
	}
	// packedLayouts are for a format without separators, such as yyyymmdd, where widths must be exact.
	packedLayouts = map[string]string{"mm": "01", "dd": "02"}
)

// dateLayout turns dd/mm/yyyy into a layout for package time, or returns "".
func dateLayout(format string) string {
	format = strings.ToLower(format)
	var letters []byte
	for _, part := range formatPart.FindAllString(format, -1) {
		if layouts[part] == "" {
			return ""
		}
		letters = append(letters, part[0])
	}
	slices.Sort(letters)
	if string(letters) != "dmy" { // one of each
		return ""
	}

	packed := strings.Trim(format, "ymd") == ""
	return formatPart.ReplaceAllStringFunc(format, func(part string) string {
		if packed {
			return cmp.Or(packedLayouts[part], layouts[part])
		}
		return layouts[part]
	})
}

// read returns a page's text as XML Schema writes it, or reports that it does not fit.
func (f *valueFormat) read(text string) (string, bool) {
	switch f.kind {
	case service.Long, service.Decimal:
		if normal, fits := types.Normal(f.kind, text); fits && !f.decimalComma {
			return normal, true
		}
		plain, fits := f.plainNumber(text)
		if !fits {
			return "", false
		}
		return types.Normal(f.kind, plain)
	case service.Boolean:
		switch strings.ToLower(text) {
		case "true", "yes", "y", "on", "1":
			return "true", true
		case "false", "no", "n", "off", "0":
			return "false", true
		}
		return "", false
	case service.Date:
		date, err := time.Parse(f.dateLayout, text)
		return date.Format(time.DateOnly), err == nil
	}
	return text, true
}

var (
	// A currency sign, as in $ or HK$, may stand on either side of the sign or the digits.
	// The K of 12 K€ is no part of one. The groups are a sign before the currency, a sign
	// after it, and the digits.
	amount = regexp.MustCompile(`^([-+−]?) ?(?:[A-Z]{0,3}\p{Sc} ?)?([-+−]?)` +
		`([0-9.,](?:[0-9.,' ’]*[0-9.,])?)` +
		`(?: ?(?:\p{Sc}|[A-Z]{2}\$))?$`)
	// Groups are of three digits, or of two as in India's 12,34,567.
	grouped    = regexp.MustCompile(`^[1-9][0-9]{0,2}(_[0-9]{3})+$|^[1-9][0-9]?(_[0-9]{2})+_[0-9]{3}$`)
	groupMarks = strings.NewReplacer(",", "_", ".", "_", " ", "_", "'", "_", "’", "_")
)

// plainNumber strips the currency and the group marks from an amount such as -$1,234.50.
// It refuses groups of the wrong size, or 1,5 would be read as 15.
func (f *valueFormat) plainNumber(text string) (string, bool) {
	parts := amount.FindStringSubmatch(text)
	if parts == nil || parts[1] != "" && parts[2] != "" {
		return "", false
	}
	point := "."
	if f.decimalComma {
		point = ","
	}
	whole, fraction, hasPoint := strings.Cut(parts[3], point)
	whole = groupMarks.Replace(whole)
	if strings.Contains(whole, "_") && !grouped.MatchString(whole) {
		return "", false
	}
	plain := strings.Replace(parts[1]+parts[2], "−", "-", 1) + strings.ReplaceAll(whole, "_", "")
	if hasPoint {
		plain += "." + fraction
	}
	return plain, true
}
