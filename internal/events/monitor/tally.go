package monitor

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/request/fault"
)

// mishap is something that may make a verdict wrong or missing.
type mishap string

const (
	late    mishap = "late"
	dropped mishap = "dropped"
	evicted mishap = "evicted"
)

var mishaps = []mishap{late, dropped, evicted}

// tally counts what the monitors of a node meet, and keeps the log from being flooded by it.
type tally struct {
	log               atomic.Pointer[slog.Logger]
	verdicts, actions *prometheus.CounterVec

	mu     sync.Mutex
	counts map[string]map[mishap]uint64 // by space
	logged map[string]time.Time
}

func newTally() *tally {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &tally{
		verdicts: counter("caddy_weft_verdicts_total", "Verdicts that this gateway has reached.", "space", "rule", "verdict"),
		actions:  counter("caddy_weft_actions_total", "Attempts at the calls that rules ask for.", "space", "service", "result"),
		counts:   map[string]map[mishap]uint64{}, logged: map[string]time.Time{},
	}
}

func (t *tally) add(space string, m mishap, n uint64, why string) {
	t.mu.Lock()
	if t.counts[space] == nil {
		t.counts[space] = map[mishap]uint64{}
	}
	t.counts[space][m] += n
	total := t.counts[space][m]
	t.mu.Unlock()
	if n > 0 {
		t.warn(space+" "+string(m), "events are "+string(m), "space", space, "total", total, "reason", why)
	}
}

func (t *tally) count(space string, m mishap) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[space][m]
}

// trouble reports a failure that will be tried again.
func (t *tally) trouble(doing string, err error) {
	text := err.Error()
	if cause := fault.From(err).Cause; cause != nil && cause.Error() != text {
		text += ": " + cause.Error()
	}
	t.warn(doing, doing+" failed, and will be tried again", "error", text)
}

const betweenWarnings = 10 * time.Second

func (t *tally) warn(topic, message string, attributes ...any) {
	t.mu.Lock()
	isDue := time.Since(t.logged[topic]) > betweenWarnings
	if isDue {
		t.logged[topic] = time.Now()
	}
	t.mu.Unlock()
	if log := t.log.Load(); isDue && log != nil {
		log.Warn(message, attributes...)
	}
}

var mishapsMetric = prometheus.NewDesc("caddy_weft_event_problems_total", "Events that were late or dropped, and state that was evicted.", []string{"space", "problem"}, nil)

func (t *tally) Describe(out chan<- *prometheus.Desc) {
	t.verdicts.Describe(out)
	t.actions.Describe(out)
	out <- mishapsMetric
}

func (t *tally) Collect(out chan<- prometheus.Metric) {
	t.verdicts.Collect(out)
	t.actions.Collect(out)
	var metrics []prometheus.Metric
	t.mu.Lock()
	for space, counts := range t.counts {
		for _, m := range mishaps {
			metrics = append(metrics, prometheus.MustNewConstMetric(mishapsMetric, prometheus.CounterValue, float64(counts[m]), space, string(m)))
		}
	}
	t.mu.Unlock()
	for _, metric := range metrics {
		out <- metric
	}
}
