package fanout

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
)

// model is a backend whose latency depends on its load. Zero is a refusal.
type model func(load int) time.Duration

// simulate returns how long 600 calls take, and the most that were in flight.
func simulate(t *testing.T, p *Policy, backend model) (took time.Duration, peak int) {
	var (
		mu    sync.Mutex
		load  int
		skew  time.Duration // so that no two calls end at one instant, in an order left to the scheduler
		start = time.Now()
	)
	ctx, cancel := request.State{}.Begin(With(t.Context(), p), limits.Limits{Timeout: time.Hour})
	defer cancel()
	err := Each(ctx, NewPace(ctx), 600, func(ctx context.Context, _ int) error {
		for {
			slot, err := Enter(ctx, "origin", "operation")
			if err != nil {
				return err
			}
			mu.Lock()
			load++
			peak = max(peak, load)
			skew++
			latency, extra := backend(load), skew
			mu.Unlock()
			time.Sleep(latency + extra)
			mu.Lock()
			load--
			mu.Unlock()
			if latency > 0 {
				slot.Leave(Answered)
				return nil
			}
			slot.Leave(Overloaded)
			time.Sleep(5 * time.Millisecond)
		}
	})
	if err != nil {
		t.Error(err)
	}
	return time.Since(start), peak
}

func policy(t *testing.T, words string) *Policy {
	p, err := Parse(strings.Fields(words))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const base = 20 * time.Millisecond

func TestWidths(t *testing.T) {
	for words, want := range map[string]int{"fixed 5": 5, "adaptive 40": 40, "aff_applyp 2": 8, "aff_applyp 4": 18} {
		synctest.Test(t, func(t *testing.T) {
			if _, peak := simulate(t, policy(t, words), func(int) time.Duration { return base }); peak != want {
				t.Errorf("%s: %d at once, want %d", words, peak, want)
			}
		})
	}
}

// The clock is synctest's, so these are simulated times.
func TestAdaptiveStaysNearTheBestFixedWidth(t *testing.T) {
	for _, capacity := range []int{8, 32} {
		for name, beyond := range map[string]func(load int) time.Duration{
			"queues": func(load int) time.Duration { return base * time.Duration(load) / time.Duration(capacity) },
			"slows": func(load int) time.Duration {
				return base * time.Duration(load*(3*capacity+load)) / time.Duration(4*capacity*capacity)
			},
			"thrashes": func(load int) time.Duration {
				return base * time.Duration(load*load) / time.Duration(capacity*capacity)
			},
			"refuses": func(int) time.Duration { return 0 },
		} {
			backend := func(load int) time.Duration {
				if load <= capacity {
					return base
				}
				return beyond(load)
			}
			synctest.Test(t, func(t *testing.T) {
				best, _ := simulate(t, &Policy{ceiling: capacity}, backend)
				if took, _ := simulate(t, policy(t, "adaptive"), backend); took > best*3/2 {
					t.Errorf("%s beyond %d: %s against %s", name, capacity, took, best)
				}
			})
		}
	}
}

func TestBaselineFollowsALastingChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := policy(t, "adaptive")
		simulate(t, p, func(int) time.Duration { return base })
		simulate(t, p, func(int) time.Duration { return 10 * base })
		if _, peak := simulate(t, p, func(int) time.Duration { return 10 * base }); peak != defaultCeiling {
			t.Errorf("%d at once on a backend that is slower but not loaded", peak)
		}
	})
}
