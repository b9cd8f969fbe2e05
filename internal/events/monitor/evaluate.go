package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
)

const (
	// betweenChecks is how soon a passed deadline is noticed.
	betweenChecks = 20 * time.Millisecond
	// maxQueued bounds the bytes of events that wait for the lateness to pass.
	maxQueued = 256 << 20
)

// evaluation reads one space's stream into an evaluator. After any failure it is thrown
// away, and a new one starts from the checkpoint, just as after a crash.
type evaluation struct {
	*reporter
	rules     *rules.Space
	evaluator *rules.Evaluator
	// position is that of the last record read, and saved that of the last checkpoint.
	position, saved nats.Position
	nextSave        time.Time

	clock
	forwarders []*forwarder
}

// evaluate judges a space's events until ctx ends or something fails.
func (m *Monitor) evaluate(ctx context.Context, space string, forwarders []*forwarder) error {
	// What is in hand at a stop is finished, so that the checkpoint can be made.
	finishing, cancel := withGracePeriod(ctx)
	defer cancel()
	e := &evaluation{
		reporter:   &reporter{Monitor: m, ctx: finishing, stream: m.stream(space)},
		forwarders: forwarders,
	}
	if len(forwarders) > 0 {
		e.heldAt = time.Now()
	}
	if err := e.resume(ctx); err != nil {
		return err
	}
	e.stream.ReserveJobs(ctx, actionSubject)
	if err := e.stream.Unapplied(); err != nil {
		m.Log.Warn("the stream keeps its earlier settings", "space", space, "error", err.Error())
	}

	var reader sync.WaitGroup
	defer reader.Wait()
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	records := make(chan nats.Record, 256)
	from := nats.Reading{After: e.position}
	reader.Go(func() {
		m.follow(reading, e.stream, from, func(record nats.Record) {
			select {
			case records <- record:
			case <-reading.Done():
			}
		})
	})
	return e.loop(ctx, records)
}

// follow reads a stream until ctx ends, through any failures of NATS.
func (m *Monitor) follow(ctx context.Context, stream *nats.Stream, r nats.Reading, use func(nats.Record)) {
	r.Wait = true
	m.supervise(ctx, task{stream.Space, "reading the stream"}, func() error {
		return stream.Read(ctx, r, func(record nats.Record) bool {
			r.After = record.Position
			use(record)
			return ctx.Err() == nil
		})
	})
}

// loop is the one goroutine that touches the evaluator.
func (e *evaluation) loop(ctx context.Context, records <-chan nats.Record) error {
	checks := time.Tick(betweenChecks)
	for {
		var err error
		select {
		case record := <-records:
			err = e.take(record)
		case <-checks:
			err = e.check()
		case <-ctx.Done():
			return e.finish(context.Cause(ctx))
		}
		if err != nil {
			return err
		}
	}
}

// finish stores what has been found, and saves a last checkpoint.
func (e *evaluation) finish(cause error) error {
	if err := e.flush(); err != nil {
		return err
	}
	// The new holder of a lost lease may have saved a later one.
	if e.saved != e.position && !errors.Is(cause, errLeaseLost) {
		e.save()
	}
	return nil
}

// currentRules returns the space as the plan has it now. It has no rules if its file is gone.
func (e *evaluation) currentRules() *rules.Space {
	if space := e.plan().spaces[e.stream.Space]; space != nil {
		return space
	}
	return &rules.Space{Name: e.stream.Space}
}

// restart replaces the evaluator with one for these rules. It saves at once, so that whoever
// takes over sees the rules change at the same point.
func (e *evaluation) restart(space *rules.Space, state *rules.State) error {
	evaluator, err := rules.Resume(space, rules.Options{Keep: e.Keep, Since: time.Now()}, e.reporter, state)
	if err != nil {
		return err
	}
	e.rules = space
	e.evaluator = evaluator
	if err := e.flush(); err != nil {
		return err
	}
	e.save()
	return nil
}

// reloadRules restarts the evaluator if the rules have been edited.
func (e *evaluation) reloadRules() error {
	space := e.currentRules()
	if space == e.rules {
		return nil
	}
	if space.Equal(e.rules) {
		e.rules = space // so that comparing pointers is enough next time
		return nil
	}
	return e.restart(space, e.evaluator.State())
}

// take gives one record to the evaluator, and moves its time on.
func (e *evaluation) take(record nats.Record) error {
	// Before each record, so that a new rule sees all the events that were made for it.
	if err := e.reloadRules(); err != nil {
		return err
	}
	if record.Sequence > e.position.Sequence+1 && e.position.Sequence > 0 {
		e.skipTo(record)
	}
	e.position = record.Position

	var err error
	switch {
	case record.Subject == tickSubject:
		err = e.takeTick(record)
	case record.Subject == markSubject:
		err = e.takeMark(record)
	case strings.HasPrefix(record.Subject, eventSubjects), strings.HasPrefix(record.Subject, forwardedSubjects):
		err = e.takeEvent(record)
	default:
		return nil // a verdict or an action
	}
	if err != nil {
		e.countDropped(1, err.Error())
		return nil
	}
	return e.advance()
}

// skipTo deals with the messages before a record that have left the stream unread.
func (e *evaluation) skipTo(record nats.Record) {
	const reason = "they passed the stream's retain or size before they were evaluated"
	e.countDropped(record.Sequence-e.position.Sequence-1, reason)
	e.doubtUntil(time.Unix(0, record.Stored), reason)
	// A gateway's last mark may be among them. Those that are running answer the next tick.
	e.roster = roster{}
}

// takeEvent queues an event in the evaluator. It is judged when the clock passes its time.
func (e *evaluation) takeEvent(record nats.Record) error {
	given := new(event.Event)
	if err := json.Unmarshal(record.Data, given); err != nil || given.Time.IsZero() {
		return errors.New("a message in the stream is not an event")
	}
	// Even for one that is dropped, or the queue would never empty.
	e.reach(record, given.Time)
	if e.evaluator.Queued() > maxQueued {
		const reason = "too many events are waiting for the lateness to pass"
		e.countDropped(1, reason)
		e.doubtUntil(given.Time, reason, given.Type)
		return nil
	}
	if delay := time.Unix(0, record.Stored).Sub(given.Time); delay > e.Lateness {
		reason := fmt.Sprintf("%s from %s was stored %s after its time", given.Type, given.Source, delay.Round(time.Millisecond))
		e.node.stats.addProblem(e.stream.Space, late, 1, reason)
	}
	e.evaluator.Add(given)
	return nil
}

// check does what must be done even if no record comes.
func (e *evaluation) check() error {
	if err := e.reloadRules(); err != nil {
		return err
	}
	if err := e.flush(); err != nil {
		return err
	}
	now := time.Now()
	e.checkPresence(now)
	e.sendTickIfDue(now)
	if e.saved != e.position && now.After(e.nextSave) {
		e.save()
	}
	return nil
}
