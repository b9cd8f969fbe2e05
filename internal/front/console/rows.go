package console

import (
	"slices"

	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// maxRows is how many the page shows.
const maxRows = 1000

type (
	// shownTable has its columns in a list, since a JSON object would lose their order, and an empty result their names.
	shownTable struct {
		Columns []string `json:"columns"`
		// Rows has nil for a NULL.
		Rows [][]*cell `json:"rows"`
		// Count includes the rows that are left out.
		Count    int `json:"count"`
		isMasked bool
	}
	// cell has a number as text too, since JavaScript would round a long one.
	cell struct {
		Text     string `json:"text"`
		IsNumber bool   `json:"isNumber,omitempty"`
	}
)

// rowCollector is a [table.Sink] that keeps the first rows.
type rowCollector struct {
	columns []table.Column
	rows    []table.Row
	count   int
	size    int
}

func (c *rowCollector) Begin(columns []table.Column) error {
	c.columns = columns
	return nil
}

func (c *rowCollector) Add(row table.Row) error {
	c.count++
	for _, value := range row {
		c.size += len(value.Text)
	}
	if c.count <= maxRows && c.size <= maxShown {
		c.rows = append(c.rows, slices.Clone(row))
	}
	return nil
}

func (*rowCollector) Flush() error { return nil }

// shown must wait for the end of the run, by when all its secrets are known.
func (c *rowCollector) shown(recording *recorder.Recorder) *shownTable {
	t := &shownTable{Columns: []string{}, Rows: [][]*cell{}, Count: c.count}
	for _, column := range c.columns {
		t.Columns = append(t.Columns, column.Name)
	}
	for _, row := range c.rows {
		cells := make([]*cell, len(row))
		for i, value := range row {
			if value.IsNull() {
				continue
			}
			text := recording.MaskValue(t.Columns[i], value.Text)
			t.isMasked = t.isMasked || text != value.Text
			cells[i] = &cell{Text: text, IsNumber: types.IsLiteral(value.Type) && value.Type != service.Boolean}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}
