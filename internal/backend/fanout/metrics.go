package fanout

import "github.com/prometheus/client_golang/prometheus"

var (
	sizeMetric     = prometheus.NewDesc("caddy_weft_fanout_window", "Parallel calls that an origin is allowed.", []string{"origin"}, nil)
	inFlightMetric = prometheus.NewDesc("caddy_weft_fanout_in_flight", "Parallel calls that an origin is answering.", []string{"origin"}, nil)
)

// Describe is part of [prometheus.Collector].
func (p *Policy) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- sizeMetric
	descriptions <- inFlightMetric
}

// Collect reports each origin's window.
func (p *Policy) Collect(metrics chan<- prometheus.Metric) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for origin, w := range p.windows {
		w.mu.Lock()
		size := w.size
		inFlight := w.extra + w.leading
		w.mu.Unlock()
		// An origin can come from a client, and so need not be valid as a label.
		if metric, err := prometheus.NewConstMetric(sizeMetric, prometheus.GaugeValue, size, origin); err == nil {
			metrics <- metric
			metrics <- prometheus.MustNewConstMetric(inFlightMetric, prometheus.GaugeValue, float64(inFlight), origin)
		}
	}
}
