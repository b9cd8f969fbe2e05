package fanout

import (
	"container/list"
	"context"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
)

// Outcome is how a call ended.
type Outcome int

// The outcomes. A failure says nothing about load.
const (
	Failed Outcome = iota
	Answered
	Overloaded
)

// slotState is where a call is on its way through a window.
type slotState int

const (
	waiting slotState = iota
	// extra is in flight before its turn, and so takes a place.
	extra
	// leading is in flight in its turn.
	leading
	gone
)

// Slot is one call in a window. A nil Slot is that of a call that no window governs.
type Slot struct {
	window    *window
	operation string
	timer     *timer
	// admitted is closed when it stops waiting.
	admitted chan struct{}
	// stopWatching is nil if its turn had come when it entered.
	stopWatching func() bool

	// The window's lock guards the rest.
	state slotState
	claim *claim        // while it is waiting or extra
	place *list.Element // in the claim, while it is waiting
	start time.Time
	// These are the window's as the call started: the calls in flight, the size, and
	// whether more places would have been of use.
	load   int
	size   float64
	filled bool
}

// Enter waits for a place in the origin's window, or for the call's turn. The slot is nil if
// the call is no part of an adaptive fan-out.
func Enter(ctx context.Context, origin, operation string) (*Slot, error) {
	if !IsAdaptive(ctx) {
		return nil, nil
	}
	s := scopeOf(ctx)
	w := s.pace.policy.windowFor(origin)
	s.pace.site.window.Store(w)

	slot := &Slot{window: w, operation: operation, timer: s.timer, admitted: make(chan struct{})}
	slot.timer.count(+1, 0)
	if s.turn.isAhead() {
		w.enqueue(slot, request.From(ctx).Budget.Owner())
		slot.stopWatching = context.AfterFunc(s.turn.come, func() { w.lead(slot) })
	} else {
		w.lead(slot)
	}
	select {
	case <-slot.admitted:
	case <-ctx.Done():
	}
	slot.timer.count(-1, +1)
	if ctx.Err() != nil {
		slot.Leave(Failed)
		return nil, fault.Ended(ctx)
	}
	return slot, nil
}

// Leave gives the place back, and lets the window learn from the call.
func (s *Slot) Leave(outcome Outcome) {
	if s == nil {
		return
	}
	if s.stopWatching != nil {
		s.stopWatching()
	}
	s.timer.count(0, -1)
	s.window.leave(s, outcome)
}
