package fanout

import (
	"context"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
)

// goroutineSize is charged while a round runs, which bounds nested loops.
const goroutineSize = 8 << 10

// Each runs round for 0 to n-1, several at once. The first failure cancels the
// others and is the one returned. No round outlives the call.
func Each(ctx context.Context, pace *Pace, n int, round func(ctx context.Context, i int) error) error {
	// Every round starts from the clock as it is now, so that none seems to follow another.
	outer := request.From(ctx)
	ctx, _ = request.Fork(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	run := func(ctx context.Context, i int) (err error) {
		defer fault.Recover(&err)
		defer outer.Budget.Refund(goroutineSize)
		if err := outer.Budget.Spend(goroutineSize); err != nil {
			return err
		}
		ctx, clock := request.Fork(ctx)
		defer func() { outer.Clock.Merge(clock.Clock()) }()
		return round(ctx, i)
	}

	type outcome struct {
		round int
		err   error
	}
	var (
		ended    = make(chan outcome)
		turns    = map[int]*Turn{} // of the rounds that are running
		next     int
		leader   int // the first round that has not ended
		firstErr error
	)
	for {
		for next < n && firstErr == nil && len(turns) < pace.Width() {
			ctx, turn := pace.Govern(ctx)
			turns[next] = turn
			if next == leader {
				turn.Lead()
			}
			go func(i int) { ended <- outcome{round: i, err: run(ctx, i)} }(next)
			next++
		}
		if len(turns) == 0 {
			return firstErr
		}

		last := <-ended
		delete(turns, last.round)
		pace.Finished()
		if last.err != nil && firstErr == nil {
			firstErr = last.err
			cancel()
		}
		// Once the loop is ending, a plain one would have started no further round.
		if last.round == leader && ctx.Err() == nil {
			leader = passLead(turns, leader, next)
		}
	}
}

// passLead returns the first round after the leader that is running, or else the next to start.
func passLead(turns map[int]*Turn, leader, next int) int {
	for i := leader + 1; i < next; i++ {
		if turn := turns[i]; turn != nil {
			turn.Lead()
			return i
		}
	}
	return next
}
