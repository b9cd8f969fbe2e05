package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/ianaindex"
)

// formState is a form while it is being filled in.
type formState struct {
	// controls are in the order of the page, and then come the entries that have none.
	controls  []*control
	byName    map[string][]*control
	asBrowser bool
}

// control is one of a form's, with what it would submit.
type control struct {
	node      *html.Node // nil for one that the page does not have
	name      string
	kind      string // see inputType
	isPressed bool
	fields    []Field
}

func newFormState(nodes []*html.Node, button *html.Node, to *Submission) *formState {
	s := &formState{byName: map[string][]*control{}, asBrowser: to.AsBrowser}
	checkedRadios := map[string]*control{}
	for _, n := range nodes {
		c := &control{node: n, name: attributeOr(n, "name", ""), kind: inputType(n), isPressed: n == button}
		if c.kind == "image" && c.isPressed {
			s.addClick(c.name)
		}
		if c.name == "" || c.kind == "reset" || c.kind == "button" {
			continue
		}
		c.set(c.untouchedValues(to)...)
		s.add(c)

		switch direction := attributeOr(n, "dirname", ""); {
		case c.kind == "file":
			c.fields = []Field{{Name: c.name, File: new(File)}}
		case c.kind == "radio" && c.fields != nil: // of several that are checked, the last wins
			if earlier := checkedRadios[c.name]; earlier != nil {
				earlier.set()
			}
			checkedRadios[c.name] = c
		case direction != "" && c.fields != nil:
			s.addFixed(direction, directionOf(n))
		}
	}
	return s
}

func (s *formState) add(c *control) {
	s.controls = append(s.controls, c)
	s.byName[c.name] = append(s.byName[c.name], c)
}

// addFixed adds a field that a browser makes up.
func (s *formState) addFixed(name, value string) {
	c := &control{name: name}
	c.set(value)
	s.add(c)
}

// addClick adds where an image button was clicked.
func (s *formState) addClick(name string) {
	prefix := strings.TrimPrefix(name+".", ".")
	s.addFixed(prefix+"x", "0")
	s.addFixed(prefix+"y", "0")
}

// directionOf returns that of a control's text.
func directionOf(n *html.Node) string {
	for ; n != nil; n = n.Parent {
		if direction := strings.ToLower(attributeOr(n, "dir", "")); direction == "ltr" || direction == "rtl" {
			return direction
		}
	}
	return "ltr"
}

func (s *formState) names() (names []string) {
	for _, c := range s.controls {
		if s.byName[c.name][0] == c {
			names = append(names, c.name)
		}
	}
	return names
}

func (s *formState) fields() (fields []Field) {
	for _, c := range s.controls {
		fields = append(fields, c.fields...)
	}
	return fields
}

// set makes the control submit these values and no others.
func (c *control) set(values ...string) {
	c.fields = nil
	for _, value := range values {
		c.fields = append(c.fields, Field{Name: c.name, Value: value})
	}
}

// ownValue returns what a box or a button submits once it is checked or pressed.
func (c *control) ownValue() string {
	switch {
	case c.kind != "submit":
		return attributeOr(c.node, "value", "on")
	case c.node.DataAtom == atom.Input:
		return attributeOr(c.node, "value", "Submit")
	}
	return attributeOr(c.node, "value", "")
}

// untouchedValues returns what the control submits as the page has it, by the rules that browsers follow.
func (c *control) untouchedValues(to *Submission) (values []string) {
	switch c.kind {
	case "image", "file":
	case "submit", "checkbox", "radio":
		if c.isPressed || c.kind != "submit" && has(c.node, "checked") {
			return []string{c.ownValue()}
		}
	case "select":
		for _, option := range chosenOptions(c.node) {
			values = append(values, optionValue(option))
		}
	case "textarea":
		return []string{rawText(c.node)}
	default:
		if c.kind == "hidden" && strings.EqualFold(c.name, "_charset_") {
			return []string{standardName(to.Charset)}
		}
		// Tidying can empty a field, which would erase what an older definition has been keeping.
		if !to.AsBrowser {
			return []string{attributeOr(c.node, "value", "")}
		}
		return []string{sanitizedValue(c.node)}
	}
	return values
}

// standardName returns a charset's name in the letter case that a browser sends.
func standardName(name string) string {
	if encoding, err := ianaindex.MIME.Encoding(name); err == nil && encoding != nil {
		name, _ = ianaindex.MIME.Name(encoding) // the index has just given it
	}
	return name
}
