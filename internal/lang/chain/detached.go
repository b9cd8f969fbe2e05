package chain

import (
	"context"
	"net/http"
	"sync"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/vclock"
)

// Detached is the work that no HTTP request is waiting for. It outlives a reload of the config.
type Detached struct {
	mu      sync.Mutex
	running int
	count   int // of those, the one-way handlers
	bytes   int64
	drained chan struct{} // nil while none runs
}

// Go runs the work as a request of its own, with the same limits, trace and message id.
func (d *Detached) Go(ctx context.Context, work func(context.Context)) error {
	budget := limits.From(ctx)
	// It may keep alive whatever the request has read so far.
	held := budget.Memory - budget.MemoryLeft()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.count >= budget.Oneway {
		return fault.New(http.StatusServiceUnavailable, "the gateway is at its oneway limit of %d handlers", budget.Oneway)
	} else if d.count > 0 && d.bytes+held > budget.Memory {
		return fault.New(http.StatusServiceUnavailable, "one-way handlers together hold the memory limit of %s", limits.Size(budget.Memory))
	}
	budget.Outlive()
	ctx, _ = vclock.CarrierOf(ctx).Fork(context.WithoutCancel(ctx))
	d.start(1, held, func() {
		ctx, cancel := limits.Begin(ctx, budget.Limits)
		defer cancel()
		work(ctx)
	})
	return nil
}

// Track runs work that has a bound of its own, and only needs waiting for at a stop.
func (d *Detached) Track(work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.start(0, 0, work)
}

func (d *Detached) start(count int, held int64, work func()) {
	if d.running, d.count, d.bytes = d.running+1, d.count+count, d.bytes+held; d.drained == nil {
		d.drained = make(chan struct{})
	}
	go func() {
		defer d.end(count, held)
		defer fault.Recover(new(error)) // the work reports its own failures
		work()
	}()
}

func (d *Detached) end(count int, held int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running, d.count, d.bytes = d.running-1, d.count-count, d.bytes-held; d.running == 0 {
		close(d.drained)
		d.drained = nil
	}
}

// Destruct is Wait, for a pool of Caddy's.
func (d *Detached) Destruct() error {
	d.Wait()
	return nil
}

// Wait returns when none is running. Each ends within the timeout of a request.
func (d *Detached) Wait() {
	d.mu.Lock()
	drained := d.drained
	d.mu.Unlock()
	if drained != nil {
		<-drained
	}
}
