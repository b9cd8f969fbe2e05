package sql

import (
	"context"
	"errors"
	"slices"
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
	began     time.Time
	calls     *calls
	degraded  fault.Degraded
}

// execute sends the statement's rows to sink, and returns what was degraded.
func (s *statement) execute(ctx context.Context, arguments map[string]table.Value, sink table.Sink) ([]string, error) {
	ctx, release := request.Scratch(ctx)
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	r := &run{statement: s, arguments: arguments, began: time.Now(), calls: &calls{ctx: ctx, changed: make(chan struct{}, 1)}}
	defer r.calls.workers.Wait()
	defer cancel()
	// The columns of an open table are known only from a reply, so the statement
	// is rehearsed until it has called each. No call is made twice for that.
	for slices.ContainsFunc(s.views, (*view).isUnknown) {
		if err := r.attempt(ctx, nil); err == nil {
			break
		} else if !errors.Is(err, errLearnt) {
			return nil, err
		}
	}
	err := r.attempt(ctx, sink)
	return r.degraded.Names(), err
}

var errLearnt = errors.New("a view's columns have been learnt")

// describe runs work with the statement prepared, and with its result columns.
func (s *statement) describe(ctx context.Context, work func(*connection, tokens, []table.Column) error) error {
	const maxGuesses = 200
	for guesses := 0; ; guesses++ {
		err := s.connect(ctx, 2, func(c *connection) error {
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
		if missing, is := errors.AsType[missingColumn](err); !is || guesses == maxGuesses || !s.guess(missing.name) {
			return err
		}
	}
}

// guess gives a column to an open table that may turn out to have it.
func (s *statement) guess(name string) bool {
	for _, v := range s.views {
		if v.isUnknown() && table.Index(v.columns(), name) < 0 {
			v.further = append(v.further, table.Column{Name: name, Type: service.Any})
			return true
		}
	}
	return false
}

func (s *statement) resultColumns(stmt *sqlite3.Stmt) []table.Column {
	columns, taken := make([]table.Column, stmt.ColumnCount()), table.Names{}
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
		stmt, err := c.prepare("", ts)
		if err != nil {
			return err
		}
		if err := c.bind(stmt, r.arguments); err != nil {
			return err
		}
		startScout, stopScout := r.scouting(ctx, ts)
		defer stopScout()
		c.fetch = func(_ int, v *view, arguments table.Row) (*call, error) {
			found, err := r.await(ctx, v, arguments, startScout, sink)
			if err == nil && v.isUnknown() && len(found.Further) > 0 {
				stopScout()
				v.further, v.learnt = found.Further, true
				return nil, errLearnt
			}
			return found, err
		}
		return c.deliver(stmt, columns, sink)
	})
}

func (r *run) scouting(ctx context.Context, ts tokens) (start, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var scouts sync.WaitGroup
	start = sync.OnceFunc(func() {
		if len(r.views) > 1 || len(r.views[0].Inputs) > 0 { // else there is only one call
			scouts.Go(func() { r.scout(ctx, ts) })
		}
	})
	return start, func() {
		cancel()
		scouts.Wait()
	}
}

func (r *run) await(ctx context.Context, v *view, arguments table.Row, startScout func(), sink table.Sink) (*call, error) {
	c, err := r.calls.need(v, arguments)
	if err != nil {
		return nil, err
	}
	if !c.hasEnded() {
		startScout()
		if r.calls.signal(); sink != nil {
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

func (c *connection) deliver(stmt *sqlite3.Stmt, columns []table.Column, sink table.Sink) (err error) {
	if sink != nil {
		err = sink.Begin(columns)
	}
	for row := make(table.Row, len(columns)); err == nil && stmt.Step(); {
		if sink == nil {
			continue
		}
		for i, column := range columns {
			if row[i], err = c.digits.restore(storedOf(stmt.ColumnValue(i)), column.Type); err != nil {
				return err
			}
		}
		err = sink.Add(row)
	}
	if err == nil && stmt.Err() != nil {
		return c.explain(stmt.Err(), nil)
	}
	return err
}
