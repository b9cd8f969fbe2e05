package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/mediatype"
)

// The built-in services that speak HTTP and JSON themselves, and have no signature.
const (
	Events  = "weft.events"
	Publish = "weft.publish"
)

// endpoint returns what answers the request, if it is for one of those.
func (x *exchange) endpoint() func(context.Context) error {
	chosen := x.Patterns[0]
	if len(x.Patterns) > 1 {
		last := path.Base(x.r.URL.Path)
		if chosen = "weft." + strings.TrimPrefix(last, "weft."); !slices.Contains(x.Patterns, chosen) || x.current().byName[last] != nil {
			return nil
		}
	}
	switch chosen {
	case Events:
		return x.events
	case Publish:
		return x.publish
	}
	return nil
}

func (x *exchange) publish(ctx context.Context) error {
	if err := x.allowOnly(http.MethodPost); err != nil {
		return err
	}
	mediaType, params := mediatype.Parse(x.r.Header.Get("Content-Type"))
	if !mediatype.IsJSON(mediaType) {
		return fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/cloudevents+json or application/cloudevents-batch+json")
	}
	data, err := x.body(ctx)
	if err != nil {
		return err
	}
	text, err := charsets.Decode(data, params["charset"])
	if err != nil {
		return fault.Input("the body is not JSON: %v", err)
	}
	count, err := x.Monitor.Publish(ctx, text, x.Accept)
	if err == nil {
		x.send(http.StatusAccepted, "application/json", fmt.Appendf(nil, "{\"accepted\":%d}\n", count))
	}
	return err
}

func (x *exchange) events(ctx context.Context) error {
	if err := x.allowOnly(http.MethodGet, http.MethodHead); err != nil {
		return err
	}
	x.w.Header().Set("Cache-Control", "no-store")
	q, err := x.eventQuery()
	switch {
	case err != nil:
		return err
	case x.r.Method == http.MethodGet && strings.Contains(strings.ToLower(strings.Join(x.r.Header.Values("Accept"), ",")), contentTypeEvents):
		return x.subscribe(ctx, q)
	case q.Events && q.Verdicts:
		return fault.Input("ask for either history or verdicts")
	case q.Events || q.Verdicts:
		return x.page(ctx, q)
	}
	spaces, err := x.Monitor.Spaces(ctx, q.Space)
	if err != nil {
		return err
	}
	body, _ := json.Marshal(struct { // strings and numbers cannot fail
		Spaces []monitor.Space `json:"spaces"`
	}{spaces})
	x.send(http.StatusOK, "application/json", append(body, '\n'))
	return nil
}

// page writes an item a line.
func (x *exchange) page(ctx context.Context, q monitor.Query) error {
	// A reader that waits must not hold up a stop.
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	if q.Wait > 0 {
		defer context.AfterFunc(x.Serving, leave)()
	}
	page, err := x.Monitor.Page(ctx, q)
	if err != nil {
		return err
	}
	body := []byte("[")
	for i, item := range page.Items {
		if i > 0 {
			body = append(body, ",\n"...)
		}
		body = append(body, item.Data...)
	}
	page.Describe(x.w.Header())
	x.send(http.StatusOK, "application/json", append(body, "]\n"...))
	return nil
}

const (
	defaultPage = 1000
	largestPage = 100_000
	longestWait = 25 * time.Second
	maxTypes    = 500
)

var eventParameters = []string{"history", "verdicts", "space", "type", "rule", "after", "limit", "wait"}

func (x *exchange) eventQuery() (q monitor.Query, err error) {
	given, err := url.ParseQuery(x.r.URL.RawQuery)
	if err != nil {
		return q, fault.Input("the query string is malformed")
	}
	for name, value := range x.Fixed {
		if given.Set(name, value); value == "" && name != "history" && name != "verdicts" {
			return q, fault.Input("the input %s is missing", name)
		}
	}
	for name := range given {
		if !slices.Contains(eventParameters, name) {
			return q, fault.Input("unknown parameter %.80q%s", name, spelling.Hint(name, slices.Values(eventParameters)))
		}
	}
	q = monitor.Query{
		Space: given.Get("space"), Types: given["type"], Rule: given.Get("rule"), Outcome: rules.Outcome(strings.ToLower(given.Get("verdicts"))),
		Events: given.Has("history") || given.Has("type"), Verdicts: given.Has("verdicts") || given.Has("rule"),
	}
	if service := given.Get("history"); service != "" && len(q.Types) > 0 {
		return q, fault.Input("give either a service's history or a type")
	} else if service != "" {
		q.Types = monitor.TypesOf(service)
	}
	switch err := q.Types.Check(); {
	case err != nil:
		return q, fault.Input("type: %v", err)
	case len(q.Types) > maxTypes || slices.Contains(q.Types, ""):
		return q, fault.Input("type: give up to %d, and none that is empty", maxTypes)
	case q.Outcome != "" && !slices.Contains(rules.Outcomes, q.Outcome):
		return q, fault.Input("verdicts: it must be empty or one of %v", rules.Outcomes)
	}
	return q, x.readPaging(given, &q)
}

func (x *exchange) readPaging(given url.Values, q *monitor.Query) (err error) {
	if after := cmp.Or(x.r.Header.Get("Last-Event-ID"), given.Get("after")); after != "" {
		// A + in a time's zone becomes a space when it is typed into a URL.
		if q.After, err = monitor.ParseCursor(strings.ReplaceAll(after, " ", "+")); err != nil {
			return fault.Input("after: %v", err)
		}
	}
	if q.Limit, err = strconv.Atoi(cmp.Or(given.Get("limit"), strconv.Itoa(defaultPage))); err != nil || q.Limit < 1 || q.Limit > largestPage {
		return fault.Input("limit: it must be from 1 to %d", largestPage)
	}
	if q.Wait, err = time.ParseDuration(cmp.Or(given.Get("wait"), "0")); err != nil || q.Wait < 0 || q.Wait > longestWait {
		return fault.Input("wait: it must be a duration of up to %s", longestWait)
	}
	if q.Wait > 0 && (q.Space == "" || q.After == nil) {
		return fault.Input("wait: it needs space and after")
	}
	return nil
}
