package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Table describes a table for somebody who is writing a definition.
type Table struct {
	Reference string
	Rows      int
	// FirstRow is the index of the first row of data.
	FirstRow int
	Columns  []Column
	// IsLayout means that it only arranges the page: it holds other tables, or has one row or column.
	IsLayout bool
}

// Column describes a column of a table. Its reference starts at a row.
type Column struct{ Reference, Heading, Sample string }

// sampleRows is how many of a table's rows are looked at to find its columns.
const sampleRows = 32

// Tables describes the tables of the page, in its order.
func (p *Page) Tables() (tables []Table) {
	holders := map[*html.Node]bool{} // the nodes that have a table inside
	all := p.elements(atom.Table)
	for _, n := range all {
		for outer := n.Parent; outer != nil && !holders[outer]; outer = outer.Parent {
			holders[outer] = true
		}
	}
	for i, n := range all {
		t := Table{Reference: fmt.Sprintf("doc.table[%d]", i)}
		var top [][]*html.Node // the cells of its first rows
		for row := range p.grid(n) {
			t.Rows++
			if t.Rows <= sampleRows {
				top = append(top, cellsOf(row))
			}
		}
		if !holders[n] {
			p.findColumns(&t, top)
		}
		t.IsLayout = len(t.Columns) < 2 || t.Rows < 2
		tables = append(tables, t)
	}
	return tables
}

func cellsOf(row *html.Node) (cells []*html.Node) {
	for n := range row.ChildNodes() {
		if isCell(n) {
			cells = append(cells, n)
		}
	}
	return cells
}

func (p *Page) elements(kind atom.Atom) (all []*html.Node) {
	for n := range p.Root.Descendants() {
		if n.DataAtom == kind {
			all = append(all, n)
		}
	}
	return all
}

// wildcards matches what must be escaped in a quoted pattern.
var wildcards = regexp.MustCompile(`[*?%'\\]`)

// findColumns guesses a table's headings and its first row of data from its top rows.
func (p *Page) findColumns(t *Table, top [][]*html.Node) {
	// Rows of one cell above the rest are a caption.
	first := slices.IndexFunc(top, func(cells []*html.Node) bool { return len(cells) > 1 })
	if first < 0 {
		return
	}
	var headings []string
	t.FirstRow = first
	if first+1 < len(top) && p.isHeadingRow(top[first], top[first+1]) {
		headings = p.texts(top[first])
		t.FirstRow++
		for t.FirstRow+1 < len(top) && isMarkedAsHeadings(top[t.FirstRow]) {
			t.FirstRow++
		}
	}

	// The widest row, as the first may only head a section.
	widest := slices.MaxFunc(top[t.FirstRow:], func(a, b []*html.Node) int { return len(a) - len(b) })
	samples := p.texts(widest)
	isAligned := len(headings) == len(samples) && t.FirstRow == first+1
	for i, sample := range samples {
		c := Column{Reference: fmt.Sprintf("td|th[%d]", i), Sample: sample}
		if isAligned {
			c.Heading = headings[i]
		}
		// By its heading, a column is still found when the site adds another. The heading
		// must be a cell that headingIndex looks at.
		isDistinct := c.Heading != "" && slices.Index(headings, c.Heading) == i
		if isDistinct && (first == 0 || top[first][i].DataAtom == atom.Th) {
			c.Reference = "column['" + wildcards.ReplaceAllString(c.Heading, `\$0`) + "']"
		}
		t.Columns = append(t.Columns, c)
	}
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

// Form describes a form for somebody who is writing a definition.
type Form struct {
	Reference, Method, Action string
	Controls                  []Control
}

// Control describes all the controls of one name in a form.
type Control struct {
	Name, Type string
	// Values are the choices, or else the one that it starts with.
	Values []string
}

// Forms describes the forms of the page, in its order.
func (p *Page) Forms() (forms []Form, err error) {
	marked, err := p.withOwners()
	if err != nil {
		return nil, err
	}
	for i, n := range marked.elements(atom.Form) {
		forms = append(forms, Form{
			Reference: fmt.Sprintf("doc.form[%d]", i),
			Method:    strings.ToUpper(attributeOr(n, "method", "get")),
			Action:    attributeOr(n, "action", ""),
			Controls:  marked.describeControls(n),
		})
	}
	return forms, nil
}

func (p *Page) describeControls(form *html.Node) (controls []Control) {
	for _, n := range p.controlsOf(form) {
		name := attributeOr(n, "name", "")
		if name == "" {
			continue
		}
		same := slices.IndexFunc(controls, func(other Control) bool { return other.Name == name })
		if same >= 0 {
			controls[same].Values = append(controls[same].Values, p.choices(n)...)
		} else {
			controls = append(controls, Control{Name: name, Type: inputType(n), Values: p.choices(n)})
		}
	}
	return controls
}

// choices returns the options of a select, and the one value of any other control.
func (p *Page) choices(control *html.Node) (values []string) {
	f := finder{page: p}
	if control.DataAtom != atom.Select {
		return []string{f.value(control)}
	}
	for n := range control.Descendants() {
		if n.DataAtom == atom.Option {
			values = append(values, f.value(n))
		}
	}
	return values
}
