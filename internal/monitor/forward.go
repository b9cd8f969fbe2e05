package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/broker"
	"github.com/weft/weft/internal/event"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/secrets"
	"github.com/weft/weft/service"
)

// CursorHeader gives, with a page of history, where the next one starts.
const CursorHeader = "Weft-Cursor"

// forwarder brings into one space the events that its rules name in a space on another
// gateway. It asks for them, so the other needs to know nothing of its subscribers.
type forwarder struct {
	*Monitor
	space, remote string
	// caughtUp closes once it has had all that was waiting, or has failed to.
	caughtUp chan struct{}
	*subscription
}

// subscription is stored as a note.
type subscription struct {
	Cursor string `json:"cursor"`
	// Since is when a rule first named each type. Earlier events are not wanted.
	Since map[string]time.Time `json:"since"`
}

func (f *forwarder) key() string { return "subscription." + f.space + "." + f.remote }

func (f *forwarder) poll(ctx context.Context) (err error) {
	more := false
	defer func() {
		if !more && !isClosed(f.caughtUp) {
			close(f.caughtUp)
		}
	}()
	if err := f.subscribe(ctx); err != nil {
		return err
	}
	if len(f.Since) == 0 {
		return backend.Sleep(ctx, retryPause)
	}
	events, cursor, err := f.fetch(ctx)
	if err != nil {
		return err
	}
	var messages []broker.Message
	for _, e := range events {
		if since, wanted := f.Since[e.Type]; wanted && !e.Time.Before(since) {
			messages = appendMessages(messages, e, []destination{{f.stream(f.space), f.remote}})
		}
	}
	if _, err := f.node.broker.Append(ctx, messages); err != nil || cursor == f.Cursor {
		return err
	}
	more = len(events) > 0 && time.Since(events[len(events)-1].Time) > f.Lateness
	return f.keep(ctx, subscription{cursor, f.Since})
}

func (f *forwarder) keep(ctx context.Context, s subscription) error {
	note, _ := json.Marshal(s) // its times are in range
	err := f.store.SetNote(ctx, f.key(), note)
	if err == nil {
		f.subscription = &s
	}
	return err
}

// subscribe brings the subscription in line with the rules.
func (f *forwarder) subscribe(ctx context.Context) error {
	if f.subscription == nil {
		var kept subscription
		note, err := f.store.Note(ctx, f.key())
		if err == nil && note != nil {
			err = json.Unmarshal(note, &kept)
		}
		if err != nil {
			return err
		}
		f.subscription = &kept
	}
	plan := f.plan()
	types := plan.subscribed(f.space, f.remote)
	if slices.Equal(types, slices.Sorted(maps.Keys(f.Since))) {
		return nil
	}
	start := plan.loaded.Add(-f.Lateness).UTC()
	changed := subscription{start.Format(time.RFC3339Nano), map[string]time.Time{}}
	for _, kind := range types {
		if since, had := f.Since[kind]; had {
			changed.Since[kind], changed.Cursor = since, f.Cursor
		} else {
			changed.Since[kind] = start
		}
	}
	return f.keep(ctx, changed)
}

func (f *forwarder) fetch(ctx context.Context) (events []*event.Event, cursor string, err error) {
	address, err := f.address(ctx, f.remote)
	if err != nil {
		return nil, "", err
	}
	query := url.Values{"history": {""}, "space": {f.remote}, "after": {f.Cursor}}
	if isClosed(f.caughtUp) {
		query.Set("wait", "2s") // not longer, so that a change of address or rules is soon heeded
	}
	for kind := range f.Since {
		query.Add("type", literally(kind))
	}
	ctx, cancel := f.Begin(secrets.With(ctx))
	defer cancel()
	client := backend.NewClient(f.Environment, []*url.URL{f.Remotes[f.remote]})
	reply, err := client.Do(ctx, backend.Request{Method: http.MethodGet, URL: backend.AddQuery(address, query.Encode())})
	if err == nil {
		err = reply.StatusFault()
	}
	if err != nil {
		return nil, "", err
	}
	cursor = reply.Header.Get(CursorHeader)
	err = json.Unmarshal(reply.Body, &events)
	if err != nil || cursor == "" || slices.Contains(events, nil) {
		return nil, "", reply.Fault("the URL is not that of a weft.events route")
	}
	return events, cursor, nil
}

// move is stored as a note. It holds only while the config has the URL that it moved from.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func withoutUser(u *url.URL) string {
	bare := *u
	bare.User = nil
	return bare.String()
}

// address returns where a space on another gateway is now.
func (m *Monitor) address(ctx context.Context, space string) (*url.URL, error) {
	configured := m.Remotes[space]
	var moved move
	note, err := m.store.Note(ctx, "address."+space)
	if err == nil && note != nil {
		err = json.Unmarshal(note, &moved)
	}
	if err != nil || moved.From != withoutUser(configured) {
		return configured, err
	}
	address, err := url.Parse(moved.To)
	if err == nil && backend.Origin(address) == backend.Origin(configured) {
		address.User = configured.User
	}
	return address, err
}

// assignmentURL is the type of the event that re-points a space.
const assignmentURL = "AS.AssignmentURL"

// checkMove returns what carries out an AS.AssignmentURL.
func (m *Monitor) checkMove(e *event.Event) (func(context.Context) error, *service.Fault) {
	space, _ := e.Field("space")
	text, _ := e.Field("url")
	configured := m.Remotes[space]
	switch to, err := url.Parse(text); {
	case configured == nil:
		return nil, fault.Input("data: space must name one that has a URL under events")
	case err != nil || !backend.IsWeb(to) || to.User != nil:
		return nil, fault.Input("data: url must start with http:// or https://, and hold no password")
	case backend.Origin(to) != backend.Origin(configured) && !m.Environment.Allow(to):
		return nil, fault.New(http.StatusForbidden, "data: the origin of url is neither the space's own nor under allow")
	}
	note, _ := json.Marshal(move{withoutUser(configured), text}) // strings cannot fail
	return func(ctx context.Context) error {
		if err := m.store.SetNote(ctx, "address."+space, note); err != nil {
			return fmt.Errorf("re-pointing %s: %w", space, err)
		}
		return nil
	}, nil
}
