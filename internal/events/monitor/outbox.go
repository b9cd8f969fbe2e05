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

// outbox keeps NATS off the request path. It stores events in the order that they came.
type outbox struct {
	broker *nats.Broker
	tally  *tally
	wake   chan struct{}
	// linger gathers events into batches, so that most requests never share a core with storing.
	linger atomic.Int64

	mu      sync.Mutex
	waiting []outgoing
	size    int64 // of those, and of the ones being stored
	closed  bool

	starting sync.Once
	abandon  context.CancelFunc
	ended    chan struct{}
}

// outgoing is an event, or else a tick, and where it goes.
type outgoing struct {
	event *event.Event
	tick  time.Time
	to    []destination
}

func (o outgoing) size() int64 {
	if o.event == nil {
		return 0
	}
	return int64(o.event.Size())
}

func newOutbox(b *nats.Broker, t *tally) *outbox {
	return &outbox{broker: b, tally: t, wake: make(chan struct{}, 1), ended: make(chan struct{})}
}

// put never waits. What does not fit in that many bytes is dropped.
func (o *outbox) put(item outgoing, room int64) {
	o.mu.Lock()
	fits := !o.closed && o.size+item.size() <= room
	if fits {
		o.waiting, o.size = append(o.waiting, item), o.size+item.size()
	}
	o.mu.Unlock()
	if !fits && item.event != nil {
		o.tally.add(item.to[0].stream.Space, dropped, 1, "the buffer is full")
	}
	o.signal()
}

func (o *outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) start(lateness time.Duration) {
	o.linger.Store(int64(min(lateness/10, 50*time.Millisecond)))
	o.starting.Do(func() {
		var ctx context.Context
		ctx, o.abandon = context.WithCancel(context.Background())
		go o.run(ctx)
	})
}

func (o *outbox) stop() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	if o.abandon != nil {
		defer time.AfterFunc(grace, o.abandon).Stop()
		o.signal()
		<-o.ended
	}
}

func (o *outbox) run(ctx context.Context) {
	defer close(o.ended)
	for closed := false; !closed; {
		<-o.wake
		_ = retry.Sleep(ctx, time.Duration(o.linger.Load())) // the last batch is dealt with in any case
		o.mu.Lock()
		batch, size := o.waiting, o.size
		o.waiting, closed = nil, o.closed
		o.mu.Unlock()
		if err := o.store(ctx, batch); err != nil {
			o.tally.trouble("storing events", err)
		}
		o.mu.Lock()
		o.size -= size
		o.mu.Unlock()
	}
}

// store tries until NATS has taken the batch, or ctx ends.
func (o *outbox) store(ctx context.Context, batch []outgoing) (err error) {
	defer fault.Recover(&err)
	var messages []nats.Message
	for _, item := range batch {
		if item.event == nil {
			messages = append(messages, nats.Message{Stream: item.to[0].stream, Subject: tickSubject, Data: item.tick.UTC().AppendFormat(nil, time.RFC3339Nano)})
		} else {
			messages = appendMessages(messages, item.event, item.to)
		}
	}
	for len(messages) > 0 {
		stored, err := o.broker.Append(ctx, messages)
		switch messages = messages[stored:]; {
		case err == nil:
		case errors.Is(err, nats.ErrFormat), ctx.Err() != nil:
			if messages[0].Subject != tickSubject {
				o.tally.add(messages[0].Stream.Space, dropped, 1, err.Error())
			}
			messages = messages[1:]
		default:
			o.tally.trouble("storing events", err)
			_ = retry.Sleep(ctx, retryPause) // the next try notices the end
		}
	}
	return nil
}
