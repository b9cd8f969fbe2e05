package sql

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source/spelling"
)

const (
	maxValueSize = 4 << 20
	// maxFunctions bounds the work between two looks at the deadline.
	maxFunctions = 500
	// connectionSize is about what an idle connection takes.
	connectionSize = 512 << 10
)

// connection is a private, empty database that can only read the statement's views.
type connection struct {
	*statement
	ctx    context.Context
	db     *sqlite3.Conn
	digits digits
	// fetch returns a call that has ended, or nil for no rows.
	fetch func(use int, v *view, arguments table.Row) (*call, error)

	plans     []plan
	unbound   *shortfall
	functions int
	indexes   map[indexKey]map[string][]int32
	// failure is the Go error behind the one that SQLite reports.
	failure error
}

// connect runs work on a new connection that may take 1/share of the memory left.
func (s *statement) connect(ctx context.Context, share int64, work func(*connection) error) (err error) {
	defer fault.Recover(&err)
	budget := request.From(ctx).Budget
	defer budget.Refund(connectionSize)
	if err := budget.Spend(connectionSize); err != nil {
		return err
	}
	defer func() {
		// The library has no other way to report it.
		if value := recover(); fmt.Sprint(value) == "sqlite3: out of memory" {
			err = budget.OutOfMemory()
		} else if value != nil {
			panic(value)
		}
	}()
	c := &connection{statement: s, ctx: ctx, digits: digits{}, indexes: map[indexKey]map[string][]int32{}}
	if c.db, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, min(connectionSize+budget.MemoryLeft()/share, 1<<31)), ":memory:"); err != nil {
		return c.explain(err, nil)
	}
	defer c.close()
	if err := c.lockDown(); err != nil {
		return c.explain(err, nil)
	}
	return work(c)
}

func (c *connection) close() {
	for _, stmt := range slices.Collect(c.db.Stmts()) {
		stmt.Close()
	}
	c.db.Close()
}

func (c *connection) lockDown() error {
	c.db.SetInterrupt(c.ctx)
	c.db.Limit(sqlite3.LIMIT_LENGTH, maxValueSize)
	c.db.Limit(sqlite3.LIMIT_ATTACHED, 0)
	c.db.Limit(sqlite3.LIMIT_FUNCTION_ARG, 127)
	// A misspelt "name" must not become a string, and bound values must not change the plan.
	_, quotes := c.db.Config(sqlite3.DBCONFIG_DQS_DML, false)
	_, stable := c.db.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
	problems := []error{quotes, stable, c.db.Exec("pragma temp_store = memory"), c.replaceFunctions()}
	for name, v := range c.modules {
		//nolint:staticcheck // its replacement needs Go 1.27
		problems = append(problems, sqlite3.CreateModule(c.db, name, nil, func(*sqlite3.Conn, string, string, string, ...string) (*virtualTable, error) {
			return c.declare(v)
		}))
	}
	return errors.Join(append(problems, c.db.SetAuthorizer(c.authorize))...)
}

func (c *connection) authorize(action sqlite3.AuthorizerActionCode, object, name, _, _ string) sqlite3.AuthorizerReturnCode {
	switch object = strings.ToLower(object); {
	case action == sqlite3.AUTH_SELECT, action == sqlite3.AUTH_RECURSIVE:
	case action == sqlite3.AUTH_READ && (c.modules[object] != nil || !strings.HasPrefix(object, "pragma_") && !strings.HasPrefix(object, "sqlite_")):
	case action != sqlite3.AUTH_FUNCTION:
		c.failure = fault.Input("a query may only read views")
	case !slices.Contains(allowedFunctions, strings.ToLower(name)):
		c.failure = fault.Input("the function %s is not allowed in a query", name)
	default:
		if c.functions++; c.functions > maxFunctions {
			c.failure = fault.Input("the statement has more than %d function calls", maxFunctions)
		}
	}
	if c.failure != nil {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// prepare numbers the plans from zero, so that the same tokens get the same numbers.
func (c *connection) prepare(prefix string, ts tokens) (*sqlite3.Stmt, error) {
	c.plans, c.unbound, c.functions = nil, nil, 0
	stmt, tail, err := c.db.Prepare(prefix + ts.String())
	if err != nil {
		return nil, c.explain(err, ts)
	}
	if stmt == nil || tail != "" || !stmt.ReadOnly() {
		return nil, fault.Input("a query is one statement that only reads")
	}
	return stmt, nil
}

func (c *connection) bind(stmt *sqlite3.Stmt, arguments map[string]table.Value) error {
	for name, argument := range arguments {
		value, err := c.digits.store(argument)
		if index := stmt.BindIndex(":" + name); err == nil && index > 0 { // a boolean may be written in its place
			err = value.bind(stmt, index)
		}
		if err != nil {
			return c.explain(err, nil)
		}
	}
	return nil
}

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

// explain turns an error of SQLite's into one for the author of the tokens.
func (c *connection) explain(err error, ts tokens) error {
	failure, message, at := c.failure, strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: "), ts.at(0)
	c.failure = nil
	if detailed, is := errors.AsType[*sqlite3.Error](err); is {
		at = ts.before(detailed.SQL())
	}
	column, isColumn := strings.CutPrefix(message, "no such column: ")
	switch {
	case c.ctx.Err() != nil:
		return fault.Ended(c.ctx)
	case failure != nil:
		return failure
	case errors.Is(err, sqlite3.TOOBIG):
		return fault.New(http.StatusUnprocessableEntity, "a value or a row in the query is larger than %s", limits.Size(maxValueSize))
	case message == "no query solution" && c.unbound != nil:
		if slices.ContainsFunc(ts, func(t token) bool { return t.is("cross right full") }) {
			return errorAt(at, "%s; a CROSS, RIGHT or FULL join cannot give a value to its left side", c.unbound)
		}
		return errorAt(at, "%s", c.unbound)
	case isColumn:
		column, _, _ = strings.Cut(column, `" - should this be`)
		column = lastPart(strings.TrimPrefix(column, `"`))
		return missingColumn{errorAt(at, "%.200s%s", message, c.columnHint(column)), column}
	}
	return errorAt(at, "%.200s", message)
}

func (c *connection) columnHint(wrong string) string {
	var names []string
	for _, v := range c.views {
		for _, column := range v.columns() {
			if !strings.EqualFold(column.Name, wrong) { // which is then in another view
				names = append(names, column.Name)
			}
		}
	}
	const mostListed = 40
	if hint := spelling.Hint(wrong, slices.Values(names)); hint != "" || len(names) == 0 {
		return hint
	} else if len(names) > mostListed {
		names = append(names[:mostListed], "...")
	}
	return "; the views have " + strings.Join(names, ", ")
}
