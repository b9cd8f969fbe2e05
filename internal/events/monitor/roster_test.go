package monitor

import (
	"fmt"
	"testing"
	"time"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return noon.Add(time.Duration(seconds) * time.Second) }

func TestTheSlowestGatewayLimitsTheTime(t *testing.T) {
	var r roster
	wantEqual(t, "with none", r.limit(at(9)), at(9))
	r.takeMark(mark{Gateway: "a", Through: at(5)})
	r.takeMark(mark{Gateway: "b", Through: at(3)})
	wantEqual(t, "with two", r.limit(at(9)), at(3))
	wantEqual(t, "a mark does not move time on", r.limit(at(1)), at(1))
	r.takeMark(mark{Gateway: "b", Through: at(3), Stopped: true})
	wantEqual(t, "after a stop", r.limit(at(9)), at(5))
}

func TestSilenceCountsOnlyWhileTicksAreStored(t *testing.T) {
	var r roster
	for _, m := range []mark{{Gateway: "calls", Buffers: true}, {Gateway: "posts"}} {
		r.takeMark(m)
	}
	var gone []string
	tick := func(second int) {
		for _, a := range r.takeTick(at(second).UnixNano()) {
			gone = append(gone, fmt.Sprint(a, second))
		}
		r.takeMark(mark{Gateway: "alive", Buffers: true})
	}
	// An idle hour, and then an outage of an hour, count for one step between them.
	tick(-7200)
	r.takeMark(mark{Gateway: "calls", Buffers: true})
	r.takeMark(mark{Gateway: "posts"})
	tick(-3600)
	for second := range 100 {
		tick(second)
	}
	wantEqual(t, "given up", fmt.Sprint(gone), "[{posts false} 8 {calls true} 58]")
	wantEqual(t, "waiting", r.isWaiting(), false)
}

func FuzzParseMark(f *testing.F) {
	f.Add(`{"gateway":"a","through":"2027-01-01T00:00:00Z","gaps":[{"types":["x"]}],"buffers":true}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseMark([]byte(text))
		if err != nil {
			return
		}
		var r roster
		r.takeMark(m)
		if limit := r.limit(noon); limit.IsZero() || limit.After(noon) {
			t.Errorf("the limit is %s", limit)
		}
	})
}
