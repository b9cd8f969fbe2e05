package page

import (
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// selector is an XPath expression or a CSS selector.
type selector struct {
	source string
	// asWritten: it steps from a table straight to a row, as the page's source
	// does, and so must not see the tbody that the parser puts between.
	asWritten bool
	// run returns nodes of the tree that it is given, and text nodes of its own.
	run func(p *Page, from *html.Node) []*html.Node
}

var cssChildRow = regexp.MustCompile(`(?i)(^|[^*\s])\s*>\s*tr\b`)

// ParseCSS reads a CSS selector.
func ParseCSS(source string) (Query, error) {
	group, err := cascadia.ParseGroup(source)
	if err != nil {
		return nil, &SyntaxError{0, err.Error()}
	}
	asWritten := cssChildRow.MatchString(source) && !strings.Contains(strings.ToLower(source), "tbody")
	return &selector{source, asWritten, func(p *Page, from *html.Node) (found []*html.Node) {
		for n := range from.Descendants() {
			if !p.proceed() {
				break
			} else if n.Type == html.ElementNode && group.Match(n) {
				found = append(found, n)
			}
		}
		return found
	}}, nil
}

func (s *selector) String() string { return s.source }
func (s *selector) Lists() int     { return 1 }

func (s *selector) find(p *Page, from Match, visit func(Match) bool) *Miss {
	start := from.node
	if start == nil {
		start = p.Root
	}
	var originals map[*html.Node]*html.Node
	if s.asWritten {
		if plain := p.withoutTbody(); plain.copies[start] != nil {
			start, originals = plain.copies[start], plain.originals
		}
	}
	found := s.run(p, start)
	// Nothing in a selector tells an empty list from a page that has changed.
	if len(found) == 0 && from.node == nil {
		return &Miss{Step: s.source}
	}
	for _, n := range found {
		if original := originals[n]; original != nil {
			n = original
		}
		if !visit(Match{Row: 1, node: n}) {
			break
		}
	}
	return nil
}

// plainTree is a copy of a page without the tbody elements that have no attributes.
type plainTree struct {
	copies, originals map[*html.Node]*html.Node
}

func (p *Page) withoutTbody() *plainTree {
	if p.plain == nil {
		p.plain = &plainTree{map[*html.Node]*html.Node{}, map[*html.Node]*html.Node{}}
		p.plain.copy(p.Root, &html.Node{})
		p.plain.copies[p.Root].Parent = nil
	}
	return p.plain
}

func (t *plainTree) copy(n, parent *html.Node) {
	if n.DataAtom != atom.Tbody || len(n.Attr) > 0 {
		clone := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: n.Attr}
		parent.AppendChild(clone)
		t.copies[n], t.originals[clone], parent = clone, n, clone
	}
	for child := range n.ChildNodes() {
		t.copy(child, parent)
	}
}
