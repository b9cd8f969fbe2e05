package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/retry"
)

// errLeaseLost is the cause with which a space's workers are cancelled, when that is not a stop.
var errLeaseLost = errors.New("another gateway has taken the lease")

// discoverSpaces starts the work on each space as it appears in the plan, until ctx ends.
func (m *Monitor) discoverSpaces(ctx context.Context) {
	// A space whose file is deleted stays, with no rules, so that its obligations get their verdicts.
	stored, err := m.store.OwnSpaces(ctx)
	if err != nil && ctx.Err() == nil {
		m.Log.Warn("the spaces that have no rules any more cannot be listed", "error", err.Error())
	}
	answering := crew{running: &m.running, work: m.answerTicks}
	campaigning := crew{running: &m.running, work: m.campaign}
	for ctx.Err() == nil {
		// One that this gateway never managed to join has no obligations, and is let go with its file.
		joined := m.node.outbox.joined()
		spaces := slices.Concat(stored, slices.Collect(maps.Keys(m.plan().spaces)))
		for _, space := range joined {
			if _, known := m.campaigns.Load(space); known {
				spaces = append(spaces, space)
			}
		}
		for _, space := range spaces {
			m.campaigns.Store(space, true)
		}
		campaigning.assign(ctx, spaces)
		// Other gateways may go on with a space that an earlier config joined, and they wait for this one.
		answering.assign(ctx, append(spaces, joined...))
		_ = retry.Sleep(ctx, retryPause) // the loop notices the end
	}
}

// crew keeps one goroutine at work on each of some spaces.
type crew struct {
	running *sync.WaitGroup
	work    func(ctx context.Context, space string)
	stops   map[string]context.CancelFunc // by space
}

// assign starts the work on the spaces that are new, and stops it on those that are gone.
func (c *crew) assign(ctx context.Context, spaces []string) {
	old := c.stops
	c.stops = map[string]context.CancelFunc{}
	for _, space := range spaces {
		if c.stops[space] != nil {
			continue
		}
		stop := old[space]
		if stop == nil {
			stop = c.start(ctx, space)
		}
		c.stops[space] = stop
		delete(old, space)
	}
	for _, stop := range old {
		stop()
	}
}

func (c *crew) start(ctx context.Context, space string) (stop context.CancelFunc) {
	ctx, stop = context.WithCancel(ctx)
	c.running.Go(func() { c.work(ctx, space) })
	return stop
}

// campaign tries for a space's lease until ctx ends.
func (m *Monitor) campaign(ctx context.Context, space string) {
	m.node.stats.register(space)
	m.supervise(ctx, task{space, "claiming the lease"}, func() error { return m.lead(ctx, space) })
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
