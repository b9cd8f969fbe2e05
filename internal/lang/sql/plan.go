package sql

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// virtualTable is a view in one connection. Its exported methods are for SQLite.
type virtualTable struct {
	*connection
	view *view
}

// declare tells SQLite a view's columns.
func (c *connection) declare(v *view) (*virtualTable, error) {
	var columns []string
	for _, column := range v.columns() {
		columns = append(columns, quote(column.Name)+" "+declarations[column.Type])
	}
	if len(columns) == 0 { // an open table that is still to be learnt
		columns = []string{"unknown"}
	}
	err := c.db.DeclareVTab("create table x(" + strings.Join(columns, ", ") + ")")
	return &virtualTable{connection: c, view: v}, err
}

func (t *virtualTable) Open() (sqlite3.VTabCursor, error) { return &cursor{virtualTable: t}, nil }

// plan is one way of using a view. SQLite hands the cursor a value for each of
// inputs, and then one for searched.
type plan struct {
	// inputs are the columns that are bound.
	inputs []int
	// searched is an output that must equal a value, or -1.
	searched int
}

// constraints is what SQLite knows of a view's columns in one order of the joins. The keys are columns.
type constraints struct {
	// usable gives the index of an equality whose other side is known before the call.
	usable map[int]int
	// mentioned have a condition of any kind, and equated have an equality, usable or not.
	mentioned, equated map[int]bool
}

func constraintsOf(info *sqlite3.IndexInfo) constraints {
	all := constraints{usable: map[int]int{}, mentioned: map[int]bool{}, equated: map[int]bool{}}
	for i, c := range info.Constraint {
		if c.Op == sqlite3.INDEX_CONSTRAINT_LIMIT || c.Op == sqlite3.INDEX_CONSTRAINT_OFFSET {
			continue
		}
		all.mentioned[c.Column] = true
		if c.Op != sqlite3.INDEX_CONSTRAINT_EQ && c.Op != sqlite3.INDEX_CONSTRAINT_IS {
			continue
		}
		all.equated[c.Column] = true
		if _, found := all.usable[c.Column]; !found && c.Usable {
			all.usable[c.Column] = i
		}
	}
	return all
}

// BestIndex refuses every plan that lacks an input, and so SQLite orders the joins.
func (t *virtualTable) BestIndex(info *sqlite3.IndexInfo) error {
	inputs, lacking := t.bindInputs(info)
	if lacking != nil {
		if t.unbound == nil || lacking.rank() < t.unbound.rank() {
			t.unbound = lacking
		}
		return sqlite3.CONSTRAINT
	}

	// The estimates only have to favour the plans that bind or search more.
	p := plan{inputs: inputs, searched: -1}
	info.EstimatedRows = 100 / int64(1+len(inputs))
	if i := t.searchable(info); i >= 0 {
		p.searched = info.Constraint[i].Column
		info.EstimatedRows = 1 + info.EstimatedRows/10
		info.ConstraintUsage[i].ArgvIndex = len(inputs) + 1
	}
	info.EstimatedCost = float64(10 + info.EstimatedRows)

	// Filter is given the number. EXPLAIN shows only the string.
	info.IdxNum = len(t.plans)
	info.IdxStr = strconv.Itoa(len(t.plans))
	t.plans = append(t.plans, p)
	return nil
}

// bindInputs asks SQLite for the value of each input that it can give, and returns those
// columns. If an input that must have a value gets none, it returns the shortfall.
func (t *virtualTable) bindInputs(info *sqlite3.IndexInfo) (bound []int, lacking *shortfall) {
	known := constraintsOf(info)
	absent := &shortfall{view: t.view, optional: true}
	late := &shortfall{view: t.view, circular: true}
	for column, input := range t.view.Inputs {
		constraint, isUsable := known.usable[column]
		// The last bit stands for all the columns from there on.
		isRead := info.ColumnsUsed&(1<<min(column, 63)) != 0
		switch {
		case isUsable:
			bound = append(bound, column)
			info.ConstraintUsage[constraint] = sqlite3.IndexConstraintUsage{ArgvIndex: len(bound), Omit: true}
		case known.equated[column]:
			late.inputs = append(late.inputs, input.Name)
		case !input.Optional, known.mentioned[column], t.view.mentioned[column] && isRead:
			absent.inputs = append(absent.inputs, input.Name)
			absent.optional = absent.optional && input.Optional
		}
	}

	switch {
	case len(absent.inputs) > 0:
		return nil, absent
	case len(late.inputs) > 0:
		return nil, late
	}
	return bound, nil
}

// searchable returns a constraint on an output that an index can answer, or -1.
// Without one, joining two large replies would compare every pair of rows.
func (t *virtualTable) searchable(info *sqlite3.IndexInfo) int {
	for i, c := range info.Constraint {
		equatesOutput := c.Usable && c.Op == sqlite3.INDEX_CONSTRAINT_EQ && c.Column >= len(t.view.Inputs)
		if equatesOutput && !info.In(i, -1) && info.Collation(i) == "BINARY" {
			return i
		}
	}
	return -1
}

// shortfall is why a view could not be planned: the inputs that have no value.
type shortfall struct {
	view   *view
	inputs []string
	// circular means that they have conditions, but no order of the joins gives them values.
	circular bool
	// optional means that the service could be called without them.
	optional bool
}

// rank is least for the shortfall most likely to be the author's mistake. SQLite tries
// many orders, and most of them fail in any statement.
func (s *shortfall) rank() int {
	switch {
	case s.circular:
		return 2*math.MaxInt16 + len(s.inputs)
	case s.optional:
		return math.MaxInt16 + len(s.inputs)
	}
	return len(s.inputs)
}

// String says what the author should add to the statement.
func (s *shortfall) String() string {
	names := strings.Join(s.inputs, ", ")
	if s.circular {
		return fmt.Sprintf("no order of the joins gives %s a value for %s before it is called", s.view.name, names)
	}
	advice := fmt.Sprintf("%s needs a value for %s; bind each by a condition such as %s = 'value', IN or a join",
		s.view.name, names, s.inputs[0])
	output := s.view.outputLike(s.inputs[0])
	if s.optional && output != "" {
		return advice + ", or name the output, " + output
	}
	return advice
}
