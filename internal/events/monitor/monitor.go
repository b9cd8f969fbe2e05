// Package monitor runs event rules against a live gateway. It makes events of calls, stores
// them in NATS, evaluates each space's rules, and acts on the verdicts. The model is that of
// "An Event-Based Model for Web Services Coordination", and package rules does the judging.
//
// Events come in by [Watcher.Watch], which queues them in an outbox so that no request waits
// for NATS, and by [Monitor.Publish]. A [Plan] says which spaces' streams they go to. The
// gateway that holds a space's lease reads its stream into an evaluator (evaluate.go), appends
// the verdicts and actions to the same stream (report.go), and runs the actions (actions.go).
// Its time waits for the marks with which each gateway says how far its events are stored (clock.go, mark.go).
// Verdicts depend only on what is in the stream, so any gateway can take over from a checkpoint.
// [Monitor.Page] and [Monitor.Subscribe] read events and verdicts back.
//
// Start reading at [Monitor.Start], and then at lead in lease.go.
package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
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

const (
	// retryPause is the shortest wait between two tries at anything.
	retryPause = 200 * time.Millisecond
	// gracePeriod is how long work in hand may go on after a stop.
	gracePeriod = 3 * time.Second
)

// Config is the settings of the events block, with the defaults filled in.
type Config struct {
	nats.Settings
	// Lateness is how long an event waits to be judged, so that earlier ones can still arrive.
	Lateness time.Duration
	// Buffer bounds the bytes of events that wait to be stored.
	Buffer int64
	// Keep bounds the occurrences that one operator, rule or fluent holds.
	Keep int
	// Record matches the types, or the services, whose events are made though no rule names them.
	Record Patterns
	// Remotes are the weft.events routes of spaces on other gateways, by name.
	Remotes map[string]*url.URL

	// Environment is how those gateways are reached.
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

	streams    sync.Map // *nats.Stream, by space
	campaigns  sync.Map // the spaces whose leases it tries for, or has tried for
	evaluating sync.Map // the spaces whose leases it holds
	forwarders sync.Map // *forwarder, by forwarderKey

	mu sync.Mutex // of starting and stopping
	// stop is nil unless it is running.
	stop    context.CancelFunc
	running sync.WaitGroup
}

// New returns a monitor that is not started yet. The function plan returns that of the
// catalog as it is now.
func New(node *Node, config Config, plan func() *Plan) *Monitor {
	return &Monitor{
		Config: config,
		node:   node,
		store:  node.broker.Store(config.Settings),
		holder: randomName(),
		plan:   plan,
	}
}

// Metrics returns the counts of the monitor's node.
func (m *Monitor) Metrics() prometheus.Collector { return m.node.stats }

// Broker returns its NATS, which the workers of chains use too.
func (m *Monitor) Broker() *nats.Broker { return m.node.broker }

// Spans returns what traces work that has no HTTP request.
func (m *Monitor) Spans() *tracing.Background { return &m.node.spans }

// Receive returns the clock that a request starts with, given its headers.
func (m *Monitor) Receive(header http.Header) *vclock.Carrier {
	if m == nil {
		return nil
	}
	return vclock.NewCarrier(m.node.sanitizeClock(vclock.ClockIn(header)))
}

// stream returns the same pointer for a space each time, so destinations can be compared.
func (m *Monitor) stream(space string) *nats.Stream {
	stream, _ := m.streams.LoadOrStore(space, m.store.Stream(space))
	return stream.(*nats.Stream)
}

// Start evaluates the spaces that have rules, now and after later edits. It may be called again after Stop.
func (m *Monitor) Start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stop != nil {
		return nil
	}
	if err := m.node.start(m.Log, m.Lateness); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.stop = cancel
	m.running.Go(func() { m.discoverSpaces(ctx) })
	if !m.node.broker.IsEmbedded() {
		m.running.Go(func() { m.stayPresent(ctx) })
	}
	return nil
}

// Stop saves the state of the spaces that it evaluates, and lets others take them.
func (m *Monitor) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stop != nil {
		m.stop()
		m.stop = nil
	}
	m.running.Wait()
}

// supervise does the work again and again until ctx ends, pausing longer while it fails.
func (m *Monitor) supervise(ctx context.Context, t task, work func() error) {
	pause := retryPause
	for ctx.Err() == nil {
		began := time.Now()
		err := recovering(work)
		// Work that ran for a while before it failed has met a new problem.
		if err == nil || time.Since(began) > time.Second {
			pause = retryPause
		}
		if ctx.Err() != nil {
			return
		}
		m.node.stats.note(t, err)
		if err != nil {
			_ = retry.Sleep(ctx, pause) // the loop notices the end
			pause = min(2*pause, time.Second)
		}
	}
}

// recovering turns a panic of the work into its error.
func recovering(work func() error) (err error) {
	defer fault.Recover(&err)
	return work()
}

// withGracePeriod returns a context that ends a grace period later than ctx.
func withGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unregister := context.AfterFunc(ctx, func() {
		time.AfterFunc(gracePeriod, cancel)
	})
	return later, func() {
		unregister()
		cancel()
	}
}

// unavailable turns a failure of a space's stream into a 503. That names a refusal, which will last, and hides other details.
func unavailable(space string, cause error) error {
	message := "the event store is not available; try again"
	if nats.IsRefusal(cause) {
		message = "the event store refuses the space " + space + ": " + cause.Error()
	}
	return fault.Because(cause, fault.New(http.StatusServiceUnavailable, "%s", message))
}
