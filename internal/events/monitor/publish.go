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
	accept   Patterns
	now      time.Time
	trace    string
	heard    vclock.Clock
	messages []nats.Message
	moves    []postedMove
}

type postedMove struct {
	event   *event.Event
	message int
}

// Publish stores a CloudEvent or a batch of them, once it has checked them all.
func (m *Monitor) Publish(ctx context.Context, body string, accept Patterns) (count int, err error) {
	batch, err := split(body)
	if err != nil {
		return 0, err
	}
	p := &posting{Plan: m.plan(), accept: accept, now: time.Now(), trace: tracing.Parent(ctx), heard: request.From(ctx).Clock.Clock()}
	isList := event.IsList([]byte(body))
	for i, text := range batch {
		if f := p.add(text); f != nil {
			if isList {
				f.Message = fmt.Sprintf("event %d of the batch: %s", i+1, f.Message)
			}
			return 0, f
		}
	}
	_, err = m.node.broker.Append(ctx, p.messages)
	for i := 0; i < len(p.moves) && err == nil; i++ {
		err = m.carryOut(ctx, p.moves[i].event, p.messages[p.moves[i].message])
	}
	return len(batch), unavailable(err)
}

func unavailable(cause error) error {
	if cause == nil {
		return nil
	}
	return fault.Because(cause, fault.New(http.StatusServiceUnavailable, "the event store is not available; try again"))
}

func split(body string) (batch []json.RawMessage, err error) {
	decoder := json.NewDecoder(strings.NewReader(body))
	isList := event.IsList([]byte(body))
	if isList {
		_, _ = decoder.Token()
	}
	for err == nil && (isList && decoder.More() || !isList && batch == nil) {
		if len(batch) == maxBatch {
			return nil, fault.New(http.StatusRequestEntityTooLarge, "a batch may have at most %d events", maxBatch)
		}
		batch = append(batch, nil)
		err = decoder.Decode(&batch[len(batch)-1])
	}
	if err == nil && isList {
		_, err = decoder.Token()
	}
	if err != nil {
		return nil, fault.Input("the body is not JSON: %v", err)
	}
	if strings.TrimSpace(body[decoder.InputOffset():]) != "" {
		return nil, fault.Input("text follows the JSON value; a batch is one JSON list")
	}
	return batch, nil
}

func (p *posting) add(text json.RawMessage) *service.Fault {
	if len(text) > event.MaxSize {
		return fault.New(http.StatusRequestEntityTooLarge, "data: an event may be at most %d KiB", event.MaxSize>>10)
	}
	e, err := event.Parse(string(text))
	switch {
	case err != nil:
		return fault.Input("%v", err)
	case !p.accepts(e.Type):
		return fault.New(http.StatusForbidden, "type: %s is not among those that this route's accept names", e.Type)
	case e.Time.After(p.now.Add(maxAhead)):
		return fault.Input("time: it is more than %s ahead of the gateway's clock", maxAhead)
	case e.Space != "" && !slices.Contains(p.names(), e.Space):
		return fault.Input("weftspace: there is no space %s here", e.Space)
	case e.Type == assignmentURL:
		if f := p.monitor.checkMove(e); f != nil {
			return f
		}
		p.moves = append(p.moves, postedMove{e, len(p.messages)})
	}
	if e.Time.IsZero() {
		e.Time, p.now = p.now, p.now.Add(time.Nanosecond) // one moment would lose the batch's order
	}
	if e.Trace == "" {
		e.Trace = p.trace
	}
	if len(e.Clock) == 0 {
		e.Heard = e.Heard.Merge(p.heard)
	}
	p.messages = appendMessages(p.messages, e, p.destinations(e))
	return nil
}

// accepts keeps assignments, which can re-point a space, to routes that ask for them.
func (p *posting) accepts(kind string) bool {
	if strings.HasPrefix(kind, "AS.") {
		return slices.DeleteFunc(slices.Clone(p.accept), func(pattern string) bool { return !strings.HasPrefix(pattern, "AS.") }).match(kind)
	}
	return len(p.accept) == 0 || p.accept.match(kind)
}

func (p *posting) destinations(e *event.Event) []destination {
	r := p.routes[e.Type]
	if r == nil {
		r = p.unnamed
	}
	if p.noteMissing(r, e); e.Space == "" {
		return r.to
	}
	subscribers := slices.DeleteFunc(slices.Clone(r.to), func(d destination) bool { return d.space != e.Space || d.stream.Space == e.Space })
	return append(subscribers, destination{p.monitor.stream(e.Space), e.Space})
}
