package sql

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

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
	// firstMiss is the lowest address that has missed in this pass.
	firstMiss int
}

const noMiss = math.MaxInt

var errPassOver = errors.New("the pass is over")

func (r *run) scout(ctx context.Context, ts tokens) {
	s := &scout{run: r, addresses: map[int]int{}}
	_ = r.connect(ctx, 4, func(c *connection) error { // the exact run meets any real fault itself
		if err := s.locateUses(c, ts); err != nil {
			return err
		}
		c.fetch = s.fetch
		stmt, err := c.prepare("", ts)
		if err == nil {
			err = c.bind(stmt, r.arguments)
		}
		for err == nil {
			start := time.Now()
			for s.firstMiss, c.failure = noMiss, nil; stmt.Step(); {
			}
			if _ = stmt.Reset(); s.firstMiss == noMiss { // Reset only repeats how the pass ended
				return nil
			}
			err = s.rest(ctx, time.Since(start))
		}
		return err
	})
}

func (s *scout) locateUses(c *connection, ts tokens) error {
	if !s.erratic {
		return nil
	}
	program, err := c.prepare("explain ", ts)
	if err != nil {
		return err
	}
	const address, opcode, p4 = 0, 1, 5
	for program.Step() {
		if use, err := strconv.Atoi(program.ColumnText(p4)); err == nil && program.ColumnText(opcode) == "VFilter" {
			s.addresses[use] = program.ColumnInt(address)
		}
	}
	return program.Err()
}

// rest waits until another pass is worth its cost. Pausing for as long as the last
// one took keeps the scout to half a core. With calls waiting there is less hurry.
func (s *scout) rest(ctx context.Context, pass time.Duration) error {
	if s.calls.backlog() > 0 {
		pass *= 4
	}
	if err := retry.Sleep(ctx, pass); err != nil {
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

func (s *scout) fetch(use int, v *view, arguments table.Row) (*call, error) {
	// Rows that are missing can invent arguments further on in the program, as the
	// NULLs of a LEFT JOIN do. With recursion, everything is further on.
	address := s.addresses[use]
	held := s.erratic && (address > s.firstMiss || s.recursive && s.callsInWith && s.firstMiss != noMiss)
	c, room, err := s.calls.foresee(v, arguments, held, s.limited)
	ended := c != nil && c.hasEnded()
	if ended && c.err == nil && (!v.isUnknown() || len(c.Further) == 0) {
		return c, nil
	}
	if s.firstMiss = min(s.firstMiss, address); ended || !room || err != nil {
		return nil, errPassOver
	}
	return nil, nil
}
