package xmltree

import (
	"slices"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
)

// Declaration starts a document that Append writes.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

// meterStep is how much output is charged at a time.
const meterStep = 64 << 10

// Append writes f as UTF-8 after out. Every name keeps its prefix and its
// namespace. A character that XML cannot hold becomes U+FFFD.
// It fails if the meter refuses, or with ErrReleased.
func Append(out []byte, f Fragment, meter Meter) ([]byte, error) {
	if err := f.Pin(); err != nil {
		return out, err
	}
	defer f.Unpin()

	w := writer{out: out, meter: meter, charged: len(out)}
	for _, n := range f.raw() {
		if w.err == nil {
			w.node(n, true)
		}
	}
	w.charge()
	return w.out, w.err
}

// String returns f as XML, or "" if f is released.
func (f Fragment) String() string {
	out, _ := Append(nil, f, Unmetered)
	return string(out)
}

// writer turns nodes into text. It keeps its first error, and then writes no more nodes.
type writer struct {
	out      []byte
	bindings bindings // the declarations in force in the output
	scopes   Scopes   // those in force where the nodes came from
	meter    Meter
	charged  int // how much of out the meter has been told of
	err      error

	// source is the text that parent was parsed from. Remembering it saves each
	// of parent's children the climb to the document node.
	parent *Node
	source string
}

func (w *writer) charge() {
	if w.err == nil {
		w.err = w.meter.Spend(len(w.out) - w.charged)
		w.charged = len(w.out)
	}
}

func (w *writer) write(parts ...string) {
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
}

// node writes n. If moved is set, n is not being written inside its own parent,
// and so must bring along the declarations that it inherited there.
func (w *writer) node(n *Node, moved bool) {
	switch n.Type {
	case xmlquery.ElementNode:
		w.element(n, moved)
	case xmlquery.TextNode:
		w.escape(n.Data, false)
	case xmlquery.CommentNode:
		w.write("<!--", n.Data, "-->")
	case xmlquery.ProcessingInstruction:
		w.write("<?", n.Data, " ", n.ProcInst.Inst, "?>")
	case linkNode:
		w.node(n.FirstChild, true)
	}
	if len(w.out)-w.charged >= meterStep {
		w.charge()
		// append would grow it by only a quarter each time.
		if w.err == nil && cap(w.out)-len(w.out) < meterStep {
			w.out = slices.Grow(w.out, len(w.out))
		}
	}
}

func (w *writer) element(n *Node, moved bool) {
	mark := w.bindings.mark()
	w.out = append(w.out, '<')
	w.name(n.Prefix, n.Data)
	w.declare(n.Prefix, n.NamespaceURI)
	if moved {
		for _, b := range w.scopes.inherited(n) {
			w.declare(b.prefix, b.namespace)
		}
	}
	for i := range n.Attr {
		if prefix, is := Declares(n.Attr[i]); is {
			w.declare(prefix, n.Attr[i].Value)
		} else {
			w.attribute(&n.Attr[i])
		}
	}
	if n.FirstChild == nil {
		w.out = append(w.out, "/>"...)
	} else {
		w.out = append(w.out, '>')
		w.content(n)
		w.out = append(w.out, "</"...)
		w.name(n.Prefix, n.Data)
		w.out = append(w.out, '>')
	}
	w.bindings.undo(mark)
}

// content writes what is between an element's tags, straight from the source if it can.
func (w *writer) content(n *Node) {
	length := plainLength(n)
	if length == 0 {
		for child := n.FirstChild; child != nil && w.err == nil; child = child.NextSibling {
			w.node(child, false)
		}
		return
	}
	if n.Parent != w.parent {
		w.parent = n.Parent
		w.source = sourceOf(n.Parent)
	}
	start := Order(n.FirstChild)
	w.out = append(w.out, w.source[start:start+length]...)
}

// sourceOf returns the text that n was parsed from, which its document node holds.
func sourceOf(n *Node) string {
	for n.Parent != nil {
		n = n.Parent
	}
	return n.Data
}

func (w *writer) name(prefix, local string) {
	if prefix != "" {
		w.out = append(w.out, prefix...)
		w.out = append(w.out, ':')
	}
	w.out = append(w.out, local...)
}

// declare writes a declaration unless it is already in force.
func (w *writer) declare(prefix, namespace string) {
	if current, _ := w.bindings.lookup(prefix); current != namespace {
		w.bindings.bind(prefix, namespace)
		a := declaration(prefix, namespace)
		w.attribute(&a)
	}
}

func (w *writer) attribute(a *Attr) {
	w.out = append(w.out, ' ')
	w.name(a.Name.Space, a.Name.Local)
	w.out = append(w.out, `="`...)
	w.escape(a.Value, true)
	w.out = append(w.out, '"')
}

// escape writes text, copying the runs between escapes whole.
func (w *writer) escape(s string, inAttribute bool) {
	done := 0
	for i := 0; i < len(s); {
		// Letters, digits, the space and most punctuation never need an escape.
		c := s[i]
		if c > '>' && c < utf8.RuneSelf || c > '&' && c < '<' || c == ' ' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if escaped := escapeOf(r, inAttribute); escaped != "" {
			w.write(s[done:i], escaped)
			done = i + size
		}
		i += size
	}
	w.out = append(w.out, s[done:]...)
}

// escapeOf returns what to write for r, or "" if it can stand as it is.
func escapeOf(r rune, inAttribute bool) string {
	switch {
	case r == '&':
		return "&amp;"
	case r == '<':
		return "&lt;"
	case r == '>':
		return "&gt;"
	case r == '\r':
		return "&#13;"
	case inAttribute && r == '"':
		return "&quot;"
	case inAttribute && r == '\n':
		return "&#10;"
	case inAttribute && r == '\t':
		return "&#9;"
	case r == utf8.RuneError || !isChar(r):
		return "\uFFFD"
	}
	return ""
}
