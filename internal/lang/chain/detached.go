package chain

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

// Detached is the work that no HTTP request is waiting for. It outlives a reload of the config.
type Detached struct {
	mu      sync.Mutex
	running int
	// oneway is how many of those are one-way handlers, and held is the memory that they keep alive.
	oneway int
	held   int64
	// drained is closed when the last ends. It is nil while none runs.
	drained chan struct{}
}

// startOneway runs a one-way handler as a request of its own, with the same limits, trace, secrets
// and message id.
func (d *Detached) startOneway(ctx context.Context, work func(context.Context)) error {
	state := request.From(ctx)
	budget := state.Budget
	// The handler may keep alive whatever the request has read so far.
	held := budget.Memory - budget.MemoryLeft()

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.oneway >= budget.Oneway {
		return limits.Busy("the gateway is at its oneway limit of %d handlers", budget.Oneway)
	}
	if d.oneway > 0 && d.held+held > budget.Memory {
		return limits.Busy("one-way handlers together hold the memory limit of %s", limits.Size(budget.Memory))
	}

	budget.Outlive()
	state.Clock = state.Clock.Fork()
	releaseMemory := budget.Retain()
	releaseRecorder := state.Recorder.Hold()
	d.start(1, held, func() {
		defer releaseRecorder()
		defer releaseMemory()
		ctx, cancel := state.Begin(fanout.Detach(context.WithoutCancel(ctx)), budget.Limits)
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

// Hold makes Wait wait until release is called.
func (d *Detached) Hold() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.count()
	return func() { d.end(0, 0) }
}

// count adds one to the work that is running. The caller holds the lock.
func (d *Detached) count() {
	d.running++
	if d.drained == nil {
		d.drained = make(chan struct{})
	}
}

// start counts the work, and runs it in a goroutine. The caller holds the lock.
func (d *Detached) start(oneway int, held int64, work func()) {
	d.count()
	d.oneway += oneway
	d.held += held
	go func() {
		defer d.end(oneway, held)
		defer fault.Recover(new(error)) // the work reports its own failures
		work()
	}()
}

func (d *Detached) end(oneway int, held int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running--
	d.oneway -= oneway
	d.held -= held
	if d.running == 0 {
		close(d.drained)
		d.drained = nil
	}
}

// Destruct is Wait, for a pool of Caddy's.
func (d *Detached) Destruct() error {
	d.Wait()
	return nil
}

// Wait returns when none is running. Each has a timeout.
func (d *Detached) Wait() {
	d.mu.Lock()
	drained := d.drained
	d.mu.Unlock()
	if drained != nil {
		<-drained
	}
}
