package page

import (
	"errors"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// selector is an XPath expression or a CSS selector.
type selector struct {
	source   string
	view     view
	computes bool // a string, number or boolean
	// readsWhole means that it names no element but html and body.
	readsWhole bool
	// run returns nodes of the tree that it is given, and loose text nodes.
	run func(p *Page, from *html.Node) ([]*html.Node, error)
}

// view is the tree that a selector runs on. One that steps straight to a row was
// written from the page's source, which lacks the tbody that the parser adds.
type view int

const (
	asParsed view = iota
	// withoutBareTbody keeps those with attributes, which "#rows > tr" may mean.
	withoutBareTbody
	withoutTbody
)

// viewFor picks the view for a query that steps to a child row. tableToRow matches
// one that goes there straight from a table.
func viewFor(query string, tableToRow *regexp.Regexp) view {
	switch {
	case strings.Contains(query, "tbody"):
		return asParsed
	case tableToRow.MatchString(query):
		return withoutTbody
	}
	return withoutBareTbody
}

var (
	cssWhole    = regexp.MustCompile(`^(?i)(html|body|[\s>])+$`)
	cssChildRow = regexp.MustCompile(`(^|[^*\s])\s*>\s*tr\b`)             // #rows > tr
	cssTableRow = regexp.MustCompile(`(^|[\s>,])table[^\s>]*\s*>\s*tr\b`) // table.parts > tr
)

// selectorPrefix says that what follows is no object reference.
var selectorPrefix = regexp.MustCompile(`^(?i)\s*(css|xpath):`)

// ParseQuery reads an object reference, or a selector that has css: or xpath: before it. The
// regions are by their names in lower case, and inRow is as for [ParseXPath].
func ParseQuery(source string, regions map[string]*Region, inRow bool) (q Query, err error) {
	prefix := selectorPrefix.FindStringSubmatch(source)
	if prefix == nil {
		return parseReference(source, regions)
	}
	rest := source[len(prefix[0]):]
	if strings.EqualFold(prefix[1], "css") {
		q, err = ParseCSS(rest)
	} else {
		q, err = ParseXPath(rest, inRow)
	}
	if syntax, is := errors.AsType[*SyntaxError](err); is {
		syntax.Offset += len(prefix[0])
	}
	return q, err
}

// ParseCSS reads a CSS selector.
func ParseCSS(source string) (Query, error) {
	group, err := cascadia.ParseGroup(source)
	if err != nil {
		return nil, &SyntaxError{Message: err.Error()}
	}
	s := &selector{source: source, readsWhole: cssWhole.MatchString(source)}
	compiled := compileCSS(source, group)
	s.run = func(p *Page, from *html.Node) ([]*html.Node, error) {
		return p.selectCSS(compiled, from), nil
	}
	if lower := strings.ToLower(source); cssChildRow.MatchString(lower) {
		s.view = viewFor(lower, cssTableRow)
	}
	return s, nil
}

// selectCSS walks the tree itself, since cascadia's own walk cannot be stopped at a deadline.
func (p *Page) selectCSS(m matcher, from *html.Node) (found []*html.Node) {
	for n := range from.Descendants() {
		if !p.proceed() {
			break
		}
		if n.Type == html.ElementNode && m.match(p, n) {
			found = append(found, n)
		}
	}
	return found
}

func (s *selector) String() string { return s.source }

func (s *selector) Lists() int { return 1 }

// find runs the selector on its view, and gives the matches as the page's own nodes.
func (s *selector) find(p *Page, from Match, visit func(Match) bool) error {
	start := from.node
	if start == nil {
		start = p.Root
	}
	if s.readsWhole && from.node == nil {
		start = p.wholeText()
	}
	if s.view != asParsed && p.copies(s.view)[start] != nil {
		start = p.copies(s.view)[start]
	}
	found, err := s.run(p, start)
	// Nothing in a selector tells an empty list from a page that has changed.
	if err == nil && len(found) == 0 && from.node == nil {
		return &Miss{Step: s.source}
	}
	for _, n := range found {
		isFalse := s.computes && (n.Data == "false" || n.Data == "0")
		if !visit(Match{Row: 1, node: p.original(n), False: isFalse}) {
			break
		}
	}
	return err
}

// copies returns each node's counterpart in a view.
func (p *Page) copies(v view) map[*html.Node]*html.Node {
	if p.views[v] == nil {
		p.views[v] = map[*html.Node]*html.Node{}
		if p.originals == nil {
			p.originals = map[*html.Node]*html.Node{}
		}
		p.copy(v, p.Root, &html.Node{})
		p.views[v][p.Root].Parent = nil // the parent above was only there to be appended to
	}
	return p.views[v]
}

// copy adds n to a view under parent. The children of a tbody that is left out take its place.
func (p *Page) copy(v view, n, parent *html.Node) {
	kept := n.DataAtom != atom.Tbody || v == withoutBareTbody && len(n.Attr) > 0
	if kept {
		clone := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: n.Attr}
		parent.AppendChild(clone)
		p.views[v][n] = clone
		p.originals[clone] = n
		parent = clone
	}
	for child := range n.ChildNodes() {
		p.copy(v, child, parent)
	}
}

// original returns the page's own node for one of a view, and any other node as it is.
func (p *Page) original(n *html.Node) *html.Node {
	if original := p.originals[n]; original != nil {
		return original
	}
	return n
}
