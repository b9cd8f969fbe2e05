package rules

import (
	"github.com/weft/weft/internal/events/event"
)

// arrival is an event that waits for its turn.
type arrival struct {
	*event.Event
	// time is when it is judged, which is after its own time if it came late.
	time   int64
	number uint64
	// witness is made when its turn comes.
	witness *witness
}

// eventQueue is a heap of events, by time and then by arrival. Change it through container/heap.
type eventQueue struct {
	events []*arrival
	size   int // in bytes, roughly
}

// due returns the time of the first event, or never.
func (q *eventQueue) due() int64 {
	if len(q.events) == 0 {
		return never
	}
	return q.events[0].time
}

func (q *eventQueue) Len() int      { return len(q.events) }
func (q *eventQueue) Swap(i, j int) { q.events[i], q.events[j] = q.events[j], q.events[i] }

func (q *eventQueue) Less(i, j int) bool {
	a := q.events[i]
	b := q.events[j]
	if a.time != b.time {
		return a.time < b.time
	}
	return a.number < b.number
}

func (q *eventQueue) Push(added any) {
	a := added.(*arrival)
	q.events = append(q.events, a)
	q.size += a.Size()
}

func (q *eventQueue) Pop() any {
	last := len(q.events) - 1
	a := q.events[last]
	q.events[last] = nil
	q.events = q.events[:last]
	q.size -= a.Size()
	return a
}
