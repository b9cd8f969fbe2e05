package monitor

import (
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
)

const (
	// tickTimeout is how long a tick may be on its way before another is sent.
	tickTimeout = 5 * time.Second
	// betweenReminders is the time between ticks while a gateway is behind.
	betweenReminders = 500 * time.Millisecond
	// rollCallTime is how long an evaluator that knows of no gateways gives them to answer its first tick.
	rollCallTime = 5 * retryPause
	// worrySilence is how long a gateway may be silent before that is logged.
	worrySilence = 3 * time.Second
)

// clock is how an evaluation tells the time. Events and ticks move it on, as far as the marks of all gateways allow.
type clock struct {
	// reached is the latest time that an event or a tick has shown.
	reached time.Time
	roster  roster
	// heldAt, unless zero, is when a forwarder was last seen to be behind, or when a roll call ends. Time
	// stands still until a later tick is read, since that is stored after all that was waited for.
	heldAt time.Time

	// tickSent is the time of the last tick that was asked for, and tickRead that of the last that was read.
	tickSent, tickRead time.Time
	// callsRoll asks for a tick even if nothing is due.
	callsRoll bool
	// nextPresenceCheck is when to see whether the gateways are alive.
	nextPresenceCheck time.Time
}

// reach notes the time of a record. A late one must not hurry the clock: after an outage, more like it are on their way.
func (c *clock) reach(record nats.Record, happened time.Time) {
	shown := time.Unix(0, min(record.Stored, happened.UnixNano()))
	if shown.After(c.reached) {
		c.reached = shown
	}
}

// callRoll holds time until the gateways that are running have had a chance to give a mark.
func (c *clock) callRoll(now time.Time) {
	c.callsRoll = true
	c.hold(now.Add(rollCallTime))
}

// hold stops time until a tick later than some moment is read.
func (c *clock) hold(until time.Time) {
	if until.After(c.heldAt) {
		c.heldAt = until
	}
}

// mayTick keeps to one tick at a time, and spaces them out while a gateway is behind.
func (c *clock) mayTick(now time.Time) bool {
	waited := now.Sub(c.tickSent)
	if c.tickRead.Before(c.tickSent) {
		return waited > tickTimeout
	}
	isAnswered := c.heldAt.IsZero() && c.roster.limit(c.tickSent).Equal(c.tickSent)
	return isAnswered || waited > betweenReminders
}

// takeTick ends a hold that began before the tick's time, and gives up on the gateways that stay silent.
func (e *evaluation) takeTick(record nats.Record) error {
	happened, err := event.ParseTime(string(record.Data))
	if err != nil {
		return err
	}
	e.reach(record, happened)
	if happened.After(e.tickRead) {
		e.tickRead = happened
	}
	if happened.After(e.heldAt) {
		e.heldAt = time.Time{}
	}

	for _, gone := range e.roster.takeTick(record.Stored) {
		e.Log.Warn("a gateway stays silent, and is given up on", "space", e.stream.Space, "gateway", gone.name)
		if gone.buffers {
			e.doubtUntil(e.reached, "the gateway "+gone.name+" fell silent")
		}
	}
	for name, m := range e.roster.Gateways {
		if m.Silence > worrySilence {
			e.node.stats.warn(e.stream.Space+" silence", "verdicts wait for a silent gateway", "space", e.stream.Space, "gateway", name)
		}
	}
	return nil
}

func (e *evaluation) takeMark(record nats.Record) error {
	m, err := parseMark(record.Data)
	if err != nil {
		return err
	}
	e.roster.takeMark(m)
	for _, gap := range m.Gaps {
		e.evaluator.AddGap(gap)
	}
	return nil
}

// doubtUntil says that events of some types, or of any, may be missing from what is still to be judged, up to a time.
func (e *evaluation) doubtUntil(to time.Time, reason string, types ...string) {
	from := e.evaluator.Now()
	if to.Before(from) {
		from = to
	}
	e.evaluator.AddGap(rules.Gap{From: from.UTC(), To: to.UTC(), Types: types, Reason: reason})
}

// advance judges all that the stream is known to have whole.
func (e *evaluation) advance() error {
	if e.reached.IsZero() {
		return nil
	}
	e.holdForRemotes()
	isHeld := !e.heldAt.IsZero()
	storedThrough := e.roster.limit(e.reached)
	horizon := storedThrough.Add(-e.Lateness)

	// Waiting gives way before the queue is so full that events would be dropped.
	if e.evaluator.Queued() >= maxQueued/2 {
		horizon = e.reached.Add(-e.Lateness)
		if isHeld || horizon.After(storedThrough) {
			e.doubtUntil(horizon, "too many events were waiting for another gateway")
		}
	} else if isHeld {
		return nil
	}
	e.doubtRemotes(horizon)
	return e.evaluator.Advance(horizon)
}

// holdForRemotes stops the evaluator's time if a forwarder is behind, and reports whether one is.
func (e *evaluation) holdForRemotes() (isBehind bool) {
	for _, f := range e.forwarders {
		if f.isAwaited() {
			e.hold(time.Now())
			isBehind = true
		}
		// An earlier tick may lie in the stream before the last that the forwarder brought.
		if caughtUp := f.status.Load().caughtUp; caughtUp.After(e.tickRead) {
			e.hold(caughtUp)
		}
	}
	return isBehind
}

// doubtRemotes notes the gap of each space on another gateway that time no longer waits for.
func (e *evaluation) doubtRemotes(horizon time.Time) {
	for _, f := range e.forwarders {
		if !f.isGivenUp() {
			continue
		}
		if types := e.plan().subscribed(f.space, f.remote); len(types) > 0 {
			e.doubtUntil(horizon, "the space "+f.remote+" could not be fetched", types...)
		}
	}
}

// sendTickIfDue puts the time into the stream, if the evaluator is waiting for that time or for a gateway.
func (e *evaluation) sendTickIfDue(now time.Time) {
	due, exists := e.evaluator.Due()
	isDue := exists && now.After(due.Add(e.Lateness)) && !e.holdForRemotes()
	isWanted := isDue || e.callsRoll || e.roster.isWaiting()
	if !isWanted || !e.mayTick(now) {
		return
	}
	// An answer that is merely on its way needs no reminder.
	if !isDue && now.Sub(e.tickSent) < betweenReminders {
		return
	}
	e.node.outbox.withLane(e.stream, (*lane).askForTick)
	e.tickSent = now
	e.callsRoll = false
}

// checkPresence asks for a tick if a gateway seems to have died. Its minute then starts
// now, and not when the space next has an event.
func (e *evaluation) checkPresence(now time.Time) {
	if now.Before(e.nextPresenceCheck) || e.roster.isWaiting() {
		return
	}
	e.nextPresenceCheck = now.Add(time.Second)
	for name := range e.roster.Gateways {
		if name == e.node.outbox.gateway {
			continue
		}
		present, err := e.store.IsPresent(e.ctx, name)
		if err != nil {
			e.nextPresenceCheck = time.Now().Add(nats.LeaseTime) // each try holds up the evaluator
			return
		}
		if !present {
			e.callsRoll = true
			return
		}
	}
}
