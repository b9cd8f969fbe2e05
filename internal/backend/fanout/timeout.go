package fanout

import (
	"context"
	"sync"
	"time"

	"github.com/weft/weft/internal/request/limits"
)

// Within is [limits.Within] for work that may call backends. The timeout stands still while
// the work does nothing but wait at a window, since that is no fault of the backend's.
func Within(ctx context.Context, timeout time.Duration, what string) (context.Context, context.CancelFunc) {
	if timeout == 0 || !IsAhead(ctx) {
		return limits.Within(ctx, timeout, what)
	}
	s := scopeOf(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	t := &timer{outer: s.timer, left: timeout, resumed: time.Now()}
	t.alarm = time.AfterFunc(timeout, func() { cancel(limits.TimedOut(what, timeout)) })
	s.timer = t
	return s.into(ctx), func() {
		t.end()
		cancel(nil)
	}
}

// timer is a timeout that can stand still.
type timer struct {
	outer *timer // may be nil

	mu    sync.Mutex
	alarm *time.Timer
	// left is how much time there was when it last resumed.
	left    time.Duration
	resumed time.Time
	// These count the calls under it.
	waiting, inFlight int
	hasEnded          bool
}

func (t *timer) isPaused() bool { return t.hasEnded || t.waiting > 0 && t.inFlight == 0 }

// count changes the numbers of calls under a timer, which may be nil, and under those around it.
func (t *timer) count(waiting, inFlight int) {
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		wasPaused := t.isPaused()
		t.waiting += waiting
		t.inFlight += inFlight
		switch isPaused := t.isPaused(); {
		case isPaused && !wasPaused:
			t.alarm.Stop()
			t.left -= time.Since(t.resumed)
		case wasPaused && !isPaused:
			t.resumed = time.Now()
			t.alarm.Reset(t.left)
		}
		t.mu.Unlock()
	}
}

func (t *timer) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hasEnded = true
	t.alarm.Stop()
}

// Pause makes the timeouts of work that is ahead stand still, until resume is called. It is for
// a wait which the fan-out has caused, and which a plain loop would not have had.
func Pause(ctx context.Context) (resume func()) {
	t := scopeOf(ctx).timer
	t.count(+1, 0)
	return func() { t.count(-1, 0) }
}
