package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
)

// Query picks stored events and verdicts. What is empty does not narrow it.
type Query struct {
	Space            string
	Events, Verdicts bool
	// Types picks among a space's own events, and leaves out those that were forwarded to it.
	Types Patterns
	// Outcome and Rule pick among verdicts.
	Outcome rules.Outcome
	Rule    string
	// After is nil for the latest.
	After Cursor
	Limit int
	// Wait is how long to wait if nothing comes after the cursor yet. It needs Space.
	Wait time.Duration
}

// Item is a stored event or verdict.
type Item struct {
	space string
	nats.Record
}

// IsVerdict reports whether the item's JSON is a verdict, and not a CloudEvent.
func (i Item) IsVerdict() bool { return strings.HasPrefix(i.Subject, verdictSubjects) }

// subjects lets NATS do most of the picking, and matches does the rest.
func (q Query) subjects() []string {
	var all []string
	if q.Verdicts {
		outcome := cmp.Or(string(q.Outcome), "*")
		rule := cmp.Or(token(q.Rule), "*")
		all = append(all, verdictSubjects+outcome+"."+rule)
	}
	if !q.Events {
		return all
	}

	switch {
	case len(q.Types) > 0 && q.Types.areLiteral():
		// Without repeats, as the subjects of one reading must not overlap.
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(q.Types))) {
			all = append(all, eventSubjects+token(kind))
		}
	case len(q.Types) == 0 && q.Space != "":
		all = append(all, eventSubjects+"*", forwardedSubjects+"*")
	default:
		all = append(all, eventSubjects+"*")
	}
	return all
}

// matches tests a record that has one of the query's subjects against its Types.
func (q Query) matches(r nats.Record) bool {
	if len(q.Types) == 0 || !strings.HasPrefix(r.Subject, eventSubjects) {
		return true
	}
	return q.Types.match(lastToken(r.Subject))
}
