package httpapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// problem is a fault as RFC 9457 writes it.
type problem struct {
	Title   string `json:"title,omitempty"`
	Status  int    `json:"status"`
	Detail  string `json:"detail"`
	Code    string `json:"code"`
	Service string `json:"service,omitempty"`
	Task    string `json:"task,omitempty"`
	TraceID string `json:"traceId,omitempty"`
}

func (x *exchange) fail(ctx context.Context, f *service.Fault) {
	p := problem{http.StatusText(f.Status), f.Status, f.Message, f.Code, f.Service, f.Task, tracing.ID(ctx)}
	if x.onFault != nil {
		x.onFault(f)
	} else {
		x.logFault(f, p.TraceID)
	}
	// Nothing below can fail: it is unmetered, and holds only strings and numbers.
	switch {
	case x.rows != nil && x.rows.streaming:
		x.rows.abort(p)
	case x.soap != "":
		element, status := soap.FaultBody(x.soap, f, p.element())
		body, _ := soap.Marshal(x.soap, xmltree.Fragment{}, element, xmltree.Unmetered)
		x.send(status, x.soap.ContentType(), body)
	case x.format == JSON, x.format == NDJSON:
		body, _ := json.Marshal(p)
		x.send(f.Status, "application/problem+json", append(body, '\n'))
	default:
		_ = x.sendXML(f.Status, contentTypeXML, p.element())
	}
}

func (p problem) element() xmltree.Fragment {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "fault"})
	b.Leaf("code", p.Code)
	b.Leaf("message", p.Detail)
	b.Leaf("service", p.Service)
	b.Leaf("task", p.Task)
	b.Leaf("traceId", p.TraceID)
	b.End()
	element, _ := b.Fragment() // only a meter can refuse
	return element
}

func (g *Gateway) logFault(f *service.Fault, traceID string) {
	level := slog.LevelDebug
	if f.Status >= http.StatusInternalServerError || f.Status == http.StatusUnprocessableEntity {
		level = slog.LevelWarn
	}
	attributes := []slog.Attr{
		slog.Int("status", f.Status), slog.String("fault", f.Message),
		slog.String("service", f.Service), slog.String("task", f.Task), slog.String("traceID", traceID),
	}
	if f.Cause != nil {
		attributes = append(attributes, slog.String("cause", f.Cause.Error()))
	}
	// Not the request's context, from which Caddy would add the trace's id again.
	g.Log.LogAttrs(context.Background(), level, "request failed", attributes...)
}
