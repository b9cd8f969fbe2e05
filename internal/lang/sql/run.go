package sql

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// run is one execution of a statement. Its exact run gives every row, and waits
// for each call that it needs. Meanwhile a scout starts the calls that come next.
type run struct {
	*statement
	arguments map[string]table.Value
	// began is what 'now' means in the statement.
	began    time.Time
	calls    *scheduler
	degraded fault.Degraded
}

// errLearnt ends an attempt, since SQLite must be told of the new columns in a new connection.
var errLearnt = errors.New("a view's columns have been learnt")

// execute sends the statement's rows to sink, and returns what was degraded.
func (s *statement) execute(ctx context.Context, arguments map[string]table.Value, sink table.Sink) ([]string, error) {
	ctx, release := request.Scratch(ctx)
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	calls := &scheduler{ctx: ctx, changed: make(chan struct{}, 1)}
	// Calls that turn out not to be needed are cancelled, and none outlasts the run.
	defer calls.workers.Wait()
	defer cancel()

	r := &run{statement: s, arguments: arguments, began: time.Now(), calls: calls}
	if err := r.learnColumns(ctx); err != nil {
		return nil, err
	}
	err := r.attempt(ctx, sink)
	return r.degraded.Names(), err
}

// learnColumns rehearses the statement until it has called each open table, whose columns
// are known only from a reply. No call is made twice for that.
func (r *run) learnColumns(ctx context.Context) error {
	for r.hasUnknownColumns() {
		if err := r.attempt(ctx, nil); !errors.Is(err, errLearnt) {
			return err // nil if the statement ends with nothing more to learn
		}
	}
	return nil
}

// preparedFunc is given a connection that has accepted the translated tokens, and their result columns.
type preparedFunc func(c *connection, translated tokens, columns []table.Column) error

// describe runs work once SQLite has accepted the statement. If SQLite misses a column that an
// open table may have, it gives the table that column and tries again.
func (s *statement) describe(ctx context.Context, work preparedFunc) error {
	const maxGuesses = 200
	for guesses := 0; ; guesses++ {
		err := s.describeOnce(ctx, work)
		missing, isMissing := errors.AsType[missingColumn](err)
		if !isMissing || guesses == maxGuesses {
			return err
		}
		if added := s.guessColumn(missing.name); !added {
			return err
		}
	}
}

// describeOnce gives its connection half of the memory left. The rest is for the scout and the calls.
func (s *statement) describeOnce(ctx context.Context, work preparedFunc) error {
	return s.connect(ctx, 2, func(c *connection) error {
		translated, err := s.translate()
		if err != nil {
			return err
		}
		stmt, err := c.prepare("", translated)
		if err != nil {
			return err
		}
		return work(c, translated, s.resultColumns(stmt))
	})
}

// guessColumn gives a column to an open table that may turn out to have it, if there is one.
func (s *statement) guessColumn(name string) (added bool) {
	for _, v := range s.views {
		if v.isUnknown() && table.Index(v.columns(), name) < 0 {
			v.further = append(v.further, table.Column{Name: name, Type: service.Any})
			return true
		}
	}
	return false
}

// resultColumns names a statement's results, each differently. Only one that comes straight
// from a view has a type.
func (s *statement) resultColumns(stmt *sqlite3.Stmt) []table.Column {
	columns := make([]table.Column, stmt.ColumnCount())
	taken := table.Names{}
	for i := range columns {
		columns[i] = table.Column{Name: taken.Claim(stmt.ColumnName(i)), Type: service.Any}
		if !s.compound {
			columns[i].Type = declaredType(stmt.ColumnDeclType(i))
		}
	}
	return columns
}

// attempt is the exact run. With no sink it is a rehearsal.
func (r *run) attempt(ctx context.Context, sink table.Sink) error {
	return r.describe(ctx, func(c *connection, translated tokens, columns []table.Column) error {
		ts, err := r.specialise(translated, r.arguments, r.began)
		if err != nil {
			return err
		}
		stmt, err := c.prepareWith(ts, r.arguments)
		if err != nil {
			return err
		}

		startScout, stopScout := r.scoutControls(ctx, ts)
		defer stopScout()
		c.fetch = func(_ int, v *view, arguments table.Row) (*call, error) {
			found, err := r.await(ctx, v, arguments, startScout, sink)
			if err != nil || !v.learnsFrom(found) {
				return found, err
			}
			stopScout() // as it reads the view's columns
			v.further = found.Further
			v.learnt = true
			return nil, errLearnt
		}
		return c.deliver(stmt, columns, sink)
	})
}

// scoutControls returns what starts a scout, and what stops it and waits. Each may be called often.
func (r *run) scoutControls(ctx context.Context, ts tokens) (start, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var scouts sync.WaitGroup
	start = sync.OnceFunc(func() {
		if len(r.views) > 1 || len(r.views[0].Inputs) > 0 { // else there is only one call
			scouts.Go(func() { r.scout(ctx, ts) })
		}
	})
	stop = func() {
		cancel()
		scouts.Wait()
	}
	return start, stop
}

// await returns a call once it has ended. If it has to wait, it first has the scout look
// ahead, and the sink send on the rows that it has.
func (r *run) await(ctx context.Context, v *view, arguments table.Row, startScout func(), sink table.Sink) (*call, error) {
	c, err := r.calls.need(v, arguments)
	if err != nil {
		return nil, err
	}
	if !c.hasEnded() {
		startScout()
		r.calls.wakeScout()
		if sink != nil {
			if err := sink.Flush(); err != nil {
				return nil, err
			}
		}
		select {
		case <-c.ended:
		case <-ctx.Done():
			return nil, fault.Ended(ctx)
		}
	}
	r.degraded.Add(c.degraded...)
	return c, c.err
}

// deliver steps through the statement, and gives its rows to the sink, unless that is nil.
func (c *connection) deliver(stmt *sqlite3.Stmt, columns []table.Column, sink table.Sink) error {
	if sink != nil {
		if err := sink.Begin(columns); err != nil {
			return err
		}
	}
	row := make(table.Row, len(columns))
	for stmt.Step() {
		if sink == nil {
			continue
		}
		if err := c.readRow(stmt, columns, row); err != nil {
			return err
		}
		if err := sink.Add(row); err != nil {
			return err
		}
	}
	if err := stmt.Err(); err != nil {
		return c.explain(err, nil)
	}
	return nil
}

// readRow fills a row from the statement's current one.
func (c *connection) readRow(stmt *sqlite3.Stmt, columns []table.Column, into table.Row) (err error) {
	for i, column := range columns {
		into[i], err = c.decimals.restore(storedOf(stmt.ColumnValue(i)), column.Type)
		if err != nil {
			return err
		}
	}
	return nil
}
