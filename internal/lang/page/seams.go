package page

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// RunsTogether reports whether a part of a match's text has digits side by side that the page
// sets apart, as in 12<sup>50</sup> or 1<br>200. The part is text[from:to].
func (p *Page) RunsTogether(m Match, text string, from, to int) bool {
	isOwnText := m.property == "text" || m.isValue() && !isControl(m.node.DataAtom)
	if !isOwnText || p.isWhole(m.node) || isOneLine(m.node) {
		return false
	}
	s := seams{finder: finder{page: p, span: m.span}}
	s.add(m.node, false)

	// Counting digits finds the place in the text, whatever was done to its spaces.
	first := countDigits(text[:from])
	last := first + countDigits(text[from:to])
	return slices.ContainsFunc(s.found, func(digitsBefore int) bool { return digitsBefore > first && digitsBefore < last })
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

	// These describe what has come since the last digit.
	afterDigit bool // nothing but spaces and markup
	parted     bool // markup that parts digits by itself
	closed     bool // the end of some emphasis
}

// isEmphasis reports whether an element may mark a part of one number, as a search does with what it has found.
func isEmphasis(n *html.Node) bool {
	switch n.DataAtom {
	case atom.B, atom.Strong, atom.I, atom.Em, atom.U, atom.Mark, atom.Wbr:
		return true
	}
	return false
}

func (s *seams) add(n *html.Node, preformatted bool) {
	switch {
	case !s.page.proceed():
	case n.Type == html.TextNode && s.sees(n):
		s.addText(n.Data, preformatted)
	case n.Type == html.ElementNode, n.Type == html.DocumentNode:
		// Two runs of emphasis side by side are two numbers.
		s.parted = s.parted || !isEmphasis(n) || s.closed
		for child := range n.ChildNodes() {
			if !s.page.leavesOut(child) {
				s.add(child, preformatted || isPreformatted(n))
			}
		}
		s.parted = s.parted || !isEmphasis(n)
		s.closed = n.FirstChild != nil
	}
}

func (s *seams) addText(text string, preformatted bool) {
	for _, r := range text {
		switch {
		case isDigit(r):
			if s.afterDigit && s.parted {
				s.found = append(s.found, s.digits)
			}
			s.digits++
			s.afterDigit = true
			s.parted = false
			s.closed = false
		case r == '\n' && preformatted:
			s.parted = true
		case !unicode.IsSpace(r):
			s.afterDigit = false
		}
	}
}
