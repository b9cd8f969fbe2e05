package fanout

import (
	"context"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/vclock"
)

// goroutineSize is charged while a round runs, which bounds nested loops.
const goroutineSize = 8 << 10

// Each runs round for 0 to n-1, several at once. The first failure cancels the
// others and is the one returned. No round outlives the call.
func Each(ctx context.Context, pace *Pace, n int, round func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancel(pace.Govern(ctx))
	defer cancel()
	budget, ended := limits.From(ctx), make(chan error)
	outer := vclock.CarrierOf(ctx)
	_, before := outer.Fork(ctx) // so that no round hears of another
	run := func(i int) (err error) {
		defer fault.Recover(&err)
		defer budget.Refund(goroutineSize)
		if err := budget.Spend(goroutineSize); err != nil {
			return err
		}
		ctx, heard := before.Fork(ctx)
		defer func() { outer.Hear(heard.Clock()) }()
		return round(ctx, i)
	}
	var first error
	for next, running := 0, 0; running > 0 || next < n && first == nil; {
		if next < n && first == nil && running < pace.Width() {
			go func(i int) { ended <- run(i) }(next)
			next, running = next+1, running+1
			continue
		}
		if err := <-ended; err != nil && first == nil {
			first = err
			cancel()
		}
		running--
		pace.Finished()
	}
	return first
}
