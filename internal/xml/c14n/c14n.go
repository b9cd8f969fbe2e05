// Package c14n writes XML in its canonical form, which is what a signature covers.
//
// It has Exclusive XML Canonicalization 1.0 and Canonical XML 1.0, for an element with all that is
// in it. It walks Weft's own tree, so what is signed or verified is what the rest of Weft reads. Start
// reading at [Method.Write].
package c14n

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Method is a way to canonicalise. The zero value is the exclusive one, without comments.
type Method struct {
	// IsInclusive declares every prefix that is in force, and not only those that names use.
	IsInclusive bool
	// Prefixes are declared in that way by the exclusive method too. The default namespace's is "".
	Prefixes     []string
	WithComments bool
}

// maxNamespace keeps the output in proportion to the input, since every element may have to declare its namespace
// again. Java's parser refuses a longer one too.
const maxNamespace = 1000

// Write writes the canonical form of the elements of a fragment. Each counts as standing where it
// was parsed, with the declarations of its ancestors.
func (m Method) Write(to io.Writer, xml xmltree.Fragment) error {
	w := &writer{Method: m, out: bufio.NewWriter(to), declared: map[string]string{}, isListed: map[string]bool{}}
	for _, prefix := range m.Prefixes {
		w.isListed[prefix] = true
	}
	if err := xml.Walk(w); err != nil {
		return err
	}
	return w.out.Flush()
}

// writer is an [xmltree.MarkupVisitor].
type writer struct {
	Method
	isListed map[string]bool
	// out keeps its first error.
	out *bufio.Writer

	// declared has the namespaces that are in force in the output, by their prefixes.
	declared map[string]string
	// replaced is what the open elements have overwritten there, to be put back at their ends.
	replaced []binding
	open     []openElement
}

type binding struct{ prefix, namespace string }

type openElement struct {
	name xmltree.Name
	// replacedBefore is the length that writer.replaced had.
	replacedBefore int
}

func (w *writer) Start(n *xmltree.Node, scope *xmltree.Scope) error {
	isApex := len(w.open) == 0
	before := len(w.replaced)
	name := xmltree.NameOf(n)
	w.open = append(w.open, openElement{name: name, replacedBefore: before})

	w.declare(n.Prefix, n.NamespaceURI)
	var attributes []xmltree.Attr
	for _, a := range n.Attr {
		prefix, isDeclaration := xmltree.Declares(a)
		switch {
		case !isDeclaration:
			attributes = append(attributes, a)
			if a.Name.Space != "" {
				w.declare(a.Name.Space, a.NamespaceURI)
			}
		case w.includes(prefix):
			w.declare(prefix, a.Value)
		}
	}
	if isApex {
		w.declareInherited(scope)
	}
	if isApex && w.IsInclusive {
		attributes = append(attributes, inheritedAttributes(n)...)
	}

	for _, b := range w.replaced[before:] {
		if len(w.declared[b.prefix]) > maxNamespace {
			return fmt.Errorf("a namespace is longer than %d bytes", maxNamespace)
		}
	}

	w.write("<", name.String())
	w.writeDeclarations(w.replaced[before:])
	w.writeAttributes(attributes)
	w.write(">")
	return nil
}

func (w *writer) includes(prefix string) bool { return w.IsInclusive || w.isListed[prefix] }

// declare has the open element declare a prefix, unless the output has that in force already.
func (w *writer) declare(prefix, namespace string) {
	current := w.declared[prefix]
	if current == namespace || prefix == "xml" || prefix == "xmlns" {
		return
	}
	w.replaced = append(w.replaced, binding{prefix: prefix, namespace: current})
	w.declared[prefix] = namespace
}

func (w *writer) declareInherited(scope *xmltree.Scope) {
	if !w.IsInclusive && len(w.Prefixes) == 0 {
		return
	}
	for prefix, namespace := range scope.All() {
		if w.includes(prefix) {
			w.declare(prefix, namespace)
		}
	}
}

// inheritedAttributes returns those, such as xml:lang, that an element has only from its ancestors.
func inheritedAttributes(n *xmltree.Node) (inherited []xmltree.Attr) {
	isSeen := map[string]bool{}
	for owner := n; owner != nil; owner = owner.Parent {
		for _, a := range owner.Attr {
			if a.NamespaceURI != xmltree.NamespaceXML || isSeen[a.Name.Local] {
				continue
			}
			isSeen[a.Name.Local] = true
			if owner != n {
				inherited = append(inherited, a)
			}
		}
	}
	return inherited
}

func (w *writer) writeDeclarations(replaced []binding) {
	slices.SortFunc(replaced, func(a, b binding) int { return cmp.Compare(a.prefix, b.prefix) })
	for _, b := range replaced {
		name := xmltree.Name{Prefix: "xmlns", Local: b.prefix}
		if b.prefix == "" {
			name = xmltree.Name{Local: "xmlns"}
		}
		w.writeAttribute(name, w.declared[b.prefix])
	}
}

func (w *writer) writeAttributes(attributes []xmltree.Attr) {
	slices.SortFunc(attributes, func(a, b xmltree.Attr) int {
		return cmp.Or(cmp.Compare(a.NamespaceURI, b.NamespaceURI), cmp.Compare(a.Name.Local, b.Name.Local))
	})
	for _, a := range attributes {
		w.writeAttribute(xmltree.AttrName(a), a.Value)
	}
}

func (w *writer) writeAttribute(name xmltree.Name, value string) {
	w.write(" ", name.String(), `="`)
	w.escape(inAttributes, value)
	w.write(`"`)
}

func (w *writer) End() error {
	ended := w.open[len(w.open)-1]
	w.open = w.open[:len(w.open)-1]
	for _, b := range w.replaced[ended.replacedBefore:] {
		w.declared[b.prefix] = b.namespace
	}
	w.replaced = w.replaced[:ended.replacedBefore]
	w.write("</", ended.name.String())
	return w.out.WriteByte('>') // it also has the error of any earlier write
}

func (w *writer) Text(text string) { w.escape(inText, text) }

func (w *writer) Comment(text string) {
	if w.WithComments {
		w.write("<!--", text, "-->")
	}
}

func (w *writer) Instruction(target, text string) {
	if text != "" {
		target += " "
	}
	w.write("<?", target, text, "?>")
}

var (
	inText       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	inAttributes = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\t", "&#x9;", "\n", "&#xA;", "\r", "&#xD;")
)

// escape also replaces what XML cannot hold, just as the tree's own writer will when the message is sent.
func (w *writer) escape(escapes *strings.Replacer, text string) {
	for at := xmltree.IllegalAt(text); at >= 0; at = xmltree.IllegalAt(text) {
		_, size := utf8.DecodeRuneInString(text[at:])
		_, _ = escapes.WriteString(w.out, text[:at])
		w.write(string(utf8.RuneError))
		text = text[at+size:]
	}
	_, _ = escapes.WriteString(w.out, text)
}

func (w *writer) write(texts ...string) {
	for _, text := range texts {
		_, _ = w.out.WriteString(text)
	}
}
