package rules

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/request/vclock"
)

// witness is what is kept of an event. All occurrences that rest on it share it.
type witness struct {
	// Arrival numbers the events in the order that the evaluator was given them.
	Arrival uint64       `json:"arrival"`
	Source  string       `json:"source"`
	ID      string       `json:"id"`
	Trace   string       `json:"trace,omitempty"`
	Clock   vclock.Clock `json:"clock,omitempty"`
	// Broke names the rules that the event has violated.
	Broke []string `json:"broke,omitempty"`
}

// occurrence is a pattern having happened. Times are in Unix nanoseconds.
type occurrence struct {
	shape
	start, end int64
	values     []string   // by slot
	witnesses  []*witness // by arrival
}

func byArrival(a, b *witness) int { return cmp.Compare(a.Arrival, b.Arrival) }

func union(a, b []*witness) []*witness {
	all := slices.Concat(a, b)
	slices.SortFunc(all, byArrival)
	return slices.Compact(all)
}

// join pairs two occurrences that agree on their shared variables. It returns nil if
// a test then fails.
func (s *scope) join(a, b *occurrence, tests set) *occurrence {
	both := &occurrence{shape: a.with(b.shape), start: min(a.start, b.start), end: max(a.end, b.end), values: slices.Clone(a.values)}
	for slot := range b.bound.members() {
		both.values[slot] = b.values[slot]
	}
	if both.untested |= tests; !s.passes(both) {
		return nil
	}
	both.witnesses = union(a.witnesses, b.witnesses)
	return both
}

// inOrder ranks the occurrences of one instant by their latest events.
func inOrder(a, b *occurrence) int {
	i, j := len(a.witnesses)-1, len(b.witnesses)-1
	for ; i >= 0 && j >= 0; i, j = i-1, j-1 {
		if order := byArrival(a.witnesses[i], b.witnesses[j]); order != 0 {
			return order
		}
	}
	return cmp.Compare(i, j)
}

// isTwin reports whether two occurrences are one thing that matched in two ways.
func (o *occurrence) isTwin(other *occurrence) bool {
	return o.end == other.end && slices.Equal(o.witnesses, other.witnesses)
}

// isPartOf reports whether o rests on events, and only on those of the other.
func (o *occurrence) isPartOf(other *occurrence) bool {
	return len(o.witnesses) > 0 && !slices.ContainsFunc(o.witnesses, func(w *witness) bool { return !slices.Contains(other.witnesses, w) })
}

// causes is the order of the occurrences' vector clocks, which are the suprema of
// those of their events.
func (o *occurrence) causes(other *occurrence) bool { return other.knows(o) && !o.knows(other) }

// knows compares, where it can, just the entry of each event's own participant. That
// gives the same answer as whole vectors, and still does when a full clock has
// forgotten someone.
func (o *occurrence) knows(other *occurrence) bool {
	for _, w := range other.witnesses {
		isCounted := w.Clock.Of(w.Source) > 0
		for _, count := range w.Clock {
			if isCounted && count.Name != w.Source {
				continue
			}
			if !slices.ContainsFunc(o.witnesses, func(own *witness) bool { return own.Clock.Of(count.Name) >= count.Events }) {
				return false
			}
		}
	}
	return true
}

// weight counts a large occurrence as several, so that a limit on them bounds memory.
func (o *occurrence) weight() int {
	size := 16 * len(o.values)
	for _, value := range o.values {
		size += len(value)
	}
	for _, w := range o.witnesses {
		size += len(w.Source) + len(w.ID) + len(w.Trace) + 48*len(w.Clock)
	}
	return 1 + size/512
}
