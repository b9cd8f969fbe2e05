package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

const (
	maxBatch = 10_000
	// maxAhead allows for a poster's clock being fast. An event waits in memory until its time.
	maxAhead = 5 * time.Minute
)

// posting is a request to weft.publish while it is checked.
type posting struct {
	*Plan
	accept Patterns
	// now, trace and clock are the request's, for the events that bring none of their own.
	now   time.Time
	trace string
	clock vclock.Clock

	parcels []*parcel
	moves   []postedMove
}

// postedMove is an event that re-points a space, with the place of its first message.
type postedMove struct {
	event  *event.Event
	parcel *parcel
	index  int
}

// Publish stores a CloudEvent or a batch of them, once it has checked them all.
// Accept, unless empty, limits their types.
func (m *Monitor) Publish(ctx context.Context, body string, accept Patterns) (count int, err error) {
	isList := event.IsList([]byte(body))
	batch, err := splitBody(body, isList)
	if err != nil {
		return 0, err
	}
	came := time.Now()
	p := &posting{
		Plan:   m.plan(),
		accept: accept,
		now:    came,
		trace:  tracing.Parent(ctx),
		clock:  request.From(ctx).Clock.Clock(),
	}
	for i, text := range batch {
		if f := p.add(text); f != nil {
			if isList {
				f.Message = fmt.Sprintf("event %d of the batch: %s", i+1, f.Message)
			}
			return 0, f
		}
	}
	return len(batch), m.commit(ctx, p, came)
}

// commit stores a posting's events, and then does what they ask for.
func (m *Monitor) commit(ctx context.Context, p *posting, came time.Time) error {
	if err := m.node.outbox.post(ctx, p.parcels, came); err != nil {
		return err
	}
	for _, posted := range p.moves {
		if err := m.applyMove(ctx, posted.event, posted.parcel.messages[posted.index]); err != nil {
			return unavailable(posted.parcel.stream.Space, err)
		}
	}
	return nil
}

// splitBody returns the JSON of each event in a body.
func splitBody(body string, isList bool) ([]json.RawMessage, error) {
	decoder := json.NewDecoder(strings.NewReader(body))
	decode := decodeOne
	if isList {
		decode = decodeList
	}
	batch, err := decode(decoder)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(body[decoder.InputOffset():]) != "" {
		return nil, fault.Input("text follows the JSON value; a batch is one JSON list")
	}
	return batch, nil
}

func decodeOne(decoder *json.Decoder) ([]json.RawMessage, error) {
	var text json.RawMessage
	if err := decoder.Decode(&text); err != nil {
		return nil, notJSON(err)
	}
	return []json.RawMessage{text}, nil
}

// decodeList goes item by item, so that it can stop at the first that is one too many.
func decodeList(decoder *json.Decoder) ([]json.RawMessage, error) {
	_, _ = decoder.Token() // the [ that the caller has seen
	var batch []json.RawMessage
	for decoder.More() {
		if len(batch) == maxBatch {
			return nil, fault.New(http.StatusRequestEntityTooLarge, "a batch may have at most %d events", maxBatch)
		}
		var text json.RawMessage
		if err := decoder.Decode(&text); err != nil {
			return nil, notJSON(err)
		}
		batch = append(batch, text)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, notJSON(err)
	}
	return batch, nil
}

func notJSON(err error) error { return fault.Input("the body is not JSON: %v", err) }

// add checks one event, and makes the messages that will store it.
func (p *posting) add(text json.RawMessage) *service.Fault {
	if len(text) > event.MaxSize {
		return fault.New(http.StatusRequestEntityTooLarge, "data: an event may be at most %d KiB", event.MaxSize>>10)
	}
	e, err := event.Parse(string(text))
	if err != nil {
		return fault.Input("%v", err)
	}
	if f := p.check(e); f != nil {
		return f
	}

	p.fillDefaults(e)
	r := p.routes[e.Type]
	if r == nil {
		r = p.defaultRoute
	}
	p.logMissingFields(r, e)
	for i, d := range p.destinations(r, e.Space) {
		to := p.parcelTo(d.stream)
		if i == 0 && e.Type == assignmentURL {
			p.moves = append(p.moves, postedMove{event: e, parcel: to, index: len(to.messages)})
		}
		to.events = append(to.events, e)
		to.messages = append(to.messages, d.message(e))
	}
	return nil
}

func (p *posting) parcelTo(stream *nats.Stream) *parcel {
	for _, existing := range p.parcels {
		if existing.stream == stream {
			return existing
		}
	}
	added := &parcel{stream: stream}
	p.parcels = append(p.parcels, added)
	return added
}

// check refuses an event that is well formed, but that this route or gateway does not take.
func (p *posting) check(e *event.Event) *service.Fault {
	switch {
	case !p.accepts(e.Type):
		return fault.New(http.StatusForbidden, "type: %s is not among those that this route's accept names", e.Type)
	case e.Time.After(p.now.Add(maxAhead)):
		return fault.Input("time: it is more than %s ahead of the gateway's clock", maxAhead)
	case e.Space != "" && !slices.Contains(p.localSpaces(), e.Space):
		return fault.Input("weftspace: there is no space %s here", e.Space)
	case e.Type == assignmentURL:
		return p.monitor.checkMove(e)
	}
	return nil
}

// accepts keeps assignments, which can re-point a space, to routes that ask for them.
func (p *posting) accepts(kind string) bool {
	if !strings.HasPrefix(kind, "AS.") {
		return len(p.accept) == 0 || p.accept.match(kind)
	}
	return slices.ContainsFunc(p.accept, func(pattern string) bool {
		return strings.HasPrefix(pattern, "AS.") && matchPattern(pattern, kind)
	})
}

// fillDefaults gives an event the request's time, trace and clock, where it has none.
func (p *posting) fillDefaults(e *event.Event) {
	if e.Time.IsZero() {
		e.Time = p.now
		p.now = p.now.Add(time.Nanosecond) // one moment would lose the batch's order
	}
	if e.Trace == "" {
		e.Trace = p.trace
	}
	if len(e.Clock) == 0 {
		e.Heard = e.Heard.Merge(p.clock)
	}
}

// destinations narrows a route for an event that names its space: it goes to that space,
// and to those that subscribe to it there.
func (p *posting) destinations(r *route, space string) []destination {
	if space == "" {
		return r.to
	}
	var to []destination
	for _, d := range r.to {
		if d.space == space && d.stream.Space != space {
			to = append(to, d)
		}
	}
	return append(to, destination{stream: p.monitor.stream(space), space: space})
}
