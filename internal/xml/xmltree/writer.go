package xmltree

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
)

// meterStep is how much output is charged at a time.
const meterStep = 64 << 10

// writer turns nodes into text. It keeps its first error, and then writes no more nodes.
type writer struct {
	// out has the caller's own text up to start. Whenever it holds more than room after
	// that, it is flushed to overflow.
	out      []byte
	start    int
	room     int
	overflow io.Writer
	flushed  int

	bindings Bindings // the declarations in force in the output
	scopes   Scopes   // those in force where the nodes came from
	meter    Meter
	charged  int // how much of the text the meter has been told of
	err      error

	// source is the text that parent was parsed from. Remembering it saves each
	// of parent's children the climb to the document node.
	parent *Node
	source string
}

func (w *writer) fragment(f Fragment, after string) error {
	if err := f.Pin(); err != nil {
		return err
	}
	defer f.Unpin()

	for _, n := range f.raw() {
		if w.err == nil {
			w.node(n, true)
		}
	}
	w.out = append(w.out, after...)
	w.charge()
	return w.err
}

// uncharged returns how much has been written that the meter has not been told of.
func (w *writer) uncharged() int { return w.flushed + len(w.out) - w.start - w.charged }

func (w *writer) charge() {
	if w.err == nil {
		bytes := w.uncharged()
		w.charged += bytes
		w.err = w.meter.Spend(bytes)
	}
}

// settle charges what has been written, and makes room for more.
func (w *writer) settle() {
	w.charge()
	if len(w.out)-w.start >= w.room {
		w.flush()
	}
	// append would grow it by only a quarter each time. Without overflow it has its final size.
	if w.overflow != nil && w.err == nil && cap(w.out)-len(w.out) < meterStep {
		w.out = slices.Grow(w.out, max(len(w.out), meterStep))
	}
}

func (w *writer) flush() {
	if w.err == nil {
		_, w.err = w.overflow.Write(w.out[w.start:])
	}
	w.flushed += len(w.out) - w.start
	w.out = w.out[:w.start]
}

// write adds text as it is. It may be of any size.
func (w *writer) write(parts ...string) {
	for _, part := range parts {
		for len(part) > meterStep && w.err == nil {
			w.out = append(w.out, part[:meterStep]...)
			part = part[meterStep:]
			w.settle()
		}
		if w.err == nil {
			w.out = append(w.out, part...)
		}
	}
	if w.uncharged() >= meterStep {
		w.settle()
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
	case foldNode, elementsFoldNode:
		w.fold(n, moved)
	}
	if w.uncharged() >= meterStep {
		w.settle()
	}
}

// fold writes the nodes that a fold stands for, straight from the source if it can.
func (w *writer) fold(fold *Node, moved bool) {
	if !moved && plainLength(fold) > 0 {
		w.write(fold.Data)
		return
	}
	for n := range w.scopes.unfoldBriefly(fold) {
		w.node(n, moved)
	}
	w.parent = nil // its memory is about to be another node's
}

func (w *writer) element(n *Node, moved bool) {
	if moved && w.copyPlain(n) {
		return
	}
	mark := w.bindings.Mark()
	w.out = append(w.out, '<')
	w.name(n.Prefix, n.Data)
	w.declare(n.Prefix, n.NamespaceURI)
	if moved && !w.hasInForce(w.scopes.At(n.Parent)) {
		for _, b := range w.scopes.inherited(n) {
			w.declare(b.prefix, b.namespace)
		}
	}
	for i := range n.Attr {
		switch prefix, is := Declares(n.Attr[i]); {
		case !is:
			w.attribute(&n.Attr[i])
		case prefix != notePrefix:
			w.declare(prefix, n.Attr[i].Value)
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
	w.bindings.Undo(mark)
}

// copyPlain writes an element of a parent with plain content straight from the source, tags and all,
// unless it would need a declaration here. Only its next sibling tells where it ends.
func (w *writer) copyPlain(n *Node) (isWritten bool) {
	if n.Parent == nil || plainLength(n.Parent) == 0 || n.NextSibling == nil {
		return false
	}
	scope := w.scopes.At(n.Parent)
	needsNone := (scope == nil || !scope.prefixed) && w.bindings.unprefixed == scope.Lookup("")
	if !needsNone && !w.hasInForce(scope) {
		return false
	}
	w.write(w.sourceAround(n)[Order(n):Order(n.NextSibling)])
	return true
}

// hasInForce reports whether the output has all the declarations of a scope, as it does for a message that is passed on in
// its own envelope. An element from there then need not be searched for those that it mentions.
func (w *writer) hasInForce(scope *Scope) bool {
	if scope == nil || !scope.prefixed || w.bindings.unprefixed != scope.Lookup("") {
		return false
	}
	compared := 0
	for ; scope != nil; scope = scope.outer {
		for prefix, namespace := range scope.own {
			compared++
			// Comparing many for each of many elements would cost more than it saves.
			if current, _ := w.bindings.Lookup(prefix); current != namespace || compared > fewAttributes {
				return false
			}
		}
	}
	return true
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
	start := Order(n.FirstChild)
	w.write(w.sourceAround(n)[start : start+length])
}

func (w *writer) sourceAround(n *Node) string {
	if n.Parent != w.parent {
		w.parent = n.Parent
		w.source = sourceOf(n.Parent)
	}
	return w.source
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
	if current, _ := w.bindings.Lookup(prefix); current != namespace {
		w.bindings.Bind(prefix, namespace)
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
	w.write(s[done:])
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
