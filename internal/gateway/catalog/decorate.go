package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// call is a service's Call. Each decorator takes one and returns another.
type call func(context.Context, service.Message) (service.Message, error)

type decorated struct {
	signature service.Signature
	call      call
}

func (d *decorated) Signature() service.Signature { return d.signature }

func (d *decorated) Call(ctx context.Context, request service.Message) (service.Message, error) {
	return d.call(ctx, request)
}

// decorate wraps a service from the inside out.
func decorate(s service.Service, entry Entry, settings Settings, metrics *Metrics, events *monitor.Plan) service.Service {
	signature := settings.apply(s.Signature())
	next := attempt(s.Call, settings, signature)
	if settings.Breaker != nil && settings.Breaker.Failures > 0 {
		next = withBreaker(next, *settings.Breaker)
	}
	if signature.Safe && settings.retries() > 0 {
		next = withRetries(next, settings.retries())
	}
	if signature.Safe && settings.cache() > 0 {
		next = withCache(next, settings.cache(), metrics.cacheCounter(signature.Name))
	}
	if signature.Safe && (settings.retries() > 0 || settings.cache() > 0) {
		next = withoutStreaming(next)
	}
	if len(settings.Params) > 0 {
		next = withParams(next, settings.Params)
	}
	next = events.Watch(next, s.Signature(), settings.Params, entry.Kind == "wsipl")
	return &decorated{signature, observed(next, signature.Name, entry.place, metrics)}
}

// attempt is one try, with the service's own timeout and credentials.
func attempt(next call, settings Settings, signature service.Signature) call {
	return func(ctx context.Context, request service.Message) (reply service.Message, err error) {
		defer fault.Recover(&err)
		ctx, cancel := limits.Within(ctx, valueOr(settings.Timeout, 0), "the service")
		defer cancel()
		return next(backend.WithSafety(backend.WithCredentials(ctx, settings.Credentials), signature.Safe), request)
	}
}

// withoutStreaming is needed because rows that have been sent can be neither kept nor taken back.
func withoutStreaming(next call) call {
	return func(ctx context.Context, request service.Message) (service.Message, error) {
		return next(table.WithSink(ctx, nil), request)
	}
}

func withParams(next call, params map[string]string) call {
	values := slices.Collect(maps.Values(params))
	return func(ctx context.Context, request service.Message) (service.Message, error) {
		given, err := inputs.Read(request.Contents, limits.From(ctx))
		if err == nil {
			request.Contents, err = given.Fix(params).Contents(limits.From(ctx))
		}
		if err != nil {
			return service.Message{}, err
		}
		return next(secrets.With(ctx, values...), request)
	}
}

// observed gives each call a span and counts it.
func observed(next call, name string, place source.Place, metrics *Metrics) call {
	attributes := trace.WithAttributes(append(place.Attributes(), tracing.Service.String(name))...)
	duration := metrics.durations.WithLabelValues(name)
	successes := sync.OnceValue(func() prometheus.Counter { return metrics.calls.WithLabelValues(name, "200") })
	return func(ctx context.Context, request service.Message) (reply service.Message, err error) {
		start := time.Now()
		ctx, span := tracing.Start(secrets.With(ctx), name, attributes)
		defer func() {
			if err != nil {
				f := secrets.Redact(ctx, err)
				f.Service, err = cmp.Or(f.Service, name), f
				metrics.calls.WithLabelValues(name, strconv.Itoa(f.Status)).Inc()
			} else if successes().Inc(); len(reply.Degraded) > 0 {
				span.SetAttributes(tracing.Degraded.Bool(true))
			}
			tracing.End(ctx, span, err)
			duration.Observe(time.Since(start).Seconds())
		}()
		defer fault.Recover(&err)
		if reply, err = next(ctx, request); err == nil && span.IsRecording() {
			recorder.From(ctx).Output(ctx, xmltree.Fragment(reply.Contents))
		}
		return reply, err
	}
}
