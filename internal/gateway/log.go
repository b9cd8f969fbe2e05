package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/service"
)

// Summary is what the access log says of a request. Any of it may be empty.
type Summary struct {
	Service string
	// Operation is the one that a SOAP client has asked for.
	Operation string
	FaultCode string
}

// Note tells the access log what the request has asked for.
func (r *Request) Note(service, soapOperation string) {
	r.summary.Service = service
	r.summary.Operation = soapOperation
}

// Fail logs a failure of the request, and returns it as a fault that is fit to send.
func (r *Request) Fail(err error) *service.Fault {
	f := r.state.Secrets.Redact(err)
	r.summary.FaultCode = f.Code
	if r.byAuthor {
		return f
	}
	// A client's mistake is no news to the operator, but a passed limit is. Only the log says why a signature is refused.
	level := slog.LevelDebug
	if f.Status >= http.StatusInternalServerError || f.Status == http.StatusUnprocessableEntity || errors.Is(f, wss.ErrRefused) {
		level = slog.LevelWarn
	}
	r.gateway.logFault(level, "request failed", f, r.state, r.TraceID())
	return f
}

// logFault takes a fault that has been masked.
func (g *Gateway) logFault(level slog.Level, message string, f *service.Fault, state request.State, traceID string) {
	attributes := []slog.Attr{
		slog.Int("status", f.Status),
		slog.String("code", f.Code),
		slog.String("fault", f.Message),
		slog.String("service", f.Service),
		slog.String("task", f.Task),
		slog.String("traceID", traceID),
	}
	if f.Cause != nil {
		attributes = append(attributes, slog.String("cause", f.Cause.Error()))
	}
	if client := state.Client; client != nil {
		attributes = append(attributes,
			slog.String("path", state.Secrets.Mask(client.Path)),
			slog.String("client_ip", client.IP),
			slog.String("uuid", client.ID),
		)
	}
	// Not the request's context, from which Caddy would add the trace's id again.
	g.Log.LogAttrs(context.Background(), level, message, attributes...)
}

// LogStalled reports that the client was given up on.
func (r *Request) LogStalled() {
	r.gateway.Log.Warn("a client stopped reading its reply, and passed the send_timeout limit",
		"limit", r.SendTimeout().String(), "traceID", r.TraceID())
}

// supervisor is a gateway as a [request.Supervisor].
type supervisor struct{ *Gateway }

func (s supervisor) Report(ctx context.Context, level slog.Level, message string, err error) {
	state := request.From(ctx)
	s.logFault(level, message, state.Secrets.Redact(err), state, tracing.ID(ctx))
}

func (s supervisor) LogMessage(ctx context.Context, level slog.Level, stylesheet, text string) {
	s.Log.Log(context.Background(), level, "a stylesheet has a message", "stylesheet", stylesheet, "text", text, "traceID", tracing.ID(ctx))
}

func (s supervisor) CountCompensation(service string, err error) {
	s.Catalog.Config().Metrics.CountCompensation(service, err)
}

func (s supervisor) Hold() (release func()) { return s.Catalog.Config().Chains.Detached.Hold() }
