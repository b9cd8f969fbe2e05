package catalog

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// callFunc is a call of a service. Each decorator takes one and returns another.
type callFunc func(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error)

// decorate makes the entry call a service through its decorators. They are listed from the
// inside out, so a call passes them from the last to the first. It adds to the entry's state
// the parts that a new one lacks.
func (e *Entry) decorate(kind guard.Kind, settings Settings, config *Config, events *monitor.Plan) {
	signature := settings.apply(kind.Signature())

	once := newAttempt(kind, settings, e.state.visited)
	next := once.call
	if settings.loginService != nil {
		login := &withLogin{attempt: once, Login: *settings.Login, service: settings.loginService}
		next = login.call
	}
	next = withMemoryWaits(next)
	if settings.Breaker != nil && settings.Breaker.Failures > 0 {
		if e.state.breaker == nil {
			e.state.breaker = newBreaker(*settings.Breaker)
		}
		next = withBreaker(next, e.state.breaker, settings.Breaker.Failures)
	}
	if signature.Safe && settings.retries() > 0 {
		next = withRetries(next, settings.retries())
	}
	if signature.Safe && settings.cache() > 0 {
		if e.state.replies == nil {
			e.state.replies = newReplies(settings.cache())
		}
		c := &cache{
			replies:    e.state.replies,
			routing:    config.routing,
			next:       next,
			isVerbatim: signature.Verbatim || e.offer != nil,
			keepsJSON:  signature.KeepsJSON,
			varies:     settings.varies,
			count:      config.Metrics.cacheCounter(signature.Name),
		}
		if e.offer != nil {
			c.port = e.offer.Port()
		}
		next = c.call
	}
	if len(settings.Params) > 0 {
		next = withParams(next, kind, settings.Params)
	}
	if watcher := events.Watcher(kind, settings.Params); watcher != nil {
		if e.offer != nil {
			next = withEventsOfOffer(next, watcher, e.offer, signature.Verbatim)
		} else {
			next = withEvents(next, watcher)
		}
	}
	next = withTelemetry(next, signature, e.place, config.Metrics)

	e.bound = kind
	e.settings = settings
	e.signature = signature
	e.call = next
}

// withParams puts the service's fixed inputs in the place of any that the caller has given.
func withParams(next callFunc, kind guard.Kind, params map[string]string) callFunc {
	values := slices.Collect(maps.Values(params))
	return func(ctx context.Context, message service.Message, rows table.Sink) (_ service.Message, err error) {
		state := request.From(ctx)
		state.Secrets.Add(values...)
		message.Contents, err = fixInputs(kind, message.Contents, params, state.Budget)
		if err != nil {
			return service.Message{}, err
		}
		return next(ctx, message, rows)
	}
}

// fixInputs returns a request to a service, with the fixed inputs in place of any of the same names.
func fixInputs(kind guard.Kind, contents service.Contents, fixed map[string]string, meter xmltree.Meter) (service.Contents, error) {
	given, err := guard.ReadInputs(kind, contents, meter)
	if err != nil {
		return contents, err
	}
	return given.Fix(fixed).Contents(meter)
}

func withEvents(next callFunc, watcher *monitor.Watcher) callFunc {
	return func(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
		return watcher.Watch(ctx, message, func(ctx context.Context) (service.Message, error) {
			return next(ctx, message, rows)
		})
	}
}

// withTelemetry gives each call a span, and counts it. As the outermost decorator, it also
// masks and names the faults that the others have raised.
func withTelemetry(next callFunc, signature service.Signature, place source.Place, metrics *Metrics) callFunc {
	name := signature.Name
	attributes := trace.WithAttributes(append(place.Attributes(), tracing.Service.String(name))...)
	count := metrics.callCounter(name)
	recovering := func(ctx context.Context, message service.Message, rows table.Sink) (_ service.Message, err error) {
		defer fault.Recover(&err)
		return next(ctx, message, rows)
	}

	return func(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
		start := time.Now()
		ctx, span := tracing.Start(ctx, name, attributes)
		reply, err := recovering(ctx, message, rows)
		if err != nil {
			f := guard.Fault(ctx, name, err)
			tracing.End(ctx, span, f)
			count(f.Status, time.Since(start))
			if f.Status == fault.StatusCancelled && !signature.Safe {
				const message = "an unsafe service was cancelled, and its backend may have acted"
				request.From(ctx).Supervisor.Report(ctx, slog.LevelWarn, message, f)
			}
			return service.Message{}, f
		}

		if span.IsRecording() {
			request.From(ctx).Recorder.Output(ctx, xmltree.Fragment(reply.Contents))
			if len(reply.Degraded) > 0 {
				span.SetAttributes(tracing.Degraded.Bool(true))
			}
		}
		tracing.End(ctx, span, nil)
		count(cmp.Or(reply.Status, http.StatusOK), time.Since(start))
		return reply, nil
	}
}
