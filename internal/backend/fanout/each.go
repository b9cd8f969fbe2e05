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
	l := &loop{pace: pace, round: round, outer: request.From(ctx), ended: make(chan outcome), turns: map[int]*Turn{}}
	// Every round starts from the clock as it is now, so that none seems to follow another.
	ctx, _ = request.Fork(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var firstErr error
	for len(l.turns) > 0 || l.next < n && firstErr == nil {
		last := l.advance(ctx, n, firstErr == nil)
		delete(l.turns, last.round)
		pace.Finished()
		if last.err != nil && firstErr == nil {
			firstErr = last.err
			cancel()
		}
		// Once the loop is ending, a plain one would have started no further round.
		if last.round == l.leader && ctx.Err() == nil {
			l.passLead()
		}
	}
	return firstErr
}

// loop is the state of one Each.
type loop struct {
	pace  *Pace
	round func(ctx context.Context, i int) error
	outer request.State
	ended chan outcome

	turns map[int]*Turn // of the rounds that are running
	// next is the first round that has not started, and leader the first that has not ended.
	next, leader int
}

type outcome struct {
	round int
	err   error
}

// advance starts the rounds that there is room for, and returns when one has ended.
func (l *loop) advance(ctx context.Context, n int, mayStart bool) outcome {
	width := l.pace.Width()
	for mayStart && l.next < n && len(l.turns) < width {
		i := l.next
		l.next++
		ctx, turn := l.pace.Govern(ctx)
		l.turns[i] = turn
		if i == l.leader {
			turn.Lead()
		}
		// With no room for a second round, the loop should cost no more than a plain one.
		if width == 1 {
			return outcome{round: i, err: l.run(ctx, i)}
		}
		go func() { l.ended <- outcome{round: i, err: l.run(ctx, i)} }()
	}
	return <-l.ended
}

func (l *loop) run(ctx context.Context, i int) (err error) {
	defer fault.Recover(&err)
	defer l.outer.Budget.Refund(goroutineSize)
	if err := l.outer.Budget.Spend(goroutineSize); err != nil {
		return err
	}
	ctx, clock := request.Fork(ctx)
	defer func() { l.outer.Clock.Merge(clock.Clock()) }()
	return l.round(ctx, i)
}

// passLead gives the lead to the first round that is running, or else to the next to start.
func (l *loop) passLead() {
	for l.leader++; l.leader < l.next; l.leader++ {
		if turn := l.turns[l.leader]; turn != nil {
			turn.Lead()
			return
		}
	}
}
