package monitor

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/request/fault"
)

// problem is something that may make a verdict wrong or missing.
type problem string

const (
	late    problem = "late"
	dropped problem = "dropped"
	evicted problem = "evicted"
)

var allProblems = []problem{late, dropped, evicted}

var problemsMetric = prometheus.NewDesc(
	"caddy_weft_event_problems_total",
	"Events that were late or dropped, and state that was evicted.",
	[]string{"space", "problem"}, nil)

// betweenWarnings is the shortest time between two log lines on one topic.
const betweenWarnings = 10 * time.Second

// stats counts what the monitors of a node meet, and logs it without flooding the log.
// It is a Prometheus collector.
type stats struct {
	// log is that of the latest config, and nil before the node starts.
	log               atomic.Pointer[slog.Logger]
	verdicts, actions *prometheus.CounterVec
	troubles          troubleBoard

	mu sync.Mutex
	// problems are by space. They are no CounterVec, as weft.events and the log read them too.
	problems   map[string]map[problem]uint64
	lastLogged map[string]time.Time // by topic
}

func newStats() *stats {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &stats{
		verdicts:   counter("caddy_weft_verdicts_total", "Verdicts that this gateway has reached.", "space", "rule", "verdict"),
		actions:    counter("caddy_weft_actions_total", "Attempts at the calls that rules ask for.", "space", "service", "result"),
		problems:   map[string]map[problem]uint64{},
		lastLogged: map[string]time.Time{},
	}
}

// register has a space's counts of problems exported from now on, though they are zero.
func (s *stats) register(space string) { s.addProblem(space, late, 0, "") }

// addProblem counts n of a problem, and logs the reason.
func (s *stats) addProblem(space string, p problem, n uint64, reason string) {
	s.mu.Lock()
	if s.problems[space] == nil {
		s.problems[space] = map[problem]uint64{}
	}
	s.problems[space][p] += n
	total := s.problems[space][p]
	s.mu.Unlock()

	if n > 0 {
		s.warn(space+" "+string(p), "events are "+string(p), "space", space, "total", total, "reason", reason)
	}
}

// problemCount returns how many of a problem a space has met since the process started.
func (s *stats) problemCount(space string, p problem) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.problems[space][p]
}

// total returns how many of a problem all spaces have met.
func (s *stats) total(p problem) (sum uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, counts := range s.problems {
		sum += counts[p]
	}
	return sum
}

// note records how a try at a task went. A failure is logged, and is a trouble while it lasts.
func (s *stats) note(t task, err error) {
	if err == nil {
		s.troubles.clear(t)
		return
	}
	s.troubles.set(t, err.Error())
	s.logFailure(t, err)
}

// logFailure reports a failure that will be tried again.
func (s *stats) logFailure(t task, err error) {
	text := err.Error()
	if cause := fault.From(err).Cause; cause != nil && cause.Error() != text {
		text += ": " + cause.Error()
	}
	s.warn(t.space+" "+t.doing, t.doing+" failed, and will be tried again", "space", t.space, "error", text)
}

// warn logs a message, unless one on the same topic has been logged lately.
func (s *stats) warn(topic, message string, attributes ...any) {
	s.mu.Lock()
	isDue := time.Since(s.lastLogged[topic]) > betweenWarnings
	if isDue {
		s.lastLogged[topic] = time.Now()
	}
	s.mu.Unlock()

	log := s.log.Load()
	if isDue && log != nil {
		log.Warn(message, attributes...)
	}
}

func (s *stats) Describe(out chan<- *prometheus.Desc) {
	s.verdicts.Describe(out)
	s.actions.Describe(out)
	out <- problemsMetric
}

func (s *stats) Collect(out chan<- prometheus.Metric) {
	s.verdicts.Collect(out)
	s.actions.Collect(out)
	for _, metric := range s.problemMetrics() {
		out <- metric
	}
}

// problemMetrics returns a copy, so that the lock is not held while a scrape reads it.
func (s *stats) problemMetrics() []prometheus.Metric {
	s.mu.Lock()
	defer s.mu.Unlock()
	var metrics []prometheus.Metric
	for space, counts := range s.problems {
		for _, p := range allProblems {
			metric := prometheus.MustNewConstMetric(problemsMetric, prometheus.CounterValue, float64(counts[p]), space, string(p))
			metrics = append(metrics, metric)
		}
	}
	return metrics
}
