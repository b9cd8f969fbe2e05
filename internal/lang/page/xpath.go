package page

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	antchfx "github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"github.com/weft/weft/internal/xml/xpath"
)

var (
	stringLiteral = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	xpathChildRow = regexp.MustCompile(`(^|[^/*]/|[^/]\*/|[\[(|\s]|child::)tr\b`) // x/tr, but not x//tr
	xpathTableRow = regexp.MustCompile(`table(\[[^\]]*\])*[/\[]tr\b`)             // table[2]/tr
	throughAny    = regexp.MustCompile(`table(\[[^\]]*\])*/\*`)                   // table/*, which allows for a tbody
	// beyondAntchfx matches the forms that antchfx/xpath answers wrongly, or in
	// quadratic time: (path)[n], and functions of position or of several paths.
	beyondAntchfx = regexp.MustCompile(`\)\s*\[|\b(position|last|concat)\s*\(`)
)

// noNames binds no prefix, since a page's tree has no namespaces.
var noNames = xpath.Prefixes(func(string) string { return "" })

// ParseXPath reads an XPath 1.0 expression. In a row, a leading / starts at the row.
//
// A plain path is run by antchfx/xpath, straight on the page's tree. Anything else is run
// by package xpath, which needs a mirror of that tree.
func ParseXPath(source string, inRow bool) (Query, error) {
	// Package xpath always checks the syntax: antchfx/xpath ignores trailing tokens and gives no positions.
	compiled, err := xpath.Compile(source, noNames)
	text := strings.TrimSpace(source)
	if err == nil && inRow && len(text) > 1 && text[0] == '/' {
		text = "." + text
		compiled, err = xpath.Compile(text, noNames)
	}
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		return nil, &SyntaxError{Offset: syntax.Offset, Message: syntax.Message}
	}

	s := &selector{source: source, computes: !compiled.MaySelectNodes()}
	shape := stringLiteral.ReplaceAllString(text, "''") // so that no pattern matches inside a string
	if xpathChildRow.MatchString(shape) && !throughAny.MatchString(shape) {
		s.view = viewFor(shape, xpathTableRow)
	}

	plain, err := antchfx.Compile(text)
	isPlain := err == nil && !s.computes && !beyondAntchfx.MatchString(shape)
	s.run = func(p *Page, from *html.Node) ([]*html.Node, error) {
		if isPlain {
			return p.selectNodes(plain, from), nil
		}
		return p.evaluate(compiled, from)
	}
	return s, nil
}

// selectNodes runs a path with antchfx/xpath. That may give nodes out of order or twice,
// so they are sorted and the repeats dropped.
func (p *Page) selectNodes(compiled *antchfx.Expr, from *html.Node) []*html.Node {
	type hit struct {
		node             *html.Node
		attribute, value string
	}
	var hits []hit
	found := compiled.Select(&navigator{NodeNavigator: htmlquery.CreateXPathNavigator(from), page: p})
	for found.MoveNext() {
		at := found.Current().(*navigator)
		h := hit{node: at.Current()}
		if at.NodeType() == antchfx.AttributeNode {
			h.attribute = at.LocalName()
			h.value = at.Value()
		}
		hits = append(hits, h)
	}
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(
			cmp.Compare(p.position(p.original(a.node)), p.position(p.original(b.node))),
			cmp.Compare(a.attribute, b.attribute),
		)
	})
	nodes := make([]*html.Node, 0, len(hits))
	for _, h := range slices.Compact(hits) {
		if h.attribute != "" {
			h.node = looseText(h.value)
		}
		nodes = append(nodes, h.node)
	}
	return nodes
}

// looseText makes a node, outside any tree, for a result that is not one of the page's.
func looseText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func rootOf(n *html.Node) *html.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// navigator stops moving once the page's deadline has passed.
type navigator struct {
	*htmlquery.NodeNavigator
	page *Page
}

func (n *navigator) MoveToChild() bool { return n.page.proceed() && n.NodeNavigator.MoveToChild() }

func (n *navigator) MoveToNext() bool { return n.page.proceed() && n.NodeNavigator.MoveToNext() }

func (n *navigator) MoveToPrevious() bool {
	return n.page.proceed() && n.NodeNavigator.MoveToPrevious()
}

// MoveToRoot goes to the document; htmlquery would go to where the search began.
func (n *navigator) MoveToRoot() {
	n.NodeNavigator = htmlquery.CreateXPathNavigator(rootOf(n.Current()))
}

func (n *navigator) Copy() antchfx.NodeNavigator {
	return &navigator{NodeNavigator: n.NodeNavigator.Copy().(*htmlquery.NodeNavigator), page: n.page}
}

func (n *navigator) MoveTo(other antchfx.NodeNavigator) bool {
	target, is := other.(*navigator)
	if is {
		n.NodeNavigator = target.NodeNavigator.Copy().(*htmlquery.NodeNavigator)
	}
	return is
}
