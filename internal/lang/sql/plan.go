package sql

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// virtualTable is a view in one connection.
type virtualTable struct {
	*connection
	view *view
}

func (c *connection) declare(v *view) (*virtualTable, error) {
	var columns []string
	for _, column := range v.columns() {
		columns = append(columns, quote(column.Name)+" "+declarations[column.Type])
	}
	if len(columns) == 0 { // an open table that is still to be learnt
		columns = []string{"unknown"}
	}
	return &virtualTable{c, v}, c.db.DeclareVTab("create table x(" + strings.Join(columns, ", ") + ")")
}

// plan is one way of using a view. SQLite hands the cursor a value for each of
// inputs, and then one for searched.
type plan struct {
	inputs []int
	// searched is an output that must equal a value, or -1.
	searched int
}

// shortfall is why a view could not be planned.
type shortfall struct {
	view   *view
	inputs []string
	// circular: they have conditions, but no order of the joins gives them values.
	circular bool
	// optional: the service could be called without them.
	optional bool
}

// remoteness is least for the shortfall most likely to be the author's mistake.
func (s *shortfall) remoteness() int {
	switch {
	case s.circular:
		return 2*math.MaxInt16 + len(s.inputs)
	case s.optional:
		return math.MaxInt16 + len(s.inputs)
	}
	return len(s.inputs)
}

func (s *shortfall) String() string {
	names := strings.Join(s.inputs, ", ")
	if s.circular {
		return fmt.Sprintf("no order of the joins gives %s a value for %s before it is called", s.view.name, names)
	}
	advice := fmt.Sprintf("%s needs a value for %s; bind each by a condition such as %s = 'value', IN or a join", s.view.name, names, s.inputs[0])
	if twin := s.view.twin(s.inputs[0]); s.optional && twin != "" {
		return advice + ", or name the output, " + twin
	}
	return advice
}

func isEquality(c sqlite3.IndexConstraint) bool {
	return c.Op == sqlite3.INDEX_CONSTRAINT_EQ || c.Op == sqlite3.INDEX_CONSTRAINT_IS
}

// BestIndex refuses every plan that lacks an input, and so SQLite orders the joins.
func (t *virtualTable) BestIndex(info *sqlite3.IndexInfo) error {
	usable, mentioned, equated := map[int]int{}, map[int]bool{}, map[int]bool{}
	for i, c := range info.Constraint {
		if c.Op == sqlite3.INDEX_CONSTRAINT_LIMIT || c.Op == sqlite3.INDEX_CONSTRAINT_OFFSET {
			continue
		}
		mentioned[c.Column], equated[c.Column] = true, equated[c.Column] || isEquality(c)
		if _, found := usable[c.Column]; !found && c.Usable && isEquality(c) {
			usable[c.Column] = i
		}
	}
	p, absent, late := plan{searched: -1}, shortfall{view: t.view, optional: true}, shortfall{view: t.view, circular: true}
	for column, input := range t.view.Inputs {
		switch i, bound := usable[column]; {
		case bound:
			p.inputs = append(p.inputs, column)
			info.ConstraintUsage[i] = sqlite3.IndexConstraintUsage{ArgvIndex: len(p.inputs), Omit: true}
		case equated[column]:
			late.inputs = append(late.inputs, input.Name)
		case !input.Optional, mentioned[column], t.view.mentioned[column] && info.ColumnsUsed&(1<<min(column, 63)) != 0:
			absent.inputs, absent.optional = append(absent.inputs, input.Name), absent.optional && input.Optional
		}
	}
	if t.noteShortfall(&absent) || t.noteShortfall(&late) {
		return sqlite3.CONSTRAINT
	}
	info.EstimatedRows = 100 / int64(1+len(p.inputs))
	if i := t.searchable(info); i >= 0 {
		p.searched, info.EstimatedRows = info.Constraint[i].Column, 1+info.EstimatedRows/10
		info.ConstraintUsage[i].ArgvIndex = len(p.inputs) + 1
	}
	// EXPLAIN shows only the string.
	info.IdxNum, info.IdxStr, info.EstimatedCost = len(t.plans), strconv.Itoa(len(t.plans)), float64(10+info.EstimatedRows)
	t.plans = append(t.plans, p)
	return nil
}

func (c *connection) noteShortfall(s *shortfall) (isOne bool) {
	if len(s.inputs) == 0 {
		return false
	}
	if c.unbound == nil || s.remoteness() < c.unbound.remoteness() {
		c.unbound = s
	}
	return true
}

// searchable returns a constraint on an output that an index can answer, or -1.
// Without one, joining two large replies would compare every pair of rows.
func (t *virtualTable) searchable(info *sqlite3.IndexInfo) int {
	for i, c := range info.Constraint {
		if c.Usable && c.Op == sqlite3.INDEX_CONSTRAINT_EQ && c.Column >= len(t.view.Inputs) && !info.In(i, -1) && info.Collation(i) == "BINARY" {
			return i
		}
	}
	return -1
}

func (t *virtualTable) Open() (sqlite3.VTabCursor, error) { return &cursor{virtualTable: t}, nil }
