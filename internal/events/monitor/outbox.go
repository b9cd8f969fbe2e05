package monitor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

// outbox keeps NATS off the request path. One goroutine stores its events, in the order that they came.
type outbox struct {
	broker *nats.Broker
	stats  *stats
	wake   chan struct{}
	// linger is the time for which events are gathered into a batch, so that most requests
	// never share a core with storing.
	linger atomic.Int64

	mu      sync.Mutex
	waiting []outgoing
	size    int64 // of those, and of the ones being stored
	closed  bool

	starting sync.Once
	// cancel gives up on what is not stored yet. It is nil before start.
	cancel context.CancelFunc
	ended  chan struct{}
}

// outgoing is an event, or else a tick, and where it goes.
type outgoing struct {
	event *event.Event
	tick  time.Time
	to    []destination
}

// size is what the item counts for against the buffer. A tick is free, as deadlines depend on it.
func (o outgoing) size() int64 {
	if o.event == nil {
		return 0
	}
	return int64(o.event.Size())
}

func newOutbox(b *nats.Broker, s *stats) *outbox {
	return &outbox{broker: b, stats: s, wake: make(chan struct{}, 1), ended: make(chan struct{})}
}

// put queues an item, and never waits. It drops one that would take the outbox past capacity bytes.
func (o *outbox) put(item outgoing, capacity int64) {
	size := item.size()
	o.mu.Lock()
	fits := !o.closed && o.size+size <= capacity
	if fits {
		o.waiting = append(o.waiting, item)
		o.size += size
	}
	o.mu.Unlock()

	if !fits && item.event != nil {
		o.stats.addProblem(item.to[0].stream.Space, dropped, 1, "the buffer is full")
	}
	o.signal()
}

// count returns how many items wait.
func (o *outbox) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.waiting)
}

// signal wakes run, and never waits. One signal is enough for any number of items.
func (o *outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// start keeps the linger to a small part of the lateness, so that batching makes no event late.
func (o *outbox) start(lateness time.Duration) {
	o.linger.Store(int64(min(lateness/10, 50*time.Millisecond)))
	o.starting.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		o.cancel = cancel
		go o.run(ctx)
	})
}

// stop refuses further items, and gives those that wait the grace period to be stored.
func (o *outbox) stop() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	if o.cancel == nil {
		return
	}
	timer := time.AfterFunc(gracePeriod, o.cancel)
	defer timer.Stop()
	o.signal()
	<-o.ended
}

// run stores batch after batch. Its last is the one that it takes after the outbox is closed.
func (o *outbox) run(ctx context.Context) {
	defer close(o.ended)
	for {
		<-o.wake
		_ = retry.Sleep(ctx, time.Duration(o.linger.Load())) // the last batch is dealt with in any case

		o.mu.Lock()
		batch := o.waiting
		size := o.size
		isLast := o.closed
		o.waiting = nil
		o.mu.Unlock()

		if err := o.store(ctx, batch); err != nil {
			o.stats.logFailure(task{everySpace, "storing events"}, err)
		}

		o.mu.Lock()
		o.size -= size
		o.mu.Unlock()
		if isLast {
			return
		}
	}
}

// store tries until NATS has taken the batch, or ctx ends. Its only error is a panic.
func (o *outbox) store(ctx context.Context, batch []outgoing) (err error) {
	defer fault.Recover(&err)
	messages := messagesOf(batch)
	for len(messages) > 0 {
		stored, err := o.broker.Append(ctx, messages)
		messages = messages[stored:]
		switch {
		case err == nil:
		case errors.Is(err, nats.ErrNewerFormat), errors.Is(err, nats.ErrOtherFormat), ctx.Err() != nil:
			// Another try cannot help this message, but the next may be for another stream.
			if messages[0].Subject != tickSubject {
				o.stats.addProblem(messages[0].Stream.Space, dropped, 1, err.Error())
			}
			messages = messages[1:]
		default:
			o.stats.note(task{messages[0].Stream.Space, "storing events"}, err)
			_ = retry.Sleep(ctx, retryPause) // the next try notices the end
		}
	}
	return nil
}

func messagesOf(batch []outgoing) []nats.Message {
	var messages []nats.Message
	for _, item := range batch {
		if item.event != nil {
			messages = appendMessages(messages, item.event, item.to)
			continue
		}
		data := item.tick.UTC().AppendFormat(nil, time.RFC3339Nano)
		messages = append(messages, nats.Message{Stream: item.to[0].stream, Subject: tickSubject, Data: data})
	}
	return messages
}
