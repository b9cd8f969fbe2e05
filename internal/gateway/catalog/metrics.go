package catalog

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics outlive the snapshots that count into them.
type Metrics struct {
	calls, cache, reloads, compensations *prometheus.CounterVec
	durations, handlers                  *prometheus.HistogramVec
}

// NewMetrics registers the catalog's metrics, unless registry is nil.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		calls:         counter("caddy_weft_calls_total", "Calls of a service, by the status that they ended with.", "service", "status"),
		cache:         counter("caddy_weft_cache_total", "Lookups in a service's cache.", "service", "result"),
		reloads:       counter("caddy_weft_reloads_total", "Reloads of the definitions after a change.", "result"),
		compensations: counter("caddy_weft_compensations_total", "Compensate blocks that have run.", "service", "result"),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "caddy_weft_call_duration_seconds", Help: "How long calls of a service took.",
		}, []string{"service"}),
		handlers: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "caddy_weft_handler_duration_seconds", Help: "How long the handlers of a chain took, with their retries.",
		}, []string{"service", "handler", "result"}),
	}
}

// callCounter returns what counts the calls of one service.
func (m *Metrics) callCounter(service string) func(status int, took time.Duration) {
	// These are looked up once, but not before their first use, since that makes them appear.
	durations := sync.OnceValue(func() prometheus.Observer { return m.durations.WithLabelValues(service) })
	successes := sync.OnceValue(func() prometheus.Counter { return m.calls.WithLabelValues(service, "200") })
	return func(status int, took time.Duration) {
		durations().Observe(took.Seconds())
		if status == http.StatusOK {
			successes().Inc()
			return
		}
		m.calls.WithLabelValues(service, strconv.Itoa(status)).Inc()
	}
}

func (m *Metrics) cacheCounter(service string) func(result string) {
	return func(result string) { m.cache.WithLabelValues(service, result).Inc() }
}

func (m *Metrics) observeHandler(chain, handler string, took time.Duration, err error) {
	m.handlers.WithLabelValues(chain, handler, resultOf(err)).Observe(took.Seconds())
}

// CountCompensation counts a block that has run. The error may be nil.
func (m *Metrics) CountCompensation(service string, err error) {
	m.compensations.WithLabelValues(service, resultOf(err)).Inc()
}

func resultOf(err error) string {
	if err != nil {
		return "failure"
	}
	return "success"
}
