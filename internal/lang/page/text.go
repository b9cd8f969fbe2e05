package page

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isUnseen reports whether a browser shows none of n's text.
func isUnseen(n *html.Node) bool {
	return n.DataAtom == atom.Script || n.DataAtom == atom.Style || n.DataAtom == atom.Template ||
		n.DataAtom == atom.Iframe || n.DataAtom == atom.Noframes || n.DataAtom == atom.Noembed
}

// display finds each display property in an inline style.
var display = regexp.MustCompile(`(?i)(?:^|;)\s*display\s*:\s*([\w-]+)`)

// isHidden reports whether an element's own attributes hide it. Style sheets are not applied.
func isHidden(n *html.Node) bool {
	if len(n.Attr) == 0 {
		return false
	}
	// The last one counts, and overrides the hidden attribute.
	if style, given := attribute(n, "style"); given {
		if found := display.FindAllStringSubmatch(style, -1); found != nil {
			return strings.EqualFold(found[len(found)-1][1], "none")
		}
	}
	return has(n, "hidden")
}

// leavesOut reports whether n's text is no part of its ancestors'.
func (p *Page) leavesOut(n *html.Node) bool {
	return isUnseen(n) || p.asBrowser && !p.isXML && isHidden(n)
}

// isPreformatted reports whether a browser keeps the line breaks in n's text.
func isPreformatted(n *html.Node) bool {
	return n.DataAtom == atom.Pre || n.DataAtom == atom.Textarea || n.DataAtom == atom.Xmp ||
		n.DataAtom == atom.Listing || n.DataAtom == atom.Plaintext
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

// isBlock reports whether a browser starts a new line before and after n.
func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2,
		atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Nav, atom.Ol,
		atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Title, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// collapse turns each run of white space, no-break spaces included, into one
// space, and trims the ends.
func collapse(text string) string {
	text = strings.TrimSpace(text)
	for i, r := range text {
		// Most text has only single spaces, and is returned without a copy.
		isSpace := (r <= ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r)
		if isSpace && (r != ' ' || text[i+1] == ' ') {
			return strings.Join(strings.Fields(text), " ")
		}
	}
	return text
}

// layout breaks text into lines where a browser would.
type layout struct {
	finder
	lines []string
	line  strings.Builder
}

// lines returns the text of n as a browser would break it.
func (f finder) lines(n *html.Node) []string {
	if f.page.isWhole(n) && f.page.medium != mediumText {
		return splitLines(f.page.Source)
	}
	l := layout{finder: f}
	preformatted := f.page.isXML
	for outer := n.Parent; outer != nil; outer = outer.Parent {
		preformatted = preformatted || isPreformatted(outer)
	}
	l.add(n, preformatted)
	l.endBlock()
	return l.lines
}

// add lays out n and all that is in it.
func (l *layout) add(n *html.Node, preformatted bool) {
	switch {
	case !l.page.proceed():
		return
	case n.Type == html.TextNode && l.sees(n):
		text := n.Data
		for preformatted && strings.Contains(text, "\n") {
			line, rest, _ := strings.Cut(text, "\n")
			l.line.WriteString(line)
			l.endLine()
			text = rest
		}
		l.line.WriteString(text)
	case n.DataAtom == atom.Br && l.sees(n):
		l.endLine()
	default:
		if isBlock(n) {
			l.endBlock()
			defer l.endBlock()
		} else if isCell(n) {
			l.line.WriteByte('\t')
		}
		for child := n.FirstChild; child != nil; child = child.NextSibling {
			if !l.page.leavesOut(child) {
				l.add(child, preformatted || isPreformatted(n))
			}
		}
	}
}

func (l *layout) endLine() {
	l.lines = append(l.lines, l.line.String())
	l.line.Reset()
}

// endBlock ends the line unless it is blank, so that nested blocks make no empty lines.
func (l *layout) endBlock() {
	if strings.TrimSpace(l.line.String()) != "" {
		l.endLine()
	}
	l.line.Reset()
}

// text returns the visible text of n on one line.
func (f finder) text(n *html.Node) string {
	if f.page.isWhole(n) {
		return collapse(f.page.Source)
	}
	// A cell often holds one text inside a few wrappers, which needs no layout.
	for f.span == nil && n.FirstChild != nil && n.FirstChild == n.LastChild && !f.page.leavesOut(n.FirstChild) {
		n = n.FirstChild
	}
	if n.Type == html.TextNode {
		return collapse(n.Data)
	}
	return collapse(strings.Join(f.lines(n), " "))
}

var anyLineEnd = regexp.MustCompile(`\r\n?|\n`)

func splitLines(text string) []string {
	lines := anyLineEnd.Split(text, -1)
	if last := len(lines) - 1; last >= 0 && lines[last] == "" {
		return lines[:last]
	}
	return lines
}

// rawText returns all the text in n, with its spaces as they are.
func rawText(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode && !isUnseen(inner.Parent) {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}
