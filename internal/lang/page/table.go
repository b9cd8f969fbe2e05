package page

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxColumns is HTML's own bound on colspan.
const maxColumns = 1000

// columnKey is a column['...'] step applied to one table.
type columnKey struct {
	table *html.Node
	step  *step
}

// cellBeneath returns a row's cell under a heading, and whether the table has
// such a heading at all.
func (f finder) cellBeneath(row *html.Node, s *step) (cell *html.Node, headed bool) {
	if !isRow(row) {
		return nil, false
	}
	c := f.page.columnOf(row, s)
	return c.cellIn(f.page, row), c.index >= 0
}

func isRow(n *html.Node) bool { return n.DataAtom == atom.Tr && isSection(n.Parent) }

// columnOf returns the column that a step names, in the table of a row.
func (p *Page) columnOf(row *html.Node, s *step) *column {
	key := columnKey{table: row.Parent.Parent, step: s}
	if p.lastColumn != nil && p.lastColumn.key == key {
		return p.lastColumn
	}
	if p.columns[key] == nil {
		if p.columns == nil {
			p.columns = map[columnKey]*column{}
		}
		c := &column{key: key}
		c.index, c.tableWidth = p.findHeading(key.table, s)
		p.columns[key] = c
	}
	p.lastColumn = p.columns[key]
	return p.lastColumn
}

// SpansTable reports whether a match is a row that is no record for a query that reads a column of
// it by heading. Such a row is one cell across the table, as a pager or the title of a group is.
func (p *Page) SpansTable(row Match, q Query) bool {
	r, is := q.(*reference)
	return is && r.isRelative() && p.spansTable(row.node, r.steps)
}

func (p *Page) spansTable(row *html.Node, steps []step) bool {
	if !p.asBrowser || len(steps) == 0 || steps[0].move != toColumn || !isRow(row) {
		return false
	}
	width := soleCellWidth(row)
	if width < 2 {
		return false
	}
	c := p.columnOf(row, &steps[0])
	return c.index >= 0 && width >= c.tableWidth
}

// soleCellWidth returns the columns that a row's only cell covers, or zero if it has not just one.
func soleCellWidth(row *html.Node) (width int) {
	for n := range row.ChildNodes() {
		if isCell(n) && width > 0 {
			return 0
		}
		if isCell(n) {
			width = max(1, countAttribute(n, "colspan"))
		}
	}
	return width
}

// column is what lies under the first heading that matches.
type column struct {
	key   columnKey
	index int // -1 if none does
	// tableWidth is the number of columns at the heading's row.
	tableWidth int
	// While rows are asked for in order, the table is laid out only as far as row.
	row   *html.Node
	slots []slot
	// cells holds the whole column by row. It is made once a row is asked for out of order.
	cells map[*html.Node]*html.Node
}

// cellIn returns the column's cell in a row, or nil.
func (c *column) cellIn(p *Page, row *html.Node) *html.Node {
	if c.index < 0 {
		return nil
	}
	if c.cells == nil && !c.advance(row) {
		c.cells = map[*html.Node]*html.Node{}
		for row, slots := range p.grid(c.key.table) {
			c.cells[row] = c.cellAmong(slots)
		}
	}
	if c.cells != nil {
		return c.cells[row]
	}
	return c.cellAmong(c.slots)
}

// advance lays out the rows up to this one. It fails for an earlier row, or one of another section.
func (c *column) advance(row *html.Node) (reached bool) {
	if c.row == nil {
		c.row = &html.Node{NextSibling: row.Parent.FirstChild} // stands before the first row
	}
	for c.row != row {
		c.row = c.row.NextSibling
		if c.row == nil {
			return false
		}
		if c.row.DataAtom == atom.Tr {
			c.slots = layOutRow(c.row, c.slots)
		}
	}
	return true
}

// cellAmong returns nil if the row is too short to reach the column.
func (c *column) cellAmong(slots []slot) *html.Node {
	if c.index < len(slots) && slots[c.index].rows > 0 {
		return slots[c.index].cell
	}
	return nil
}

// CheckHeading returns a [*Miss] if q starts with a heading that is absent from
// the table of an Empty match. Such a table is not the one that was meant.
func (p *Page) CheckHeading(q Query, empty Match) error {
	if r, is := q.(*reference); is && r.isRelative() {
		return p.checkHeading(empty.holder, r.steps)
	}
	return nil
}

// checkHeading returns a miss if the steps start with a column that the table lacks.
func (p *Page) checkHeading(table *html.Node, steps []step) error {
	if isSection(table) {
		table = table.Parent
	}
	if len(steps) == 0 || steps[0].move != toColumn || table.DataAtom != atom.Table {
		return nil
	}
	for range p.grid(table) { // a table with no rows at all is an empty list
		if index, _ := p.findHeading(table, &steps[0]); index < 0 {
			return &Miss{Step: steps[0].source, Everywhere: true}
		}
		break
	}
	return nil
}

// findHeading returns the column of the first heading that matches the step, or -1, and the
// width of its row. A heading is any th, or any cell of the first row.
func (p *Page) findHeading(table *html.Node, s *step) (index, width int) {
	isFirstRow := true
	for row, slots := range p.grid(table) {
		for i, slot := range slots {
			startsHere := slot.rows > 0 && slot.cell.Parent == row && (i == 0 || slots[i-1].cell != slot.cell)
			isHeading := startsHere && (isFirstRow || slot.cell.DataAtom == atom.Th)
			if isHeading && s.pattern.MatchString(finder{page: p}.text(slot.cell)) {
				for _, other := range slots {
					if other.rows > 0 {
						width++
					}
				}
				return i, width
			}
		}
		isFirstRow = isFirstRow && len(slots) == 0
	}
	return -1, 0
}

// slot is a column at one row. It is empty unless rows, which counts this row
// and those below that the cell still covers, is above zero.
type slot struct {
	cell *html.Node
	rows int
}

// grid lays a table out row by row. It reuses the slice that it yields.
func (p *Page) grid(table *html.Node) iter.Seq2[*html.Node, []slot] {
	return func(yield func(*html.Node, []slot) bool) {
		var slots []slot
		for section := range table.ChildNodes() {
			slots = slots[:0] // a rowspan ends with its section
			for row := range section.ChildNodes() {
				if row.DataAtom != atom.Tr {
					continue
				}
				slots = layOutRow(row, slots)
				if !p.proceed() || !yield(row, slots) {
					return
				}
			}
		}
	}
}

// layOutRow turns the slots of the row above into those of this row. Each cell goes in
// the first columns that no rowspan still covers.
func layOutRow(row *html.Node, slots []slot) []slot {
	for i := range slots {
		slots[i].rows--
	}
	at := 0
	for cell := row.FirstChild; cell != nil; cell = cell.NextSibling {
		if !isCell(cell) {
			continue
		}
		for at < len(slots) && slots[at].rows > 0 {
			at++
		}
		rows := countAttribute(cell, "rowspan")
		if rows == 0 { // to the end of the section
			rows = math.MaxInt
		}
		columns := max(1, countAttribute(cell, "colspan"))
		stop := min(at+columns, maxColumns)
		for ; at < stop; at++ {
			if at == len(slots) {
				slots = append(slots, slot{})
			}
			slots[at] = slot{cell: cell, rows: rows}
		}
	}
	return slots
}

// countAttribute reads the leading digits of an attribute, as browsers do. It is 1 if there are none.
func countAttribute(cell *html.Node, name string) int {
	text, given := attribute(cell, name)
	if !given {
		return 1
	}
	text = strings.TrimSpace(text)
	rest := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseUint(strings.TrimSuffix(text, rest), 10, 31)
	if err != nil {
		return 1
	}
	return int(n)
}
