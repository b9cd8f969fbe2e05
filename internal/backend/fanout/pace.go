package fanout

import (
	"context"
	"sync/atomic"
	"time"
)

// Pace is the width of one loop, or of one level of a query. One goroutine calls
// Width and Finished.
type Pace struct {
	policy *Policy
	window atomic.Pointer[window] // the last that its calls went through

	// These are for aff_applyp, whose cycle is as many rounds as its width.
	width, finished int
	cycleStart      time.Time
	lastPerRow      time.Duration
	settled         bool
}

// NewPace returns a pace under the policy of ctx.
func NewPace(ctx context.Context) *Pace {
	return &Pace{policy: scopeOf(ctx).policy, width: 2, cycleStart: time.Now()}
}

// Fixed returns a pace that ignores the policy.
func Fixed(width int) *Pace { return &Pace{policy: &Policy{ceiling: width}} }

// Govern returns a context whose backend calls belong to p.
func (p *Pace) Govern(ctx context.Context) context.Context { return p.GovernAhead(ctx, nil) }

// GovernAhead is Govern for a call that is made before it is needed. Once urgent is
// closed, the call goes before those that are still only wanted later.
func (p *Pace) GovernAhead(ctx context.Context, urgent <-chan struct{}) context.Context {
	return context.WithValue(ctx, scopeKey{}, &scope{policy: scopeOf(ctx).policy, pace: p, urgent: urgent})
}

// IsAdaptive reports whether a window bounds the calls, beside Width.
func (p *Pace) IsAdaptive() bool { return p.policy.adaptive }

// Ceiling is the most that Width can be.
func (p *Pace) Ceiling() int { return p.policy.ceiling }

// Width is how many rounds may be running now.
func (p *Pace) Width() int {
	switch {
	case p.policy.step > 0:
		return min(p.width, p.policy.ceiling)
	case !p.policy.adaptive:
		return p.policy.ceiling
	}
	// Enough to keep calls waiting, so that the window can grow, but so few that
	// they do not spend their timeouts in its queue.
	size := startSize
	if w := p.window.Load(); w != nil {
		size = int(w.currentSize())
	}
	return min(2*size, p.policy.ceiling)
}

// Finished notes that a round has ended. For aff_applyp it applies the rule of "Web Service
// Query Service": add P after each cycle, for as long as the time for a row falls by over a quarter.
func (p *Pace) Finished() {
	p.finished++
	if p.policy.step == 0 || p.settled || p.finished < p.width {
		return
	}
	perRow := time.Since(p.cycleStart) / time.Duration(p.finished)
	switch {
	case p.lastPerRow == 0 || perRow < p.lastPerRow*3/4:
		p.width += p.policy.step
	case p.policy.drop && perRow > p.lastPerRow:
		p.width--
		p.settled = true
	default:
		p.settled = true
	}
	p.finished = 0
	p.cycleStart = time.Now()
	p.lastPerRow = perRow
}
