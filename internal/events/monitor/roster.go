package monitor

import (
	"maps"
	"slices"
	"time"
)

const (
	// longestSilence is how long time stands still for a gateway that answers no tick.
	longestSilence = time.Minute
	// shortSilence is that for one without a buffer. All that it can have in hand is a post, whose client has had no 202.
	shortSilence = 10 * time.Second
	// longestStep is the most silence that one tick adds. A longer time between two was an outage
	// of NATS or of the evaluator, which is no gateway's fault.
	longestStep = 2 * time.Second
)

// roster is the gateways that a space's time waits for. It is a function of the stream's ticks
// and marks, and never reads a clock. Its JSON is part of the stored format.
type roster struct {
	Gateways map[string]*member `json:"gateways,omitempty"`
	// LastTick is when the last one was stored, in Unix nanoseconds.
	LastTick int64 `json:"lastTick,omitempty"`
}

// member is a gateway, as its marks show it.
type member struct {
	Through time.Time `json:"through"`
	Buffers bool      `json:"buffers,omitempty"`
	// Asked means that it has not answered the last tick, and Silence is for how long it has answered none.
	Asked   bool          `json:"asked,omitempty"`
	Silence time.Duration `json:"silence,omitempty"`
}

func (r *roster) takeMark(m mark) {
	if m.Stopped {
		delete(r.Gateways, m.Gateway)
		return
	}
	if r.Gateways == nil {
		r.Gateways = map[string]*member{}
	}
	r.Gateways[m.Gateway] = &member{Through: m.Through, Buffers: m.Buffers}
}

// absentee is a gateway that has been given up on.
type absentee struct {
	name    string
	buffers bool
}

// takeTick removes the gateways that have been silent for too long, and returns them.
func (r *roster) takeTick(stored int64) (absentees []absentee) {
	step := min(max(0, time.Duration(stored-r.LastTick)), longestStep)
	r.LastTick = stored
	for _, name := range r.names() {
		m := r.Gateways[name]
		if m.Asked {
			m.Silence += step
		}
		m.Asked = true
		if m.Silence >= longestSilence || (m.Silence >= shortSilence && !m.Buffers) {
			delete(r.Gateways, name)
			absentees = append(absentees, absentee{name: name, buffers: m.Buffers})
		}
	}
	return absentees
}

// names is sorted, so that every evaluator gives the same reasons.
func (r *roster) names() []string { return slices.Sorted(maps.Keys(r.Gateways)) }

// limit returns the given time, or an earlier one if a gateway's events are only stored up to that.
func (r *roster) limit(t time.Time) time.Time {
	for _, m := range r.Gateways {
		if m.Through.Before(t) {
			t = m.Through
		}
	}
	return t
}

// isWaiting reports whether a gateway has yet to answer the last tick.
func (r *roster) isWaiting() bool {
	for _, m := range r.Gateways {
		if m.Asked {
			return true
		}
	}
	return false
}

// isWhole reports whether a roster that has been decoded can be used.
func (r *roster) isWhole() bool {
	return !slices.Contains(slices.Collect(maps.Values(r.Gateways)), nil)
}
