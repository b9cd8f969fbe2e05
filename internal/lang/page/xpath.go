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
	xpathChildRow = regexp.MustCompile(`(^|[^/*]/|[^/]\*/|[\[(|\s]|child::)tr\b`)
	xpathTableRow = regexp.MustCompile(`table(\[[^\]]*\])*[/\[]tr\b`)
	throughAny    = regexp.MustCompile(`table(\[[^\]]*\])*/\*`)
	// beyondAntchfx matches the forms that antchfx/xpath answers wrongly, or in
	// quadratic time: (path)[n], and functions of position or of several paths.
	beyondAntchfx = regexp.MustCompile(`\)\s*\[|\b(position|last|concat)\s*\(`)
)

var noNames = xpath.Prefixes(func(string) string { return "" })

// ParseXPath reads an XPath 1.0 expression. In a row, a leading / starts at the row.
func ParseXPath(source string, inRow bool) (Query, error) {
	// antchfx/xpath ignores trailing tokens and gives no positions.
	compiled, err := xpath.Compile(source, noNames)
	text := strings.TrimSpace(source)
	if err == nil && inRow && len(text) > 1 && text[0] == '/' {
		text = "." + text
		compiled, err = xpath.Compile(text, noNames)
	}
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		return nil, &SyntaxError{syntax.Offset, syntax.Message}
	}
	outline := stringLiteral.ReplaceAllString(text, "''")
	s := &selector{source: source, computes: !compiled.MaySelectNodes()}
	if xpathChildRow.MatchString(outline) && !throughAny.MatchString(outline) {
		s.view = viewFor(outline, xpathTableRow)
	}
	if plain, err := antchfx.Compile(text); err == nil && !s.computes && !beyondAntchfx.MatchString(outline) {
		s.run = func(p *Page, from *html.Node) ([]*html.Node, error) { return p.selectNodes(plain, from), nil }
	} else {
		s.run = func(p *Page, from *html.Node) ([]*html.Node, error) { return p.evaluate(compiled, from) }
	}
	return s, nil
}

func (p *Page) selectNodes(compiled *antchfx.Expr, from *html.Node) []*html.Node {
	type hit struct {
		node             *html.Node
		attribute, value string
	}
	var hits []hit
	for found := compiled.Select(&navigator{htmlquery.CreateXPathNavigator(from), p}); found.MoveNext(); {
		at := found.Current().(*navigator)
		h := hit{node: at.Current()}
		if at.NodeType() == antchfx.AttributeNode {
			h.attribute, h.value = at.LocalName(), at.Value()
		}
		hits = append(hits, h)
	}
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(p.position(p.original(a.node)), p.position(p.original(b.node))), cmp.Compare(a.attribute, b.attribute))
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
func (n *navigator) MoveToNext() bool  { return n.page.proceed() && n.NodeNavigator.MoveToNext() }
func (n *navigator) MoveToPrevious() bool {
	return n.page.proceed() && n.NodeNavigator.MoveToPrevious()
}

// MoveToRoot goes to the document; htmlquery would go to where the search began.
func (n *navigator) MoveToRoot() {
	n.NodeNavigator = htmlquery.CreateXPathNavigator(rootOf(n.Current()))
}

func (n *navigator) Copy() antchfx.NodeNavigator {
	return &navigator{n.NodeNavigator.Copy().(*htmlquery.NodeNavigator), n.page}
}

func (n *navigator) MoveTo(other antchfx.NodeNavigator) bool {
	target, is := other.(*navigator)
	if is {
		n.NodeNavigator = target.NodeNavigator.Copy().(*htmlquery.NodeNavigator)
	}
	return is
}
