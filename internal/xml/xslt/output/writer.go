package output

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/weft/weft/internal/xml/xmltree"
)

// writer keeps its first error, and then writes no more.
type writer struct {
	Format
	out      strings.Builder
	bindings xmltree.Bindings
	scopes   xmltree.Scopes
	meter    xmltree.Meter
	charged  int
	err      error

	encoder   *encoding.Encoder // nil if every character can be written
	encodable map[rune]bool
}

func (f Format) newWriter(meter xmltree.Meter) *writer {
	w := &writer{Format: f, meter: meter}
	if f.charset != nil {
		w.encoder = f.charset.NewEncoder()
		w.encodable = map[rune]bool{}
	}
	return w
}

// chargeStep is how much is charged at a time.
const chargeStep = 64 << 10

func (w *writer) write(parts ...string) {
	if w.err != nil {
		return
	}
	for _, part := range parts {
		w.out.WriteString(part)
	}
	if w.out.Len()-w.charged >= chargeStep {
		w.charge()
	}
}

func (w *writer) charge() {
	w.err = cmp.Or(w.err, w.meter.Spend(w.out.Len()-w.charged))
	w.charged = w.out.Len()
}

func (w *writer) canEncode(c rune) bool {
	if c < utf8.RuneSelf || w.encoder == nil {
		return true
	}
	can, isKnown := w.encodable[c]
	if !isKnown {
		_, err := w.encoder.String(string(c))
		can = err == nil
		w.encodable[c] = can
	}
	return can
}

// verbatim writes text at a place that has no escapes.
func (w *writer) verbatim(text, place string) {
	w.check(text, place)
	w.write(text)
}

func (w *writer) check(text, place string) {
	if w.encoder == nil {
		return
	}
	if i := strings.IndexFunc(text, func(c rune) bool { return !w.canEncode(c) }); i >= 0 {
		c, _ := utf8.DecodeRuneInString(text[i:])
		w.err = cmp.Or(w.err, fmt.Errorf("the encoding %s has no %#U, and %s cannot escape it", w.label, c, place))
	}
}

// escapes has what to write for some ASCII characters.
type escapes [utf8.RuneSelf]string

var (
	inRawText = &escapes{}
	inText    = &escapes{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}
	inValue   = &escapes{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;", '"': "&quot;", '\n': "&#10;", '\t': "&#9;"}
)

// escape also writes a reference for a character that the charset lacks. One that XML cannot
// hold becomes U+FFFD.
func (w *writer) escape(text string, table *escapes) {
	for at := xmltree.IllegalAt(text); at >= 0; at = xmltree.IllegalAt(text) {
		_, size := utf8.DecodeRuneInString(text[at:])
		w.escape(text[:at]+"\uFFFD", table)
		text = text[at+size:]
	}
	done := 0
	for i, c := range text {
		switch {
		case c < utf8.RuneSelf && table[c] != "":
			w.write(text[done:i], table[c])
		case !w.canEncode(c):
			w.write(text[done:i], "&#", strconv.Itoa(int(c)), ";")
		default:
			continue
		}
		done = i + utf8.RuneLen(c)
	}
	w.write(text[done:])
}

func (w *writer) text(n *xmltree.Node) {
	if xmltree.IsRaw(n) {
		w.escape(n.Data, inRawText)
	} else {
		w.escape(n.Data, inText)
	}
}

// plain is the method text.
func (w *writer) plain(nodes []*xmltree.Node) {
	for _, n := range nodes {
		if xmltree.IsElement(n) || xmltree.IsText(n) {
			w.verbatim(xmltree.Text(n), "the method text")
		}
	}
}

func (w *writer) comment(n *xmltree.Node) {
	w.write("<!--")
	if w.Method == HTML && strings.HasPrefix(strings.TrimPrefix(n.Data, "-"), ">") {
		w.write(" ") // or a browser would end it there
	}
	w.escape(n.Data, inRawText)
	w.write("-->")
}

func (w *writer) instruction(n *xmltree.Node, end string) {
	w.verbatim("<?"+n.Data, "a name")
	if text := xmltree.Text(n); text != "" {
		w.write(" ")
		w.escape(text, inRawText)
	}
	w.write(end)
}

func (w *writer) name(called xmltree.Name) {
	if called.Prefix != "" {
		w.verbatim(called.Prefix+":", "a name")
	}
	w.verbatim(called.Local, "a name")
}

// openTag writes an element's name and its declarations, and returns its attributes.
func (w *writer) openTag(n *xmltree.Node, isTop bool) (attributes []xmltree.Attr) {
	w.write("<")
	w.name(xmltree.NameOf(n))
	w.declare(n.Prefix, n.NamespaceURI)
	if isTop { // it may be shared with the source, and have its ancestors there
		for prefix, namespace := range w.scopes.At(n).Since(nil) {
			w.declare(prefix, namespace)
		}
	}
	for _, a := range n.Attr {
		if prefix, is := xmltree.IsDeclaration(a); is {
			w.declare(prefix, a.Value)
		} else if _, isNote := xmltree.Declares(a); !isNote {
			attributes = append(attributes, a)
		}
	}
	return attributes
}

func (w *writer) declare(prefix, namespace string) {
	if current, _ := w.bindings.Lookup(prefix); current == namespace {
		return
	}
	w.bindings.Bind(prefix, namespace)
	if prefix == "" {
		w.attribute(xmltree.Name{Local: "xmlns"}, namespace)
	} else {
		w.attribute(xmltree.Name{Prefix: "xmlns", Local: prefix}, namespace)
	}
}

func (w *writer) attribute(called xmltree.Name, value string) {
	w.write(" ")
	w.name(called)
	w.write(`="`)
	w.escape(value, inValue)
	w.write(`"`)
}

func (w *writer) endTag(n *xmltree.Node) {
	w.write("</")
	w.name(xmltree.NameOf(n))
	w.write(">")
}

func (w *writer) doctype(root string) {
	w.write("<!DOCTYPE ", root)
	switch {
	case w.DoctypePublic != "":
		w.write(" PUBLIC ", quoted(w.DoctypePublic))
	case w.DoctypeSystem != "":
		w.write(" SYSTEM")
	}
	if w.DoctypeSystem != "" {
		w.verbatim(" "+quoted(w.DoctypeSystem), "a DOCTYPE")
	}
	w.write(">\n")
}

func quoted(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}
