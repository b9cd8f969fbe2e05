package page

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/lang/notation"
)

// Text returns the text, value or other property that a match stands for.
func (p *Page) Text(m Match) string {
	return finder{page: p, span: m.span}.property(m.node, m.property)
}

// isValue reports whether a match stands for its node's value, and not for another property.
func (m Match) isValue() bool { return m.property == "" || m.property == "value" }

// Choices returns the value of each selected option, if a match is a select that can have several.
func (p *Page) Choices(m Match) (values []string, isMultiple bool) {
	if m.node.DataAtom != atom.Select || !m.isValue() || !has(m.node, "multiple") {
		return nil, false
	}
	for _, option := range chosenOptions(m.node) {
		values = append(values, finder{page: p}.value(option))
	}
	return values, true
}

// Checked returns what a box says as a Boolean, if a match is one, or is a cell that holds nothing else.
// A radio button that is checked is left to say so by its value, which may well be "no".
func (p *Page) Checked(m Match) (isChecked, isBox bool) {
	if !m.isValue() {
		return false, false
	}
	n := m.node
	if !isCheckable(n) {
		n = p.soleBox(m)
	}
	if n == nil {
		return false, false
	}
	isChecked = has(n, "checked")
	if isChecked && inputType(n) == "radio" {
		if truth, fits := notation.ReadBoolean(attributeOr(n, "value", "on")); fits {
			return truth, true
		}
	}
	return isChecked, true
}

// soleBox returns the one box in an element that has no text, or nil.
func (p *Page) soleBox(m Match) (box *html.Node) {
	for n := range m.node.Descendants() {
		if isCheckable(n) && box != nil {
			return nil
		}
		if isCheckable(n) {
			box = n
		}
	}
	if box == nil || p.Text(m) != "" {
		return nil
	}
	return box
}

// Fits reports whether a match has text that a pattern matches.
func (p *Page) Fits(m Match, pattern *regexp.Regexp) bool {
	if m.property != "checked" || !isCheckable(m.node) {
		return pattern.MatchString(p.Text(m))
	}
	// A pattern may also be for the attribute as it is written, or be * to ask for one.
	if written, isChecked := attribute(m.node, "checked"); isChecked {
		return pattern.MatchString("true") || pattern.MatchString(written)
	}
	return pattern.MatchString("false") && !pattern.MatchString("true")
}

// IsHidden reports whether a match lies in a part of the page that a browser does not show.
func (p *Page) IsHidden(m Match) bool {
	for n := m.node; n != nil && !p.isXML; n = n.Parent {
		if isHidden(n) {
			return true
		}
	}
	return false
}

// value is what a control would submit, and the text of anything else.
func (f finder) value(n *html.Node) string {
	switch n.DataAtom {
	case atom.Input:
		if isCheckable(n) {
			return attributeOr(n, "value", "on")
		}
		return attributeOr(n, "value", "")
	case atom.Textarea:
		return rawText(n)
	case atom.Select:
		if chosen := chosenOptions(n); len(chosen) > 0 {
			return f.value(chosen[0])
		}
		return ""
	case atom.Option, atom.Button:
		if value, given := attribute(n, "value"); given {
			return value
		}
	}
	return f.text(n)
}

// property returns what the last name of a reference asks for. Links are made absolute.
func (f finder) property(n *html.Node, name string) string {
	switch name {
	case "":
		return f.value(n)
	case "text":
		return f.text(n)
	case "value":
		if f.page.isXML && has(n, name) {
			break // to the attribute
		}
		return f.value(n)
	case "checked":
		if isCheckable(n) {
			return strconv.FormatBool(has(n, name))
		}
	case "source":
		if f.page.isWhole(n) {
			return f.page.Source
		}
		if n.Type == html.TextNode {
			return n.Data
		}
		var markup strings.Builder
		_ = html.Render(&markup, n) // after an error, the markup ends there
		return markup.String()
	}
	value, found := attribute(n, name)
	if found && (name == "href" || name == "src") {
		value = f.page.absolute(value)
	}
	return value
}
