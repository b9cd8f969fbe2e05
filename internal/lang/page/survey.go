package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/lang/notation"
)

// Table describes a table for somebody who is writing a definition.
type Table struct {
	Reference string
	Rows      int
	// Records, unless empty, selects the rows of data, and the references of Columns start at one of them.
	Records string
	// Columns are the values of a table with no Records if it sets labels beside values. A
	// table with neither only arranges the page.
	Columns []Column
}

// Column describes a column of a table, or one value that has a label.
type Column struct {
	Reference, Heading, Sample string
	notation.Proposal
}

// surveyed is a table while it is looked at.
type surveyed struct {
	Table
	node   *html.Node
	number int
	rows   [][]*html.Node // the cells of each
}

// Tables describes the tables of the page, in its order.
func (p *Page) Tables() (tables []Table) {
	all := p.elements(atom.Table)
	holders := map[*html.Node]bool{} // the nodes that have a table inside
	for _, n := range all {
		for outer := n.Parent; outer != nil && !holders[outer]; outer = outer.Parent {
			holders[outer] = true
		}
	}

	for i, n := range all {
		t := surveyed{Table: Table{Reference: fmt.Sprintf("doc.table[%d]", i)}, node: n, number: i + 1}
		isLayout := false
		for row := range p.grid(n) {
			cells := cellsOf(row)
			t.rows = append(t.rows, cells)
			// A grid keeps its pager in a table of its own.
			isLayout = isLayout || holders[row] && !p.isPager(cells)
		}
		t.Rows = len(t.rows)
		if !isLayout && t.Rows > 1 && !p.findLabels(&t) {
			p.findColumns(&t)
		}
		tables = append(tables, t.Table)
	}
	return tables
}

// wildcards matches what must be escaped in a quoted pattern.
var wildcards = regexp.MustCompile(`[*?%'\\]`)

func quoted(text string) string { return "['" + wildcards.ReplaceAllString(text, `\$0`) + "']" }

// findColumns guesses a table's headings and its rows of data.
func (p *Page) findColumns(t *surveyed) {
	// Rows of one cell above the rest are a caption.
	first := slices.IndexFunc(t.rows, func(cells []*html.Node) bool { return len(cells) > 1 && !p.isPager(cells) })
	if first < 0 {
		return
	}
	var headings []string
	start := first
	if first+1 < len(t.rows) && (p.medium == mediumCSV || p.isHeadingRow(t.rows[first], t.rows[first+1])) {
		headings = p.texts(t.rows[first])
		start++
		for start+1 < len(t.rows) && isMarkedAsHeadings(t.rows[start]) {
			start++
		}
	}
	data := slices.DeleteFunc(slices.Clone(t.rows[start:]), p.isNoRecord)
	if len(data) == 0 {
		return
	}

	// The widest row, as the first may only head a section.
	widest := slices.MaxFunc(data, func(a, b []*html.Node) int { return len(a) - len(b) })
	isAligned := len(headings) == len(widest) && start == first+1
	readsByHeading := false
	for i, sample := range p.texts(widest) {
		c := Column{Reference: fmt.Sprintf("td|th[%d]", i), Sample: sample}
		if isAligned {
			c.Heading = headings[i]
		}
		// By its heading, a column is still found when the site adds another. The heading
		// must be a cell that findHeading looks at.
		isDistinct := c.Heading != "" && slices.Index(headings, c.Heading) == i
		if isDistinct && (first == 0 || t.rows[first][i].DataAtom == atom.Th) {
			c.Reference = "column" + quoted(c.Heading)
			readsByHeading = true
		}
		c.Proposal = p.proposeFor(c.Reference, data)
		t.Columns = append(t.Columns, c)
	}
	t.Records = p.recordsOf(t, start, len(widest), readsByHeading)
}

func (p *Page) isNoRecord(cells []*html.Node) bool {
	return len(cells) == 1 && countAttribute(cells[0], "colspan") > 1 || p.isPager(cells)
}

// recordsOf returns a query for the rows from start on that leaves out pagers and the like.
func (p *Page) recordsOf(t *surveyed, start, width int, readsByHeading bool) string {
	mostCells := 0 // of a row that a plain reference would wrongly take
	for _, cells := range t.rows[start:] {
		isSkipped := readsByHeading && len(cells) == 1 && countAttribute(cells[0], "colspan") >= width
		if p.isNoRecord(cells) && !isSkipped {
			mostCells = max(mostCells, len(cells))
		}
	}
	rows := fmt.Sprintf("xpath:((//table)[%d]/*/tr)[position() > %d]", t.number, start)
	switch {
	case mostCells == 0:
		return fmt.Sprintf("%s.tr[%d-end]", t.Reference, start)
	case mostCells < width:
		return fmt.Sprintf("%s[count(td|th) > %d]", rows, mostCells)
	}
	// Only its text tells such a pager from data.
	return rows + "[count(td|th) > 1][not(.//a) or normalize-space(translate(., '0123456789', '')) != '']"
}

// proposeFor returns a type that all the rows' cells fit, at a reference from a row.
func (p *Page) proposeFor(reference string, rows [][]*html.Node) notation.Proposal {
	q, err := parseReference(reference, nil)
	if err != nil {
		return notation.Proposal{}
	}
	var cells []Match
	for _, row := range rows {
		if len(row) == 0 {
			continue
		}
		if m, err := p.First(q, Match{node: row[0].Parent}); err == nil {
			cells = append(cells, m)
		}
	}
	return p.propose(cells...)
}

func (p *Page) propose(cells ...Match) notation.Proposal {
	samples := make([]string, len(cells))
	runsTogether := false
	for i, m := range cells {
		samples[i] = p.Text(m)
		runsTogether = runsTogether || p.RunsTogether(m, samples[i], 0, len(samples[i]))
		// A box that has a value of its own is there to select its row.
		if box := p.soleBox(m); box != nil {
			if !saysOnlyYes(box) {
				return notation.Proposal{}
			}
			samples[i] = strconv.FormatBool(has(box, "checked"))
		}
	}
	proposal := notation.Guess(samples)
	if runsTogether && proposal.Format == "" {
		return notation.Proposal{}
	}
	return proposal
}

func saysOnlyYes(box *html.Node) bool {
	truth, _ := notation.ReadBoolean(attributeOr(box, "value", "on"))
	return truth || has(box, "disabled")
}

func cellsOf(row *html.Node) (cells []*html.Node) {
	for n := range row.ChildNodes() {
		if isCell(n) {
			cells = append(cells, n)
		}
	}
	return cells
}

// isHeadingRow reports whether cells are marked as headings, or are words above numbers.
func (p *Page) isHeadingRow(cells, next []*html.Node) bool {
	if isMarkedAsHeadings(cells) {
		return true
	}
	// A th beside a td heads its row, and not a column.
	return cells[0].DataAtom != atom.Th && !p.hasDigit(cells) && p.hasDigit(next)
}

// isMarkedAsHeadings reports whether the cells are th. The first may be a corner, and so need not be.
func isMarkedAsHeadings(cells []*html.Node) bool {
	isData := func(cell *html.Node) bool { return cell.DataAtom != atom.Th }
	return len(cells) > 1 && !slices.ContainsFunc(cells[1:], isData)
}

func (p *Page) hasDigit(cells []*html.Node) bool {
	return strings.ContainsFunc(strings.Join(p.texts(cells), ""), unicode.IsDigit)
}

func (p *Page) texts(cells []*html.Node) (all []string) {
	for _, cell := range cells {
		all = append(all, finder{page: p}.text(cell))
	}
	return all
}
