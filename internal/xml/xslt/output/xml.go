package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

func (w *writer) xmlDocument(nodes []*xmltree.Node) {
	if !w.OmitsDeclaration {
		w.declaration()
	}
	needsDoctype := w.DoctypeSystem != ""
	for i, n := range nodes {
		if needsDoctype && xmltree.IsElement(n) {
			w.doctype(xmltree.NameOf(n).String())
			needsDoctype = false
		}
		w.xmlNode(n, 0, w.Indent == Yes)
		if w.Indent != No && n.Type == xmlquery.CommentNode && i+1 < len(nodes) && !xmltree.IsText(nodes[i+1]) {
			w.write("\n")
		}
	}
	if w.Indent != No {
		w.write("\n")
	}
}

func (w *writer) declaration() {
	version := "1.0"
	if w.Version == "1.1" {
		version = w.Version
	}
	w.write(`<?xml version="`, version, `"`)
	if w.label != "" {
		w.write(` encoding="`, w.label, `"`)
	}
	if w.Standalone != "" {
		w.write(` standalone="`, string(w.Standalone), `"`)
	}
	w.write("?>\n")
}

func (w *writer) xmlNode(n *xmltree.Node, depth int, indents bool) {
	switch n.Type {
	case xmlquery.ElementNode:
		w.xmlElement(n, depth, indents)
	case xmlquery.CommentNode:
		w.comment(n)
	case xmlquery.ProcessingInstruction:
		w.instruction(n, "?>")
	default:
		if depth > 0 && !xmltree.IsRaw(n) && slices.Contains(w.CDATA, xmltree.Name{Local: n.Parent.Data, Namespace: n.Parent.NamespaceURI}) {
			w.cdata(n.Data)
		} else {
			w.text(n)
		}
	}
}

func (w *writer) xmlElement(n *xmltree.Node, depth int, indents bool) {
	defer w.bindings.Undo(w.bindings.Mark())
	for _, a := range w.openTag(n, depth == 0) {
		w.attribute(xmltree.AttrName(a), a.Value)
	}
	if n.FirstChild == nil {
		w.write("/>")
		return
	}
	w.write(">")
	indents = indents && mayIndentIn(n)
	for child := n.FirstChild; child != nil && w.err == nil; child = child.NextSibling {
		if indents {
			w.newLine(depth + 1)
		}
		w.xmlNode(child, depth+1, indents)
	}
	if indents {
		w.newLine(depth)
	}
	w.endTag(n)
}

// mayIndentIn is false wherever white space could be taken for a part of the text.
func mayIndentIn(n *xmltree.Node) bool {
	for child := range xmltree.Children(n) {
		if xmltree.IsText(child) {
			return false
		}
	}
	space, _ := xmltree.Attribute(n, xmltree.NamespaceXML, "space")
	return space != "preserve"
}

// deepestIndent keeps the white space from growing with the square of the depth.
var deepestIndent = "\n" + strings.Repeat("  ", 30)

func (w *writer) newLine(depth int) { w.write(deepestIndent[:min(1+2*depth, len(deepestIndent))]) }

// cdata steps out of the section for each character that needs a reference.
func (w *writer) cdata(text string) {
	needsReference := func(c rune) bool { return !w.canEncode(c) || c < ' ' && c != '\n' && c != '\t' }
	for text != "" {
		end := strings.IndexFunc(text, needsReference)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			w.write("<![CDATA[", strings.ReplaceAll(text[:end], "]]>", "]]]]><![CDATA[>"), "]]>")
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		w.escape(text[end:end+size], inText)
		text = text[end+size:]
	}
}
