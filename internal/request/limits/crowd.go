package limits

import "time"

// crowd bounds how many large requests run at once, but only while they get in each other's way.
//
// A request's size is not known when it starts. So under overload each would read its input, be
// refused half-way through its tree, and be replaced by another, and the work would be wasted.
// When that happens, crowd lets fewer in, and then slowly more again, as TCP does after a loss.
type crowd struct {
	count   int
	allowed float64
	lastCut time.Time
}

// crowdingLasts is how long the bound holds after the last request that was refused half-way.
const crowdingLasts = 3 * time.Second

func (c *crowd) isBounded() bool { return time.Since(c.lastCut) < crowdingLasts }

// hasRoom reports whether one more request may become large.
func (c *crowd) hasRoom() bool { return !c.isBounded() || c.count < int(c.allowed) }

// cut notes that a large request has had to give way to the others, and so counts no more.
func (c *crowd) cut() {
	c.count--
	if !c.isBounded() || float64(c.count) < c.allowed {
		c.allowed = float64(max(c.count, 1))
	}
	c.lastCut = time.Now()
}

// finished notes that a large request has ended without having to give way.
func (c *crowd) finished() {
	c.count--
	if c.isBounded() {
		c.allowed += 1 / c.allowed
	}
}
