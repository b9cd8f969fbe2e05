package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/retry"
)

const (
	// eventsAtOnce is how many are encoded for one try, so that a backlog is not encoded again for each.
	eventsAtOnce = 1024
	// longestRefusal is how long events wait for a stream that NATS refuses to make.
	longestRefusal = time.Minute
)

// round is what a lane had to do at one moment.
type round struct {
	began  time.Time
	stream *nats.Stream
	// newest is the number of its last event.
	newest uint64
	// joins, ticks and marks say what it stores besides events.
	joins, ticks, marks bool
	mark                mark
	isLast              bool
}

// run stores round after round. Its last is the one that starts after the outbox is closed.
func (l *lane) run(ctx context.Context) {
	for {
		<-l.wake
		_ = retry.Sleep(ctx, time.Duration(l.outbox.linger.Load())) // the last round is dealt with in any case
		if isLast := l.persevere(ctx); isLast {
			return
		}
	}
}

// persevere tries until a round is stored, or there is no hope for it.
func (l *lane) persevere(ctx context.Context) (isLast bool) {
	began := time.Now()
	for {
		r := l.beginRound()
		err := recovering(func() error { return l.store(ctx, r) })
		l.outbox.stats.note(task{l.space, "storing events"}, err)
		if err == nil {
			return r.isLast
		}
		l.locked(func() {
			l.progress.fail(time.Now())
			l.wantsTick = l.wantsTick || r.ticks
			l.wantsMark = l.wantsMark || r.marks
		})

		// NATS may refuse a stream for a moment, as while the servers of a cluster start.
		mayPass := errors.Is(err, nats.ErrNoStream) && time.Since(began) < longestRefusal && !r.isLast
		if ctx.Err() != nil || (nats.IsUnusable(err) && !mayPass) {
			l.dropAll(err.Error())
			return r.isLast || ctx.Err() != nil
		}
		_ = retry.Sleep(ctx, retryPause) // the next try notices the end
	}
}

func (l *lane) dropAll(reason string) {
	var count uint64
	l.locked(func() {
		for len(l.queue) > 0 {
			l.dropNewest(reason)
			count++
		}
	})
	l.outbox.stats.addProblem(l.space, dropped, count, reason)
}

func (l *lane) beginRound() round {
	l.outbox.mu.Lock()
	defer l.outbox.mu.Unlock()
	r := round{
		began:  time.Now(),
		stream: l.stream,
		newest: l.pushed,
		joins:  l.isWatched && !l.hasJoined && !l.outbox.closed,
		ticks:  l.wantsTick,
		marks:  l.wantsMark,
		mark:   mark{Gateway: l.outbox.gateway, Buffers: l.buffers},
		isLast: l.outbox.closed,
	}
	l.wantsTick = false
	l.wantsMark = false
	r.mark.Through = l.progress.through(r.began).UTC()
	if r.isLast {
		l.progress.giveUpOnPosts()
		// The embedded server stops too, and the next process takes this one's name.
		isAwaited := l.hasJoined && !l.outbox.broker.IsEmbedded()
		r.marks = isAwaited || (l.isWatched && len(l.progress.gaps) > 0)
		r.mark.Stopped = isAwaited || !l.hasJoined
		r.ticks = false
	}
	return r
}

// store does a round. Each step waits for NATS to confirm the one before, since during an
// election it may lose one message and take the next.
func (l *lane) store(ctx context.Context, r round) error {
	if r.joins {
		if err := l.join(ctx, r); err != nil {
			return err
		}
	}
	for {
		items := l.oldest(r.newest)
		if len(items) == 0 {
			break
		}
		if err := l.storeEvents(ctx, r.stream, items); err != nil {
			return err
		}
	}
	if !r.marks {
		return nil
	}
	return l.storeMark(ctx, r)
}

// join makes the evaluator wait for this gateway, before any of a backlog can move time on.
func (l *lane) join(ctx context.Context, r round) error {
	first := r.mark
	l.locked(func() { first.Through = l.progress.said.UTC() })
	if _, err := l.outbox.broker.Append(ctx, []nats.Message{first.message(r.stream)}); err != nil {
		return err
	}
	l.locked(func() { l.hasJoined = true })
	return nil
}

// oldest returns a copy of the first items, up to a number.
func (l *lane) oldest(through uint64) (items []outgoing) {
	l.locked(func() {
		for _, item := range l.queue[:min(len(l.queue), eventsAtOnce)] {
			if item.number <= through {
				items = append(items, item)
			}
		}
	})
	return items
}

// storeEvents removes from the queue those that NATS has confirmed, and one that it will never take.
func (l *lane) storeEvents(ctx context.Context, stream *nats.Stream, items []outgoing) error {
	messages := make([]nats.Message, len(items))
	for i, item := range items {
		messages[i] = destination{stream: stream, space: item.to.space}.message(item.event)
	}
	done, err := l.outbox.broker.Append(ctx, messages)
	if nats.IsTooLarge(err) {
		gap := gapAt(items[done].event, err.Error())
		l.locked(func() { l.progress.lose(gap) })
		l.outbox.stats.addProblem(l.space, dropped, 1, gap.Reason)
		done++
		err = nil
	}
	if done > 0 {
		l.locked(func() {
			l.removeThrough(items[done-1].number)
			l.countStored(done)
		})
	}
	return err
}

// storeMark stores the round's tick, and its mark with all the gaps that are known by now.
func (l *lane) storeMark(ctx context.Context, r round) error {
	var messages []nats.Message
	if r.ticks {
		messages = append(messages, tickMessage(r.stream, r.began))
	}
	l.locked(func() { r.mark.Gaps = l.progress.takeGaps() })
	messages = append(messages, r.mark.message(r.stream))
	_, err := l.outbox.broker.Append(ctx, messages)

	l.outbox.mu.Lock()
	defer l.outbox.mu.Unlock()
	if err != nil {
		for _, gap := range r.mark.Gaps {
			if nats.IsTooLarge(err) {
				gap.Types = nil // which means any, and is short
			}
			l.progress.lose(gap)
		}
		return err
	}
	l.progress.say(r.mark.Through, time.Now())
	l.unmarked = 0
	if r.ticks {
		l.ownTick = messages[0].Sequence
	}
	return nil
}

func (l *lane) locked(change func()) {
	l.outbox.mu.Lock()
	defer l.outbox.mu.Unlock()
	change()
}
