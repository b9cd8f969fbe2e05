package rules

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request/vclock"
)

// DefaultKeep is how many occurrences one operator, rule or fluent may hold.
const DefaultKeep = 250_000

// Options are the settings of an evaluator.
type Options struct {
	// Keep, unless zero, replaces DefaultKeep.
	Keep int
	// Since is when the rules come into force: an at() before it never occurs.
	Since time.Time
}

// Evaluator judges the events of one space. It is for one goroutine.
type Evaluator struct {
	space   *Space
	sink    Sink
	keep    int
	runners []*runner // fluents last
	byType  map[string][]*runner

	// now is the first moment that has not been judged.
	now      int64
	arrivals uint64
	queue    queue
	sources  sources
	instant  instant // used again for each
}

// arrival is an event that waits for its turn.
type arrival struct {
	*event.Event
	time    int64
	number  uint64
	witness *witness
}

// is lets a logged event that names no space stand in every space, as it would if it were posted.
func (a *arrival) is(name TypeName) bool {
	if a.Space == "" && strings.Contains(a.Type, "/") && a.Type == name.Space+"/"+name.Type {
		return true
	}
	return a.Type == name.Type && (a.Space == "" || a.Space == name.Space)
}

// NewEvaluator returns one that has seen nothing.
func NewEvaluator(space *Space, options Options, sink Sink) *Evaluator {
	return newEvaluator(space, options, sink, 0)
}

func newEvaluator(space *Space, options Options, sink Sink, now int64) *Evaluator {
	e := &Evaluator{space: space, sink: sink, keep: cmp.Or(options.Keep, DefaultKeep), byType: map[string][]*runner{}, now: now}
	if !options.Since.IsZero() {
		now = max(now, options.Since.UnixNano())
	}
	var fluents []*runner
	for _, u := range space.units {
		r := newRunner(u, space.units, now)
		if r.schedule(); u.kind == kindFluent {
			fluents = append(fluents, r)
		} else {
			e.runners = append(e.runners, r)
		}
		// A file's fluents come before its rules.
		if i := slices.IndexFunc(fluents, func(f *runner) bool { return f.unit == u.fluent }); i >= 0 {
			r.required = fluents[i]
		}
		for _, name := range r.types {
			for _, spelt := range []string{name.Type, name.Space + "/" + name.Type} {
				if !slices.Contains(e.byType[spelt], r) {
					e.byType[spelt] = append(e.byType[spelt], r)
				}
			}
		}
	}
	e.runners = append(e.runners, fluents...)
	return e
}

// Add queues an event. One whose time has been judged already counts as happening now:
// to ignore a late payment, or a late return of a key, would bring false verdicts.
func (e *Evaluator) Add(given *event.Event) {
	if e.byType[given.Type] != nil {
		e.arrivals++
		heap.Push(&e.queue, &arrival{Event: given, time: max(e.now, given.Time.UnixNano()), number: e.arrivals})
	}
}

// Queued is about how many bytes of events wait for their turn.
func (e *Evaluator) Queued() int { return e.queue.size }

// Due returns the next moment at which something is to be judged.
func (e *Evaluator) Due() (moment time.Time, exists bool) {
	next := e.next()
	return time.Unix(0, next), next != never
}

func (e *Evaluator) next() int64 {
	next := int64(never)
	if len(e.queue.events) > 0 {
		next = e.queue.events[0].time
	}
	for _, r := range e.runners {
		next = min(next, r.due)
	}
	return next
}

// Advance judges all that comes before a moment.
func (e *Evaluator) Advance(to time.Time) error {
	horizon := to.UnixNano()
	for next := e.next(); next < horizon; next = e.next() {
		if err := e.judge(instant{time: next, horizon: horizon}); err != nil {
			return err
		}
	}
	e.now = max(e.now, horizon)
	return nil
}

// Finish judges up to the moment at which a log ends, and gives up what is still open.
func (e *Evaluator) Finish(end time.Time) error {
	if err := e.Advance(end); err != nil {
		return err
	}
	if err := e.judge(instant{time: e.now, horizon: e.now, isLast: true}); err != nil {
		return err
	}
	for _, r := range e.runners {
		if r.kind != kindRule || r.open == nil {
			continue
		}
		for open := range r.open.takeDue(never) {
			if err := e.giveUp(r.unit, open.occurrence, "the log ends before the deadline"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Evaluator) giveUp(rule *unit, o *occurrence, reason string) error {
	return e.report(e.now, finding{unit: rule, outcome: Inconclusive, reason: reason, subject: o, proof: o, variables: rule.scope.variables})
}

func (e *Evaluator) judge(next instant) error {
	at := &e.instant
	clear(at.findings)
	next.findings = at.findings[:0]
	*at = next
	for len(e.queue.events) > 0 && e.queue.events[0].time == at.time {
		a := heap.Pop(&e.queue).(*arrival)
		a.witness = &witness{Arrival: a.number, Source: strings.Clone(a.Source), ID: strings.Clone(a.ID), Trace: strings.Clone(a.Trace)}
		if e.space.causal {
			a.witness.Clock = e.sources.clockOf(a.witness.Source, a.Event)
		}
		for _, r := range e.byType[a.Type] {
			r.events = append(r.events, a)
		}
	}
	for _, r := range e.runners {
		if len(r.events) > 0 || r.due <= at.time {
			r.step(at, e.keep)
		}
	}
	return e.conclude(at.time, at.findings)
}

// queue is a heap of events, by time and then by arrival.
type queue struct {
	events []*arrival
	size   int
}

func (q *queue) Len() int      { return len(q.events) }
func (q *queue) Swap(i, j int) { q.events[i], q.events[j] = q.events[j], q.events[i] }

func (q *queue) Less(i, j int) bool {
	a, b := q.events[i], q.events[j]
	return a.time < b.time || a.time == b.time && a.number < b.number
}

func (q *queue) Push(added any) {
	a := added.(*arrival)
	q.events, q.size = append(q.events, a), q.size+a.Size()
}

func (q *queue) Pop() any {
	last := len(q.events) - 1
	a := q.events[last]
	q.events[last] = nil
	q.events, q.size = q.events[:last], q.size-a.Size()
	return a
}

// sources keeps the clocks of participants that keep none themselves.
type sources struct {
	Clocks map[string]vclock.Clock `json:"clocks,omitempty"`
	// Floor is where counts start, and Highest the most that one has reached. When
	// there are too many sources they are forgotten, and no count may then go back.
	Floor   uint64 `json:"floor,omitempty"`
	Highest uint64 `json:"highest,omitempty"`
}

const maxSources = 10_000

func (s *sources) clockOf(source string, e *event.Event) vclock.Clock {
	last, known := s.Clocks[source]
	if !known {
		if s.Clocks == nil || len(s.Clocks) == maxSources {
			s.Clocks, s.Floor = map[string]vclock.Clock{}, s.Highest
		}
		last = vclock.Clock{{Name: source, Events: s.Floor}}
	}
	clock := e.Clock
	if len(clock) == 0 {
		clock = last.Tick(source, e.Heard)
		s.Highest = max(s.Highest, clock.Of(source))
	}
	s.Clocks[source] = last.Merge(clock)
	return clock
}
