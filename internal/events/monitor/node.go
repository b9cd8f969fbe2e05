package monitor

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
)

// Node is this gateway's part in one NATS. It outlives a reload of Caddy's config, as
// requests under the old config still make events after the new one has started.
type Node struct {
	Config nats.Config

	broker *nats.Broker
	// name is new for each process, since its clocks start from nothing.
	name string
	// lastID numbers the events that it makes.
	lastID atomic.Uint64
	outbox *outbox
	stats  *stats
	spans  tracing.Background

	participants sync.Map // *participant, by service
}

// NewNode returns a node that is not started yet. A monitor starts it.
func NewNode(config nats.Config) *Node {
	n := &Node{Config: config, broker: nats.New(config), name: randomName(), stats: newStats()}
	inMarks := n.name
	if n.broker.IsEmbedded() {
		inMarks = embeddedGateway
	}
	n.outbox = newOutbox(n.broker, n.stats, inMarks)
	return n
}

func randomName() string { return strings.ToLower(rand.Text()[:8]) }

// start is called by each config's monitor. Later calls change only the log and the lateness.
func (n *Node) start(log *slog.Logger, lateness time.Duration) error {
	if err := n.broker.Start(log); err != nil {
		return err
	}
	n.stats.log.Store(log)
	n.outbox.start(lateness)
	return nil
}

// Destruct stores what it still can, and disconnects.
func (n *Node) Destruct() error {
	n.outbox.stop()
	n.broker.Close()
	return nil
}

// participant is one service on this gateway, as vector clocks know it.
type participant struct {
	name string

	mu    sync.Mutex
	clock vclock.Clock // of its last event
}

// participant returns the same one for a service across reloads, so that its count never goes back.
func (n *Node) participant(service string) *participant {
	p, _ := n.participants.LoadOrStore(service, &participant{name: service + "@" + n.name})
	return p.(*participant)
}

// sanitizeClock drops claims to know of this gateway's events that have not happened yet.
// Such a claim would put the request after events that are in truth its effects.
func (n *Node) sanitizeClock(claimed vclock.Clock) vclock.Clock {
	return slices.DeleteFunc(claimed, n.isInFuture)
}

// isInFuture reports whether a count is of one of this gateway's services, and more than it has made.
func (n *Node) isInFuture(c vclock.Count) bool {
	service, isOurs := strings.CutSuffix(c.Name, "@"+n.name)
	if !isOurs {
		return false
	}
	known, exists := n.participants.Load(service)
	if !exists {
		return true
	}
	p := known.(*participant)
	p.mu.Lock()
	defer p.mu.Unlock()
	return c.Events > p.clock.Of(p.name)
}

// newEvent makes the participant's next event, which comes after all that the request knows of.
// The request then knows of that event too.
func (n *Node) newEvent(ctx context.Context, p *participant, kind string, fields []event.Field) *event.Event {
	e := &event.Event{
		Source: p.name,
		ID:     n.name + "-" + strconv.FormatUint(n.lastID.Add(1), 10),
		Type:   kind,
		Fields: fields,
		Trace:  tracing.Parent(ctx),
	}
	carrier := request.From(ctx).Clock

	// The time is read under the lock, so that times and counts are in the same order.
	p.mu.Lock()
	p.clock = p.clock.Tick(p.name, carrier.Clock())
	e.Clock = p.clock
	e.Time = time.Now()
	p.mu.Unlock()

	carrier.Merge(e.Clock)
	return e
}
