package sql

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/signature/table"
)

// scout finds the calls that the exact run is going to need. It runs the same
// statement again and again, sees no rows where a call has not ended, and throws
// its own rows away. So nothing that goes wrong here can change the answer.
type scout struct {
	*run
	// addresses are where each use of a view stands in SQLite's program.
	addresses map[int]int
	// firstMiss is the lowest address whose call had no rows to give in this pass.
	firstMiss int
}

// noMiss is greater than any address.
const noMiss = math.MaxInt

// errPassOver ends a pass that can find nothing more.
var errPassOver = errors.New("the pass is over")

// scout makes passes over the statement until one misses no call, or ctx ends.
func (r *run) scout(ctx context.Context, ts tokens) {
	s := &scout{run: r, addresses: map[int]int{}}
	// The exact run meets any real fault itself.
	_ = r.connect(ctx, 4, func(c *connection) error { return s.explore(ctx, c, ts) })
}

// explore prepares the same tokens as the exact run, so it gets the same order of joins and of calls.
func (s *scout) explore(ctx context.Context, c *connection, ts tokens) error {
	if err := s.locateUses(c, ts); err != nil {
		return err
	}
	c.fetch = s.fetch
	stmt, err := c.prepareWith(ts, s.arguments)
	if err != nil {
		return err
	}
	for {
		start := time.Now()
		s.pass(c, stmt)
		if s.firstMiss == noMiss {
			return nil
		}
		if err := s.pause(ctx, time.Since(start)); err != nil {
			return err
		}
	}
}

// pass runs the statement once, for the sake of the calls that fetch queues on the way.
func (s *scout) pass(c *connection, stmt *sqlite3.Stmt) {
	s.firstMiss = noMiss
	c.failure = nil
	for stmt.Step() {
		// The rows are thrown away.
	}
	_ = stmt.Reset() // it only repeats how the pass ended
}

// locateUses fills in the addresses, from the program that EXPLAIN lists.
func (s *scout) locateUses(c *connection, ts tokens) error {
	if !s.nonMonotonic {
		return nil
	}
	program, err := c.prepare("explain ", ts)
	if err != nil {
		return err
	}
	const (
		addressColumn = 0
		opcodeColumn  = 1
		p4Column      = 5 // where VFilter has the IdxStr of BestIndex
	)
	for program.Step() {
		if program.ColumnText(opcodeColumn) != "VFilter" {
			continue
		}
		if use, err := strconv.Atoi(program.ColumnText(p4Column)); err == nil {
			s.addresses[use] = program.ColumnInt(addressColumn)
		}
	}
	return program.Err()
}

// pause waits until another pass is worth its cost. Pausing for as long as the last
// one took keeps the scout to half a core. With calls waiting there is less hurry.
func (s *scout) pause(ctx context.Context, lastPass time.Duration) error {
	wait := lastPass
	if s.calls.backlog() > 0 {
		wait *= 4
	}
	if err := retry.Sleep(ctx, wait); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.calls.changed:
			if s.calls.backlog() <= maxQueued/4 {
				return nil
			}
		}
	}
}

// fetch never waits. It queues a call that is new, and gives no rows for one that has not ended.
func (s *scout) fetch(use int, v *view, arguments table.Row) (*call, error) {
	address := s.addresses[use]
	c, room, err := s.calls.prefetch(v, arguments, s.isInDoubt(address), s.mayEndEarly)
	ended := c != nil && c.hasEnded()
	if ended && c.err == nil && !v.learnsFrom(c) {
		return c, nil
	}

	s.firstMiss = min(s.firstMiss, address)
	// The exact run will stop at a call that has failed, or that has brought new columns.
	if ended || !room || err != nil {
		return nil, errPassOver
	}
	return nil, nil
}

// isInDoubt reports whether the arguments at an address may be ones that the exact run will never
// have. Rows that are missing can invent arguments further on in the program, as the NULLs of
// a LEFT JOIN do. With recursion, everything is further on.
func (s *scout) isInDoubt(address int) bool {
	if !s.nonMonotonic || s.firstMiss == noMiss {
		return false
	}
	return address > s.firstMiss || s.recursive && s.callsInWith
}
