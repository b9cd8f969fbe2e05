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

// Table describes one for somebody who is writing a definition.
type Table struct {
	Reference string
	Rows      int
	// FirstRow is the index of the first row of data.
	FirstRow int
	Columns  []Column
	// IsLayout means that it only arranges the page: it holds other tables, or has one row or column.
	IsLayout bool
}

// Column is one of a table. Its reference starts at a row.
type Column struct{ Reference, Heading, Sample string }

// Tables returns those of the page, in its order.
func (p *Page) Tables() (tables []Table) {
	holders := map[*html.Node]bool{}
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
			if t.Rows++; t.Rows <= 32 {
				top = append(top, slices.DeleteFunc(slices.Collect(row.ChildNodes()), func(cell *html.Node) bool { return !isCell(cell) }))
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

func (p *Page) elements(kind atom.Atom) (all []*html.Node) {
	for n := range p.Root.Descendants() {
		if n.DataAtom == kind {
			all = append(all, n)
		}
	}
	return all
}

var wildcards = regexp.MustCompile(`[*?%'\\]`)

func (p *Page) findColumns(t *Table, top [][]*html.Node) {
	// Rows of one cell above the rest are a caption.
	first := slices.IndexFunc(top, func(cells []*html.Node) bool { return len(cells) > 1 })
	if first < 0 {
		return
	}
	texts := func(cells []*html.Node) (all []string) {
		for _, cell := range cells {
			all = append(all, finder{page: p}.text(cell))
		}
		return all
	}
	hasDigit := func(cells []*html.Node) bool {
		return strings.ContainsFunc(strings.Join(texts(cells), ""), unicode.IsDigit)
	}
	isMarked := func(cells []*html.Node) bool {
		return len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(cell *html.Node) bool { return cell.DataAtom != atom.Th })
	}
	var headings []string
	// A th beside a td heads its row, and not a column.
	if t.FirstRow = first; first+1 < len(top) && (isMarked(top[first]) || top[first][0].DataAtom != atom.Th && !hasDigit(top[first]) && hasDigit(top[first+1])) {
		headings, t.FirstRow = texts(top[first]), first+1
	}
	for headings != nil && t.FirstRow+1 < len(top) && isMarked(top[t.FirstRow]) {
		t.FirstRow++
	}
	// The widest row, as the first may only head a section.
	samples := texts(slices.MaxFunc(top[t.FirstRow:], func(a, b []*html.Node) int { return len(a) - len(b) }))
	isAligned := len(headings) == len(samples) && t.FirstRow == first+1
	for i, sample := range samples {
		c := Column{Reference: fmt.Sprintf("td|th[%d]", i), Sample: sample}
		if isAligned {
			c.Heading = headings[i]
		}
		// By its heading, a column is still found when the site adds another.
		if c.Heading != "" && slices.Index(headings, c.Heading) == i && (first == 0 || top[first][i].DataAtom == atom.Th) {
			c.Reference = "column['" + wildcards.ReplaceAllString(c.Heading, `\$0`) + "']"
		}
		t.Columns = append(t.Columns, c)
	}
}

// Form describes one for somebody who is writing a definition.
type Form struct {
	Reference, Method, Action string
	Controls                  []Control
}

// Control is all those of one name in a form.
type Control struct {
	Name, Type string
	// Values are the choices, or else the one that it starts with.
	Values []string
}

// Forms returns those of the page, in its order.
func (p *Page) Forms() (forms []Form, err error) {
	own, err := p.withOwners()
	if err != nil {
		return nil, err
	}
	for i, n := range own.elements(atom.Form) {
		form := Form{fmt.Sprintf("doc.form[%d]", i), strings.ToUpper(attributeOr(n, "method", "get")), attributeOr(n, "action", ""), nil}
		for _, control := range own.controlsOf(n) {
			c := Control{Name: attributeOr(control, "name", ""), Type: inputType(control)}
			if c.Name == "" {
				continue
			}
			for option := range control.Descendants() {
				if option.DataAtom == atom.Option {
					c.Values = append(c.Values, finder{page: own}.value(option))
				}
			}
			if control.DataAtom != atom.Select {
				c.Values = []string{finder{page: own}.value(control)}
			}
			if same := slices.IndexFunc(form.Controls, func(other Control) bool { return other.Name == c.Name }); same >= 0 {
				form.Controls[same].Values = append(form.Controls[same].Values, c.Values...)
			} else {
				form.Controls = append(form.Controls, c)
			}
		}
		forms = append(forms, form)
	}
	return forms, nil
}
