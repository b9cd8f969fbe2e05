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

// latency is an operation's recent average, and what that is when the backend is at ease.
type latency struct{ smoothed, baseline time.Duration }

func (p *Policy) windowFor(origin string) *window {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.windows[origin] == nil && len(p.windows) >= maxOrigins {
		origin = "other"
	}
	if w := p.windows[origin]; w != nil {
		return w
	}
	if p.windows == nil {
		p.windows = map[string]*window{}
	}
	w := &window{size: float64(min(startSize, p.ceiling)), ceiling: float64(p.ceiling), latencies: map[string]*latency{}}
	p.windows[origin] = w
	return w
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

// Enter waits for a place in the origin's window. The slot is nil if the call is no part
// of an adaptive fan-out.
func Enter(ctx context.Context, origin, operation string) (*Slot, error) {
	if !IsAdaptive(ctx) {
		return nil, nil
	}
	s := scopeOf(ctx)
	w := s.pace.policy.windowFor(origin)
	s.pace.window.Store(w)

	admitted := make(chan struct{})
	place := w.queue(admitted)
	urgent := s.urgent
	for ctx.Err() == nil {
		select {
		case <-admitted:
			return w.newSlot(operation), nil
		case <-urgent:
			urgent = nil
			w.promote(place)
		case <-ctx.Done():
		}
	}
	w.abandon(place, admitted)
	return nil, fault.Ended(ctx)
}

// queue adds a call to those that wait. Its channel is closed when it has a place.
func (w *window) queue(admitted chan struct{}) *list.Element {
	w.mu.Lock()
	defer w.mu.Unlock()
	place := w.waiting.PushBack(admitted)
	w.admit(0)
	return place
}

func (w *window) newSlot(operation string) *Slot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &Slot{window: w, operation: operation, start: time.Now(), load: w.inFlight, size: w.size}
}

// abandon takes out a call that has stopped waiting. It may have got its place meanwhile.
func (w *window) abandon(place *list.Element, admitted chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-admitted:
		w.inFlight--
		w.admit(0)
	default:
		w.waiting.Remove(place)
	}
}

// promote gives a waiting call the next place. While the backend has refused none,
// that is a spare one, so that a first row does not wait a round trip for it.
func (w *window) promote(place *list.Element) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting.MoveToFront(place) // does nothing if the call has its place already
	if w.waiting.Front() == place && time.Since(w.lastCut) > cautionLasts {
		w.admit(1)
	}
}

// admit lets waiting calls in while there is room. The caller holds the lock.
func (w *window) admit(spare float64) {
	for w.waiting.Len() > 0 && w.inFlight < int(min(w.size+spare, w.ceiling)) {
		w.inFlight++
		admitted := w.waiting.Remove(w.waiting.Front()).(chan struct{})
		close(admitted)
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
	case outcome == Overloaded && !s.start.Before(w.lastCut):
		// Calls that started before the last cut say nothing about the new size.
		w.size = max(1, w.size*0.7)
		w.lastCut = time.Now().Add(time.Nanosecond)
	}
	w.inFlight--
	w.admit(0)
}

// observe resizes the window after a call that was answered. The caller holds the lock.
func (w *window) observe(s *Slot, took time.Duration) {
	l := w.latencies[s.operation]
	if l == nil {
		l = &latency{smoothed: took, baseline: took}
		w.latencies[s.operation] = l
	}
	l.smoothed += (took - l.smoothed) / 5
	l.baseline = min(l.baseline, l.smoothed)
	if s.load <= startSize && w.size < startSize+1 {
		// Under a light load this is the backend's own speed, which may have changed.
		l.baseline += (l.smoothed - l.baseline) / 20
	}
	now := time.Now()
	switch {
	case l.smoothed > 2*l.baseline+jitter:
		// Slowness alone never takes the window below its first size.
		floor := min(startSize, w.size)
		w.size = max(floor, w.size-0.5)
		w.lastSlow = now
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
