package xslt

import (
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/numberformat"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt/output"
)

// declareOutput sets what its attributes name, so a later one adds to an earlier.
func (c *compiler) declareOutput(d declaration) func() {
	c.expectEmpty(d.Node)
	f := &c.stylesheet.format
	for i, a := range d.Attr {
		if a.NamespaceURI != "" {
			continue
		}
		v := source.ValueAt(d.Node, i)
		switch a.Name.Local {
		case "method":
			f.Method = output.Method(c.choice(v, "xml", "html", "text"))
		case "version":
			f.Version = xmltree.TrimSpace(v.Text)
		case "encoding":
			if err := f.SetEncoding(xmltree.TrimSpace(v.Text)); err != nil {
				c.ValueErrorf(v, 0, "%v", err)
			}
		case "omit-xml-declaration":
			f.OmitsDeclaration = c.isYes(v)
		case "standalone":
			f.Standalone = output.Switch(c.choice(v, "no", "yes"))
		case "indent":
			f.Indent = output.Switch(c.choice(v, "no", "yes"))
		case "doctype-public":
			f.DoctypePublic = v.Text
		case "doctype-system":
			f.DoctypeSystem = v.Text
		case "media-type":
			if _, _, err := mime.ParseMediaType(v.Text); err != nil && v.Text != "" {
				c.ValueErrorf(v, 0, "%q is not a media type", v.Text)
			}
			f.MediaType = v.Text
		case "cdata-section-elements":
			c.addCDATA(v)
		}
	}
	return nil
}

// addCDATA reads the one list of names to which the default namespace applies.
func (c *compiler) addCDATA(v source.Value) {
	for written := range strings.FieldsSeq(v.Text) {
		called := c.nameIn(v, written)
		if !strings.Contains(written, ":") {
			called.Namespace = c.scopes.At(v.Element).Lookup("")
		}
		c.stylesheet.format.CDATA = append(c.stylesheet.format.CDATA, called)
	}
}

func (c *compiler) declareDecimalFormat(d declaration) func() {
	c.expectEmpty(d.Node)
	s := numberformat.Default
	characters := map[string]*rune{
		"decimal-separator": &s.Decimal, "grouping-separator": &s.Grouping, "minus-sign": &s.Minus, "percent": &s.Percent,
		"per-mille": &s.PerMille, "zero-digit": &s.Zero, "digit": &s.Digit, "pattern-separator": &s.Separator,
	}
	for attribute, character := range characters {
		v := optional(d.Node, attribute)
		if !v.Given() {
			continue
		}
		if utf8.RuneCountInString(v.Text) != 1 {
			c.ValueErrorf(v, 0, "%s must be one character", attribute)
		}
		*character, _ = utf8.DecodeRuneInString(v.Text)
	}
	if v := optional(d.Node, "infinity"); v.Given() {
		s.Infinity = v.Text
	}
	if v := optional(d.Node, "NaN"); v.Given() {
		s.NaN = v.Text
	}

	called := c.name(optional(d.Node, "name"))
	key := declaredName{kind: "decimal format", name: called}
	if other := c.winners[key]; other.level == d.level && c.stylesheet.decimalFormats[called] != s {
		c.Errorf(d.Node, "this decimal format is declared differently at %s", other.within.Place(other.Node))
	}
	c.winners[key] = d
	c.stylesheet.decimalFormats[called] = s
	return nil
}

func (s *Stylesheet) decimalFormat(called name) (numberformat.Symbols, error) {
	symbols, exists := s.decimalFormats[called]
	switch {
	case exists:
		return symbols, nil
	case called == name{}:
		return numberformat.Default, nil
	}
	return symbols, fmt.Errorf("there is no decimal format %s%s", called.Local, hint(called, s.decimalFormats))
}

func (n names) formatNumberFunction() xpath.Extension {
	s := n.stylesheet
	formats := &resolver[numberformat.Symbols]{scope: n.scope, find: s.decimalFormat}
	parse := func(arguments []xpath.Value) (*numberformat.Picture, error) {
		symbols, err := s.decimalFormat(name{})
		if len(arguments) > 2 {
			symbols, err = formats.resolve(arguments[2])
		}
		if err != nil {
			return nil, err
		}
		picture, err := symbols.Parse(arguments[1].String())
		if err != nil {
			return nil, fmt.Errorf(`"%s" is not a format such as '#,##0.00': %w`, arguments[1], err)
		}
		return picture, nil
	}

	var constant *numberformat.Picture
	check := func(constants []xpath.Value) (err error) {
		if !slices.Contains(constants[1:], nil) {
			constant, err = parse(constants)
		}
		return err
	}
	call := func(_ xpath.Frame, arguments []xpath.Value) (_ xpath.Value, err error) {
		picture := constant
		if picture == nil {
			if picture, err = parse(arguments); err != nil {
				return nil, err
			}
		}
		return xpath.String(picture.Format(xpath.LenientNumber(arguments[0]))), nil
	}
	return xpath.Extension{MinArguments: 2, MaxArguments: 3, Result: xpath.KindString, Reads: xpath.ReadsNothing, TakesStrings: true, Check: check, Call: call}
}
