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
	ctx, cancel := context.WithCancel(pace.Govern(ctx))
	defer cancel()

	run := func(i int) (err error) {
		defer fault.Recover(&err)
		defer outer.Budget.Refund(goroutineSize)
		if err := outer.Budget.Spend(goroutineSize); err != nil {
			return err
		}
		ctx, clock := request.Fork(ctx)
		defer func() { outer.Clock.Merge(clock.Clock()) }()
		return round(ctx, i)
	}

	var (
		ended         = make(chan error)
		next, running int
		firstErr      error
	)
	for {
		for next < n && firstErr == nil && running < pace.Width() {
			go func(i int) { ended <- run(i) }(next)
			next++
			running++
		}
		if running == 0 {
			return firstErr
		}
		if err := <-ended; err != nil && firstErr == nil {
			firstErr = err
			cancel()
		}
		running--
		pace.Finished()
	}
}
