package testenv

import (
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Span is what the demo and the tests need of a span.
type Span struct {
	TraceID, ID, Parent, Name string
	Start, End                time.Time
	Failed                    bool
	// IsServer marks the span of a request that a gateway received.
	IsServer bool
	// Links are the ids of the spans that this one links to.
	Links    []string
	received *otlp.Span
}

// Collector receives traces over OTLP/HTTP.
type Collector struct {
	server  *httptest.Server
	onTrace func([]Span)

	mu     sync.Mutex
	traces map[string][]Span // by trace id
	// changed is closed and replaced at each export, which wakes all who wait.
	changed chan struct{}
}

// StartCollector listens on a free port. If onTrace is not nil, it is given each
// trace as its server span arrives, and the trace is then forgotten.
func StartCollector(onTrace func([]Span)) *Collector {
	c := &Collector{onTrace: onTrace, traces: map[string][]Span{}, changed: make(chan struct{})}
	c.server = httptest.NewServer(http.HandlerFunc(c.receive))
	return c
}

// Environment returns the variables that point an exporter at the collector.
func (c *Collector) Environment() map[string]string {
	return map[string]string{
		"OTEL_TRACES_EXPORTER":        "otlp",
		"OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
		"OTEL_EXPORTER_OTLP_ENDPOINT": c.server.URL,
		"OTEL_BSP_SCHEDULE_DELAY":     "20", // milliseconds, so that spans come at once
	}
}

// Close stops the collector.
func (c *Collector) Close() { c.server.Close() }

func (c *Collector) receive(w http.ResponseWriter, r *http.Request) {
	spans, err := readSpans(r.Body)
	if err != nil {
		http.Error(w, "not OTLP", http.StatusBadRequest)
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range spans {
		c.traces[span.TraceID] = append(c.traces[span.TraceID], span)
	}
	for _, span := range spans {
		if span.IsServer && c.onTrace != nil {
			c.onTrace(c.traces[span.TraceID])
			delete(c.traces, span.TraceID)
		}
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

// readSpans decodes the body of an export request.
func readSpans(body io.Reader) ([]Span, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var export otlp.TracesData // the same on the wire as an export request
	if err := proto.Unmarshal(data, &export); err != nil {
		return nil, err
	}

	var spans []Span
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, received := range scope.GetSpans() {
				spans = append(spans, spanOf(received))
			}
		}
	}
	return spans, nil
}

// Text returns all that was received of the span.
func (s Span) Text() string { return s.received.String() }

func spanOf(s *otlp.Span) Span {
	span := Span{
		TraceID:  hex.EncodeToString(s.GetTraceId()),
		ID:       hex.EncodeToString(s.GetSpanId()),
		Parent:   hex.EncodeToString(s.GetParentSpanId()),
		Name:     s.GetName(),
		Start:    time.Unix(0, int64(s.GetStartTimeUnixNano())),
		End:      time.Unix(0, int64(s.GetEndTimeUnixNano())),
		Failed:   s.GetStatus().GetCode() == otlp.Status_STATUS_CODE_ERROR,
		IsServer: s.GetKind() == otlp.Span_SPAN_KIND_SERVER,
		received: s,
	}
	for _, link := range s.GetLinks() {
		span.Links = append(span.Links, hex.EncodeToString(link.GetSpanId()))
	}
	return span
}

// Await returns a trace once it holds a child of the given span, or when ctx ends.
// A span is exported as it ends, so by then those under that child have come too.
func (c *Collector) Await(ctx context.Context, traceID, parentID string) []Span {
	for {
		c.mu.Lock()
		spans := slices.Clone(c.traces[traceID])
		changed := c.changed
		c.mu.Unlock()
		if slices.ContainsFunc(spans, func(s Span) bool { return s.Parent == parentID }) {
			return spans
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return spans
		}
	}
}

// Named returns the spans of that name that have come so far, in any trace.
func (c *Collector) Named(name string) (found []Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, spans := range c.traces {
		for _, span := range spans {
			if span.Name == name {
				found = append(found, span)
			}
		}
	}
	return found
}
