package limits

import "time"

// admission bounds how many large requests run at once, but only while they get in each other's way.
//
// A request's size is not known when it starts. So under overload each would read its input, be
// refused half-way through its tree, and be replaced by another, and the work would be wasted.
// When that happens, admission lets fewer in, and then slowly more again, as TCP does after a loss.
type admission struct {
	count   int
	allowed float64
	lastCut time.Time
}

// crowdingLasts is how long the bound holds after the last request that was refused half-way.
const crowdingLasts = 3 * time.Second

func (a *admission) isBounded() bool { return time.Since(a.lastCut) < crowdingLasts }

// hasRoom reports whether one more request may become large.
func (a *admission) hasRoom() bool { return !a.isBounded() || a.count < int(a.allowed) }

// cut notes that a large request has had to give way to the others, and so counts no more.
func (a *admission) cut() {
	a.count--
	if !a.isBounded() || float64(a.count) < a.allowed {
		a.allowed = float64(max(a.count, 1))
	}
	a.lastCut = time.Now()
}

// finished notes that a large request has ended without having to give way.
func (a *admission) finished() {
	a.count--
	if a.isBounded() {
		a.allowed += 1 / a.allowed
	}
}
