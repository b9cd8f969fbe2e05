package source

import (
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Value is an attribute in a File. The zero Value is one that is absent.
type Value struct {
	Text    string
	Element *xmltree.Node
	index   int // in Element.Attr
}

// ValueAt returns an element's index'th attribute.
func ValueAt(element *xmltree.Node, index int) Value {
	return Value{Text: element.Attr[index].Value, Element: element, index: index}
}

// ValueOf returns an element's attribute in no namespace, which may be absent.
func ValueOf(element *xmltree.Node, name string) Value {
	for i, a := range element.Attr {
		if a.Name.Local == name && a.NamespaceURI == "" {
			return ValueAt(element, i)
		}
	}
	return Value{}
}

// Text returns the whole file, as the offsets of SpanOf count it.
func (f *File) Text() string { return f.document.Text() }

// SpanOf returns the offsets of a given attribute's value, without its quotes.
func (f *File) SpanOf(v Value) (start, end int) { return f.document.ValueSpan(v.Element, v.index) }

// Given reports whether the attribute is there.
func (v Value) Given() bool { return v.Element != nil }

// Name returns the attribute's name as it is written.
func (v Value) Name() string { return xmltree.AttrName(v.Element.Attr[v.index]).String() }

// ValueErrorf notes a problem that lies offset bytes into a given attribute.
func (f *File) ValueErrorf(v Value, offset int, format string, args ...any) {
	if len(f.problems) < maxProblems {
		place := f.placeOf(f.document.ValuePosition(v.Element, v.index, offset))
		f.problems = append(f.problems, place.Errorf(format, args...))
	}
}

// Choice returns the option that an attribute names in any letter case. The
// first option is the default.
func (f *File) Choice(v Value, options ...string) string {
	text := strings.TrimSpace(v.Text)
	for _, option := range options {
		if strings.EqualFold(option, text) {
			return option
		}
	}
	if v.Given() {
		f.ValueErrorf(v, 0, "%s is %q, and must be one of %s", v.Name(), v.Text, strings.Join(options, ", "))
	}
	return options[0]
}

// Flag reads an attribute that is true or false, and false by default.
func (f *File) Flag(v Value) bool { return f.Choice(v, "false", "true") == "true" }

// Count reads a whole number from least up. If the attribute is not given, it returns absent.
func (f *File) Count(v Value, least, absent int) int {
	if !v.Given() {
		return absent
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.Text))
	if err != nil || n < least {
		f.ValueErrorf(v, 0, "%s is %q, and must be a whole number from %d up", v.Name(), v.Text, least)
	}
	return n
}

// Duration reads a time such as 500ms, or a bare number of seconds. It is zero
// if absent.
func (f *File) Duration(v Value) time.Duration {
	if !v.Given() {
		return 0
	}
	text := strings.TrimSpace(v.Text)
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		f.ValueErrorf(v, 0, "%s is %q, and must be a number of seconds or a time such as 500ms", v.Name(), v.Text)
	}
	return d
}
