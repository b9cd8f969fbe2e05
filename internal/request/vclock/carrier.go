package vclock

import (
	"context"
	"net/http"
	"sync"
)

const clockHeader = "Weft-Clock"

// Carrier holds what one strand of a request has heard so far. A nil Carrier is
// that of a gateway without events, and does nothing.
type Carrier struct {
	mu    sync.Mutex
	clock Clock
}

type carrierKey struct{}

// Carry starts a strand that knows the clock.
func Carry(ctx context.Context, clock Clock) (context.Context, *Carrier) {
	c := &Carrier{clock: clock}
	return context.WithValue(ctx, carrierKey{}, c), c
}

// CarrierOf returns the strand that ctx belongs to.
func CarrierOf(ctx context.Context) *Carrier {
	c, _ := ctx.Value(carrierKey{}).(*Carrier)
	return c
}

// Fork starts a strand that runs beside others, and hears nothing from them.
func (c *Carrier) Fork(ctx context.Context) (context.Context, *Carrier) {
	if c == nil {
		return ctx, nil
	}
	return Carry(ctx, c.Clock())
}

// Clock returns all that has been heard.
func (c *Carrier) Clock() Clock {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock
}

// Hear adds to what the strand knows.
func (c *Carrier) Hear(news Clock) {
	if c == nil || len(news) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock = c.clock.Merge(news)
}

// ClockIn returns that of a request or a reply. Like a malformed traceparent, a
// malformed clock is no reason to fail a call.
func ClockIn(header http.Header) Clock {
	clock, _ := Parse(header.Get(clockHeader))
	return clock
}

// Receive hears the clock of a reply.
func (c *Carrier) Receive(header http.Header) {
	if c != nil {
		c.Hear(ClockIn(header))
	}
}

// Send puts the clock on a request or a reply.
func (c *Carrier) Send(header http.Header) {
	if clock := c.Clock(); len(clock) > 0 {
		header.Set(clockHeader, clock.String())
	}
}
