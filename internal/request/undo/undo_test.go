package undo

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// journal notes a step's name when it runs, and that in upper case when it is released.
type journal struct {
	mu    sync.Mutex
	notes strings.Builder
}

func (j *journal) note(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notes.WriteString(text)
}

func (j *journal) step(name string) Step {
	return Step{Run: func() { j.note(name) }, Release: func() { j.note(strings.ToUpper(name)) }}
}

func (j *journal) want(t *testing.T, want string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if got := j.notes.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStepsRunNewestFirstWhicheverScopeHadThem(t *testing.T) {
	var j journal
	outer := new(Scope)
	inner := outer.Nested()
	inner.Add(j.step("a"))
	outer.Add(j.step("b"))
	inner.Add(j.step("c"))
	inner.Succeed()
	j.want(t, "")
	outer.Fail(t.Context())
	outer.Succeed()
	j.want(t, "cCbBaA")
}

func TestSuccessReleasesStepsWithoutRunningThem(t *testing.T) {
	var j journal
	outer := new(Scope)
	failing, late := outer.Nested(), outer.Nested()
	outer.Add(j.step("a"))
	failing.Add(j.step("b"))
	late.Add(j.step("c"))
	failing.Fail(t.Context())
	outer.Succeed()
	late.Succeed()
	j.want(t, "bBAC")
}

func TestAnEndedCallDoesNotWaitAndKeepsTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j journal
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		goOn := make(chan struct{})
		outer := new(Scope)
		inner := outer.Nested()
		outer.Add(j.step("a"))
		inner.Add(j.step("b"))
		inner.Add(Step{Run: func() { <-goOn }, Release: func() {}})

		inner.Fail(ended)
		outer.Fail(ended)
		synctest.Wait()
		j.want(t, "")
		close(goOn)
		synctest.Wait()
		j.want(t, "bBaA")
	})
}
