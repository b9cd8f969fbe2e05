// Package tracing makes OpenTelemetry spans under the span in a context.
package tracing

import (
	"context"
	"net/http"

	"go.opentelemetry.io/contrib/propagators/autoprop"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/weft/weft/internal/secrets"
)

const scope = "github.com/weft/weft"

// Weft's own attributes.
const (
	Service  = attribute.Key("weft.service")
	Task     = attribute.Key("weft.task")
	Degraded = attribute.Key("weft.degraded")
	Cache    = attribute.Key("weft.cache")
)

var (
	propagator            = autoprop.NewTextMapPropagator()
	unrecorded trace.Span = noop.Span{}
)

// Start begins a span. It takes the provider from the parent span, because
// Caddy's is not the global one.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.SpanContext().IsSampled() || parent.SpanContext().IsRemote() {
		return ctx, unrecorded
	}
	return parent.TracerProvider().Tracer(scope).Start(ctx, name, options...)
}

// End ends a span, marking it failed if err is not nil.
func End(ctx context.Context, span trace.Span, err error) {
	if err != nil && span.IsRecording() {
		f := secrets.Redact(ctx, err)
		span.RecordError(f)
		span.SetAttributes(attribute.String("error.type", f.Code))
		span.SetStatus(codes.Error, f.Message)
	}
	span.End()
}

// Continue takes up a client's trace context, unless ctx is already traced.
func Continue(ctx context.Context, header http.Header) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	return propagator.Extract(ctx, propagation.HeaderCarrier(header))
}

// Inject writes the trace context into the headers of a request.
func Inject(ctx context.Context, header http.Header) {
	propagator.Inject(ctx, propagation.HeaderCarrier(header))
}

// ID returns the trace's id, or "" outside a trace.
func ID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return span.TraceID().String()
	}
	return ""
}
