package sql

import (
	"math"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// cursor steps through the rows of one call at a time.
type cursor struct {
	*virtualTable
	call *call
	// inputs are what the input columns show.
	inputs table.Row
	// matches, unless nil, are the only rows to visit.
	matches   []int32
	at, count int
}

func (c *cursor) Filter(use int, _ string, values ...sqlite3.Value) (err error) {
	c.at, c.count, c.matches = 0, 0, nil
	p := c.plans[use]
	for _, v := range values[:len(p.inputs)] {
		if v.Type() == sqlite3.NULL {
			return nil
		}
	}
	arguments, err := c.arguments(p, values)
	if err != nil {
		return c.fail(err)
	}
	if c.call, err = c.fetch(use, c.view, arguments); err != nil {
		return c.fail(err)
	} else if c.call == nil {
		return nil
	}
	if c.count = len(c.call.Rows); p.searched >= 0 && c.count >= leastIndexed {
		if c.matches, err = c.search(p.searched, storedOf(values[len(p.inputs)])); err != nil {
			return c.fail(err)
		}
		c.count = len(c.matches)
	}
	return nil
}

func (c *cursor) arguments(p plan, values []sqlite3.Value) (table.Row, error) {
	arguments := make(table.Row, len(c.view.Inputs))
	c.inputs = make(table.Row, len(arguments))
	for i, input := range c.view.Inputs {
		if normal, fits := types.Normal(input.Type, input.Default); fits && normal != "" {
			c.inputs[i] = table.Value{Type: input.Type, Text: normal}
		}
	}
	for i, column := range p.inputs {
		input, given := c.view.Inputs[column], storedOf(values[i])
		v, err := c.digits.restore(given, input.Type)
		switch {
		case err != nil:
			return nil, err
		case v.Type != input.Type && input.Type != service.Any:
			return nil, fault.Input("the input %s of %s must be of type %s", input.Name, c.view.name, input.Type)
		case input.Type != service.Double && math.Abs(given.real) >= 1e15 && c.digits[given.real] == "":
			return nil, fault.Input("the number for the input %s of %s has more digits than SQL keeps; put it in quotes", input.Name, c.view.name)
		}
		// SQLite may test the condition again, and 1 does not equal 'true'.
		if arguments[column], c.inputs[column] = v, v; v.Type == service.Boolean && given.class == sqlite3.TEXT {
			c.inputs[column] = table.Value{Type: service.String, Text: given.text}
		}
	}
	return arguments, nil
}

type indexKey struct {
	call   *call
	column int
}

const leastIndexed, indexEntrySize = 16, 96

// search returns the rows whose column may equal the value. SQLite tests them again.
func (c *cursor) search(column int, wanted stored) ([]int32, error) {
	key := indexKey{c.call, column}
	index, asked := c.indexes[key]
	if !asked { // one search is as quick without an index
		c.indexes[key] = nil
	} else if index == nil {
		if err := request.From(c.ctx).Budget.Spend(indexEntrySize * len(c.call.Rows)); err != nil {
			return nil, err
		}
		index = map[string][]int32{}
		c.indexes[key] = index
	}
	if len(index) > 0 {
		return index[wanted.key()], nil
	}
	var matches []int32
	for row := range c.call.Rows {
		v, err := c.digits.store(c.value(row, column))
		if err != nil {
			return nil, err
		}
		if v.key() == wanted.key() {
			matches = append(matches, int32(row))
		}
		if asked {
			index[v.key()] = append(index[v.key()], int32(row))
		}
	}
	return matches, nil
}

func (c *cursor) value(row, column int) table.Value {
	if column < len(c.inputs) {
		return c.inputs[column]
	}
	column -= len(c.inputs)
	if further := column - len(c.view.Outputs); further >= 0 {
		if further >= len(c.view.further) {
			return table.Value{}
		}
		// Each reply of an open table has its own columns, though nearly always the same.
		if name := c.view.further[further].Name; further >= len(c.call.Further) || c.call.Further[further].Name != name {
			if further = table.Index(c.call.Further, name); further < 0 {
				return table.Value{}
			}
		}
		column = len(c.view.Outputs) + further
	}
	return c.call.Rows[row][column]
}

func (c *cursor) row() int {
	if c.matches != nil {
		return int(c.matches[c.at])
	}
	return c.at
}

func (c *cursor) Next() error { c.at++; return nil }
func (c *cursor) EOF() bool   { return c.at >= c.count }

// RowID is unique across calls, because OR drops the rows whose ids it has seen.
func (c *cursor) RowID() (int64, error) { return int64(c.call.id)<<32 | int64(c.row()), nil }

func (c *cursor) Column(ctx sqlite3.Context, column int) error {
	v, err := c.digits.store(c.value(c.row(), column))
	if err != nil {
		return c.fail(err)
	}
	v.result(ctx)
	return nil
}
