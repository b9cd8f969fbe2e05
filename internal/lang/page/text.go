package page

import (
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
			if !isUnseen(child) {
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
	// A cell often holds one text inside a few wrappers, which needs no layout.
	for f.span == nil && n.FirstChild != nil && n.FirstChild == n.LastChild && !isUnseen(n.FirstChild) {
		n = n.FirstChild
	}
	if n.Type == html.TextNode {
		return collapse(n.Data)
	}
	return collapse(strings.Join(f.lines(n), " "))
}

// value is what a control would submit, and the text of anything else.
func (f finder) value(n *html.Node) string {
	switch n.DataAtom {
	case atom.Input:
		if kind := inputType(n); kind == "checkbox" || kind == "radio" {
			return attributeOr(n, "value", "on")
		}
		return attributeOr(n, "value", "")
	case atom.Textarea:
		if n.FirstChild == nil {
			return ""
		}
		return n.FirstChild.Data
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
func (f finder) property(n *html.Node, name string) (value string, found bool) {
	switch name {
	case "":
		return f.value(n), true
	case "text":
		return f.text(n), true
	case "value":
		if f.page.isXML && has(n, name) {
			break // to the attribute
		}
		return f.value(n), true
	case "source":
		if n.Type == html.TextNode {
			return n.Data, true
		}
		var markup strings.Builder
		err := html.Render(&markup, n)
		return markup.String(), err == nil
	}
	value, found = attribute(n, name)
	if found && (name == "href" || name == "src") {
		if absolute, err := f.page.Resolve(value); err == nil {
			absolute.User = nil // a password in the page's URL must not reach the reply
			value = absolute.String()
		}
	}
	return value, found
}
