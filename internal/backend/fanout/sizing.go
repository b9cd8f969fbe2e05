package fanout

import "time"

const (
	startSize = 8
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

// latency is an operation's recent average, and what that is when the backend is at ease.
type latency struct{ smoothed, baseline time.Duration }

// isCautious reports whether the backend has refused a call of late. The caller holds the lock.
func (w *window) isCautious() bool { return time.Since(w.lastCut) < cautionLasts }

// floor is the least size for a backend that is only slow. It keeps the whole load, with the
// calls that take no place, at the first size. The caller holds the lock.
func (w *window) floor() float64 {
	otherLeaders := max(w.leading-1, 0)
	return min(float64(max(startSize-otherLeaders, 1)), w.ceiling)
}

// reopen raises the size again once a crowd has gone. The caller holds the lock.
func (w *window) reopen() {
	if floor := w.floor(); w.size < floor && !w.isCautious() {
		w.size = floor
		w.admit()
	}
}

// cut shrinks the window after a call that was refused. The caller holds the lock.
func (w *window) cut(s *Slot) {
	// Calls that started before the last cut say nothing about the new size.
	if !s.start.Before(w.lastCut) {
		w.size = max(1, w.size*0.7)
		w.lastCut = time.Now().Add(time.Nanosecond)
	}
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
		w.size = max(min(w.floor(), w.size), w.size-0.5)
		w.lastSlow = now
	case took > l.baseline*3/2+jitter:
		// Growth would overshoot before the average showed it.
		w.lastSlow = now
	case len(w.queue) == 0 && !s.filled: // nothing needed more room
	case w.isCautious(), now.Sub(w.lastSlow) < cautiousTrips*l.smoothed:
		w.size = min(w.ceiling, w.size+1/w.size)
	case w.size < s.size+stride:
		w.size = min(w.ceiling, w.size+1)
	}
}
