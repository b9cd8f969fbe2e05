package vclock

import (
	"net/http"
	"sync"
)

// clockHeader carries a clock on requests and replies.
const clockHeader = "Weft-Clock"

// Carrier holds the clock of one branch of a request: all the events that the branch
// comes after. It is safe for concurrent use. A nil Carrier is that of a gateway
// without events, and does nothing.
type Carrier struct {
	mu    sync.Mutex
	clock Clock
}

// NewCarrier returns a carrier that starts from a clock.
func NewCarrier(clock Clock) *Carrier { return &Carrier{clock: clock} }

// Fork returns the carrier of a new branch, which learns nothing that c learns later.
func (c *Carrier) Fork() *Carrier {
	if c == nil {
		return nil
	}
	return NewCarrier(c.Clock())
}

// Clock returns the clock as it is now.
func (c *Carrier) Clock() Clock {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock
}

// Merge puts the branch after the events of another clock too.
func (c *Carrier) Merge(other Clock) {
	if c == nil || len(other) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock = c.clock.Merge(other)
}

// Receive merges the clock of a reply.
func (c *Carrier) Receive(header http.Header) {
	if c != nil {
		c.Merge(ClockIn(header))
	}
}

// Send puts the clock on a request or a reply.
func (c *Carrier) Send(header http.Header) {
	if clock := c.Clock(); len(clock) > 0 {
		header.Set(clockHeader, clock.String())
	}
}

// ClockIn returns the clock of a request or a reply. Like a malformed traceparent, a
// malformed clock is no reason to fail a call, and counts as none.
func ClockIn(header http.Header) Clock {
	clock, _ := Parse(header.Get(clockHeader))
	return clock
}
