// Package fanout decides how many calls of a loop or a query run at once.
package fanout

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const defaultCeiling = 128

// Policy is a gateway's fanout option, with what it has learnt of its backends.
type Policy struct {
	adaptive bool
	ceiling  int
	step     int // aff_applyp's P; zero for the other policies
	drop     bool

	mu      sync.Mutex
	windows map[string]*window
}

// Parse reads the words of the fanout option. No words mean the default.
func Parse(words []string) (*Policy, error) {
	usage := errors.New("fanout: want adaptive [MAX], fixed N or aff_applyp P [drop], with numbers from 1 to 4096")
	if len(words) == 0 || len(words) == 1 && words[0] == "adaptive" {
		return &Policy{adaptive: true, ceiling: defaultCeiling}, nil
	}
	if len(words) < 2 {
		return nil, usage
	}
	n, err := strconv.Atoi(words[1])
	switch {
	case err != nil || n < 1 || n > 4096:
	case words[0] == "adaptive" && len(words) == 2:
		return &Policy{adaptive: true, ceiling: n}, nil
	case words[0] == "fixed" && len(words) == 2:
		return &Policy{ceiling: n}, nil
	case words[0] == "aff_applyp" && (len(words) == 2 || len(words) == 3 && words[2] == "drop"):
		return &Policy{ceiling: defaultCeiling, step: n, drop: len(words) == 3}, nil
	}
	return nil, usage
}

type (
	policyKey struct{}
	paceKey   struct{}
)

var defaultPolicy, _ = Parse(nil)

// With sets the policy for everything under ctx.
func With(ctx context.Context, p *Policy) context.Context {
	return context.WithValue(ctx, policyKey{}, p)
}

// Pace is the width of one loop, or of one level of a query. One goroutine calls
// Width and Finished.
type Pace struct {
	policy *Policy
	window atomic.Pointer[window] // the last that its calls went through

	// For aff_applyp.
	width, finished int
	cycleStart      time.Time
	lastPerRow      time.Duration
	settled         bool
}

// NewPace returns a pace under the policy of ctx.
func NewPace(ctx context.Context) *Pace {
	policy, found := ctx.Value(policyKey{}).(*Policy)
	if !found {
		policy = defaultPolicy
	}
	return &Pace{policy: policy, width: 2, cycleStart: time.Now()}
}

// Fixed returns a pace that ignores the policy.
func Fixed(width int) *Pace { return &Pace{policy: &Policy{ceiling: width}} }

// Govern returns a context whose backend calls belong to p.
func (p *Pace) Govern(ctx context.Context) context.Context {
	return context.WithValue(ctx, paceKey{}, p)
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

// Finished notes that a round has ended. It applies the WSMED paper's rule: add
// P after each cycle for as long as the time a row falls by over a quarter.
func (p *Pace) Finished() {
	if p.finished++; p.policy.step == 0 || p.settled || p.finished < p.width {
		return
	}
	perRow := time.Since(p.cycleStart) / time.Duration(p.finished)
	switch {
	case p.lastPerRow == 0 || perRow < p.lastPerRow*3/4:
		p.width += p.policy.step
	case p.policy.drop && perRow > p.lastPerRow:
		p.width--
		fallthrough
	default:
		p.settled = true
	}
	p.finished, p.cycleStart, p.lastPerRow = 0, time.Now(), perRow
}
