package fanout

import "context"

// Turn says when a round is the one that its request would be running without a fan-out. From
// then on its calls do not wait at a window. Until then the round is ahead.
type Turn struct {
	// come is done once the turn has come. It is a context for the sake of AfterFunc.
	come context.Context
	give context.CancelFunc
	// outer is the turn of the round around this one, or nil.
	outer *Turn
}

func newTurn(outer *Turn) *Turn {
	come, give := context.WithCancel(context.Background())
	return &Turn{come: come, give: give, outer: outer}
}

// isAhead is false for a nil Turn, which is that of a call outside any adaptive fan-out.
func (t *Turn) isAhead() bool { return t != nil && t.come.Err() == nil }

// Lead says that the round is now the first of its loop. Its turn comes with that of the loop.
func (t *Turn) Lead() {
	if t.outer.isAhead() {
		context.AfterFunc(t.outer.come, t.give)
		return
	}
	t.give()
}

// IsAhead reports whether the work under ctx is being done earlier than a plain loop would do it.
func IsAhead(ctx context.Context) bool { return scopeOf(ctx).turn.isAhead() }

// Hurry returns a context whose calls do not wait for the turn of the round that they are in.
// It is for a short errand on which other requests may depend, such as a login.
func Hurry(ctx context.Context) context.Context {
	s := scopeOf(ctx)
	s.turn = nil
	return s.into(ctx)
}

// Shared is work of one request for which others may come to wait. It must not then be held
// back for being ahead in its own request. The zero value is work that is never held back.
type Shared struct{ turn *Turn }

// Share returns the context for such work. The caller must call End when that is done.
func Share(ctx context.Context) (context.Context, Shared) {
	s := scopeOf(ctx)
	if !s.turn.isAhead() {
		return ctx, Shared{}
	}
	come, give := context.WithCancel(s.turn.come)
	s.turn = &Turn{come: come, give: give}
	return s.into(ctx), Shared{s.turn}
}

// End lets go of what Share has taken.
func (s Shared) End() {
	if s.turn != nil {
		s.turn.give()
	}
}

// Join says that the caller waits for the work, until it calls leave. The work's turn then
// comes no later than the caller's. Until it does, the caller's timeouts stand still.
func (s Shared) Join(ctx context.Context) (leave func()) {
	if !s.turn.isAhead() {
		return func() {}
	}
	waiter := scopeOf(ctx)
	if !waiter.turn.isAhead() {
		s.turn.give()
		return func() {}
	}
	resume := Pause(ctx)
	stopHurrying := context.AfterFunc(waiter.turn.come, s.turn.give)
	stopResuming := context.AfterFunc(s.turn.come, resume)
	return func() {
		stopHurrying()
		if stopResuming() {
			resume()
		}
	}
}
