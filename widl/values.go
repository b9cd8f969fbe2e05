package widl

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

var errMask = errors.New("its MASK does not match")

// values writes one entry of a list, or one for each option that a multiple select has chosen.
func (x *extraction) values(v *variable, name string, m page.Match) error {
	choices, isMultiple := x.page.Choices(m)
	if !isMultiple {
		return x.value(v, name, m, true)
	}
	x.tally(v).found++
	for _, choice := range choices {
		if err := x.text(v, name, choice, nil, true); err != nil {
			return err
		}
	}
	return nil
}

// value writes what a match stands for.
func (x *extraction) value(v *variable, name string, m page.Match, inList bool) error {
	if x.page.IsNull(m) {
		x.statedNull(v, name)
		return nil
	}
	if v.format.Type == service.Boolean && v.mask == nil {
		if isChecked, isBox := x.page.Checked(m); isBox {
			return x.text(v, name, strconv.FormatBool(isChecked), nil, inList)
		}
	}
	return x.text(v, name, x.page.Text(m), &m, inList)
}

// text writes one value: its text is cut by the MASK, and then read as its type. In a list,
// a blank that does not fit is a null and not a mistake. The source is nil unless the text is a match's own.
func (x *extraction) text(v *variable, name, whole string, source *page.Match, inList bool) error {
	if !utf8.ValidString(whole) {
		return fault.Backend("%s is not UTF-8, though the page says that it is; set CHARSET on the SERVICE", v.name)
	}
	if v.format.IsNull(whole) {
		x.statedNull(v, name)
		return nil
	}
	from, to, matches := cut(v.mask, whole)
	if !matches {
		if mayLack := v.nullOK || inList && whole == ""; !mayLack {
			return &missingError{variable: v, why: fmt.Errorf("%w %.60q", errMask, whole)}
		}
		x.null(v, name, errMask)
		return nil
	}

	text := whole[from:to]
	isBlank := text == "" && v.format.Type != service.String && (inList || v.nullOK)
	if isBlank || v.mask != nil && v.format.IsNull(text) {
		x.statedNull(v, name)
		return nil
	}
	typed, fits := v.format.Read(text)
	if !fits {
		return fault.Backend("%s should be %s, but the page has %.60q", v.name, v.format.description, text)
	}
	if v.format.IsNumber() && source != nil && x.page.RunsTogether(*source, whole, from, to) {
		return fault.Backend("%s should be %s, but the page sets the digits of %.60q apart, as if they were several numbers",
			v.name, v.format.description, text)
	}
	x.tally(v).found++
	x.out.Leaf(name, typed)
	return nil
}

// cut returns the bounds of what a mask keeps of a text: its first group, or else its whole
// match. A nil mask keeps all.
func cut(mask *regexp.Regexp, text string) (from, to int, matches bool) {
	if mask == nil {
		return 0, len(text), true
	}
	bounds := mask.FindStringSubmatchIndex(text)
	if bounds == nil {
		return 0, 0, false
	}
	if len(bounds) > 2 {
		bounds = bounds[2:]
	}
	return max(0, bounds[0]), max(0, bounds[1]), true // a group that took no part has -1
}

// statedNull writes a null that the page itself gives, and so is no sign of a changed page.
func (x *extraction) statedNull(v *variable, name string) {
	x.tally(v).found++
	x.null(v, name, nil)
}

// null writes an element with xsi:nil, and counts it against v.
func (x *extraction) null(v *variable, name string, why error) {
	t := x.tally(v)
	t.lacking++
	t.why = why
	x.out.Start(xmltree.Name{Local: name})
	x.out.Nil()
	x.out.End()
}
