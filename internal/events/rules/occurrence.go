package rules

import (
	"cmp"
	"iter"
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
	// Violations names the rules that the event has violated.
	Violations []string `json:"broke,omitempty"`
}

// occurrence is one match of a pattern. Times are in Unix nanoseconds.
type occurrence struct {
	shape
	start, end int64
	values     []string   // by slot
	witnesses  []*witness // by arrival
}

func byArrival(a, b *witness) int { return cmp.Compare(a.Arrival, b.Arrival) }

// union returns the witnesses of both lists, each once, by arrival.
func union(a, b []*witness) []*witness {
	all := slices.Concat(a, b)
	slices.SortFunc(all, byArrival)
	return slices.Compact(all)
}

// join pairs two occurrences that agree on their shared variables. It returns nil if
// one of their pending tests, or one of those given, then fails.
func (s *scope) join(a, b *occurrence, tests bitSet) *occurrence {
	both := &occurrence{
		shape:  a.with(b.shape),
		start:  min(a.start, b.start),
		end:    max(a.end, b.end),
		values: slices.Clone(a.values),
	}
	for slot := range b.bound.members() {
		both.values[slot] = b.values[slot]
	}
	both.pending |= tests
	if !s.decideTests(both) {
		return nil
	}
	both.witnesses = union(a.witnesses, b.witnesses)
	return both
}

// byLatestEvent orders the occurrences of one instant. It compares their events from the last backwards.
func byLatestEvent(a, b *occurrence) int {
	i := len(a.witnesses) - 1
	j := len(b.witnesses) - 1
	for i >= 0 && j >= 0 {
		if order := byArrival(a.witnesses[i], b.witnesses[j]); order != 0 {
			return order
		}
		i--
		j--
	}
	return cmp.Compare(i, j)
}

// isTwin reports whether two occurrences are the same events matched in two ways, as by two
// branches of a disj. Twins count as one: they never pair with each other, and are used up together.
func (o *occurrence) isTwin(other *occurrence) bool {
	return o.end == other.end && slices.Equal(o.witnesses, other.witnesses)
}

// isPartOf reports whether o rests on events, and only on those of the other.
func (o *occurrence) isPartOf(other *occurrence) bool {
	for _, w := range o.witnesses {
		if !slices.Contains(other.witnesses, w) {
			return false
		}
	}
	return len(o.witnesses) > 0
}

// weight counts a large occurrence as several, so that a limit on them bounds memory.
func (o *occurrence) weight() int {
	const (
		stringHeaderSize = 16
		clockEntrySize   = 48
		bytesPerUnit     = 512
	)
	size := stringHeaderSize * len(o.values)
	for _, value := range o.values {
		size += len(value)
	}
	for _, w := range o.witnesses {
		size += len(w.Source) + len(w.ID) + len(w.Trace) + clockEntrySize*len(w.Clock)
	}
	return 1 + size/bytesPerUnit
}

// withoutRepeats makes one occurrence of twins that also bind the same values. It works in place.
func withoutRepeats(sorted []*occurrence) []*occurrence {
	kept := sorted[:0]
	firstTwin := 0 // where the twins of the current occurrence start in kept
	for _, o := range sorted {
		if len(kept) > 0 && !kept[len(kept)-1].isTwin(o) {
			firstTwin = len(kept)
		}
		if !slices.ContainsFunc(kept[firstTwin:], o.bindsAlike) {
			kept = append(kept, o)
		}
	}
	return kept
}

func (o *occurrence) bindsAlike(other *occurrence) bool {
	return o.shape == other.shape && slices.Equal(o.values, other.values)
}

// interleave merges the sorted occurrences of two operands. Each step yields one group of twins:
// those from the left operand, and those from the right. Either list may be empty.
func interleave(left, right []*occurrence) iter.Seq2[[]*occurrence, []*occurrence] {
	return func(yield func(leftTwins, rightTwins []*occurrence) bool) {
		for len(left) > 0 || len(right) > 0 {
			first := earlierHead(left, right)
			inLeft := countTwins(left, first)
			inRight := countTwins(right, first)
			if !yield(left[:inLeft], right[:inRight]) {
				return
			}
			left = left[inLeft:]
			right = right[inRight:]
		}
	}
}

// earlierHead returns the first occurrence of two sorted lists, which are not both empty.
func earlierHead(left, right []*occurrence) *occurrence {
	if len(right) == 0 {
		return left[0]
	}
	if len(left) > 0 && byLatestEvent(left[0], right[0]) <= 0 {
		return left[0]
	}
	return right[0]
}

// countTwins counts the twins of o at the start of a list.
func countTwins(list []*occurrence, o *occurrence) int {
	count := 0
	for count < len(list) && list[count].isTwin(o) {
		count++
	}
	return count
}
