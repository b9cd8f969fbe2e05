package fanout

import (
	"container/heap"
	"sync"
	"time"

	"github.com/weft/weft/internal/request/limits"
)

const maxOrigins = 1024 // a wildcard under allow admits any number

// window bounds the calls to one origin that are made ahead of their turn, over all requests.
type window struct {
	policy *Policy

	mu sync.Mutex
	// size is how many calls a request that is alone has in flight: its own one, and the places.
	size, ceiling  float64
	extra, leading int

	// claims are those of the requests that have a place or want one, and queue has the latter.
	claims map[limits.Owner]*claim
	queue  claimQueue
	// served numbers the admissions.
	served uint64

	lastCut, lastSlow time.Time
	// Kept for each operation, or a quick one would make the others look slow.
	latencies map[string]*latency
}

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
	w := &window{
		policy:    p,
		size:      float64(min(startSize, p.ceiling)),
		ceiling:   float64(p.ceiling),
		claims:    map[limits.Owner]*claim{},
		latencies: map[string]*latency{},
	}
	p.windows[origin] = w
	return w
}

// places returns how many extra calls there is room for. The caller holds the lock.
func (w *window) places() int { return int(w.size) - 1 }

// expectedPlaces returns about how many one request can get.
func (w *window) expectedPlaces() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reopen()
	if w.isOutnumbered() {
		return 0
	}
	return w.places() / max(len(w.queue), 1)
}

// isOutnumbered reports whether there are more requests than places. They then keep the backend
// busy by themselves, and waiting for a place would cost more than it gains. The caller holds the lock.
func (w *window) isOutnumbered() bool { return w.leading > w.places() }

// enqueue adds a call that is ahead of its turn.
func (w *window) enqueue(s *Slot, owner limits.Owner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claims[owner] == nil {
		w.claims[owner] = &claim{owner: owner, index: unqueued, served: w.served}
	}
	s.claim = w.claims[owner]
	s.place = s.claim.waiting.PushBack(s)
	w.refile(s.claim)
	w.admit()
}

// lead lets a call go whose turn has come. If it is in flight already, that frees its place.
func (w *window) lead(s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.state == gone {
		return
	}
	wasWaiting := s.state == waiting
	w.unclaim(s)
	s.state = leading
	w.leading++
	if wasWaiting {
		w.start(s)
	}
	w.admit()
}

func (w *window) leave(s *Slot, outcome Outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch outcome {
	case Answered:
		w.observe(s, time.Since(s.start))
	case Overloaded:
		w.cut(s)
	case Failed:
	}
	if s.state == leading {
		w.leading--
	}
	w.unclaim(s)
	s.state = gone
	w.admit()
}

// The callers of the functions from here on hold the lock.

// admit gives each free place to the waiting request that has the fewest.
func (w *window) admit() {
	for len(w.queue) > 0 && w.hasRoomFor(w.queue[0]) {
		c := w.queue[0]
		s := c.waiting.Remove(c.waiting.Front()).(*Slot)
		s.state = extra
		w.extra++
		w.served++
		c.places++
		c.served = w.served
		w.refile(c)
		w.start(s)
	}
}

// hasRoomFor lets a request have its share even if others have taken all places, because
// calls that hang never give theirs back. It does not risk that with a backend that refuses calls.
func (w *window) hasRoomFor(c *claim) bool {
	if w.extra < w.places() {
		return true
	}
	isBelowShare := c.places < w.places()/len(w.claims)
	isBelowCeiling := w.extra+1 < int(w.ceiling)
	return isBelowShare && isBelowCeiling && !w.isCautious()
}

func (w *window) start(s *Slot) {
	s.start = time.Now()
	s.load = w.extra + w.leading
	s.size = w.size
	s.filled = w.extra >= w.places() || w.isOutnumbered()
	close(s.admitted)
}

// unclaim takes a call out of its request's claim, if it is in one.
func (w *window) unclaim(s *Slot) {
	c := s.claim
	if c == nil {
		return
	}
	s.claim = nil
	if s.state == waiting {
		c.waiting.Remove(s.place)
	} else {
		c.places--
		w.extra--
	}
	w.refile(c)
}

// refile puts a claim that has changed where it now belongs.
func (w *window) refile(c *claim) {
	isWaiting := c.waiting.Len() > 0
	switch {
	case isWaiting && c.index == unqueued:
		heap.Push(&w.queue, c)
	case isWaiting:
		heap.Fix(&w.queue, c.index)
	case c.index != unqueued:
		heap.Remove(&w.queue, c.index)
	}
	if !isWaiting && c.places == 0 {
		delete(w.claims, c.owner)
	}
}
