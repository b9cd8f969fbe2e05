package output

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// emptyElements have no end tag. The last four are from after HTML 4.
	emptyElements = setOf("area base basefont br col frame hr img input isindex link meta param embed source track wbr")
	// blockElements are those around which a line break changes nothing that is shown.
	blockElements = setOf(`address area base blockquote body caption center col colgroup dd dir div dl dt fieldset form frame frameset
		h1 h2 h3 h4 h5 h6 head hr html isindex legend li link menu meta noframes noscript ol optgroup option p param pre style
		table tbody td tfoot th thead title tr ul`)
	booleanAttributes = setOf("checked compact declare defer disabled ismap multiple nohref noresize noshade nowrap readonly selected")
	uriAttributes     = setOf("action background cite classid codebase data href longdesc profile src usemap")
)

// htmlName returns "" for a node that is no element, or has a namespace.
func htmlName(n *xmltree.Node) string {
	if n == nil || !xmltree.IsElement(n) || n.NamespaceURI != "" {
		return ""
	}
	return strings.ToLower(n.Data)
}

func isHTML(n *xmltree.Node, name string) bool { return htmlName(n) == name }

func (w *writer) htmlDocument(nodes []*xmltree.Node) {
	if w.DoctypePublic != "" || w.DoctypeSystem != "" {
		w.doctype("html")
	}
	for _, n := range nodes {
		w.htmlNode(n, nil)
	}
	w.write("\n")
}

// htmlNode is given the parent, as a node at the top may have another in the source.
func (w *writer) htmlNode(n, parent *xmltree.Node) {
	switch {
	case xmltree.IsElement(n):
		w.htmlElement(n, parent == nil)
	case n.Type == xmlquery.CommentNode:
		w.comment(n)
	case n.Type == xmlquery.ProcessingInstruction:
		w.instruction(n, ">")
	case !xmltree.IsRaw(n) && (isHTML(parent, "script") || isHTML(parent, "style")):
		w.escape(endOfScript.ReplaceAllString(n.Data, `<\/$1`), inRawText)
	default:
		w.text(n)
	}
}

// endOfScript is what would let a text leave its element. In both languages, \/ is a slash.
var endOfScript = regexp.MustCompile(`(?i)</(script|style)`)

func (w *writer) htmlElement(n *xmltree.Node, isTop bool) {
	defer w.bindings.Undo(w.bindings.Mark())
	name := htmlName(n)
	for _, a := range w.openTag(n, isTop) {
		if isContentType(n) && strings.EqualFold(a.Name.Local, "content") {
			a.Value = w.contentType()
		}
		w.htmlAttribute(name, a)
	}
	w.write(">")

	children := slices.Collect(xmltree.Children(n))
	if name == "head" && !slices.ContainsFunc(children, isContentType) {
		children = slices.Insert(children, 0, contentTypeMeta)
	}
	w.htmlContent(n, children)
	if !emptyElements[name] {
		w.endTag(n)
	}
}

func (w *writer) htmlContent(n *xmltree.Node, children []*xmltree.Node) {
	mayBreak := w.Indent != No && !isHTML(n, "p") && !isHTML(n, "pre")
	breaksAtEnds := mayBreak && blockElements[htmlName(n)] && len(children) > 1
	for i, child := range children {
		followsBlock := mayBreak && i > 0 && blockElements[htmlName(children[i-1])]
		if !xmltree.IsText(child) && (followsBlock || i == 0 && breaksAtEnds) {
			w.write("\n")
		}
		w.htmlNode(child, n)
	}
	if breaksAtEnds && !xmltree.IsText(children[len(children)-1]) {
		w.write("\n")
	}
}

// contentTypeMeta gets its content as it is written.
var contentTypeMeta = &xmltree.Node{Type: xmlquery.ElementNode, Data: "meta", Attr: []xmltree.Attr{
	{Name: xml.Name{Local: "http-equiv"}, Value: "Content-Type"},
	{Name: xml.Name{Local: "content"}},
}}

func isContentType(n *xmltree.Node) bool {
	return isHTML(n, "meta") && slices.ContainsFunc(n.Attr, func(a xmltree.Attr) bool {
		return strings.EqualFold(a.Name.Local, "http-equiv") && strings.EqualFold(a.Value, "Content-Type")
	})
}

func (w *writer) contentType() string { return "text/html; charset=" + w.charsetName() }

var inHTMLValue = &escapes{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;", '"': "&quot;"}

func (w *writer) htmlAttribute(element string, a xmltree.Attr) {
	w.write(" ")
	w.name(xmltree.AttrName(a))
	name := strings.ToLower(a.Name.Local)
	isOfHTML := element != "" && a.NamespaceURI == ""
	if isOfHTML && booleanAttributes[name] && (a.Value == "" || strings.EqualFold(a.Value, name)) {
		return
	}
	value := a.Value
	if isOfHTML && (uriAttributes[name] || element == "a" && name == "name") {
		value = escapeURI(strings.TrimLeft(value, " \t\r\n"))
	}
	quote := `"`
	table := inHTMLValue
	if strings.Contains(value, `"`) && !strings.Contains(value, "'") {
		quote = "'"
		table = inText
	}
	w.write("=", quote)
	// XSLT keeps &{ for the script entities of HTML 4.
	for i, part := range strings.Split(value, "&{") {
		if i > 0 {
			w.write("&{")
		}
		w.escape(part, table)
	}
	w.write(quote)
}

// escapeURI leaves all that is printable in ASCII, but the space and the quote.
func escapeURI(uri string) string {
	var escaped []byte
	for _, c := range []byte(uri) {
		if c <= ' ' || c > '~' || c == '"' {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
