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
	site   *Site

	// These are for aff_applyp, whose cycle is as many rounds as its width.
	width, finished int
	cycleStart      time.Time
	lastPerRow      time.Duration
	settled         bool
}

// Site is a loop in a definition. It remembers where the loop's calls go, so that a run does not
// start rounds for which that origin has no place. The zero value is ready, and runs may share it.
type Site struct {
	window atomic.Pointer[window] // the last that its calls went through
}

// NewPace returns a pace under the policy of ctx, for one run of the loop.
func (s *Site) NewPace(ctx context.Context) *Pace {
	return &Pace{policy: scopeOf(ctx).policy, site: s, width: 2, cycleStart: time.Now()}
}

// NewPace returns a pace that knows nothing of earlier runs.
func NewPace(ctx context.Context) *Pace { return new(Site).NewPace(ctx) }

// Fixed returns a pace that ignores the policy.
func Fixed(width int) *Pace { return &Pace{policy: &Policy{ceiling: width}} }

// Govern returns the context for one round, whose backend calls then belong to p. The caller
// must tell the turn when the round leads.
func (p *Pace) Govern(ctx context.Context) (context.Context, *Turn) {
	s := scopeOf(ctx)
	s.pace = p
	turn := newTurn(s.turn)
	// At a width that somebody has chosen, no round is ahead of the others.
	if p.IsAdaptive() {
		s.turn = turn
	}
	return s.into(ctx), turn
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
	// Enough to keep calls waiting, so that the window can grow. More would only hold memory.
	places := startSize - 1
	if w := p.site.window.Load(); w != nil && w.policy == p.policy {
		places = w.expectedPlaces()
	}
	return min(1+2*places, p.policy.ceiling)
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
