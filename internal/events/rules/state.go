package rules

import (
	"container/heap"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/events/event"
)

// State is all that an evaluator remembers. Its JSON is part of the stored format, and
// so are fingerprints, the order of a unit's pools and the numbering of slots and tests.
type State struct {
	Now      int64        `json:"now"`
	Arrivals uint64       `json:"arrivals"`
	Queue    []savedEvent `json:"queue,omitempty"`
	Sources  sourceClocks `json:"sources,omitzero"`
	Units    []savedUnit  `json:"units"`
	Gaps     []Gap        `json:"gaps,omitempty"`
}

// savedEvent is an arrival that had not had its turn.
type savedEvent struct {
	Time    int64        `json:"time"`
	Arrival uint64       `json:"arrival"`
	Event   *event.Event `json:"event"`
}

// savedUnit is a runner's pools. It has the unit's name and variables too, so that
// its obligations can be reported even when the rule is gone.
type savedUnit struct {
	Name        string   `json:"name"`
	Fingerprint string   `json:"fingerprint"`
	Variables   []string `json:"variables"`
	// Expects means that the first pool holds obligations.
	Expects bool           `json:"expects,omitempty"`
	Pools   [][]savedEntry `json:"pools"`
}

// savedEntry is an entry of a pool, with its occurrence.
type savedEntry struct {
	Side      side       `json:"side,omitempty"`
	Start     int64      `json:"start"`
	End       int64      `json:"end"`
	Due       int64      `json:"due"`
	Bound     bitSet     `json:"bound"`
	Pending   bitSet     `json:"untested,omitempty"`
	Values    []string   `json:"values"`
	Witnesses []*witness `json:"witnesses"`
}

// State returns what the evaluator remembers. It is good until the evaluator is next used.
func (e *Evaluator) State() *State {
	s := &State{Now: e.now, Arrivals: e.arrivals, Sources: e.clocks, Gaps: e.gaps}
	for _, a := range e.queue.events {
		s.Queue = append(s.Queue, savedEvent{Time: a.time, Arrival: a.number, Event: a.Event})
	}
	for _, r := range e.runners {
		s.Units = append(s.Units, r.save())
	}
	return s
}

func (r *runner) save() savedUnit {
	saved := savedUnit{
		Name:        r.name.text,
		Fingerprint: r.fingerprint,
		Variables:   r.scope.variables,
		Expects:     r.hasObligations(),
		Pools:       make([][]savedEntry, len(r.pools)),
	}
	for i, p := range r.pools {
		for e := p.oldest; e != nil; e = e.newer {
			saved.Pools[i] = append(saved.Pools[i], e.save())
		}
	}
	return saved
}

func (e *entry) save() savedEntry {
	return savedEntry{
		Side:      e.side,
		Start:     e.start,
		End:       e.end,
		Due:       e.due,
		Bound:     e.bound,
		Pending:   e.pending,
		Values:    e.values,
		Witnesses: e.witnesses,
	}
}

// Resume goes on from a state, perhaps under other rules. Statements that are unchanged
// keep their state, and the open obligations of the others are inconclusive.
func Resume(space *Space, options Options, sink Sink, s *State) (*Evaluator, error) {
	e := newEvaluator(space, options, sink, s.Now)
	e.arrivals = s.Arrivals
	e.gaps = slices.Clone(s.Gaps)
	e.clocks = s.Sources
	e.clocks.Clocks = maps.Clone(s.Sources.Clocks)
	for _, saved := range s.Queue {
		heap.Push(&e.queue, &arrival{Event: saved.Event, time: saved.Time, number: saved.Arrival})
	}

	witnesses := witnessTable{}
	for _, saved := range s.Units {
		if err := e.restore(saved, witnesses); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// restore gives a saved unit's state to the runner that has its fingerprint.
// If there is none, it gives up the unit's obligations.
func (e *Evaluator) restore(saved savedUnit, witnesses witnessTable) error {
	for _, r := range e.runners {
		if r.fingerprint == saved.Fingerprint {
			return r.restore(saved, witnesses)
		}
	}
	if !saved.Expects {
		return nil
	}

	gone := &unit{name: word{text: saved.Name}, fingerprint: saved.Fingerprint, scope: &scope{variables: saved.Variables}}
	for _, obligation := range saved.Pools[0] {
		if err := e.giveUp(gone, obligation.occurrence(witnesses), "the rule was changed or removed"); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) restore(saved savedUnit, witnesses witnessTable) error {
	if len(saved.Pools) != len(r.pools) {
		return fmt.Errorf("the saved state of %s does not fit it", saved.Name)
	}
	for i, p := range r.pools {
		p.expire(never) // an at() that has occurred must not do so again
		for _, e := range saved.Pools[i] {
			p.add(e.occurrence(witnesses), e.Side, e.Due)
		}
	}
	r.schedule()
	return nil
}

// witnessTable interns witnesses by their arrival numbers. JSON has a copy of a witness
// for each occurrence, but the evaluator compares them as pointers.
type witnessTable map[uint64]*witness

func (t witnessTable) intern(w *witness) *witness {
	if t[w.Arrival] == nil {
		t[w.Arrival] = w
	}
	return t[w.Arrival]
}

func (e savedEntry) occurrence(witnesses witnessTable) *occurrence {
	o := &occurrence{
		shape:     shape{bound: e.Bound, pending: e.Pending},
		start:     e.Start,
		end:       e.End,
		values:    e.Values,
		witnesses: slices.Clone(e.Witnesses),
	}
	for i, w := range o.witnesses {
		o.witnesses[i] = witnesses.intern(w)
	}
	return o
}
