package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/lang/notation"
)

// findLabels describes a table whose rows each have a label and a value, or two such pairs.
// It reports whether the table is one.
func (p *Page) findLabels(t *surveyed) bool {
	var labels, values []*html.Node
	for _, cells := range t.rows {
		if len(cells) == 1 { // a title
			continue
		}
		if len(cells) != 2 && len(cells) != 4 {
			return false
		}
		for pair := range slices.Chunk(cells, 2) {
			labels = append(labels, pair[0])
			values = append(values, pair[1])
		}
	}
	if len(labels) < 2 || !p.areLabels(labels, values) {
		return false
	}

	for i, label := range p.texts(labels) {
		// A table that lays out a form has its values among the form's.
		if label == "" || holdsField(values[i]) {
			continue
		}
		value := Match{node: values[i]}
		t.Columns = append(t.Columns, Column{
			Reference: t.Reference + "." + labels[i].Data + quoted(label) + ".@1",
			Heading:   label,
			Sample:    p.Text(value),
			Proposal:  p.propose(value),
		})
	}
	return true
}

// areLabels reports whether the first cells of some pairs say what the second are.
func (p *Page) areLabels(labels, values []*html.Node) bool {
	if p.medium == mediumCSV || slices.ContainsFunc(values, func(n *html.Node) bool { return n.DataAtom == atom.Th }) {
		return false
	}
	texts := p.texts(labels)
	isMarked := true
	seen := map[string]bool{}
	for i, text := range texts {
		if text != "" && seen[text] {
			return false
		}
		seen[text] = true
		isMarked = isMarked && (text == "" || labels[i].DataAtom == atom.Th || strings.HasSuffix(text, ":") || isBold(labels[i]))
	}
	startsWithHeadings := isBold(labels[0]) && isBold(values[0])
	if isMarked && !startsWithHeadings {
		return true
	}

	// Under a heading, the values of a column are of one type. Those beside labels are of several.
	if len(labels) > mostUnmarkedLabels || p.hasDigit(labels) {
		return false
	}
	below := p.texts(values[1:])
	counts := map[string]int{}
	for _, text := range below {
		kind := strings.Replace(notation.Guess([]string{text}).Type, "Integer", "Decimal", 1)
		counts[kind]++
		if kind != "" && 2*counts[kind] > len(below) {
			return false
		}
	}
	return len(counts) > 1 && notation.Guess(below).Type == ""
}

// mostUnmarkedLabels is the length past which a table of two plain columns is taken for a list.
const mostUnmarkedLabels = 30

// isBold reports whether a cell starts with bold text or a label.
func isBold(cell *html.Node) bool {
	for n := range cell.Descendants() {
		if n.DataAtom == atom.B || n.DataAtom == atom.Strong || n.DataAtom == atom.Label {
			return true
		}
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			break
		}
	}
	return false
}

// holdsField reports whether a cell has a control that a person could change.
func holdsField(cell *html.Node) bool {
	for n := range cell.Descendants() {
		if isControl(n.DataAtom) && inputType(n) != "hidden" && !isDisabled(n) {
			return true
		}
	}
	return false
}
