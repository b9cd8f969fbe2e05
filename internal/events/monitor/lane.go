package monitor

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
)

// eventsBetweenTicks keeps marks in a stream that nobody is evaluating. Whoever catches up on it
// must hold in memory what lies between two of them.
const eventsBetweenTicks = 1000

// lane is the part of the outbox that serves one space. One goroutine stores its events in the
// order that they came, and after them this gateway's ticks and marks. round.go has that goroutine.
type lane struct {
	outbox *outbox
	space  string
	wake   chan struct{}

	// The outbox's lock guards the rest.

	// stream is that of the latest config, whose settings apply.
	stream *nats.Stream
	queue  []outgoing
	size   int64
	// pushed numbers the items of the queue.
	pushed   uint64
	progress progress
	// unmarked counts the events that have been stored since the last mark.
	unmarked int
	// ownTick is the sequence number of the last tick that it has stored.
	ownTick uint64

	// isWatched means that the space has an evaluator, and so needs marks. After the first is stored, the gateway has joined.
	isWatched, hasJoined bool
	// buffers is as in a mark.
	buffers              bool
	wantsTick, wantsMark bool
}

// outgoing is an event on its way to one stream.
type outgoing struct {
	event  *event.Event
	to     destination
	size   int64
	number uint64
}

func newLane(o *outbox, stream *nats.Stream) *lane {
	return &lane{
		outbox:   o,
		space:    stream.Space,
		wake:     make(chan struct{}, 1),
		stream:   stream,
		progress: progress{said: time.Now()},
	}
}

// signal wakes run, and never waits. One signal is enough for any amount of work.
func (l *lane) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// The methods in the rest of this file need the outbox's lock.

func (l *lane) push(item outgoing) {
	if !l.isWatched {
		l.stream = item.to.stream
	}
	l.pushed++
	item.number = l.pushed
	l.queue = append(l.queue, item)
	l.resize(item.size)
	l.signal()
}

func (l *lane) resize(by int64) {
	l.size += by
	l.outbox.size += by
}

func (l *lane) dropNewest(reason string) {
	last := len(l.queue) - 1
	l.progress.lose(gapAt(l.queue[last].event, reason))
	l.resize(-l.queue[last].size)
	l.queue = slices.Delete(l.queue, last, last+1)
}

// removeThrough takes out the items up to a number.
func (l *lane) removeThrough(number uint64) {
	for len(l.queue) > 0 && l.queue[0].number <= number {
		l.resize(-l.queue[0].size)
		l.queue[0] = outgoing{} // so that the event can be collected
		l.queue = l.queue[1:]
	}
}

// askForTick has a tick stored after the events that are queued now. This gateway answers it at once.
func (l *lane) askForTick() {
	l.isWatched = true
	l.wantsTick = true
	l.askForMark()
}

func (l *lane) askForMark() {
	l.wantsMark = true
	l.signal()
}

// watch has the gateway join the space, if it has not yet, and keeps what its marks say up to date.
func (l *lane) watch(stream *nats.Stream, buffers bool) {
	l.stream = stream
	// A reload does not take back the events that are on their way.
	buffers = buffers || (l.buffers && len(l.queue) > 0)
	if l.hasJoined && buffers != l.buffers {
		l.askForMark()
	}
	l.buffers = buffers
	l.isWatched = true
	if !l.hasJoined {
		l.signal()
	}
}

// unwatch stops trying to join. A gateway that has joined is waited for until it stops.
func (l *lane) unwatch() { l.isWatched = l.hasJoined }

// answer has a mark stored, unless one follows the tick already.
func (l *lane) answer(tick nats.Position) {
	if tick.Sequence != l.ownTick {
		l.askForMark()
	}
}

func (l *lane) countStored(events int) {
	l.unmarked += events
	if l.isWatched && l.unmarked >= eventsBetweenTicks {
		l.askForTick()
	}
}
