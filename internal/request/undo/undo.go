// Package undo keeps the steps that take back what a request has done, and runs them if it fails.
//
// Each call of a service that is not safe has a [Scope]. If the call fails, its steps run. If it
// succeeds, they are handed to the scope of its caller, which may yet fail.
package undo

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// Step takes back one thing.
type Step struct {
	// Run must recover from panics, and end in bounded time.
	Run func()
	// Release is called once, when the step has run or is no longer needed.
	Release func()

	serial uint64
}

// serials orders steps, whichever scopes they go through.
var serials atomic.Uint64

// Scope is the steps of one call. It is safe for concurrent use.
type Scope struct {
	outer *Scope // nil for that of a whole request

	mu       sync.Mutex
	steps    []Step
	hasEnded bool
}

// Nested returns the scope for a call that is made within this one.
func (s *Scope) Nested() *Scope { return &Scope{outer: s} }

// Add registers a step.
func (s *Scope) Add(step Step) {
	step.serial = serials.Add(1)
	s.adopt(step)
}

// adopt lets go of steps that no scope can run any more.
func (s *Scope) adopt(steps ...Step) {
	if s != nil && s.keep(steps) {
		return
	}
	for _, step := range steps {
		step.Release()
	}
}

func (s *Scope) keep(steps []Step) (isKept bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded {
		return false
	}
	s.steps = append(s.steps, steps...)
	return true
}

// end returns the steps, the first time.
func (s *Scope) end() []Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	steps := s.steps
	s.steps = nil
	s.hasEnded = true
	return steps
}

// Succeed hands the steps to the scope around this one, if there is one.
func (s *Scope) Succeed() {
	if steps := s.end(); len(steps) > 0 {
		s.outer.adopt(steps...)
	}
}

// Fail runs the steps one after another, newest first. It waits for them, so that whoever is told
// of the failure finds things as they were, but only until ctx ends.
func (s *Scope) Fail(ctx context.Context) {
	steps := s.end()
	if len(steps) == 0 {
		return
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(b.serial, a.serial) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, step := range steps {
			step.Run()
			step.Release()
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
		// If the caller fails too, its older steps must still come after these.
		s.outer.Add(Step{Run: func() { <-done }, Release: func() {}})
	}
}
