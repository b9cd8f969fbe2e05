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
	Sources  sources      `json:"sources,omitzero"`
	Units    []savedUnit  `json:"units"`
}

type savedEvent struct {
	Time    int64        `json:"time"`
	Arrival uint64       `json:"arrival"`
	Event   *event.Event `json:"event"`
}

type savedUnit struct {
	Name        string   `json:"name"`
	Fingerprint string   `json:"fingerprint"`
	Variables   []string `json:"variables"`
	// Expects means that the first pool holds obligations.
	Expects bool           `json:"expects,omitempty"`
	Pools   [][]savedEntry `json:"pools"`
}

type savedEntry struct {
	Side      int        `json:"side,omitempty"`
	Start     int64      `json:"start"`
	End       int64      `json:"end"`
	Due       int64      `json:"due"`
	Bound     set        `json:"bound"`
	Untested  set        `json:"untested,omitempty"`
	Values    []string   `json:"values"`
	Witnesses []*witness `json:"witnesses"`
}

// State returns what the evaluator remembers. It is good until the evaluator is next used.
func (e *Evaluator) State() *State {
	s := &State{Now: e.now, Arrivals: e.arrivals, Sources: e.sources}
	for _, a := range e.queue.events {
		s.Queue = append(s.Queue, savedEvent{a.time, a.number, a.Event})
	}
	for _, r := range e.runners {
		saved := savedUnit{r.name.text, r.fingerprint, r.scope.variables, r.kind == kindRule && r.open != nil, make([][]savedEntry, len(r.pools))}
		for i, p := range r.pools {
			for o := p.oldest; o != nil; o = o.newer {
				saved.Pools[i] = append(saved.Pools[i], savedEntry{o.side, o.start, o.end, o.due, o.bound, o.untested, o.values, o.witnesses})
			}
		}
		s.Units = append(s.Units, saved)
	}
	return s
}

// Resume goes on from a state, perhaps under other rules. Statements that are unchanged
// keep their state, and the open obligations of the others are inconclusive.
func Resume(space *Space, options Options, sink Sink, s *State) (*Evaluator, error) {
	e := newEvaluator(space, options, sink, s.Now)
	e.arrivals, e.sources = s.Arrivals, s.Sources
	e.sources.Clocks = maps.Clone(s.Sources.Clocks)
	for _, saved := range s.Queue {
		heap.Push(&e.queue, &arrival{Event: saved.Event, time: saved.Time, number: saved.Arrival})
	}
	shared := witnesses{}
	for _, saved := range s.Units {
		var err error
		if i := slices.IndexFunc(e.runners, func(r *runner) bool { return r.fingerprint == saved.Fingerprint }); i >= 0 {
			err = e.runners[i].restore(saved, shared)
		} else if saved.Expects {
			gone := &unit{name: word{text: saved.Name}, fingerprint: saved.Fingerprint, scope: &scope{variables: saved.Variables}}
			for j := 0; j < len(saved.Pools[0]) && err == nil; j++ {
				err = e.giveUp(gone, saved.Pools[0][j].occurrence(shared), "the rule was changed or removed")
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (r *runner) restore(saved savedUnit, shared witnesses) error {
	if len(saved.Pools) != len(r.pools) {
		return fmt.Errorf("the saved state of %s does not fit it", saved.Name)
	}
	for i, p := range r.pools {
		p.expire(never) // an at() that has occurred must not do so again
		for _, e := range saved.Pools[i] {
			p.add(e.occurrence(shared), e.Side, e.Due)
		}
	}
	r.schedule()
	return nil
}

// witnesses makes one again of the copies that JSON has of each.
type witnesses map[uint64]*witness

func (e savedEntry) occurrence(shared witnesses) *occurrence {
	o := &occurrence{shape{e.Bound, e.Untested}, e.Start, e.End, e.Values, slices.Clone(e.Witnesses)}
	for i, w := range o.witnesses {
		if shared[w.Arrival] == nil {
			shared[w.Arrival] = w
		}
		o.witnesses[i] = shared[w.Arrival]
	}
	return o
}
