package page

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
	// namesNothing matches the words of an expression that pick no part out of a page.
	namesNothing = regexp.MustCompile(`[\w-]+\s*\(|\b(html|body|and|or)\b`)
	// beyondAntchfx matches the forms that antchfx/xpath cannot be trusted with:
	// (path)[n], and functions of position or of several paths.
	beyondAntchfx = regexp.MustCompile(`\)\s*\[|\b(position|last|concat)\s*\(`)
	// onlyAntchfx matches the forms to which package xpath would give another meaning.
	onlyAntchfx = regexp.MustCompile(`\breplace\s*\(|\bxmlns\b`)
)

// noNames binds no prefix, since a page's tree has no namespaces.
var noNames = xpath.Prefixes(func(string) string { return "" })

// ParseXPath reads an XPath 1.0 expression. In a row, a leading / starts at the row.
//
// A simple path is run by antchfx/xpath, straight on the page's tree. Anything else is run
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
	s.readsWhole = !strings.ContainsFunc(namesNothing.ReplaceAllString(shape, ""), func(r rune) bool { return unicode.IsLetter(r) || r == '*' })
	if xpathChildRow.MatchString(shape) && !throughAny.MatchString(shape) {
		s.view = viewFor(shape, xpathTableRow)
	}

	plain, err := antchfx.Compile(text)
	switch {
	case err != nil || s.computes || beyondAntchfx.MatchString(shape):
		s.run = func(p *Page, from *html.Node) ([]*html.Node, error) { return p.evaluate(compiled, from) }
	case isSimplePath(shape), onlyAntchfx.MatchString(shape):
		s.run = func(p *Page, from *html.Node) ([]*html.Node, error) { return p.selectNodes(plain, from), nil }
	default:
		lenient := compiled.Lenient()
		s.run = func(p *Page, from *html.Node) ([]*html.Node, error) { return p.selectLikeAntchfx(lenient, plain, from) }
	}
	return s, nil
}

const (
	namePattern = `[A-Za-z_][\w-]*`
	testPattern = `(` + namePattern + `|\*|text\(\))`
)

var (
	// filteredStep is td, @href or td[@class='x'].
	filteredStep = regexp.MustCompile(`^@?` + testPattern + `(\[(@?` + testPattern + `|\.)( *!?= *'')?\])*$`)
	// numberedStep is td[2].
	numberedStep = regexp.MustCompile(`^` + testPattern + `\[\d+\]$`)
)

// isSimplePath reports whether antchfx/xpath is sure to take linear time over a path, even
// in each row of a record. Its strings must have been emptied.
//
// To put nodes in order, that library counts the earlier siblings of each. It does so for a union,
// and for a number or a call in a predicate, unless the step starts from one node. Nor does it
// share work between the rows, so a path must stay below its own.
func isSimplePath(shape string) bool {
	if strings.Count(shape, "//") > 1 {
		return false
	}
	fromOne := true
	for step := range strings.SplitSeq(shape, "/") {
		switch {
		case step == ".", fromOne && numberedStep.MatchString(step):
		case step == "", filteredStep.MatchString(step):
			fromOne = false
		default:
			return false
		}
	}
	return true
}

// selectLikeAntchfx gives what selectNodes does, in linear time if there is memory for a mirror.
func (p *Page) selectLikeAntchfx(x *xpath.Expr, plain *antchfx.Expr, from *html.Node) ([]*html.Node, error) {
	m, err := p.exactMirror(rootOf(from))
	if err != nil {
		return nil, err
	}
	if m == nil {
		return p.selectNodes(plain, from), nil
	}
	value, err := p.evaluateIn(m, x, m.images[from])
	if err != nil {
		return nil, err
	}
	nodes, _ := value.(xpath.NodeSet)
	hits := make([]hit, len(nodes))
	hasAttributes := false
	for i, n := range nodes {
		hits[i].node = m.originals[n]
		if owner, name, is := n.Attribute(); is {
			hits[i] = hit{node: m.originals[owner], attribute: name.Local, value: n.String()}
			hasAttributes = true
		}
	}
	if hasAttributes {
		p.sortHits(hits)
	}
	return p.nodesOf(hits), nil
}

// hit is a node that a path has selected, or one of that node's attributes.
type hit struct {
	node             *html.Node
	attribute, value string
}

// selectNodes runs a path with antchfx/xpath, which may give nodes out of order or twice.
func (p *Page) selectNodes(compiled *antchfx.Expr, from *html.Node) []*html.Node {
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
	p.sortHits(hits)
	return p.nodesOf(hits)
}

// sortHits puts hits in document order, and an element's attributes in the order of their names.
func (p *Page) sortHits(hits []hit) {
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(
			cmp.Compare(p.position(p.original(a.node)), p.position(p.original(b.node))),
			cmp.Compare(a.attribute, b.attribute),
		)
	})
}

// nodesOf drops repeats from sorted hits, and makes each attribute loose text.
func (p *Page) nodesOf(hits []hit) []*html.Node {
	nodes := make([]*html.Node, 0, len(hits))
	for _, h := range slices.Compact(hits) {
		if h.attribute != "" {
			h.node = p.looseAttribute(h.node, h.attribute, h.value)
		}
		nodes = append(nodes, h.node)
	}
	return nodes
}

// looseText makes a node, outside any tree, for a result that is not one of the page's.
func looseText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// looseAttribute is looseText for an attribute. It remembers whose an href is, as a click goes by the whole link.
func (p *Page) looseAttribute(owner *html.Node, name, value string) *html.Node {
	n := looseText(value)
	if name == "href" && owner != nil && !p.isXML {
		if p.hrefOwners == nil {
			p.hrefOwners = map[*html.Node]*html.Node{}
		}
		p.hrefOwners[n] = p.original(owner)
	}
	return n
}

func rootOf(n *html.Node) *html.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}
