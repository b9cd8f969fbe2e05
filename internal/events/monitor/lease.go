package monitor

import (
	"context"
	"errors"
	"sync"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/retry"
)

// errLeaseLost is the cause with which a space's workers are cancelled, when that is not a stop.
var errLeaseLost = errors.New("another gateway has taken the lease")

// discoverSpaces starts a campaign for each space as it appears in the plan, until ctx ends.
func (m *Monitor) discoverSpaces(ctx context.Context) {
	// A space whose file is deleted stays, with no rules, so that its obligations get their verdicts.
	stored, err := m.store.OwnSpaces(ctx)
	if err != nil && ctx.Err() == nil {
		m.Log.Warn("the spaces that have no rules any more cannot be listed", "error", err.Error())
	}
	for ctx.Err() == nil {
		for _, space := range stored {
			m.campaign(ctx, space)
		}
		for space := range m.plan().spaces {
			m.campaign(ctx, space)
		}
		_ = retry.Sleep(ctx, retryPause) // the loop notices the end
	}
}

// campaign starts to try for a space's lease, unless the monitor is trying already.
func (m *Monitor) campaign(ctx context.Context, space string) {
	if _, started := m.campaigns.LoadOrStore(space, true); started {
		return
	}
	m.node.stats.register(space)
	m.running.Go(func() {
		m.supervise(ctx, task{space, "claiming the lease"}, func() error { return m.lead(ctx, space) })
	})
}

// lead tries once for a space's lease, and evaluates the space for as long as it holds
// that. Two holders at once would only waste work, as they reach the same verdicts.
func (m *Monitor) lead(ctx context.Context, space string) error {
	held, err := m.store.Claim(ctx, space, m.holder)
	if !held {
		_ = retry.Sleep(ctx, retryPause) // supervise notices the end
		return err
	}
	m.Log.Info("evaluating the space", "space", space)
	m.evaluating.Store(space, true)

	ctx, cancel := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer func() {
		cancel(nil)
		workers.Wait()
		m.evaluating.Delete(space)
		m.store.Release(space, m.holder)
	}()
	m.startWorkers(ctx, space, &workers)

	// Claiming the lease again renews it. An error does not show that another has it.
	for retry.Sleep(ctx, nats.LeaseTime/4) == nil {
		held, err := m.store.Claim(ctx, space, m.holder)
		if err == nil && !held {
			cancel(errLeaseLost)
			m.Log.Warn(errLeaseLost.Error(), "space", space)
		}
	}
	return nil
}

// startWorkers starts all that the holder of a space's lease does.
func (m *Monitor) startWorkers(ctx context.Context, space string, workers *sync.WaitGroup) {
	start := func(doing string, work func() error) {
		workers.Go(func() { m.supervise(ctx, task{space, doing}, work) })
	}

	// Each remote space gets a forwarder, since an edit of the rules may name it at any time.
	var forwarders []*forwarder
	for remote := range m.Remotes {
		f := newForwarder(m, space, remote)
		m.forwarders.Store(forwarderKey{space: space, remote: remote}, f)
		forwarders = append(forwarders, f)
		start("fetching the events of "+remote, func() error { return f.poll(ctx) })
	}
	start("evaluating", func() error { return m.evaluate(ctx, space, forwarders) })
	start("running actions", func() error { return m.runActions(ctx, space) })
}
