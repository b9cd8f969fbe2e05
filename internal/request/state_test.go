package request

import (
	"errors"
	"testing"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/vclock"
)

func TestAMissingStateIsNotMadeUp(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("From has given a state outside a request")
		}
	}()
	From(t.Context())
}

func TestEnsureKeepsToARequestThatHasBegun(t *testing.T) {
	ctx, cancel := State{}.Begin(t.Context(), limits.Limits{Calls: 3})
	defer cancel()
	again, cancelAgain := Ensure(ctx)
	cancelAgain()
	if From(again).Budget != From(ctx).Budget || ctx.Err() != nil {
		t.Error("Ensure has begun another request, or ended this one")
	}

	own, cancelOwn := Ensure(t.Context())
	defer cancelOwn()
	if _, hasDeadline := own.Deadline(); !hasDeadline || From(own).Budget.Calls != 10_000 {
		t.Error("a request of its own lacks the default limits")
	}
}

func TestACopyLeavesTheOuterStateAlone(t *testing.T) {
	outer, cancel := State{Clock: vclock.NewCarrier(nil)}.Begin(t.Context(), limits.Limits{Nesting: 1, Memory: 100})
	defer cancel()

	inner, err := Descend(WithMessageID(outer, "m1"))
	if err != nil || !From(inner).IsNested() || From(inner).MessageID != "m1" {
		t.Fatalf("%+v, %v", From(inner), err)
	}
	if _, err := Descend(inner); !errors.Is(err, limits.ErrPassed) {
		t.Errorf("past the nesting limit: %v", err)
	}
	inner, clock := Fork(inner)
	clock.Merge(vclock.Clock{{Name: "a", Events: 1}})
	From(inner).Secrets.Add("shared-secret")
	inner, refund := Scratch(inner)
	if err := From(inner).Budget.Spend(60); err != nil {
		t.Fatal(err)
	}

	state := From(outer)
	if state.IsNested() || state.MessageID != "" || state.Clock.Clock() != nil {
		t.Errorf("the outer state has changed: %+v", state)
	}
	if !state.Secrets.AreIn("a shared-secret") || state.Budget.MemoryLeft() != 40 {
		t.Error("the secrets and the budget are not shared")
	}
	refund()
	if left := state.Budget.MemoryLeft(); left != 100 {
		t.Errorf("%d bytes are left after the refund", left)
	}
}
