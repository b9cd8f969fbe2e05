package numberformat

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Parse reads a picture as Java's DecimalFormat does, to which XSLT refers.
func (s Symbols) Parse(text string) (*Picture, error) {
	r := pictureReader{Symbols: s, rest: text, scale: 1}
	p := &Picture{symbols: s}
	p.positive.prefix = r.affix(true)
	r.number(p)
	p.positive.suffix = r.affix(false)
	p.Scale = r.scale

	p.negative = p.positive
	if r.take(s.Separator) && r.rest != "" {
		p.negative.prefix = r.affix(true)
		r.number(new(Picture)) // only what stands around it counts
		p.negative.suffix = r.affix(false)
	}
	if p.negative == p.positive {
		p.negative.prefix = string(s.Minus) + p.positive.prefix
	}
	if r.rest != "" {
		r.fail("it has more than two parts")
	}
	return p, r.err
}

type pictureReader struct {
	Symbols
	rest  string
	scale float64
	err   error
}

func (r *pictureReader) fail(reason string) {
	if r.err == nil {
		r.err = errors.New(reason)
	}
	r.rest = ""
}

func (r *pictureReader) take(c rune) bool {
	next, size := utf8.DecodeRuneInString(r.rest)
	if size == 0 || next != c {
		return false
	}
	r.rest = r.rest[size:]
	return true
}

// affix reads the text before or after the digits. Within apostrophes nothing is special.
func (r *pictureReader) affix(isPrefix bool) string {
	var text strings.Builder
	isQuoted := false
	for r.rest != "" {
		if r.take('\'') {
			if r.take('\'') {
				text.WriteByte('\'')
			} else {
				isQuoted = !isQuoted
			}
			continue
		}
		c, _ := utf8.DecodeRuneInString(r.rest)
		isDigit := c == r.Digit || c == r.Zero
		switch {
		case isQuoted:
		case c == r.Separator, isPrefix && (isDigit || c == r.Decimal || c == r.Grouping):
			return text.String()
		case isDigit:
			r.fail("it has other characters among its digits")
		case c == r.Percent:
			r.scale = 100
		case c == r.PerMille:
			r.scale = 1000
		}
		r.take(c)
		text.WriteRune(c)
	}
	return text.String()
}

// number reads the digits, with their separators and their point.
func (r *pictureReader) number(p *Picture) {
	optional := r.whole(p)
	if !r.take(r.Decimal) {
		if optional+p.leastWhole == 0 {
			p.Places = 3 // for a picture that has no digits at all
		}
		return
	}
	for r.take(r.Zero) {
		p.leastPlaces++
	}
	p.Places = p.leastPlaces
	for r.take(r.Digit) {
		p.Places++
	}
	p.showsPoint = p.Places == 0

	// With no zero at all, #.## means 0.## and .## means .0#.
	switch {
	case p.leastWhole+p.leastPlaces > 0:
	case optional > 0:
		p.leastWhole = 1
	default:
		p.leastPlaces = min(1, p.Places)
	}
}

// whole reads up to the point, and returns how many optional digits it has met.
func (r *pictureReader) whole(p *Picture) (optional int) {
	isGrouped := false
	for {
		switch {
		case r.take(r.Grouping):
			isGrouped = true
			p.group = 0
			continue
		case r.take(r.Zero):
			p.leastWhole++
		case p.leastWhole == 0 && r.take(r.Digit):
			optional++
		default:
			return optional
		}
		if isGrouped {
			p.group++
		}
	}
}

var plainParts = regexp.MustCompile(`^([^#0,.;]*)([#,]*[0,]*)(?:\.(0*#*))?([^#0,.;]*)$`)

// ParsePlain reads a picture as scripts have it: nothing is quoted, and only a 0 makes a digit
// that is always shown.
func ParsePlain(text string) (p *Picture, isValid bool) {
	const prefix, whole, fraction, suffix = 1, 2, 3, 4
	first, second, hasNegative := strings.Cut(text, ";")
	positive := plainParts.FindStringSubmatch(first)
	negative := plainParts.FindStringSubmatch(second)
	if positive == nil || negative == nil || positive[whole]+positive[fraction] == "" {
		return nil, false
	}
	p = &Picture{
		Scale:       1,
		Places:      len(positive[fraction]),
		symbols:     Default,
		positive:    affixes{prefix: positive[prefix], suffix: positive[suffix]},
		negative:    affixes{prefix: negative[prefix], suffix: negative[suffix]},
		leastWhole:  strings.Count(positive[whole], "0"),
		leastPlaces: strings.Count(positive[fraction], "0"),
	}
	if !hasNegative {
		p.negative = affixes{prefix: "-" + positive[prefix], suffix: positive[suffix]}
	}
	if comma := strings.LastIndex(positive[whole], ","); comma >= 0 {
		p.group = len(positive[whole]) - comma - 1
	}
	switch around := positive[prefix] + positive[suffix]; {
	case strings.Contains(around, "%"):
		p.Scale = 100
	case strings.Contains(around, "‰"):
		p.Scale = 1000
	}
	return p, true
}
