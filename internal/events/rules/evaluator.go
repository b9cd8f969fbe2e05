package rules

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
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

// Evaluator judges the events of one space. Add queues events, in any order, and Advance
// judges them in the order of their times. It is for one goroutine.
type Evaluator struct {
	space *Space
	sink  Sink
	keep  int
	// runners has the fluents last, so that rules see them as they were before the instant.
	runners []*runner
	// byType finds the runners that name a type, by both "type" and "space/type".
	byType map[string][]*runner

	// now is the first moment that has not been judged, in Unix nanoseconds.
	now      int64
	arrivals uint64 // how many events have been queued
	queue    eventQueue
	clocks   sourceClocks
	gaps     []Gap
	instant  instant // used again for each, to spare allocations
}

// newEvaluator returns one that has seen nothing. Now is the first moment that it will judge, in Unix nanoseconds.
func newEvaluator(space *Space, options Options, sink Sink, now int64) *Evaluator {
	e := &Evaluator{
		space:  space,
		sink:   sink,
		keep:   cmp.Or(options.Keep, DefaultKeep),
		byType: map[string][]*runner{},
		now:    now,
	}
	start := now
	if !options.Since.IsZero() {
		start = max(now, options.Since.UnixNano())
	}

	var fluents []*runner
	runnerOf := map[*unit]*runner{}
	for _, u := range space.units {
		r := newRunner(u, space.units, start)
		runnerOf[u] = r
		r.required = runnerOf[u.fluent] // a file's fluents come before its rules
		e.subscribe(r)
		if u.kind == kindFluent {
			fluents = append(fluents, r)
		} else {
			e.runners = append(e.runners, r)
		}
	}
	e.runners = append(e.runners, fluents...)
	return e
}

// subscribe has the runner given the events of the types that it names.
func (e *Evaluator) subscribe(r *runner) {
	for _, name := range r.types {
		for _, key := range []string{name.Type, name.Space + "/" + name.Type} {
			if !slices.Contains(e.byType[key], r) {
				e.byType[key] = append(e.byType[key], r)
			}
		}
	}
}

// hasType reports whether an event is of a type. A logged event that names no space stands in
// every space, as it would if it were posted, and may also spell its type as "space/type".
func hasType(e *event.Event, name TypeName) bool {
	if e.Space != "" {
		return e.Type == name.Type && e.Space == name.Space
	}
	isQualified := strings.Contains(e.Type, "/") && e.Type == name.Space+"/"+name.Type
	return isQualified || e.Type == name.Type
}

// Add queues an event. One whose time has been judged already counts as happening now:
// to ignore a late payment, or a late return of a key, would bring false verdicts.
func (e *Evaluator) Add(given *event.Event) {
	if e.byType[given.Type] == nil {
		return
	}
	e.arrivals++
	heap.Push(&e.queue, &arrival{Event: given, time: max(e.now, given.Time.UnixNano()), number: e.arrivals})
}

// Queued is about how many bytes of events wait for their turn.
func (e *Evaluator) Queued() int { return e.queue.size }

// Now returns the first moment that has not been judged.
func (e *Evaluator) Now() time.Time { return time.Unix(0, e.now) }

// Due returns the next moment at which something is to be judged.
func (e *Evaluator) Due() (moment time.Time, exists bool) {
	next := e.next()
	return time.Unix(0, next), next != never
}

// next returns the time of the earliest event or timer, or never.
func (e *Evaluator) next() int64 {
	next := e.queue.due()
	for _, r := range e.runners {
		next = min(next, r.due)
	}
	return next
}

// Advance judges all that comes before a moment.
func (e *Evaluator) Advance(to time.Time) error {
	horizon := to.UnixNano()
	for {
		next := e.next()
		if next >= horizon {
			break
		}
		if err := e.judge(instant{time: next, horizon: horizon}); err != nil {
			return err
		}
	}
	e.now = max(e.now, horizon)
	return nil
}

// finish judges up to the moment at which a log ends, and gives up what is still open.
func (e *Evaluator) finish(end time.Time) error {
	if err := e.Advance(end); err != nil {
		return err
	}
	if err := e.judge(instant{time: e.now, horizon: e.now, isLast: true}); err != nil {
		return err
	}
	for _, r := range e.runners {
		if !r.hasObligations() {
			continue
		}
		for obligation := range r.open.takeDue(never) {
			if err := e.giveUp(r.unit, obligation.occurrence, "the log ends before the deadline"); err != nil {
				return err
			}
		}
	}
	return nil
}

// giveUp reports an obligation as inconclusive.
func (e *Evaluator) giveUp(rule *unit, obligation *occurrence, reason string) error {
	return e.report(e.now, finding{
		unit:      rule,
		outcome:   Inconclusive,
		reason:    reason,
		subject:   obligation,
		proof:     obligation,
		variables: rule.scope.variables,
	})
}

// judge runs one instant: it hands out the events of that time, steps each runner that has
// an event or a timer, and reports what they found.
func (e *Evaluator) judge(next instant) error {
	at := &e.instant
	clear(at.findings)
	next.findings = at.findings[:0]
	*at = next

	for e.queue.Len() > 0 && e.queue.due() == at.time {
		e.dispatch(heap.Pop(&e.queue).(*arrival))
	}
	for _, r := range e.runners {
		if len(r.events) > 0 || r.due <= at.time {
			r.step(at, e.keep)
		}
	}
	return e.conclude(at.time, at.findings)
}

// dispatch gives an event to the runners that name its type.
func (e *Evaluator) dispatch(a *arrival) {
	// The strings are cloned, or the witness would keep the whole event's text in memory.
	a.witness = &witness{
		Arrival: a.number,
		Source:  strings.Clone(a.Source),
		ID:      strings.Clone(a.ID),
		Trace:   strings.Clone(a.Trace),
	}
	if e.space.causal {
		a.witness.Clock = e.clocks.stamp(a.witness.Source, a.Event)
	}
	for _, r := range e.byType[a.Type] {
		r.events = append(r.events, a)
	}
}
