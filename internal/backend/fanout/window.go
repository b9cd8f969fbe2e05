package fanout

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/weft/weft/internal/request/fault"
)

const (
	startSize  = 8
	maxOrigins = 1024 // a wildcard under allow admits any number
	// cautionLasts is how long growth stays slow after a backend refused a call.
	cautionLasts = 30 * time.Second
	// cautiousTrips is the same, in round trips, after a backend slowed down.
	cautiousTrips = 12
	// stride is the most that a window grows in a round trip. Overload shows a round
	// trip late, too late for a window that has doubled.
	stride = 16
	// jitter is a rise in latency too small to say anything about a backend.
	jitter = 2 * time.Millisecond
)

// window bounds the fanned-out calls to one origin, over all requests.
type window struct {
	mu                sync.Mutex
	size, ceiling     float64
	inFlight          int
	waiting           list.List // of chan struct{}
	lastCut, lastSlow time.Time
	// Kept for each operation, or a quick one would make the others look slow.
	latencies map[string]*latency
}

type latency struct{ smoothed, baseline time.Duration }

func (p *Policy) windowFor(origin string) *window {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.windows[origin] == nil && len(p.windows) >= maxOrigins {
		origin = "other"
	}
	if p.windows[origin] == nil {
		if p.windows == nil {
			p.windows = map[string]*window{}
		}
		p.windows[origin] = &window{size: float64(min(startSize, p.ceiling)), ceiling: float64(p.ceiling), latencies: map[string]*latency{}}
	}
	return p.windows[origin]
}

func (w *window) currentSize() float64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.size
}

// Outcome is how a call ended.
type Outcome int

// The outcomes. A failure says nothing about load.
const (
	Failed Outcome = iota
	Answered
	Overloaded
)

// Slot is a place in a window. A nil Slot is that of a call that no window governs.
type Slot struct {
	window    *window
	operation string
	start     time.Time
	load      int     // calls in flight as it started
	size      float64 // the window's, at the start
}

type urgentKey struct{}

type urgency struct {
	pace   *Pace
	signal <-chan struct{}
}

// UrgentOnce puts the calls of a governed context before those that are only wanted
// later, from when signal is closed.
func UrgentOnce(ctx context.Context, signal <-chan struct{}) context.Context {
	pace, _ := ctx.Value(paceKey{}).(*Pace)
	return context.WithValue(ctx, urgentKey{}, urgency{pace, signal})
}

// Enter waits for room, if the call is part of an adaptive fan-out.
func Enter(ctx context.Context, origin, operation string) (*Slot, error) {
	pace, found := ctx.Value(paceKey{}).(*Pace)
	if !found || !pace.policy.adaptive {
		return nil, nil
	}
	w := pace.policy.windowFor(origin)
	pace.window.Store(w)
	admitted := make(chan struct{})
	w.mu.Lock()
	place := w.waiting.PushBack(admitted)
	w.admit(0)
	w.mu.Unlock()
	var urgent <-chan struct{}
	if u, _ := ctx.Value(urgentKey{}).(urgency); u.pace == pace {
		urgent = u.signal
	}
	for ctx.Err() == nil {
		select {
		case <-admitted:
			w.mu.Lock()
			load, size := w.inFlight, w.size
			w.mu.Unlock()
			return &Slot{w, operation, time.Now(), load, size}, nil
		case <-urgent:
			urgent = nil
			w.promote(place)
		case <-ctx.Done():
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-admitted:
		w.inFlight--
		w.admit(0)
	default:
		w.waiting.Remove(place)
	}
	return nil, fault.Ended(ctx)
}

// promote gives a waiting call the next place. While the backend has refused none,
// that is a spare one, so that a first row does not wait a round trip for it.
func (w *window) promote(place *list.Element) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting.MoveToFront(place); w.waiting.Front() == place && time.Since(w.lastCut) > cautionLasts {
		w.admit(1)
	}
}

func (w *window) admit(spare float64) {
	for w.waiting.Len() > 0 && w.inFlight < int(min(w.size+spare, w.ceiling)) {
		w.inFlight++
		close(w.waiting.Remove(w.waiting.Front()).(chan struct{}))
	}
}

// Leave gives the place back, and lets the window learn from the call.
func (s *Slot) Leave(outcome Outcome) {
	if s == nil {
		return
	}
	w := s.window
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case outcome == Answered:
		w.observe(s, time.Since(s.start))
	case outcome == Overloaded && !s.start.Before(w.lastCut): // once a round trip
		w.size, w.lastCut = max(1, w.size*0.7), time.Now().Add(time.Nanosecond)
	}
	w.inFlight--
	w.admit(0)
}

func (w *window) observe(s *Slot, took time.Duration) {
	l := w.latencies[s.operation]
	if l == nil {
		l = &latency{took, took}
		w.latencies[s.operation] = l
	}
	l.smoothed += (took - l.smoothed) / 5
	l.baseline = min(l.baseline, l.smoothed)
	if s.load <= startSize && w.size < startSize+1 {
		// Under a light load this is the backend's own speed, which may have changed.
		l.baseline += (l.smoothed - l.baseline) / 20
	}
	switch now := time.Now(); {
	case l.smoothed > 2*l.baseline+jitter:
		w.size, w.lastSlow = max(min(startSize, w.size), w.size-0.5), now
	case took > l.baseline*3/2+jitter:
		// Growth would overshoot before the average showed it.
		w.lastSlow = now
	case w.waiting.Len() == 0 && s.load < int(s.size): // nothing needed more room
	case now.Sub(w.lastCut) < cautionLasts, now.Sub(w.lastSlow) < cautiousTrips*l.smoothed:
		w.size = min(w.ceiling, w.size+1/w.size)
	case w.size < s.size+stride:
		w.size = min(w.ceiling, w.size+1)
	}
}
