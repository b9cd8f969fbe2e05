package datetime

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Picture is a layout such as [D01].[M01].[Y0001].
type Picture []marker

// marker is a component in brackets, or else the literal text between two.
type marker struct {
	literal string
	// component is its letter, and zero for a literal.
	component byte
	// style is a pattern of digits, or N, n or Nn for a name.
	style string
	// modifier is o for an ordinal, or t for the Z that stands for UTC.
	modifier string
	// least and most are its width. A most of zero is no bound.
	least, most int
	// months, unless nil, are the twelve names to use in place of English.
	months []string
}

// usualStyles are by component, for all that there are.
var usualStyles = map[byte]string{
	'Y': "1", 'M': "1", 'D': "1", 'd': "1", 'F': "n", 'W': "1",
	'H': "1", 'h': "1", 'P': "n", 'm': "01", 's': "01", 'f': "1", 'Z': "01:01", 'z': "01:01",
}

const longestPicture = 1000

var markerParts = regexp.MustCompile(`^(\w)(Nn|N|n|[#\d]{1,9}|\d\d?:\d\d)?([ot])?(?:,(\*|\d\d?)(?:-(\*|\d\d?))?)?$`)

// ParsePicture reads one. A doubled bracket stands for itself.
func ParsePicture(text string) (p Picture, err error) {
	if len(text) > longestPicture {
		return nil, fmt.Errorf("the picture is longer than %d bytes", longestPicture)
	}
	for text != "" {
		bracket := strings.IndexAny(text, "[]")
		switch {
		case bracket < 0:
			p = append(p, marker{literal: text})
			text = ""
		case bracket > 0:
			p = append(p, marker{literal: text[:bracket]})
			text = text[bracket:]
		case strings.HasPrefix(text, "[["), strings.HasPrefix(text, "]]"):
			p = append(p, marker{literal: text[:1]})
			text = text[2:]
		default:
			inside, rest, isClosed := strings.Cut(text[1:], "]")
			if text[0] == ']' || !isClosed {
				return nil, errors.New("a bracket in the picture has no partner")
			}
			m, err := parseMarker(inside)
			if err != nil {
				return nil, err
			}
			p = append(p, m)
			text = rest
		}
	}
	// Otherwise yyyy-MM-dd would come out as just that.
	if !slices.ContainsFunc(p, func(m marker) bool { return m.component != 0 }) {
		return nil, errNoComponent
	}
	return p, nil
}

// WithMonths returns the picture with twelve other names, which are written as they are given.
func (p Picture) WithMonths(names []string) Picture {
	p = slices.Clone(p)
	for i := range p {
		if p[i].component == 'M' {
			p[i].months = names
		}
	}
	return p
}

var errNoComponent = errors.New("the picture has no component; write one such as [Y0001]-[M01]-[D01]")

func parseMarker(text string) (marker, error) {
	parts := markerParts.FindStringSubmatch(strings.Join(strings.Fields(text), ""))
	if parts == nil || usualStyles[parts[1][0]] == "" {
		return marker{}, fmt.Errorf("[%.20s] is not a component that a picture can have", text)
	}
	m := marker{component: parts[1][0], modifier: parts[3]}
	m.style = cmp.Or(parts[2], usualStyles[m.component])
	if !m.allowsStyle() {
		return marker{}, fmt.Errorf("[%c] cannot be written as %s", m.component, m.style)
	}
	if !m.isName() && !m.isZone() {
		m.least = len(strings.ReplaceAll(m.style, "#", ""))
	}
	// Only these two are cut to their digits.
	if m.component == 'Y' && m.least == 2 || m.component == 'f' && len(m.style) > 1 {
		m.most = len(m.style)
	}
	if parts[4] != "" {
		m.least, _ = strconv.Atoi(parts[4]) // a * is zero
		m.most, _ = strconv.Atoi(parts[5])
	}
	return m, nil
}

func (m marker) isName() bool { return m.style[0] == 'N' || m.style[0] == 'n' }
func (m marker) isZone() bool { return m.component == 'Z' || m.component == 'z' }

func (m marker) isNumber() bool { return m.component != 0 && !m.isName() && !m.isZone() }

func (m marker) allowsStyle() bool {
	switch {
	case m.isZone():
		return true
	case m.isName():
		return m.component == 'M' || m.component == 'F' || m.component == 'P'
	}
	return m.component != 'P' && !strings.Contains(m.style, ":")
}
