package page

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"github.com/weft/weft/internal/expr"
)

var (
	stringLiteral = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	xpathChildRow = regexp.MustCompile(`(^|[^/*]/|[^/]\*/|[\[(|\s]|child::)tr\b`)
	nodeTestEnd   = regexp.MustCompile(`(text|node|comment)\s*\(\s*\)`)
	filteredGroup = regexp.MustCompile(`\)\s*\[`)
	nthOfGroup    = regexp.MustCompile(`^\s*\((.*)\)\s*\[\s*([0-9]{1,9}|last\(\))\s*\]\s*(/[^|]*)?$`)
)

// noNames is for expressions that have no variables, prefixes or added functions.
type noNames struct{}

func (noNames) Namespace(string) string                        { return "" }
func (noNames) Variable(string) (int, error)                   { return 0, errors.New("XPATH has no variables") }
func (noNames) Function(string, string) (expr.Extension, bool) { return expr.Extension{}, false }

// ParseXPath reads an XPath 1.0 expression.
func ParseXPath(source string) (Query, error) {
	// antchfx/xpath ignores trailing tokens and gives no positions.
	checked, err := expr.Compile(source, noNames{})
	if syntax, is := errors.AsType[*expr.SyntaxError](err); is {
		return nil, &SyntaxError{syntax.Offset, syntax.Message}
	}
	if _, err := xpath.Compile(source); err != nil {
		return nil, &SyntaxError{0, err.Error()}
	}
	blank := func(text string) string { return strings.Repeat("_", len(text)) }
	outline := nodeTestEnd.ReplaceAllStringFunc(stringLiteral.ReplaceAllStringFunc(source, blank), blank)
	s := &selector{source: source, asWritten: xpathChildRow.MatchString(outline) && !strings.Contains(outline, "tbody")}

	// antchfx/xpath miscounts (path)[n] when matches nest, so it is counted here.
	groups, nth := filteredGroup.FindAllStringIndex(outline, -1), nthOfGroup.FindStringSubmatchIndex(outline)
	switch {
	case len(groups) == 1 && nth != nil:
		if s.run, err = selectNth(source, nth); err == nil {
			return s, nil
		}
		fallthrough
	case len(groups) > 0:
		return nil, &SyntaxError{groups[0][0], "a predicate after brackets is supported only as (path)[n] or (path)[last()] at the start"}
	case checked.MaySelectNodes():
		s.run, err = selectNodes(source)
	default:
		s.run = func(p *Page, from *html.Node) []*html.Node { return evaluate(p, from, source) }
	}
	return s, err
}

type selection = func(p *Page, from *html.Node) []*html.Node

func selectNth(source string, at []int) (selection, error) {
	if _, err := expr.Compile(source[at[2]:at[3]], noNames{}); err != nil {
		return nil, err
	}
	group, err := selectNodes(source[at[2]:at[3]])
	if err != nil {
		return nil, err
	}
	rest := func(_ *Page, n *html.Node) []*html.Node { return []*html.Node{n} }
	if at[6] >= 0 {
		rest, err = selectNodes("." + source[at[6]:])
	}
	return func(p *Page, from *html.Node) []*html.Node {
		all := group(p, from)
		n, notNumber := strconv.Atoi(source[at[4]:at[5]])
		if notNumber != nil {
			n = len(all)
		}
		if n < 1 || n > len(all) {
			return nil
		}
		return rest(p, all[n-1])
	}, err
}

func selectNodes(source string) (selection, error) {
	compiled, err := xpath.Compile(source)
	return func(p *Page, from *html.Node) []*html.Node {
		type hit struct {
			node             *html.Node
			attribute, value string
		}
		var hits []hit
		for found := compiled.Select(navigate(p, from)); found.MoveNext(); {
			at := found.Current().(*navigator)
			h := hit{node: at.Current()}
			if at.NodeType() == xpath.AttributeNode {
				h.attribute, h.value = at.LocalName(), at.Value()
			}
			hits = append(hits, h)
		}
		if len(hits) > 1 {
			slices.SortStableFunc(hits, func(a, b hit) int {
				return cmp.Or(cmp.Compare(p.placeOf(a.node), p.placeOf(b.node)), cmp.Compare(a.attribute, b.attribute))
			})
		}
		nodes := make([]*html.Node, 0, len(hits))
		for _, h := range slices.Compact(hits) {
			if h.attribute != "" {
				h.node = &html.Node{Type: html.TextNode, Data: h.value}
			}
			nodes = append(nodes, h.node)
		}
		return nodes
	}, err
}

// placeOf is position, also for a node of the copy without tbody.
func (p *Page) placeOf(n *html.Node) int {
	if p.plain != nil && p.plain.originals[n] != nil {
		n = p.plain.originals[n]
	}
	return p.position(n)
}

// evaluate compiles afresh, because Evaluate keeps state in the expression.
func evaluate(p *Page, from *html.Node, source string) []*html.Node {
	var text string
	switch value := xpath.MustCompile(source).Evaluate(navigate(p, from)).(type) {
	case string:
		text = value
	case float64:
		text = expr.Number(value).String()
	case bool:
		text = strconv.FormatBool(value)
	}
	if text == "" || text == "NaN" { // how XPath reports that a path inside it missed
		return nil
	}
	return []*html.Node{{Type: html.TextNode, Data: text}}
}

// navigator stops moving once the page's deadline has passed.
type navigator struct {
	*htmlquery.NodeNavigator
	page *Page
}

func navigate(p *Page, from *html.Node) *navigator {
	return &navigator{htmlquery.CreateXPathNavigator(from), p}
}

func (n *navigator) MoveToChild() bool { return n.page.proceed() && n.NodeNavigator.MoveToChild() }
func (n *navigator) MoveToNext() bool  { return n.page.proceed() && n.NodeNavigator.MoveToNext() }
func (n *navigator) MoveToPrevious() bool {
	return n.page.proceed() && n.NodeNavigator.MoveToPrevious()
}

func (n *navigator) Copy() xpath.NodeNavigator {
	return &navigator{n.NodeNavigator.Copy().(*htmlquery.NodeNavigator), n.page}
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	target, is := other.(*navigator)
	return is && n.NodeNavigator.MoveTo(target.NodeNavigator)
}
