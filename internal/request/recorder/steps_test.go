package recorder

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheOriginOfAFaultIsTheFirstStepToFailWithItsWords(t *testing.T) {
	failed := func(name, fault string, start, end time.Duration) Step {
		return Step{Name: name, Failed: true, Fault: fault, Start: start, Took: end - start}
	}
	steps := []Step{
		failed("service", "it is down", 0, 9),
		failed("handled", "not found", 0, 1),
		{Name: "cancelled", Cancelled: true, Fault: "it is down", Took: 2},
		failed("task", "it is down", 1, 5),
		failed("call", "it is down", 2, 5),
		failed("waiting task", "it is down", 6, 7),
	}
	if got := steps[Origin(steps, "the handler a failed: it is down")].Name; got != "call" {
		t.Error(got)
	}
	if got := Origin(steps, "something else"); got != -1 {
		t.Error(got)
	}
}

func TestWaitEndsWithTheWorkThatWorkHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, r := Start(t.Context(), "test")
		first := r.Hold()
		time.AfterFunc(time.Second, func() {
			time.AfterFunc(time.Second, r.Hold())
			first()
		})
		start := time.Now()
		r.Wait(ctx)
		if waited := time.Since(start); waited != 2*time.Second {
			t.Error(waited)
		}

		r.Hold()
		impatient, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		r.Wait(impatient)
		if waited := time.Since(start); waited != 3*time.Second {
			t.Error(waited)
		}
	})
}
