package rules

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func gapOf(from, to int, types ...string) Gap {
	return Gap{From: second(from), To: second(to), Types: types, Reason: "lost"}
}

// outcomes judges a log with gaps, through a saved state, and gives each verdict's outcome and each call.
func outcomes(t *testing.T, source, log string, gaps ...Gap) string {
	t.Helper()
	space := mustParse(t, source)
	found := new(collector)
	before := newEvaluator(space, Options{}, found, 0)
	for _, g := range gaps {
		before.AddGap(g)
	}
	for _, e := range events(log) {
		before.Add(e)
	}

	saved, err := json.Marshal(before.State())
	state := new(State)
	if err != nil || json.Unmarshal(saved, state) != nil {
		t.Fatalf("the state %s: %v", saved, err)
	}
	after, err := Resume(space, Options{}, found, state)
	if err != nil || after.Advance(second(10_000)) != nil {
		t.Fatal(err)
	}

	var words []string
	for _, v := range found.verdicts {
		words = append(words, string(v.Outcome))
		if v.Outcome == Inconclusive && v.Reason != "events may be missing: lost" {
			t.Errorf("the reason is %q", v.Reason)
		}
	}
	for _, a := range found.actions {
		words = append(words, a.Service)
	}
	return strings.Join(words, " ")
}

func TestAViolationThatAMissingEventCouldAvertIsInconclusive(t *testing.T) {
	const (
		paid    = "rule R: when Q.order(id) expect Q.pay(id) within 5s\non violated R call alert\non inconclusive R call look"
		both    = "rule R: when Q.order(id) expect seq(Q.quote(id), Q.pay(id)) within 5s"
		unpaid  = "on neg(Q.pay(id), Q.order(id), Q.ship(id)) within 9s call alert"
		fluent  = "fluent F(id) initiated by Q.take(id) terminated by Q.give(id)\n"
		free    = fluent + "rule R: when Q.offer(id) require not F(id)"
		taken   = fluent + "rule R: when Q.offer(id) require F(id)"
		shipped = "10 Q.order id=1; 15 Q.ship id=1"
	)
	for _, c := range []struct {
		name, source, log, want string
		gap                     Gap
	}{
		{"in the window", paid, "10 Q.order id=1", "inconclusive look", gapOf(12, 13)},
		{"at the deadline", paid, "10 Q.order id=1", "inconclusive look", gapOf(15, 20, "Q.pay")},
		{"before the window", paid, "10 Q.order id=1", "violated alert", gapOf(1, 9)},
		{"after the window", paid, "10 Q.order id=1", "violated alert", gapOf(16, 20)},
		{"of another type", paid, "10 Q.order id=1", "violated alert", gapOf(12, 13, "Q.order")},
		{"met all the same", paid, "10 Q.order id=1; 14 Q.pay id=1", "satisfied", gapOf(12, 13)},
		{"a response that began earlier", both, "10 Q.order id=1; 11 Q.pay id=1", "inconclusive", gapOf(8, 8, "Q.quote")},
		{"what neg forbids", unpaid, shipped, "inconclusive", gapOf(12, 12, "Q.pay")},
		{"long before a neg", unpaid, shipped, "alert", gapOf(1, 2, "Q.pay")},
		{"a plain reaction", "on Q.order(id) call alert", shipped, "alert", gapOf(1, 20)},
		{"a termination", free, "10 Q.take id=1; 500 Q.offer id=1", "inconclusive", gapOf(12, 12, "Q.give")},
		{"before the initiation", free, "10 Q.take id=1; 20 Q.offer id=1", "violated", gapOf(5, 9)},
		{"an initiation", taken, "20 Q.offer id=1", "inconclusive", gapOf(12, 12, "Q.take")},
		{"an initiation long ago", taken, "500 Q.offer id=1", "violated", gapOf(12, 12, "Q.take")},
	} {
		if got := outcomes(t, c.source, c.log, c.gap); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestGapsBeyondTheBoundAreWidenedAndNeverForgotten(t *testing.T) {
	e := newEvaluator(mustParse(t, "space s"), Options{}, new(collector), 0)
	for i := range 3 * maxGaps {
		e.AddGap(gapOf(2*i, 2*i, []string{"a", "b"}[i%2]))
	}
	if len(e.gaps) != maxGaps {
		t.Errorf("it holds %d", len(e.gaps))
	}
	for i := range 3 * maxGaps {
		moment := second(2 * i).UnixNano()
		if _, found := e.gapWith([]string{[]string{"a", "b"}[i%2]}, moment, moment); !found {
			t.Fatalf("gap %d is forgotten", i)
		}
	}
	between := second(6*maxGaps - 3).Add(time.Millisecond).UnixNano()
	if _, found := e.gapWith([]string{"a", "b"}, between, between); found {
		t.Error("the latest gaps are widened")
	}
}
