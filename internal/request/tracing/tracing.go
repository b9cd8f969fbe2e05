// Package tracing makes OpenTelemetry spans, and carries trace contexts in and out.
//
// Weft has no tracer provider of its own. [Start] takes the provider from the span that
// is in the context, which is that of Caddy's tracing handler or of a recorder, and
// costs next to nothing if there is none. [Background] is for work outside HTTP requests.
package tracing

import (
	"context"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/contrib/propagators/autoprop"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/service"
)

const scope = "github.com/weft/weft"

// Weft's own attributes.
const (
	Service   = attribute.Key("weft.service")
	Task      = attribute.Key("weft.task")
	Degraded  = attribute.Key("weft.degraded")
	Cache     = attribute.Key("weft.cache")
	Space     = attribute.Key("weft.space")
	Rule      = attribute.Key("weft.rule")
	Handler   = attribute.Key("weft.handler")
	Condition = attribute.Key("weft.condition")
	Verdict   = attribute.Key("weft.verdict")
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
		state, _ := request.Lookup(ctx) // work outside a request has no secrets
		f := state.Secrets.Redact(err)
		Fail(span, f)
		state.Recorder.Fail(ctx, f)
	}
	span.End()
}

// Fail marks a span with a fault that has been masked.
func Fail(span trace.Span, f *service.Fault) {
	span.RecordError(f)
	span.SetAttributes(attribute.String("error.type", f.Code))
	span.SetStatus(codes.Error, f.Message)
}

// Continue takes up a client's trace context, unless ctx is already traced.
func Continue(ctx context.Context, header http.Header) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	return propagator.Extract(ctx, propagation.HeaderCarrier(header))
}

// Inject writes the trace context into the headers of a request. It leaves out the baggage, which
// is a client's own text.
func Inject(ctx context.Context, header http.Header) {
	if baggage.FromContext(ctx).Len() > 0 {
		ctx = baggage.ContextWithoutBaggage(ctx)
	}
	propagator.Inject(ctx, propagation.HeaderCarrier(header))
}

// ID returns the trace's id, or "" outside a trace.
func ID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return span.TraceID().String()
	}
	return ""
}

// Parent returns the traceparent of the span in ctx, or "" outside a trace.
func Parent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// Background starts the spans of work that no request is waiting for. Caddy's provider
// can be had only from a request's span, so there are none until it has seen one.
type Background struct {
	provider atomic.Pointer[trace.TracerProvider]
}

// Notice takes the provider from a request.
func (b *Background) Notice(ctx context.Context) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		b.provider.Store(new(span.TracerProvider()))
	}
}

// Start begins a trace that links to those of some traceparents, if one of them is sampled.
func (b *Background) Start(ctx context.Context, name string, parents []string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	var links []trace.Link
	for _, parent := range parents {
		carrier := propagation.MapCarrier{"traceparent": parent}
		link := trace.LinkFromContext(propagation.TraceContext{}.Extract(ctx, carrier))
		if link.SpanContext.IsSampled() {
			links = append(links, link)
		}
	}
	provider := b.provider.Load()
	if provider == nil || len(links) == 0 {
		return ctx, unrecorded
	}
	return (*provider).Tracer(scope).Start(ctx, name, trace.WithNewRoot(), trace.WithLinks(links...), trace.WithAttributes(attributes...))
}

// Continue begins the span of a message that has come with a trace context, but not by HTTP.
func (b *Background) Continue(ctx context.Context, name string) (context.Context, trace.Span) {
	provider := b.provider.Load()
	if provider == nil || !trace.SpanContextFromContext(ctx).IsSampled() {
		return ctx, unrecorded
	}
	return (*provider).Tracer(scope).Start(ctx, name, trace.WithSpanKind(trace.SpanKindConsumer))
}
