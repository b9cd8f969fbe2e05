// Package request holds what lasts for one request: its budget, its secrets, its
// clock and so on. All of that is one [State], under one context key. What belongs to a
// single call is an argument of that call, and what a call gives is its return value.
//
// The gateway starts a state with [State.Begin], and code below it reads the state with
// [From]. A state is never changed in place. A part of the request that needs another
// one, such as a nested call or a parallel branch, gets a copy in a new context, from
// [Descend], [Scratch], [Fork] or [With]. The copies share the budget and the secrets.
//
// The packages under this one are the parts of a state. None of them reads it from a
// context, except tracing.
package request

import (
	"context"
	"fmt"
	"time"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/undo"
	"github.com/weft/weft/internal/request/vclock"
)

// State is what one request carries with it.
type State struct {
	// Budget is what the request has used, and may still use.
	Budget *limits.Budget
	// Secrets are the values to keep out of faults, logs, spans and events.
	Secrets *secrets.Set
	// Params are the inputs that the request's route has fixed.
	Params map[string]string
	// Client is nil unless the request has come by HTTP.
	Client *Client
	// Now is the second in which the request began, unless a test has fixed it.
	Now time.Time
	// Undo has the steps to run if the innermost unsafe call fails, or else the request.
	Undo       *undo.Scope
	Supervisor Supervisor
	// MessageID is sent with every backend call that a chain or a filter makes for one
	// message. It is empty outside those.
	MessageID string
	// Nesting is how many services have called one another to get here.
	Nesting int
	// Clock is nil if the gateway has no events.
	Clock *vclock.Carrier
	// Recorder is nil unless an author is watching the run.
	Recorder *recorder.Recorder
	// OnAssignment is nil unless an event rule watches the variables of a script.
	OnAssignment AssignmentObserver
}

// AssignmentObserver is told when a script sets a variable.
type AssignmentObserver func(ctx context.Context, script, variable string, value fmt.Stringer)

// IsNested reports whether the caller is another service, and not a client.
func (s State) IsNested() bool { return s.Nesting > 0 }

type stateKey struct{}

// Begin starts a request with this state, a new budget and the deadline of the limits.
// The function that it returns ends the request, and must be called just once.
func (s State) Begin(ctx context.Context, l limits.Limits) (context.Context, context.CancelFunc) {
	return s.BeginAs(ctx, l, "the request")
}

// BeginAs is Begin for work that a timeout should call by another name.
func (s State) BeginAs(ctx context.Context, l limits.Limits, what string) (context.Context, context.CancelFunc) {
	s.Budget = limits.NewBudget(l)
	if s.Secrets == nil {
		s.Secrets = new(secrets.Set)
	}
	if s.Supervisor == nil {
		s.Supervisor = unsupervised{}
	}
	if s.Now.IsZero() {
		s.Now = time.Now().Truncate(time.Second)
	}
	s.Undo = new(undo.Scope)
	budget := s.Budget
	steps := s.Undo
	ctx, cancel := limits.Within(With(ctx, s), budget.Timeout, what)
	budget.StopWaitingAt(ctx.Done())
	return ctx, func() {
		steps.Succeed()
		cancel()
		budget.Close()
	}
}

// Ensure begins a request with the default limits, unless ctx is in one already. It is
// for the places where a program with no gateway comes in: the public packages, and
// commands that call no service.
func Ensure(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, found := Lookup(ctx); found {
		return ctx, func() {}
	}
	return State{}.Begin(ctx, limits.Limits{})
}

// With returns a context that carries the state.
func With(ctx context.Context, s State) context.Context {
	return context.WithValue(ctx, stateKey{}, &s)
}

// From returns the state of the request that ctx belongs to. It panics outside a
// request, because a state made up here would escape the operator's limits unnoticed.
func From(ctx context.Context) State {
	s, found := Lookup(ctx)
	if !found {
		panic("request: the context has no state; it must come from State.Begin")
	}
	return s
}

// Lookup is From for code that also runs outside requests.
func Lookup(ctx context.Context) (s State, found bool) {
	stored, found := ctx.Value(stateKey{}).(*State)
	if !found {
		return State{}, false
	}
	return *stored, true
}

// WithMessageID returns a context all of whose backend calls carry the id.
func WithMessageID(ctx context.Context, id string) context.Context {
	s := From(ctx)
	s.MessageID = id
	return With(ctx, s)
}

// Descend charges a call from one service to another, and returns the context for it.
func Descend(ctx context.Context) (context.Context, error) {
	s := From(ctx)
	s.Nesting++
	if err := s.Budget.CountServiceCall(s.Nesting); err != nil {
		return ctx, err
	}
	return With(ctx, s), nil
}

// Scratch returns a context for work whose memory is let go as a whole, and the
// function that gives that memory back to the request.
func Scratch(ctx context.Context) (scratch context.Context, refund func()) {
	s := From(ctx)
	s.Budget = s.Budget.Scratch()
	return With(ctx, s), s.Budget.RefundAll
}

// Undoable returns the context for a call that has undo steps of its own. The caller must
// tell the scope how the call has ended.
func Undoable(ctx context.Context) (context.Context, *undo.Scope) {
	s := From(ctx)
	s.Undo = s.Undo.Nested()
	return With(ctx, s), s.Undo
}

// Fork returns the context for a branch that runs beside others, and the branch's own
// clock. The caller merges that into its own when the branch has ended.
func Fork(ctx context.Context) (context.Context, *vclock.Carrier) {
	s := From(ctx)
	if s.Clock == nil {
		return ctx, nil
	}
	s.Clock = s.Clock.Fork()
	return With(ctx, s), s.Clock
}
