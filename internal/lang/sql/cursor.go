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

// cursor steps through the rows of one call at a time. Its exported methods are for SQLite.
type cursor struct {
	*virtualTable
	call *call
	// inputs are what the input columns show.
	inputs table.Row
	// matches, unless nil, are the only rows to visit.
	matches []int32
	// at is how many of count rows have been visited.
	at, count int
}

// Filter starts on the rows of a call. Use is the index of the plan that BestIndex made,
// and the values are those that the plan asked for.
func (c *cursor) Filter(use int, _ string, values ...sqlite3.Value) error {
	c.at = 0
	c.count = 0
	c.matches = nil
	if err := c.load(use, values); err != nil {
		return c.fail(err)
	}
	return nil
}

// load makes the call, and narrows its rows if the plan searches an output.
func (c *cursor) load(use int, values []sqlite3.Value) error {
	p := c.plans[use]
	for _, v := range values[:len(p.inputs)] {
		if v.Type() == sqlite3.NULL { // which equals nothing, so there is no call and no row
			return nil
		}
	}
	arguments, err := c.setInputs(p, values)
	if err != nil {
		return err
	}
	c.call, err = c.fetch(use, c.view, arguments)
	if err != nil || c.call == nil {
		return err
	}

	c.count = len(c.call.Rows)
	if p.searched < 0 || c.count < leastIndexed {
		return nil
	}
	c.matches, err = c.search(p.searched, storedOf(values[len(p.inputs)]))
	c.count = len(c.matches)
	return err
}

// setInputs sets what the input columns show, and returns the arguments for the call. An input
// that the plan does not bind is left out of the call, and shows its default.
func (c *cursor) setInputs(p plan, values []sqlite3.Value) (arguments table.Row, err error) {
	arguments = make(table.Row, len(c.view.Inputs))
	c.inputs = make(table.Row, len(arguments))
	for i, input := range c.view.Inputs {
		if normal, fits := types.Normal(input.Type, input.Default); fits && normal != "" {
			c.inputs[i] = table.Value{Type: input.Type, Text: normal}
		}
	}
	for i, column := range p.inputs {
		given := storedOf(values[i])
		v, err := c.argument(&c.view.Inputs[column], given)
		if err != nil {
			return nil, err
		}
		arguments[column] = v
		c.inputs[column] = v
		// SQLite may test the condition again, and 1 does not equal 'true'.
		if v.Type == service.Boolean && given.class == sqlite3.TEXT {
			c.inputs[column] = table.Value{Type: service.String, Text: given.text}
		}
	}
	return arguments, nil
}

// argument converts a value to the type of an input.
func (c *cursor) argument(input *table.Column, given stored) (table.Value, error) {
	v, err := c.decimals.restore(given, input.Type)
	if err != nil {
		return table.Value{}, err
	}
	if v.Type != input.Type && input.Type != service.Any {
		return table.Value{}, fault.Input("the input %s of %s must be of type %s", input.Name, c.view.name, input.Type)
	}
	hasLostDigits := math.Abs(given.real) >= exactLimit && c.decimals[given.real] == ""
	if hasLostDigits && input.Type != service.Double {
		return table.Value{}, fault.Input(
			"the number for the input %s of %s has more digits than SQL keeps; put it in quotes", input.Name, c.view.name)
	}
	return v, nil
}

// indexKey names one column of one call's rows.
type indexKey struct {
	call   *call
	column int
}

// rowIndex finds rows by the key of their value. It is nil for a column that has been
// searched only once.
type rowIndex map[string][]int32

const (
	// leastIndexed is the fewest rows that are worth searching before SQLite sees them.
	leastIndexed = 16
	// indexEntrySize is about the bytes that a row adds to an index.
	indexEntrySize = 96
)

// search returns the rows whose column may equal the value. SQLite tests them again.
// One search is as quick without an index, so that is built at the second.
func (c *cursor) search(column int, wanted stored) ([]int32, error) {
	key := indexKey{call: c.call, column: column}
	index, searchedBefore := c.indexes[key]
	if !searchedBefore {
		c.indexes[key] = nil
		return c.scan(column, wanted.key())
	}
	if index == nil {
		var err error
		index, err = c.buildIndex(column)
		if err != nil {
			return nil, err
		}
		c.indexes[key] = index
	}
	return index[wanted.key()], nil
}

// scan returns the rows whose column has a value with the wanted key.
func (c *cursor) scan(column int, wanted string) ([]int32, error) {
	var matches []int32
	for row := range c.call.Rows {
		v, err := c.decimals.store(c.value(row, column))
		if err != nil {
			return nil, err
		}
		if v.key() == wanted {
			matches = append(matches, int32(row))
		}
	}
	return matches, nil
}

// buildIndex indexes a column of the call's rows, at the request's expense.
func (c *cursor) buildIndex(column int) (rowIndex, error) {
	if err := request.From(c.ctx).Budget.Spend(indexEntrySize * len(c.call.Rows)); err != nil {
		return nil, err
	}
	index := rowIndex{}
	for row := range c.call.Rows {
		v, err := c.decimals.store(c.value(row, column))
		if err != nil {
			return nil, err
		}
		key := v.key()
		index[key] = append(index[key], int32(row))
	}
	return index, nil
}

// value returns a cell. The columns are the inputs, the outputs, and then an open table's further ones.
func (c *cursor) value(row, column int) table.Value {
	if column < len(c.inputs) {
		return c.inputs[column]
	}
	column -= len(c.inputs)
	outputs := len(c.view.Outputs)
	if column < outputs {
		return c.call.Rows[row][column]
	}
	further := c.furtherInReply(column - outputs)
	if further < 0 {
		return table.Value{}
	}
	return c.call.Rows[row][outputs+further]
}

// furtherInReply returns where the reply has one of the view's further columns, or -1.
func (c *cursor) furtherInReply(i int) int {
	if i >= len(c.view.further) {
		return -1
	}
	// Each reply of an open table has its own columns, though nearly always the same.
	name := c.view.further[i].Name
	if i < len(c.call.Further) && c.call.Further[i].Name == name {
		return i
	}
	return table.Index(c.call.Further, name)
}

// row returns the index of the current row among the call's.
func (c *cursor) row() int {
	if c.matches != nil {
		return int(c.matches[c.at])
	}
	return c.at
}

func (c *cursor) Next() error {
	c.at++
	return nil
}

func (c *cursor) EOF() bool { return c.at >= c.count }

// RowID is unique across calls, because OR drops the rows whose ids it has seen.
func (c *cursor) RowID() (int64, error) { return int64(c.call.id)<<32 | int64(c.row()), nil }

func (c *cursor) Column(ctx sqlite3.Context, column int) error {
	v, err := c.decimals.store(c.value(c.row(), column))
	if err != nil {
		return c.fail(err)
	}
	v.result(ctx)
	return nil
}
