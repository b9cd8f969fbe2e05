package rules

import (
	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request/vclock"
)

// sourceClocks keeps vector clocks for the participants that keep none themselves.
// It is part of the saved state.
type sourceClocks struct {
	Clocks map[string]vclock.Clock `json:"clocks,omitempty"`
	// Floor is where counts start, and Highest the most that one has reached. When
	// there are too many sources they are forgotten, and no count may then go back.
	Floor   uint64 `json:"floor,omitempty"`
	Highest uint64 `json:"highest,omitempty"`
}

const maxSources = 10_000

// stamp returns an event's clock: its own if it has one, or else the next of its source.
func (s *sourceClocks) stamp(source string, e *event.Event) vclock.Clock {
	last, known := s.Clocks[source]
	if !known {
		if s.Clocks == nil || len(s.Clocks) == maxSources {
			s.Clocks = map[string]vclock.Clock{}
			s.Floor = s.Highest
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

// causes reports whether o comes before the other in the order of vector clocks. The clock
// of an occurrence is the supremum of those of its events.
func (o *occurrence) causes(other *occurrence) bool { return other.dominates(o) && !o.dominates(other) }

// dominates reports whether o's clock has reached the other's in every entry.
//
// Where it can, it compares just the entry of each event's own participant. That gives the
// same answer as whole vectors, and still does when a full clock has forgotten someone.
func (o *occurrence) dominates(other *occurrence) bool {
	for _, w := range other.witnesses {
		hasOwnEntry := w.Clock.Of(w.Source) > 0
		for _, count := range w.Clock {
			if hasOwnEntry && count.Name != w.Source {
				continue
			}
			if !o.hasReached(count.Name, count.Events) {
				return false
			}
		}
	}
	return true
}

// hasReached reports whether one of o's events knows of that many events of a participant.
func (o *occurrence) hasReached(participant string, events uint64) bool {
	for _, w := range o.witnesses {
		if w.Clock.Of(participant) >= events {
			return true
		}
	}
	return false
}
