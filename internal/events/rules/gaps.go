package rules

import (
	"slices"
	"time"
)

// Gap is a stretch of time, with both its ends, from which events are or may be missing.
// Its JSON is part of the stored format.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Types are those of the events. None means any.
	Types  []string `json:"types,omitempty"`
	Reason string   `json:"reason"`
}

const (
	// maxGaps and maxGapTypes bound the state. Beyond them, gaps are only made wider.
	maxGaps     = 256
	maxGapTypes = 64
	// lostStateDoubt is how long a gap is suspected of holding the start of a fluent, or the end of a
	// periodic. Either could matter for ever, but then one gap would silence a rule for ever.
	lostStateDoubt = time.Minute
	// longestReach keeps the sum of nested windows from overflowing.
	longestReach = 100 * 365 * 24 * time.Hour
)

// With returns the least gap that holds both, with the first one's reason.
func (g Gap) With(other Gap) Gap {
	if other.From.Before(g.From) {
		g.From = other.From
	}
	if other.To.After(g.To) {
		g.To = other.To
	}
	if g.hasAll(other.Types) {
		return g
	}
	g.Types = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Types, other.Types))))
	if len(other.Types) == 0 || len(g.Types) > maxGapTypes {
		g.Types = nil
	}
	return g
}

func (g Gap) has(kind string) bool { return len(g.Types) == 0 || slices.Contains(g.Types, kind) }

// hasAll takes types as a gap has them.
func (g Gap) hasAll(types []string) bool {
	if len(types) == 0 {
		return len(g.Types) == 0
	}
	return !slices.ContainsFunc(types, func(kind string) bool { return !g.has(kind) })
}

func (g Gap) overlaps(from, to int64) bool { return g.From.UnixNano() <= to && from <= g.To.UnixNano() }

// AddGap says that events are missing. From now on, a violation that one of them could have
// averted is inconclusive.
func (e *Evaluator) AddGap(added Gap) {
	for i, g := range slices.Backward(e.gaps) {
		if slices.Equal(g.Types, added.Types) && g.overlaps(added.From.UnixNano(), added.To.UnixNano()) {
			e.gaps[i] = g.With(added)
			return
		}
	}
	e.gaps = append(e.gaps, added)
	if len(e.gaps) > maxGaps {
		e.gaps[1] = e.gaps[1].With(e.gaps[0])
		e.gaps = slices.Delete(e.gaps, 0, 1)
	}
}

// absence is what a finding takes not to have happened: events of some types, in some time before it.
type absence struct {
	types []string
	// reach is how long before the finding's subject ended such an event could still matter.
	reach time.Duration
}

// absenceOf returns what a rule's violations, a reaction's calls or a fluent's values rest on.
func absenceOf(u *unit) absence {
	var a absence
	if u.kind == kindFluent || u.trigger.hasInhibitor() {
		a = absence{types: u.trigger.types(), reach: u.trigger.reach()}
	}
	if u.response != nil {
		a.types = append(a.types, u.response.types()...)
		a.reach = max(a.reach, u.response.reach())
	}
	return a
}

// inner returns the plans that a plan is made of.
func (p *plan) inner() []*plan {
	if p.defined != nil {
		return []*plan{p.defined}
	}
	return p.operands
}

// hasInhibitor reports whether an event can keep the plan from occurring.
func (p *plan) hasInhibitor() bool {
	return p.op == opNeg || p.op == opPeriodic || slices.ContainsFunc(p.inner(), (*plan).hasInhibitor)
}

func (p *plan) types() (all []string) {
	if p.op == opEvent && p.defined == nil {
		return []string{p.typeName.Type}
	}
	for _, part := range p.inner() {
		all = append(all, part.types()...)
	}
	return all
}

// reach is how long before an occurrence ends an event can bear on it.
func (p *plan) reach() time.Duration {
	var deepest time.Duration
	for _, part := range p.inner() {
		deepest = max(deepest, part.reach())
	}
	if p.op == opPeriodic {
		deepest += lostStateDoubt
	}
	return min(deepest+p.span, longestReach)
}

// doubt makes a violation, or a reaction's occurrence, inconclusive if a missing event could have averted it.
func (e *Evaluator) doubt(now int64, f *finding) {
	if len(e.gaps) == 0 || (f.outcome != Violated && f.outcome != noOutcome) {
		return
	}
	r := f.runner
	gap, found := e.gapWith(r.absence.types, f.subject.end-int64(r.absence.reach), now)
	if !found && r.required != nil {
		gap, found = e.gapWith(r.required.absence.types, f.fluentSince, now)
	}
	if found {
		f.outcome = Inconclusive
		f.reason = "events may be missing: " + gap.Reason
	}
}

// gapWith finds a gap that may hold an event of one of the types, between two times.
func (e *Evaluator) gapWith(types []string, from, to int64) (gap Gap, found bool) {
	for _, g := range slices.Backward(e.gaps) {
		if g.overlaps(from, to) && slices.ContainsFunc(types, g.has) {
			return g, true
		}
	}
	return Gap{}, false
}
