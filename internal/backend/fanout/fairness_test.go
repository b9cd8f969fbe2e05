package fanout

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/retry"
)

// server is a backend of one origin, in simulated time.
type server struct {
	policy *Policy

	mu   sync.Mutex
	load int
	skew time.Duration
}

func newServer(t *testing.T) *server { return &server{policy: policy(t, "adaptive")} }

func (s *server) begin(t *testing.T) context.Context {
	ctx, cancel := request.State{}.Begin(With(t.Context(), s.policy), limits.Limits{Timeout: time.Hour})
	t.Cleanup(cancel)
	return ctx
}

func (s *server) call(ctx context.Context, latency model) error {
	slot, err := Enter(ctx, "origin", "operation")
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.load++
	s.skew++
	took := latency(s.load) + s.skew
	s.mu.Unlock()

	err = retry.Sleep(ctx, took)
	s.mu.Lock()
	s.load--
	s.mu.Unlock()
	if err != nil {
		slot.Leave(Failed)
		return err
	}
	slot.Leave(Answered)
	return nil
}

func steady(int) time.Duration { return base }
func hung(int) time.Duration   { return 24 * time.Hour }

func (s *server) loop(ctx context.Context, rounds int, latency model) error {
	return Each(ctx, NewPace(ctx), rounds, func(ctx context.Context, _ int) error { return s.call(ctx, latency) })
}

// hang starts a request that takes every place that it can, until the test ends.
func (s *server) hang(t *testing.T) {
	ctx := s.begin(t)
	go func() { _ = s.loop(ctx, 1000, hung) }() // it is cancelled
	synctest.Wait()
}

// block leaves no place for anybody, not even a fair share.
func (s *server) block(t *testing.T) {
	s.policy = policy(t, "adaptive 8")
	s.hang(t)
}

func TestAHungLoopLeavesAnotherItsShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.hang(t)
		if s.load != startSize {
			t.Errorf("%d calls hang", s.load)
		}
		start := time.Now()
		if err := s.loop(s.begin(t), 40, steady); err != nil || time.Since(start) > 11*base {
			t.Error(err, time.Since(start))
		}
	})
}

func TestWithNoPlaceLoopsRunInOrderAsPlainOnesWould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.block(t)
		ctx := s.begin(t)
		ended := make(chan int, 25)
		err := Each(ctx, NewPace(ctx), 5, func(ctx context.Context, i int) error {
			return Each(ctx, NewPace(ctx), 5, func(ctx context.Context, j int) error {
				// Each round waits far longer than this for its turn.
				ctx, cancel := Within(ctx, 2*base, "the call")
				defer cancel()
				defer func() { ended <- 5*i + j }()
				return s.call(ctx, steady)
			})
		})
		if err != nil {
			t.Fatal(err)
		}
		for want := range 25 {
			if got := <-ended; got != want {
				t.Fatalf("round %d ended in the place of %d", got, want)
			}
		}
	})
}

func TestATimeoutStandsStillOnlyWhileItsWorkWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.block(t)
		ctx := s.begin(t)
		start := time.Now()
		err := Each(ctx, NewPace(ctx), 2, func(ctx context.Context, i int) error {
			if i == 0 {
				return retry.Sleep(ctx, time.Minute)
			}
			ctx, cancel := Within(ctx, 3*time.Second, "the service")
			defer cancel()
			time.Sleep(time.Second)
			return s.call(ctx, hung)
		})
		if took := time.Since(start); fault.From(err).Message != "the service passed its timeout of 3s" || took != time.Minute+2*time.Second {
			t.Error(err, took)
		}
	})
}

func TestAfterAFailureNoWaitingRoundStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.block(t)
		ctx := s.begin(t)
		var made atomic.Int64
		counted := func(int) time.Duration {
			made.Add(1)
			return base
		}
		err := Each(ctx, NewPace(ctx), 10, func(ctx context.Context, _ int) error {
			return errors.Join(s.call(ctx, counted), errors.New("refused"))
		})
		if err == nil || made.Load() != 1 {
			t.Error(err, made.Load())
		}
	})
}

func TestWorkThatAnotherRequestWaitsForIsNotHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.block(t)
		owner := s.begin(t)
		ahead, _ := NewPace(owner).Govern(owner)
		if err := s.call(Hurry(ahead), steady); err != nil {
			t.Fatal(err)
		}

		ctx, work := Share(ahead)
		defer work.End()
		ended := make(chan error, 1)
		go func() { ended <- s.call(ctx, steady) }()

		// One that is ahead too does not hurry it, and does not time out meanwhile.
		other := s.begin(t)
		waiter, turn := NewPace(other).Govern(other)
		waiter, cancel := Within(waiter, time.Second, "the call")
		defer cancel()
		leave := work.Join(waiter)
		defer leave()
		time.Sleep(time.Minute)
		if len(ended) > 0 || waiter.Err() != nil {
			t.Fatal("it has not waited:", waiter.Err())
		}
		turn.Lead()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

// crowd returns how long each of some clients takes for a loop.
func (s *server) crowd(t *testing.T, clients, rounds int, pace func(context.Context) *Pace, latency model) []time.Duration {
	took := make([]time.Duration, clients)
	start := time.Now()
	var all sync.WaitGroup
	for i := range clients {
		ctx := s.begin(t)
		all.Go(func() {
			if err := Each(ctx, pace(ctx), rounds, func(ctx context.Context, _ int) error { return s.call(ctx, latency) }); err != nil {
				t.Error(err)
			}
			took[i] = time.Since(start)
		})
	}
	all.Wait()
	return took
}

func TestWithManyClientsAParallelLoopIsNoSlowerThanAPlainOne(t *testing.T) {
	plain := func(context.Context) *Pace { return Fixed(1) }
	for name, latency := range map[string]model{
		"steady":   steady,
		"queues":   func(load int) time.Duration { return base * time.Duration(max(load, 32)) / 32 },
		"thrashes": func(load int) time.Duration { return base * time.Duration(max(load*load, 1024)) / 1024 },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t)
			sequential := slices.Max(s.crowd(t, 200, 20, plain, latency))
			// The margin is for the calls that a window risks before it has seen any answer.
			if parallel := slices.Max(s.crowd(t, 200, 20, NewPace, latency)); parallel > sequential+sequential/20 {
				t.Errorf("%s: %s against %s", name, parallel, sequential)
			}
			if w := s.policy.windowFor("origin"); w.extra != 0 || w.leading != 0 || len(w.claims) != 0 {
				t.Errorf("%s: the window has %d, %d and %d left", name, w.extra, w.leading, len(w.claims))
			}
		})
	}
}

func TestPlacesAreSharedOutEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{policy: policy(t, "adaptive 17")}
		took := s.crowd(t, 4, 300, NewPace, steady)
		if first, last := slices.Min(took), slices.Max(took); last > first*5/4 {
			t.Error(took)
		}
	})
}

func TestParallelismComesBackAfterACrowd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		site := new(Site)
		s.crowd(t, 200, 20, site.NewPace, func(load int) time.Duration { return base * time.Duration(load) })
		if took := s.crowd(t, 1, startSize, site.NewPace, steady); took[0] > base*3/2 {
			t.Error(took)
		}
	})
}
