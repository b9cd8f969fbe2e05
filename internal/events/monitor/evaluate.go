package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
)

// checkpoint is an evaluator's state after it has read up to a position.
type checkpoint struct {
	Format   int           `json:"format"`
	Position nats.Position `json:"position"`
	State    *rules.State  `json:"state"`
}

// evaluation reads one space's stream into an evaluator. After any failure it is thrown
// away, and a new one starts from the checkpoint, just as after a crash.
type evaluation struct {
	*reporter
	rules     *rules.Space
	evaluator *rules.Evaluator
	position  nats.Position

	saved      nats.Position
	nextSave   time.Time
	nextTick   time.Time
	forwarders []*forwarder
	// heldAt, unless zero, is when a forwarder was last seen to be behind. Time stands still
	// until a later tick is read, since that is stored after all that the forwarder brought.
	heldAt time.Time
}

const (
	// tickCheck is how soon a passed deadline is noticed.
	tickCheck    = 20 * time.Millisecond
	betweenSaves = 2 * time.Second
	// maxQueued bounds the bytes of events that wait for the lateness to pass.
	maxQueued = 256 << 20
)

func (m *Monitor) evaluate(ctx context.Context, space string, forwarders []*forwarder) error {
	// What is in hand at a stop is finished, so that the checkpoint can be made.
	finishing, cancel := lingering(ctx)
	defer cancel()
	e := &evaluation{reporter: &reporter{Monitor: m, ctx: finishing, stream: m.stream(space)}, forwarders: forwarders}
	if len(forwarders) > 0 {
		e.heldAt = time.Now()
	}
	if err := e.resume(ctx); err != nil {
		return err
	}
	var reader sync.WaitGroup
	defer reader.Wait()
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	records, from := make(chan nats.Record, 256), nats.Reading{After: e.position}
	reader.Go(func() { m.follow(reading, e.stream, from, func(r nats.Record) { send(reading, records, r) }) })

	for checks := time.Tick(tickCheck); ; {
		var err error
		select {
		case record := <-records:
			if err = e.adopt(); err == nil {
				err = e.take(record)
			}
		case <-checks:
			err = e.check()
		case <-ctx.Done():
			if err = e.flush(); err == nil && e.saved != e.position && !errors.Is(context.Cause(ctx), errLeaseLost) {
				e.save()
			}
			return err
		}
		if err != nil {
			return err
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// follow reads a stream until ctx ends, through any failures of NATS.
func (m *Monitor) follow(ctx context.Context, stream *nats.Stream, r nats.Reading, use func(nats.Record)) {
	r.Wait = true
	m.persist(ctx, "reading "+stream.Space, func() error {
		return stream.Read(ctx, r, func(record nats.Record) bool {
			r.After = record.Position
			use(record)
			return ctx.Err() == nil
		})
	})
}

func (e *evaluation) resume(ctx context.Context) error {
	saved, err := e.load(ctx)
	if errors.Is(err, nats.ErrDamaged) {
		e.Log.Error("the checkpoint is damaged, so the state is worked out again from the events that are retained", "space", e.stream.Space)
		saved = checkpoint{State: new(rules.State)}
	} else if err != nil {
		return err
	}
	e.position = saved.Position
	if err := e.recall(ctx, saved.Position); err != nil {
		return err
	}
	return e.restart(e.currentRules(), saved.State)
}

func (e *evaluation) load(ctx context.Context) (saved checkpoint, err error) {
	data, err := e.store.Checkpoint(ctx, e.stream.Space)
	if err != nil || data == nil {
		return checkpoint{State: new(rules.State)}, err
	}
	if err = json.Unmarshal(data, &saved); saved.Format > nats.Format {
		return saved, fmt.Errorf("the checkpoint has the format %d: %w", saved.Format, nats.ErrFormat)
	} else if err != nil || saved.State == nil {
		return saved, nats.ErrDamaged
	}
	return saved, nil
}

func (e *evaluation) currentRules() *rules.Space {
	if space := e.plan().spaces[e.stream.Space]; space != nil {
		return space
	}
	return &rules.Space{Name: e.stream.Space}
}

// restart saves at once, so that whoever takes over sees the rules change at the same point.
func (e *evaluation) restart(space *rules.Space, state *rules.State) (err error) {
	e.rules = space
	if e.evaluator, err = rules.Resume(space, rules.Options{Keep: e.Keep, Since: time.Now()}, e.reporter, state); err == nil {
		err = e.flush()
	}
	if err == nil {
		e.save()
	}
	return err
}

// adopt comes before each record, so that a new rule sees all the events that were made for it.
func (e *evaluation) adopt() error {
	switch space := e.currentRules(); {
	case space == e.rules:
	case space.Equal(e.rules):
		e.rules = space
	default:
		return e.restart(space, e.evaluator.State())
	}
	return nil
}

func (e *evaluation) take(record nats.Record) error {
	if next := e.position.Sequence + 1; record.Sequence > next && e.position.Sequence > 0 {
		e.node.tally.add(e.stream.Space, dropped, record.Sequence-next, "they passed the stream's retain or size before they were evaluated")
	}
	e.position = record.Position
	var (
		happened time.Time
		err      error
	)
	switch {
	case record.Subject == tickSubject:
		happened, err = event.ParseTime(string(record.Data))
		if e.nextTick = (time.Time{}); happened.After(e.heldAt) {
			e.heldAt = time.Time{}
		}
	case strings.HasPrefix(record.Subject, eventSubjects), strings.HasPrefix(record.Subject, forwardedSubjects):
		happened, err = e.takeEvent(record)
	default:
		return nil
	}
	if err != nil {
		e.node.tally.add(e.stream.Space, dropped, 1, err.Error())
		return nil
	}
	if e.isAwaitingRemotes(); !e.heldAt.IsZero() && e.evaluator.Queued() < maxQueued/2 {
		return nil
	}
	// A late message must not hurry the clock: after an outage, more like it are on their way.
	return e.evaluator.Advance(time.Unix(0, min(record.Stored, happened.UnixNano())).Add(-e.Lateness))
}

func (e *evaluation) takeEvent(record nats.Record) (happened time.Time, err error) {
	given := new(event.Event)
	if err := json.Unmarshal(record.Data, given); err != nil || given.Time.IsZero() {
		return happened, errors.New("a message in the stream is not an event")
	}
	if e.evaluator.Queued() > maxQueued {
		// Time still passes, or the queue would never empty.
		e.node.tally.add(e.stream.Space, dropped, 1, "too many events are waiting for the lateness to pass")
		return given.Time, nil
	}
	if delay := time.Unix(0, record.Stored).Sub(given.Time); delay > e.Lateness {
		e.node.tally.add(e.stream.Space, late, 1, fmt.Sprintf("%s from %s was stored %s after its time", given.Type, given.Source, delay.Round(time.Millisecond)))
	}
	e.evaluator.Add(given)
	return given.Time, nil
}

func (e *evaluation) check() error {
	if err := e.adopt(); err != nil {
		return err
	}
	if err := e.flush(); err != nil {
		return err
	}
	now := time.Now()
	if due, exists := e.evaluator.Due(); exists && now.After(due.Add(e.Lateness)) && now.After(e.nextTick) && !e.isAwaitingRemotes() {
		// Through the outbox, so that it comes after the events that this gateway has made so far.
		e.node.outbox.put(outgoing{tick: now, to: []destination{{stream: e.stream}}}, math.MaxInt64)
		e.nextTick = now.Add(5 * time.Second) // unless it is read sooner
	}
	if e.saved != e.position && now.After(e.nextSave) {
		e.save()
	}
	return nil
}

func (e *evaluation) isAwaitingRemotes() bool {
	if !slices.ContainsFunc(e.forwarders, (*forwarder).isAwaited) {
		return false
	}
	e.heldAt = time.Now()
	return true
}

// save needs all that has been found to be stored. A failure only leaves more to read again.
func (e *evaluation) save() {
	began := time.Now()
	data, err := json.Marshal(checkpoint{nats.Format, e.position, e.evaluator.State()})
	if err == nil {
		err = e.store.SaveCheckpoint(e.ctx, e.stream.Space, data)
	}
	if err != nil {
		e.node.tally.trouble("saving the checkpoint of "+e.stream.Space, err)
	} else {
		e.saved = e.position
	}
	// However large the state, saving takes a twentieth of the time at most.
	e.nextSave = time.Now().Add(max(betweenSaves, 19*time.Since(began)))
}
