package page

import (
	"fmt"

	"golang.org/x/net/html/atom"
)

// Remarks says, in sentences, why the page may not hold what a browser shows.
func (p *Page) Remarks() (remarks []string) {
	if p.whyBare != nil {
		remarks = append(remarks, "There is nothing to search: "+p.whyBare.Error()+".")
	}
	if len(p.elements(atom.Frameset)) > 0 {
		remarks = append(remarks, "This page is a frameset. What it shows is in its frames.")
	}
	for _, kind := range []atom.Atom{atom.Frame, atom.Iframe} {
		for i, n := range p.elements(kind) {
			if source := attributeOr(n, "src", ""); source != "" {
				remarks = append(remarks, fmt.Sprintf(`FOLLOW="doc.%s[%d]" leads to %s`, kind, i, p.absolute(source)))
			}
		}
	}
	if p.isFilledByScript() {
		remarks = append(remarks, "This page seems to be filled by a script, and Weft runs none. "+
			"Look in a browser's network panel for the address that the script reads, and inspect that.")
	}
	return remarks
}

// littleText is the length under which a page has no more than a title and "Loading".
const littleText = 80

// isFilledByScript reports whether the page has a script, and a table or a body that waits for its content.
func (p *Page) isFilledByScript() bool {
	bodies := p.elements(atom.Body)
	if len(p.elements(atom.Script)) == 0 || len(bodies) == 0 {
		return false
	}
	for _, table := range p.elements(atom.Table) {
		hasData := false
		for row := range p.grid(table) {
			hasData = hasData || row.Parent.DataAtom != atom.Thead && !isMarkedAsHeadings(cellsOf(row))
		}
		if !hasData {
			return true
		}
	}

	length := len(finder{page: p}.text(bodies[0]))
	for _, fallback := range p.elements(atom.Noscript) {
		length -= len(finder{page: p}.text(fallback))
	}
	hasContent := len(p.elements(atom.Table))+len(p.elements(atom.Form)) > 0
	return !hasContent && length < littleText
}

// IsFile reports whether the reply is of a kind that only a File can take.
func (p *Page) IsFile() bool { return p.medium == mediumFile }
