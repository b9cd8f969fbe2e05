// Package fanout decides how many calls of a loop or a query run at once.
//
// The gateway has one [Policy]. Each parallel loop, and each level of a query, has a
// [Pace] that says how many of its rounds may be running; [Each] runs a loop at one.
// Under the adaptive policy there is a second bound, which all requests share: each origin
// has a window, which the HTTP client enters with [Enter]. A window grows while its
// backend stays quick, and shrinks when that slows down or refuses calls, much as in TCP.
//
// A window governs only the calls that a fan-out adds. The round that a plain loop would be
// running has its [Turn], and never waits. So a request whose calls hang can take from the
// others their parallelism, but not their progress. window.go shares out the places, and
// sizing.go decides how many there are.
package fanout

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
)

const (
	defaultCeiling = 128
	highestCeiling = 4096
)

// Policy is a gateway's fanout option, with what it has learnt of its backends.
type Policy struct {
	adaptive bool
	ceiling  int
	// step is aff_applyp's P, and zero for the other policies. drop lets aff_applyp take
	// one round away again when its last step has made things worse.
	step int
	drop bool

	mu      sync.Mutex
	windows map[string]*window
}

// Parse reads the words of the fanout option. No words mean the default.
func Parse(words []string) (*Policy, error) {
	if len(words) == 0 || slices.Equal(words, []string{"adaptive"}) {
		return &Policy{adaptive: true, ceiling: defaultCeiling}, nil
	}
	usage := errors.New("fanout: want adaptive [MAX], fixed N or aff_applyp P [drop], with numbers from 1 to 4096")
	if len(words) < 2 {
		return nil, usage
	}
	n, err := strconv.Atoi(words[1])
	if err != nil || n < 1 || n > highestCeiling {
		return nil, usage
	}
	name := words[0]
	rest := words[2:]
	drop := slices.Equal(rest, []string{"drop"})
	switch {
	case name == "adaptive" && len(rest) == 0:
		return &Policy{adaptive: true, ceiling: n}, nil
	case name == "fixed" && len(rest) == 0:
		return &Policy{ceiling: n}, nil
	case name == "aff_applyp" && (len(rest) == 0 || drop):
		return &Policy{ceiling: defaultCeiling, step: n, drop: drop}, nil
	}
	return nil, usage
}

var defaultPolicy = &Policy{adaptive: true, ceiling: defaultCeiling}

// scope is what governs the backend calls under a context.
type scope struct {
	policy *Policy
	// pace is nil outside loops and queries.
	pace *Pace
	// turn is nil outside adaptive ones.
	turn *Turn
	// timer is the innermost timeout that can stand still, or nil.
	timer *timer
}

func (s scope) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, &s)
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	if s, found := ctx.Value(scopeKey{}).(*scope); found {
		return *s
	}
	return scope{policy: defaultPolicy}
}

// With sets the policy for everything under ctx.
func With(ctx context.Context, p *Policy) context.Context { return scope{policy: p}.into(ctx) }

// Detach returns a context for work that goes on by itself, outside any loop that ctx is in.
func Detach(ctx context.Context) context.Context { return With(ctx, scopeOf(ctx).policy) }

// IsAdaptive reports whether the backend calls under ctx go through a window.
func IsAdaptive(ctx context.Context) bool {
	pace := scopeOf(ctx).pace
	return pace != nil && pace.IsAdaptive()
}
