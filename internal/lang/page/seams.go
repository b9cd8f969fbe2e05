package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// RunsTogether reports whether a part of a match's text has digits side by side that the page
// sets apart, as in 12<sup>50</sup> or 1<br>200. The part is text[from:to].
func (p *Page) RunsTogether(m Match, text string, from, to int) bool {
	if isOwnText := m.property == "text" || m.isValue() && !isControl(m.node.DataAtom); !isOwnText {
		return false
	}
	found := p.lineSeams[m.node]
	if found == nil {
		found = finder{page: p, span: m.span}.seamsIn(m.node)
	}
	if len(found) == 0 {
		return false
	}
	// Counting digits finds the place in the text, whatever was done to its spaces.
	first := countDigits(text[:from])
	last := first + countDigits(text[from:to])
	return slices.ContainsFunc(found, func(digitsBefore int) bool { return digitsBefore > first && digitsBefore < last })
}

// seamsIn returns the number of digits before each place in n where markup parts two.
func (f finder) seamsIn(n *html.Node) []int {
	if f.page.isWhole(n) || isOneLine(n) {
		return nil
	}
	s := seams{finder: f}
	s.add(n, false)
	return s.found
}

// lineNodes returns a node for each line of n. A line has no markup, so its seams are kept beside it.
func (f finder) lineNodes(n *html.Node) (nodes []*html.Node) {
	ahead := f.seamsIn(n)
	digitsBefore := 0
	for _, line := range f.lines(n) {
		node := looseText(line)
		nodes = append(nodes, node)
		digitsAfter := digitsBefore + countDigits(line)
		for ; len(ahead) > 0 && ahead[0] < digitsAfter; ahead = ahead[1:] {
			if ahead[0] > digitsBefore {
				f.page.addLineSeam(node, ahead[0]-digitsBefore)
			}
		}
		digitsBefore = digitsAfter
	}
	return nodes
}

func (p *Page) addLineSeam(line *html.Node, digitsBefore int) {
	if p.lineSeams == nil {
		p.lineSeams = map[*html.Node][]int{}
	}
	p.lineSeams[line] = append(p.lineSeams[line], digitsBefore)
}

// isOneLine reports whether n is a single text inside some wrappers, as most cells are.
func isOneLine(n *html.Node) bool {
	for n.FirstChild != nil && n.FirstChild == n.LastChild {
		n = n.FirstChild
	}
	return n.FirstChild == nil && !strings.Contains(n.Data, "\n")
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func countDigits(text string) (count int) {
	for _, r := range text {
		if isDigit(r) {
			count++
		}
	}
	return count
}

// seams finds the places where markup lies between two digits.
type seams struct {
	finder
	// found has the number of digits before each place.
	found  []int
	digits int
	gap
}

// gap describes what has come since the last digit.
type gap struct {
	afterDigit bool // nothing but spaces and markup
	parted     bool // markup that parts digits by itself
	closed     bool // the end of some emphasis
	// Either of these may lie within a number, but both together part it.
	emphasis, space bool
}

// isEmphasis reports whether an element may mark a part of one number, as a search does with what it has found.
func isEmphasis(n *html.Node) bool {
	switch n.DataAtom {
	case atom.B, atom.Strong, atom.I, atom.Em, atom.U, atom.Mark, atom.Wbr:
		return true
	case atom.Font:
		return !has(n, "size")
	case atom.Span:
		return searchHit.MatchString(attributeOr(n, "class", ""))
	}
	return false
}

var searchHit = regexp.MustCompile(`(?i)hit|highlight|match`)

// isSpacer reports whether an element only styles the space between two groups of digits.
func isSpacer(n *html.Node) bool {
	inner := n.FirstChild
	return n.DataAtom == atom.Span && inner != nil && inner == n.LastChild && inner.Type == html.TextNode && collapse(inner.Data) == ""
}

func (s *seams) add(n *html.Node, preformatted bool) {
	switch {
	case !s.page.proceed(), isSpacer(n):
	case n.Type == html.TextNode && s.sees(n):
		s.addText(n.Data, preformatted)
	case n.Type == html.ElementNode, n.Type == html.DocumentNode:
		// Two runs of emphasis side by side are two numbers.
		s.parted = s.parted || !isEmphasis(n) || s.closed
		s.emphasis = true
		for child := range n.ChildNodes() {
			if !s.page.leavesOut(child) {
				s.add(child, preformatted || isPreformatted(n))
			}
		}
		s.parted = s.parted || !isEmphasis(n)
		s.closed = n.FirstChild != nil
		s.emphasis = true
	}
}

func (s *seams) addText(text string, preformatted bool) {
	for _, r := range text {
		switch {
		case isDigit(r):
			if s.afterDigit && (s.parted || s.emphasis && s.space) {
				s.found = append(s.found, s.digits)
			}
			s.digits++
			s.gap = gap{afterDigit: true}
		case r == '\n' && preformatted:
			s.parted = true
		case unicode.IsSpace(r):
			s.space = true
		default:
			s.afterDigit = false
		}
	}
}
