package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/mediatype"
)

// The endpoints that a route can bind beside its services. They speak HTTP and JSON
// themselves, and have no signature.
const (
	Events  = "weft.events"
	Publish = "weft.publish"
)

// endpoint returns what answers the request, if it is for one of those.
func (x *exchange) endpoint() func(context.Context) error {
	chosen := x.Patterns[0]
	if len(x.Patterns) > 1 {
		last := path.Base(x.r.URL.Path)
		chosen = "weft." + strings.TrimPrefix(last, "weft.")
		if !slices.Contains(x.Patterns, chosen) || x.operations.Named(last) != nil {
			return nil
		}
	}
	switch chosen {
	case Events:
		return func(ctx context.Context) error { return x.events(ctx, x.r.URL.RawQuery) }
	case Publish:
		return x.publish
	}
	return nil
}

func (x *exchange) publish(ctx context.Context) error {
	if err := x.allowOnly(http.MethodPost); err != nil {
		return err
	}
	text, err := x.postedEvents(ctx)
	if err != nil {
		return err
	}
	count, err := x.Gateway.Monitor.Publish(ctx, text, x.Accept)
	if err != nil {
		return err
	}
	x.send(http.StatusAccepted, "application/json", fmt.Appendf(nil, "{\"accepted\":%d}\n", count))
	return nil
}

// postedEvents returns the JSON of the request's CloudEvents, in whichever mode they came.
func (x *exchange) postedEvents(ctx context.Context) (string, error) {
	mediaType, params := mediatype.Parse(x.r.Header.Get("Content-Type"))
	// The media type decides, since a structured event may have its attributes in headers as well.
	isBinary := !strings.HasPrefix(mediaType, "application/cloudevents") && event.IsBinary(x.r.Header)
	if !isBinary && !mediatype.IsJSON(mediaType) {
		return "", fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/cloudevents+json or application/cloudevents-batch+json")
	}
	data, err := codec.ReadBody(ctx, x.w, x.r)
	if err != nil {
		return "", err
	}
	// An SDK may name no media type for the data, which CloudEvents then takes to be JSON.
	if len(data) > 0 && mediaType != "" && !mediatype.IsJSON(mediaType) {
		return "", fault.New(http.StatusUnsupportedMediaType, "data: in binary mode, the Content-Type must be application/json")
	}
	text, err := charsets.Decode(data, params["charset"])
	if err != nil {
		return "", fault.Input("the body is not JSON: %v", err)
	}
	if !isBinary {
		return text, nil
	}
	text, err = event.FromBinary(x.r.Header, text)
	if err != nil {
		return "", fault.Input("%v", err)
	}
	return text, nil
}

// ServeEvents answers a request as weft.events would answer the query. It is for a front that
// shows events itself, and lets its client choose less of them.
func ServeEvents(g *gateway.Gateway, w http.ResponseWriter, r *http.Request, query url.Values) {
	x := &exchange{Route: &Route{Gateway: g}, w: w, r: r, codec: codec.Codec{Format: codec.JSON}}
	x.run(func(ctx context.Context) error { return x.events(ctx, query.Encode()) })
}

func (x *exchange) events(ctx context.Context, query string) error {
	if err := x.allowOnly(http.MethodGet, http.MethodHead); err != nil {
		return err
	}
	x.w.Header().Set("Cache-Control", "no-store")
	q, err := x.eventQuery(query)
	if err != nil {
		return err
	}
	accepted := strings.ToLower(strings.Join(x.r.Header.Values("Accept"), ","))
	switch {
	case x.r.Method == http.MethodGet && strings.Contains(accepted, contentTypeEvents):
		return x.subscribe(ctx, q)
	case q.Events && q.Verdicts:
		return fault.Input("ask for either history or verdicts")
	case q.Events || q.Verdicts:
		return x.page(ctx, q)
	}
	return x.listSpaces(ctx, q)
}

func (x *exchange) listSpaces(ctx context.Context, q monitor.Query) error {
	spaces, err := x.Gateway.Monitor.Spaces(ctx, q.Space)
	if err != nil {
		return err
	}
	body, _ := json.Marshal(struct { // strings and numbers cannot fail
		Spaces []monitor.Space `json:"spaces"`
	}{spaces})
	x.send(http.StatusOK, "application/json", append(body, '\n'))
	return nil
}

func (x *exchange) page(ctx context.Context, q monitor.Query) error {
	// A reader that waits must not hold up a stop.
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	if q.Wait > 0 {
		forget := context.AfterFunc(x.Gateway.Serving, leave)
		defer forget()
	}
	page, err := x.Gateway.Monitor.Page(ctx, q)
	if err != nil {
		return err
	}
	page.Describe(x.w.Header())
	x.send(http.StatusOK, "application/json", page.JSON())
	return nil
}
