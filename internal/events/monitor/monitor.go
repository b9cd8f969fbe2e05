// Package monitor runs rules against a live gateway. It makes events of calls, stores
// them, evaluates each space under a lease, and acts on the verdicts.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

// Config is the settings of the events block, with the defaults filled in.
type Config struct {
	nats.Settings
	Lateness time.Duration
	// Buffer bounds the bytes of events that wait to be stored.
	Buffer int64
	Keep   int
	// Record matches the types, or the services, whose events are made though no rule names them.
	Record Patterns
	// Remotes are the weft.events routes of spaces on other gateways, by name.
	Remotes map[string]*url.URL

	Environment service.Environment
	// Begin starts a request of the monitor's own.
	Begin func(context.Context, request.State) (context.Context, context.CancelFunc)
	// Announce is told of each new verdict.
	Announce func(*rules.Verdict)
	Log      *slog.Logger
}

// Monitor is one config's use of a node. A nil Monitor is that of a gateway without events.
type Monitor struct {
	Config
	node  *Node
	store *nats.Store
	// holder is its name in leases.
	holder string
	plan   func() *Plan

	streams    sync.Map // *broker.Stream, by space
	contended  sync.Map // the spaces whose leases it tries for
	forwarders sync.Map // *forwarder, by [2]string{space, remote}
	evaluating sync.Map // the spaces whose leases it holds
	stop       context.CancelFunc
	running    sync.WaitGroup
}

// New starts nothing. Plan returns that of the catalog as it is now.
func New(node *Node, config Config, plan func() *Plan) *Monitor {
	return &Monitor{Config: config, node: node, store: node.broker.Store(config.Settings), holder: newName(), plan: plan}
}

// Metrics returns the counts of the monitor's node.
func (m *Monitor) Metrics() prometheus.Collector { return m.node.tally }

// Broker returns its NATS, which the workers of chains use too.
func (m *Monitor) Broker() *nats.Broker { return m.node.broker }

// Spans returns what traces work that has no HTTP request.
func (m *Monitor) Spans() *tracing.Background { return &m.node.spans }

func (m *Monitor) stream(space string) *nats.Stream {
	stream, _ := m.streams.LoadOrStore(space, m.store.Stream(space))
	return stream.(*nats.Stream)
}

const (
	retryPause = 200 * time.Millisecond
	// grace is how long work in hand may go on after a stop.
	grace = 3 * time.Second
)

// Start evaluates the spaces that have rules, now and after later edits.
func (m *Monitor) Start() error {
	if err := m.node.start(m.Log, m.Lateness); err != nil {
		return err
	}
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	// A space whose file is deleted stays, with no rules, so that its obligations get their verdicts.
	contend := func(name string) {
		if _, already := m.contended.LoadOrStore(name, true); !already {
			m.node.tally.add(name, late, 0, "")
			m.running.Go(func() { m.persist(ctx, "holding the lease of "+name, func() error { return m.contend(ctx, name) }) })
		}
	}
	m.running.Go(func() {
		earlier, err := m.store.OwnSpaces(ctx)
		if err != nil && ctx.Err() == nil {
			m.Log.Warn("the spaces that have no rules any more cannot be listed", "error", err.Error())
		}
		for ; ctx.Err() == nil; _ = retry.Sleep(ctx, retryPause) {
			for _, name := range slices.AppendSeq(earlier, maps.Keys(m.plan().spaces)) {
				contend(name)
			}
		}
	})
	return nil
}

// Stop saves the state of the spaces that it evaluates, and lets others take them.
func (m *Monitor) Stop() {
	if m.stop != nil {
		m.stop()
	}
	m.running.Wait()
}

// persist does the work again and again until ctx ends, pausing longer while it fails.
func (m *Monitor) persist(ctx context.Context, doing string, work func() error) {
	for pause := retryPause; ctx.Err() == nil; {
		began := time.Now()
		err := func() (err error) {
			defer fault.Recover(&err)
			return work()
		}()
		if err == nil || time.Since(began) > time.Second {
			pause = retryPause
		}
		if err != nil && ctx.Err() == nil {
			m.node.tally.trouble(doing, err)
			_ = retry.Sleep(ctx, pause) // the loop notices the end
			pause = min(2*pause, time.Second)
		}
	}
}

var errLeaseLost = errors.New("another gateway has taken the lease")

// contend tries once for a space's lease, and evaluates the space for as long as it holds
// that. Two holders at once would only waste work, as they reach the same verdicts.
func (m *Monitor) contend(ctx context.Context, space string) error {
	if held, err := m.store.Claim(ctx, space, m.holder); !held {
		_ = retry.Sleep(ctx, retryPause) // persist notices the end
		return err
	}
	m.Log.Info("evaluating the space", "space", space)
	m.evaluating.Store(space, true)
	ctx, lose := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer func() {
		lose(nil)
		workers.Wait()
		m.evaluating.Delete(space)
		m.store.Release(space, m.holder)
	}()
	work := func(doing string, once func() error) { workers.Go(func() { m.persist(ctx, doing, once) }) }
	var forwarders []*forwarder
	for remote := range m.Remotes {
		f := &forwarder{Monitor: m, space: space, remote: remote}
		f.status.Store(&forwarding{behindSince: time.Now()})
		m.forwarders.Store([2]string{space, remote}, f)
		forwarders = append(forwarders, f)
		work("fetching the events of "+remote, func() error { return f.poll(ctx) })
	}
	work("evaluating "+space, func() error { return m.evaluate(ctx, space, forwarders) })
	work("running the actions of "+space, func() error { return m.act(ctx, space) })
	for retry.Sleep(ctx, nats.LeaseTime/4) == nil {
		if held, err := m.store.Claim(ctx, space, m.holder); err == nil && !held {
			lose(errLeaseLost)
			m.Log.Warn(errLeaseLost.Error(), "space", space)
		}
	}
	return nil
}

// lingering returns a context that ends a grace later than ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		forget()
		cancel()
	}
}

// Receive returns the clock that a request starts with, given its headers.
func (m *Monitor) Receive(header http.Header) *vclock.Carrier {
	if m == nil {
		return nil
	}
	return vclock.NewCarrier(m.node.believe(vclock.ClockIn(header)))
}
