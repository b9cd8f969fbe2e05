package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Health is the state of events, as weft.health reports it.
type Health struct {
	OK bool `json:"ok"`
	// Problems are those that last. Each names its space, unless it is one of all spaces.
	Problems []string `json:"problems,omitempty"`
	// Waiting is how many events are not stored yet, and Dropped how many were lost since the process started.
	Waiting int   `json:"waiting"`
	Dropped int64 `json:"dropped"`
}

// Health never waits for NATS. A gateway without events is healthy.
func (m *Monitor) Health() Health {
	if m == nil {
		return Health{OK: true}
	}
	h := Health{Dropped: int64(m.node.stats.total(dropped))}
	for _, count := range m.node.outbox.waiting() {
		h.Waiting += count
	}
	for _, t := range m.troubles() {
		h.Problems = append(h.Problems, t.String())
	}
	h.OK = len(h.Problems) == 0
	return h
}

// troubles returns what is failing now. If NATS itself is, the rest only follows from that.
func (m *Monitor) troubles() []trouble {
	if err := m.node.broker.Trouble(); err != nil {
		return []trouble{{task: task{space: everySpace, doing: "storing events"}, cause: err.Error()}}
	}
	return m.node.stats.troubles.current()
}

// everySpace stands for the space of work that serves them all.
const everySpace = ""

// task is work that is tried again when it fails.
type task struct{ space, doing string }

// trouble is the last failure of a task.
type trouble struct {
	task
	cause string
	seen  time.Time
}

func (t trouble) String() string {
	if t.space == everySpace {
		return "every space: " + t.doing + ": " + t.cause
	}
	return "space " + t.space + ": " + t.doing + ": " + t.cause
}

// troubleLasts is longer than any try and the pause after it. Work that runs until it fails
// never reports success, so a trouble is over once it has not come back for this long.
const troubleLasts = 6 * time.Second

// troubleBoard holds the troubles of a node.
type troubleBoard struct {
	mu     sync.Mutex
	byTask map[task]trouble
}

func (b *troubleBoard) set(t task, cause string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byTask == nil {
		b.byTask = map[task]trouble{}
	}
	b.byTask[t] = trouble{task: t, cause: cause, seen: time.Now()}
}

func (b *troubleBoard) clear(t task) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.byTask, t)
}

// current returns the troubles that last, by space. One cause is given once, however many tasks meet it.
func (b *troubleBoard) current() []trouble {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.byTask, func(_ task, t trouble) bool { return time.Since(t.seen) > troubleLasts })
	all := slices.SortedFunc(maps.Values(b.byTask), func(a, b trouble) int {
		return cmp.Or(cmp.Compare(a.space, b.space), cmp.Compare(a.cause, b.cause), cmp.Compare(a.doing, b.doing))
	})
	return slices.CompactFunc(all, func(a, b trouble) bool { return a.space == b.space && a.cause == b.cause })
}
