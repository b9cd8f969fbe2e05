package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const eventRoutes = "route {\nmetrics /metrics\nweft /events weft.events\nweft /publish weft.publish\nweft /* *\n}"

// eventsBlock has a store of its own, unless the settings name a NATS.
func eventsBlock(t testing.TB, settings ...string) string {
	if !strings.Contains(strings.Join(settings, " "), "nats ") {
		settings = append(settings, fmt.Sprintf("store %q", t.TempDir()))
	}
	return "events {\nlateness 50ms\n" + strings.Join(settings, "\n") + "\n}"
}

type verdict struct {
	ID, Rule, Verdict, Reason string
	Happened, Detected        time.Time
	Bindings                  map[string]string
	Witnesses                 []string
}

func (v verdict) String() string {
	text := v.Rule + " " + v.Verdict
	for _, name := range slices.Sorted(maps.Keys(v.Bindings)) {
		text += " " + name + "=" + v.Bindings[name]
	}
	return text
}

type cloudEvent struct {
	ID, Type, Source, Weftclock, Weftspace string
	Data                                   json.RawMessage
}

func (e cloudEvent) String() string { return e.Type + string(e.Data) }

// awaitList returns a list from weft.events once it has that many items.
func awaitList[T any](g *gateway, query string, count int) (list []T) {
	g.t.Helper()
	eventually(g.t, fmt.Sprint(count, " items at ", query), func() bool {
		list = nil
		return json.Unmarshal([]byte(g.get("/events?"+query).body), &list) == nil && len(list) >= count
	})
	return list
}

func listIs[T fmt.Stringer](g *gateway, query string, want ...string) []T {
	g.t.Helper()
	list := awaitList[T](g, query, len(want))
	if got := fmt.Sprint(list); got != fmt.Sprint(want) {
		g.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
	return list
}

var eventIDs atomic.Int64

// posted returns an event with a new id. Attributes are as in JSON.
func posted(kind, data string, attributes ...string) string {
	return fmt.Sprintf(`{"specversion":"1.0","id":"p%d","source":"test","type":%q,"data":{%s}%s}`,
		eventIDs.Add(1), kind, data, strings.Join(append([]string{""}, attributes...), ","))
}

func timed(t time.Time) string { return fmt.Sprintf(`"time":%q`, t.Format(time.RFC3339Nano)) }

func (g *gateway) tryPublish(events ...string) reply {
	return g.post("/publish", "application/cloudevents-batch+json", "["+strings.Join(events, ",")+"]")
}

func (g *gateway) publish(events ...string) {
	g.t.Helper()
	g.tryPublish(events...).has(http.StatusAccepted)
}

func (g *gateway) awaitText(path, text string) {
	g.t.Helper()
	eventually(g.t, path+" has "+text, func() bool { return strings.Contains(g.get(path).body, text) })
}

func (g *gateway) awaitLog(text string) {
	g.t.Helper()
	eventually(g.t, "the log has "+text, func() bool { return strings.Contains(g.log(), text) })
}

var echoID = oneTask(`<w:compose><ok/></w:compose>`, `<w:input name="id"/>`)
