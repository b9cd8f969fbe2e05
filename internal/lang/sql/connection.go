package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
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
	// ctx is kept because SQLite's callbacks are given none.
	ctx      context.Context
	db       *sqlite3.Conn
	metered  *meteredContext // nil until db is open
	decimals decimals
	// fetch returns a call that has ended, or nil for no rows. Use is the index of a plan.
	fetch func(use int, v *view, arguments table.Row) (*call, error)

	// plans, unbound and functions are of the statement that was prepared last.
	plans []plan
	// unbound is the likeliest reason, should SQLite find no way to join the views.
	unbound   *shortfall
	functions int

	indexes map[indexKey]rowIndex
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
		value := recover()
		if fmt.Sprint(value) == "sqlite3: out of memory" {
			err = budget.OutOfMemory()
		} else if value != nil {
			panic(value)
		}
	}()

	c := &connection{statement: s, ctx: ctx, decimals: decimals{}, indexes: map[indexKey]rowIndex{}}
	memory := min(connectionSize+budget.MemoryLeft()/share, 1<<31)
	c.db, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, memory), ":memory:")
	if err != nil {
		return c.explain(err, nil)
	}
	account := budget.TotalMemory.Open()
	defer account.Close()
	defer c.close()
	c.metered = newMeteredContext(ctx, c.db, account)
	if err := c.configure(); err != nil {
		return c.explain(err, nil)
	}
	return work(c)
}

// close closes the statements too, so that nobody else need do that.
func (c *connection) close() {
	for _, stmt := range slices.Collect(c.db.Stmts()) {
		stmt.Close()
	}
	c.db.Close()
}

// configure gives the database its limits and its views, and then forbids all else.
func (c *connection) configure() error {
	c.db.SetInterrupt(c.metered)
	c.db.Limit(sqlite3.LIMIT_LENGTH, maxValueSize)
	c.db.Limit(sqlite3.LIMIT_ATTACHED, 0)
	c.db.Limit(sqlite3.LIMIT_FUNCTION_ARG, 127)

	// A misspelt "name" must not become a string, and bound values must not change the plan.
	_, quotesErr := c.db.Config(sqlite3.DBCONFIG_DQS_DML, false)
	_, stableErr := c.db.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
	errs := []error{quotesErr, stableErr}
	errs = append(errs, c.db.Exec("pragma temp_store = memory"))
	errs = append(errs, c.replaceFunctions())
	for name, v := range c.modules {
		errs = append(errs, c.addModule(name, v))
	}
	errs = append(errs, c.db.SetAuthorizer(c.authorize))
	return errors.Join(errs...)
}

// addModule makes a view a table of that name. A module with no constructor needs no CREATE.
func (c *connection) addModule(name string, v *view) error {
	connect := func(*sqlite3.Conn, string, string, string, ...string) (*virtualTable, error) {
		return c.declare(v)
	}
	return sqlite3.CreateModule(c.db, name, nil, connect) //nolint:staticcheck // its replacement needs Go 1.27
}

// authorize is asked by SQLite about each thing that a statement does, as it is prepared.
func (c *connection) authorize(action sqlite3.AuthorizerActionCode, object, name, _, _ string) sqlite3.AuthorizerReturnCode {
	switch {
	case action == sqlite3.AUTH_SELECT, action == sqlite3.AUTH_RECURSIVE:
	case action == sqlite3.AUTH_READ && c.mayRead(object):
	case action != sqlite3.AUTH_FUNCTION:
		c.failure = fault.Input("a query may only read views")
	case !slices.Contains(allowedFunctions, strings.ToLower(name)):
		c.failure = fault.Input("the function %s is not allowed in a query", name)
	default:
		c.functions++
		if c.functions > maxFunctions {
			c.failure = fault.Input("the statement has more than %d function calls", maxFunctions)
		}
	}
	if c.failure != nil {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// mayRead refuses SQLite's own tables, unless a view has taken the name.
func (c *connection) mayRead(name string) bool {
	name = strings.ToLower(name)
	isInternal := strings.HasPrefix(name, "pragma_") || strings.HasPrefix(name, "sqlite_")
	return !isInternal || c.modules[name] != nil
}

// prepare numbers the plans from zero, so that the same tokens get the same numbers.
func (c *connection) prepare(prefix string, ts tokens) (*sqlite3.Stmt, error) {
	c.plans = nil
	c.unbound = nil
	c.functions = 0
	stmt, tail, err := c.db.Prepare(prefix + ts.String())
	if err != nil {
		return nil, c.explain(err, ts)
	}
	if stmt == nil || tail != "" || !stmt.ReadOnly() {
		return nil, fault.Input("a query is one statement that only reads")
	}
	return stmt, nil
}

// prepareWith prepares the tokens, and gives their parameters these values.
func (c *connection) prepareWith(ts tokens, arguments map[string]table.Value) (*sqlite3.Stmt, error) {
	stmt, err := c.prepare("", ts)
	if err != nil {
		return nil, err
	}
	for name, argument := range arguments {
		if err := c.bind(stmt, name, argument); err != nil {
			return nil, c.explain(err, nil)
		}
	}
	return stmt, nil
}

// bind gives a parameter its value, if the prepared statement still has it.
func (c *connection) bind(stmt *sqlite3.Stmt, name string, argument table.Value) error {
	value, err := c.decimals.store(argument)
	if err != nil {
		return err
	}
	index := stmt.BindIndex(":" + name)
	if index == 0 { // a boolean has been written in its place
		return nil
	}
	return value.bind(stmt, index)
}
