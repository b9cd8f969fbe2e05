package widl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/lang/notation"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/service"
)

// typeNames maps each TYPE of WIDL to the type of a signature.
var typeNames = map[string]service.Type{
	"String": service.String, "Integer": service.Long, "Decimal": service.Decimal, "Boolean": service.Boolean,
	"Date": service.Date, "DateTime": service.DateTime, "File": service.Binary,
}

// valueType reads a TYPE, and counts its pairs of brackets.
func (c *compiler) valueType(v source.Value) (kind service.Type, depth int) {
	v.Text = strings.TrimSpace(v.Text)
	for depth < 2 && strings.HasSuffix(v.Text, "[]") {
		v.Text = strings.TrimSuffix(v.Text, "[]")
		depth++
	}
	return typeNames[c.Choice(v, "String", "Integer", "Decimal", "Boolean", "Date", "DateTime", "File")], depth
}

// valueFormat is how a site writes the values of a variable.
type valueFormat struct {
	notation.Notation
	description string // for messages
}

func isDate(kind service.Type) bool { return kind == service.Date || kind == service.DateTime }

// valueFormat reads the attributes that go with a type.
func (c *compiler) valueFormat(e element, kind service.Type) (f valueFormat) {
	f.Type = kind
	f.DecimalComma = c.Choice(e.get("DECIMAL"), ".", ",") == ","
	f.Nulls = notation.SplitList(e.get("NULLS").Text, "|")
	c.onlyWith(e, isDate(kind), `TYPE="Date" or "DateTime"`, "FORMAT", "MONTHS")
	c.onlyWith(e, kind == service.DateTime, `TYPE="DateTime"`, "ZONE")
	if isDate(kind) {
		f.Dates = c.dates(e)
	}

	switch kind {
	case service.Long:
		f.description = "an Integer"
	case service.Decimal:
		f.description = "a Decimal"
	case service.Boolean:
		f.description = "a Boolean"
	case service.Date:
		f.description = "a Date in the FORMAT " + cmp.Or(e.get("FORMAT").Text, "yyyy-mm-dd")
	case service.DateTime:
		f.description = "a DateTime in the FORMAT " + cmp.Or(e.get("FORMAT").Text, "yyyy-mm-dd hh:nn:ss")
	}
	return f
}

// dates reads FORMAT, MONTHS and ZONE.
func (c *compiler) dates(e element) (d notation.Dates) {
	var months []string
	if v := e.get("MONTHS"); v.Given() {
		months = notation.SplitList(v.Text, ",|")
		if len(months) != 12 || slices.Contains(months, "") {
			c.ValueErrorf(v, 0, "MONTHS needs twelve names, and has %d", len(months))
			months = nil
		}
	}
	if v := e.get("FORMAT"); v.Text != "" {
		if err := d.SetFormats(v.Text, months); err != nil {
			c.ValueErrorf(v, 0, "%v", err)
		}
	}
	if v := e.get("ZONE"); v.Given() {
		var err error
		if d.Zone, err = datetime.Zone(strings.TrimSpace(v.Text)); err != nil {
			c.ValueErrorf(v, 0, "%v", err)
		}
	}
	return d
}

// delimiter reads that of CSV. It is zero for an absent attribute.
func (c *compiler) delimiter(v source.Value) rune {
	if !v.Given() {
		return 0
	}
	// An XML parser makes a space of a tab that is typed into an attribute.
	if strings.EqualFold(v.Text, "tab") || v.Text == `\t` {
		return '\t'
	}
	runes := []rune(v.Text)
	if len(runes) != 1 || strings.ContainsAny(v.Text, " \"\r\n\uFFFD") {
		c.ValueErrorf(v, 0, `DELIMITER must be "tab", or one character that is no space or quote`)
		return 0
	}
	return runes[0]
}
