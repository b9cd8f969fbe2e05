package monitor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
)

// outbox keeps NATS off the request path. It has a lane for each space, so that a space whose
// stream fails holds up no other. The lanes share one buffer.
type outbox struct {
	broker *nats.Broker
	stats  *stats
	// gateway is this one's name in its marks.
	gateway string
	// linger is the time for which events are gathered into a batch, so that most requests
	// never share a core with storing.
	linger atomic.Int64

	// mu guards the lanes' fields too.
	mu     sync.Mutex
	lanes  map[string]*lane // by space
	size   int64            // of all that the lanes hold
	closed bool
	// storing is nil before start. Its end gives up on what is not stored yet.
	storing context.Context
	giveUp  context.CancelFunc
	running sync.WaitGroup
}

func newOutbox(b *nats.Broker, s *stats, gateway string) *outbox {
	return &outbox{broker: b, stats: s, gateway: gateway, lanes: map[string]*lane{}}
}

// laneTo returns the lane of a stream's space. The caller holds the lock.
func (o *outbox) laneTo(stream *nats.Stream) *lane {
	l := o.lanes[stream.Space]
	if l == nil {
		l = newLane(o, stream)
		o.lanes[stream.Space] = l
		if o.storing != nil && !o.closed {
			o.running.Go(func() { l.run(o.storing) })
		}
	}
	return l
}

// withLane changes a lane under the lock.
func (o *outbox) withLane(stream *nats.Stream, change func(*lane)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(o.laneTo(stream))
}

// put queues an event for each of its destinations, and never waits. The outbox holds at most capacity bytes.
func (o *outbox) put(e *event.Event, to []destination, capacity int64) {
	for _, d := range to {
		for _, space := range o.enqueue(outgoing{event: e, to: d, size: int64(e.Size())}, capacity) {
			o.stats.addProblem(space, dropped, 1, bufferIsFull)
		}
	}
}

const bufferIsFull = "the buffer is full"

// enqueue adds an item, and returns the space of each event that is dropped for want of room.
// The longest lane gives way, so one whose stream fails cannot take the buffer from the others.
func (o *outbox) enqueue(item outgoing, capacity int64) (losers []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	own := o.laneTo(item.to.stream)
	for o.closed || o.size+item.size > capacity {
		longest := o.longestLane()
		if o.closed || longest.size <= own.size+item.size {
			own.progress.lose(gapAt(item.event, bufferIsFull))
			return append(losers, own.space)
		}
		longest.dropNewest(bufferIsFull)
		losers = append(losers, longest.space)
	}
	own.push(item)
	return losers
}

func (o *outbox) longestLane() (longest *lane) {
	for _, l := range o.lanes {
		if longest == nil || l.size > longest.size {
			longest = l
		}
	}
	return longest
}

// waiting returns how many events are not stored yet, by space.
func (o *outbox) waiting() map[string]int {
	o.mu.Lock()
	defer o.mu.Unlock()
	counts := map[string]int{}
	for space, l := range o.lanes {
		counts[space] = len(l.queue)
	}
	return counts
}

// joined lists the spaces whose evaluators wait for this gateway.
func (o *outbox) joined() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	spaces := slices.Collect(maps.Keys(o.lanes))
	return slices.DeleteFunc(spaces, func(space string) bool { return !o.lanes[space].hasJoined })
}

// start keeps the linger to a small part of the lateness, so that batching makes no event late.
func (o *outbox) start(lateness time.Duration) {
	o.linger.Store(int64(min(lateness/10, 50*time.Millisecond)))
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.storing != nil || o.closed {
		return
	}
	o.storing, o.giveUp = context.WithCancel(context.Background())
	for _, l := range o.lanes {
		o.running.Go(func() { l.run(o.storing) })
	}
}

// stop refuses further events, and gives those that wait the grace period to be stored.
func (o *outbox) stop() {
	o.mu.Lock()
	o.closed = true
	giveUp := o.giveUp
	for _, l := range o.lanes {
		l.signal()
	}
	o.mu.Unlock()
	if giveUp == nil {
		return
	}
	defer giveUp()
	timer := time.AfterFunc(gracePeriod, giveUp)
	defer timer.Stop()
	o.running.Wait()
}
