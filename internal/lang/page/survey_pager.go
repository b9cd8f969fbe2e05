package page

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Pager describes how a page leads to the next. The zero value is not at all.
type Pager struct {
	// Next is a reference to click on.
	Next string
	// Field, unless empty, is the one of the query that counts the pages, from From by Step.
	Field      string
	From, Step int
}

var (
	// nextWords are what a link to the next page says, and nextSigns what one without words has.
	nextWords = regexp.MustCompile(`(?i)^\W*(next|older|less recent|weiter|nächste|suivante?|siguiente|volgende)` +
		`( (page|entries|results|records|seite|\d+))?\W*$`)
	nextSigns = regexp.MustCompile(`^[>›»→]$`)
	// pagerText is all that a row of a pager says.
	pagerText = regexp.MustCompile(`(?i)^(\d+|\W|pages?|of|first|last|prev(ious)?|next|go|to|records?|rows?|showing)*$`)
)

// isPager reports whether a row's cells only lead to other pages.
func (p *Page) isPager(cells []*html.Node) bool {
	hasLink := false
	hasWord := false
	for _, cell := range cells {
		text := finder{page: p}.text(cell)
		if len(text) > 500 || !pagerText.MatchString(text) {
			return false
		}
		hasWord = hasWord || nextWords.MatchString(text)
		for n := range cell.Descendants() {
			hasLink = hasLink || n.DataAtom == atom.A || isSubmitButton(n)
		}
	}
	if !hasLink {
		return false
	}
	// A record may be all numbers too, but they do not count up from one.
	texts := p.texts(cells)
	return len(cells) == 1 || hasWord || slices.ContainsFunc(cells, spansColumns) || texts[0] == "1" && texts[1] == "2" && countsUp(texts)
}

func spansColumns(cell *html.Node) bool { return countAttribute(cell, "colspan") > 1 }

func countsUp(texts []string) bool {
	for i, text := range texts {
		if n, err := strconv.Atoi(text); err == nil && n != i+1 {
			return false
		}
	}
	return true
}

// Pager guesses the way to the next page.
func (p *Page) Pager() Pager {
	var bySign, byNumber Pager
	for n := range p.Root.Descendants() {
		if n.DataAtom != atom.A && !isSubmitButton(n) {
			continue
		}
		label := finder{page: p}.text(n)
		reference := n.Data + quoted(label)
		if n.DataAtom == atom.Input {
			label = attributeOr(n, "value", "")
			reference = fmt.Sprintf("css:input[value=%q]", label)
		} else {
			reference = "doc." + reference
		}

		title := attributeOr(n, "title", "")
		switch {
		case slices.Contains(strings.Fields(attributeOr(n, "rel", "")), "next"):
			return Pager{Next: "css:a[rel~=next]"}
		case nextWords.MatchString(label):
			return Pager{Next: reference}
		case nextWords.MatchString(title):
			return Pager{Next: fmt.Sprintf("css:%s[title=%q]", n.Data, title)}
		case nextSigns.MatchString(label) && bySign.Next == "" && (has(n, "href") || has(n, "name")):
			bySign.Next = reference
		case label == "2" && byNumber == Pager{}:
			byNumber = p.pagerOfNumbers(n)
		}
	}
	// A sign alone may as well lead to the last page, which is also why the first one counts.
	return cmp.Or(byNumber, bySign)
}

// afterCurrentPage selects the link that follows the current page's number, in a grid of ASP.NET.
const afterCurrentPage = "xpath://td[span]/following-sibling::td[1]/a[contains(@href, 'Page$')]"

// pagerOfNumbers goes by the link to the second page.
func (p *Page) pagerOfNumbers(second *html.Node) Pager {
	href := attributeOr(second, "href", "")
	if script, _ := scriptIn(href); strings.Contains(script, "Page$2") {
		return Pager{Next: afterCurrentPage}
	}
	target, err := p.Resolve(href)
	if err != nil || target.Path != p.URL.Path {
		return Pager{}
	}

	// The field that counts is the one number that the link changes.
	var found []Pager
	own := p.URL.Query()
	for name, values := range target.Query() {
		n, err := strconv.Atoi(values[0])
		switch {
		case err != nil || n < 1 || own.Get(name) == values[0]:
		case n == 2:
			found = append(found, Pager{Field: name, From: 1, Step: 1})
		case n%10 == 1 && n > 1: // the number of a row, from 1
			found = append(found, Pager{Field: name, From: 1, Step: n - 1})
		default:
			found = append(found, Pager{Field: name, From: 0, Step: n})
		}
	}
	if len(found) != 1 {
		return Pager{}
	}
	return found[0]
}
