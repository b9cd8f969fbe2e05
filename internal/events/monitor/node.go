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
	name   string
	made   atomic.Uint64
	outbox *outbox
	tally  *tally
	spans  tracing.Background

	participants sync.Map // *participant, by service
}

// NewNode starts nothing: a monitor does that.
func NewNode(config nats.Config) *Node {
	n := &Node{Config: config, broker: nats.New(config), name: newName(), tally: newTally()}
	n.outbox = newOutbox(n.broker, n.tally)
	return n
}

func newName() string { return strings.ToLower(rand.Text()[:8]) }

func (n *Node) start(log *slog.Logger, lateness time.Duration) error {
	if err := n.broker.Start(log); err != nil {
		return err
	}
	n.tally.log.Store(log)
	n.outbox.start(lateness)
	return nil
}

// Destruct stores what it still can, and disconnects.
func (n *Node) Destruct() error {
	n.outbox.stop()
	n.broker.Close()
	return nil
}

// participant is one service on this gateway.
type participant struct {
	name  string
	mu    sync.Mutex
	clock vclock.Clock
}

func (n *Node) participant(service string) *participant {
	p, _ := n.participants.LoadOrStore(service, &participant{name: service + "@" + n.name})
	return p.(*participant)
}

// believe drops claims to know of this gateway's events that have not happened yet.
func (n *Node) believe(claimed vclock.Clock) vclock.Clock {
	return slices.DeleteFunc(claimed, func(c vclock.Count) bool {
		service, isOurs := strings.CutSuffix(c.Name, "@"+n.name)
		known, exists := n.participants.Load(service)
		if !isOurs || !exists {
			return isOurs
		}
		p := known.(*participant)
		p.mu.Lock()
		defer p.mu.Unlock()
		return c.Events > p.clock.Of(p.name)
	})
}

// happen makes the participant's next event.
func (n *Node) happen(ctx context.Context, p *participant, kind string, fields []event.Field) *event.Event {
	e := &event.Event{Source: p.name, ID: n.name + "-" + strconv.FormatUint(n.made.Add(1), 10), Type: kind, Fields: fields, Trace: tracing.Parent(ctx)}
	carrier := request.From(ctx).Clock
	p.mu.Lock()
	p.clock = p.clock.Tick(p.name, carrier.Clock())
	e.Clock, e.Time = p.clock, time.Now()
	p.mu.Unlock()
	carrier.Merge(e.Clock)
	return e
}
