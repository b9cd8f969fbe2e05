package sql

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/source/spelling"
)

// fail keeps err for explain, since only its text survives the way through SQLite.
func (c *connection) fail(err error) error {
	if c.failure == nil {
		c.failure = err
	}
	return err
}

// missingColumn is a syntaxError that an open table may yet put right.
type missingColumn struct {
	error
	name string
}

func (m missingColumn) Unwrap() error { return m.error }

// explain turns an error of SQLite's into one for the author of the tokens, which may be nil.
func (c *connection) explain(err error, ts tokens) error {
	failure := c.failure
	c.failure = nil
	switch {
	case c.ctx.Err() != nil:
		return fault.Ended(c.ctx)
	case c.metered != nil && c.metered.refusal != nil:
		return c.metered.refusal
	case failure != nil:
		return failure
	case errors.Is(err, sqlite3.TOOBIG):
		return fault.New(http.StatusUnprocessableEntity,
			"a value or a row in the query is larger than %s", limits.Size(maxValueSize))
	}

	at := ts.at(0)
	if detailed, is := errors.AsType[*sqlite3.Error](err); is {
		at = ts.before(detailed.SQL())
	}
	message := strings.TrimPrefix(err.Error(), "sqlite3: ")
	message = strings.TrimPrefix(message, "SQL logic error: ")

	if message == "no query solution" && c.unbound != nil {
		fixesOrder := slices.ContainsFunc(ts, func(t token) bool { return t.is("cross right full") })
		if fixesOrder {
			return errorAt(at, "%s; a CROSS, RIGHT or FULL join cannot give a value to its left side", c.unbound)
		}
		return errorAt(at, "%s", c.unbound)
	}
	if column, found := strings.CutPrefix(message, "no such column: "); found {
		// After a quoted name, SQLite adds advice of its own.
		column, _, _ = strings.Cut(column, `" - should this be`)
		column = lastPart(strings.TrimPrefix(column, `"`))
		return missingColumn{error: errorAt(at, "%.200s%s", message, c.columnHint(column)), name: column}
	}
	return errorAt(at, "%.200s", message)
}

// columnHint suggests the nearest of the views' columns, or else lists them.
func (c *connection) columnHint(wrong string) string {
	var names []string
	for _, v := range c.views {
		for _, column := range v.columns() {
			if !strings.EqualFold(column.Name, wrong) { // which is then in another view
				names = append(names, column.Name)
			}
		}
	}
	hint := spelling.Hint(wrong, slices.Values(names))
	if hint != "" || len(names) == 0 {
		return hint
	}

	const mostListed = 40
	if len(names) > mostListed {
		names = append(names[:mostListed], "...")
	}
	return "; the views have " + strings.Join(names, ", ")
}
