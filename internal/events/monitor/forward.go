package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/retry"
)

// forwarder brings into one space the events that its rules name in a space on another
// gateway. It asks for them, so the other needs to know nothing of its subscribers.
type forwarder struct {
	*Monitor
	space, remote string
	status        atomic.Pointer[forwarding]
	*subscription
}

// forwarding is how a forwarder's last poll went.
type forwarding struct {
	// behindSince is zero once it has all that was waiting, and else when it last got any.
	behindSince time.Time
	failure     string
}

// longestHold is how long deadlines wait for a gateway that does not answer.
const longestHold = time.Minute

func (f *forwarder) isAwaited() bool {
	since := f.status.Load().behindSince
	return !since.IsZero() && time.Since(since) < longestHold
}

// subscription is stored as a note.
type subscription struct {
	Cursor string `json:"cursor"`
	// Since is when a rule first named each type. Earlier events are not wanted.
	Since map[string]time.Time `json:"since"`
}

func (f *forwarder) key() string { return "subscription." + f.space + "." + f.remote }

func (f *forwarder) poll(ctx context.Context) error {
	var status forwarding
	more, err := f.bring(ctx)
	if err != nil {
		status = forwarding{cmp.Or(f.status.Load().behindSince, time.Now()), err.Error()}
	} else if more {
		status.behindSince = time.Now()
	}
	if f.status.Store(&status); err == nil && len(f.Since) == 0 {
		return retry.Sleep(ctx, retryPause)
	}
	return err
}

func (f *forwarder) bring(ctx context.Context) (more bool, err error) {
	if err := f.subscribe(ctx); err != nil || len(f.Since) == 0 {
		return false, err
	}
	events, header, err := f.fetch(ctx)
	if err != nil {
		return false, err
	}
	var messages []nats.Message
	for _, e := range events {
		if since, wanted := f.Since[e.Type]; wanted && !e.Time.Before(since) {
			messages = appendMessages(messages, e, []destination{{f.stream(f.space), f.remote}})
		}
	}
	if _, err := f.node.broker.Append(ctx, messages); err != nil || header.Get(cursorHeader) == f.Cursor {
		return false, err
	}
	missed, _ := strconv.ParseUint(header.Get(missedHeader), 10, 63) // usually absent
	f.node.tally.add(f.space, dropped, missed, "up to that many left the stream of "+f.remote+" before they were fetched")
	return header.Get(truncatedHeader) != "", f.keep(ctx, subscription{header.Get(cursorHeader), f.Since})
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

func (f *forwarder) fetch(ctx context.Context) (events []*event.Event, header http.Header, err error) {
	address, err := f.address(ctx, f.remote)
	if err != nil {
		return nil, nil, err
	}
	query := url.Values{"history": {""}, "space": {f.remote}, "after": {f.Cursor}}
	if f.status.Load().behindSince.IsZero() {
		query.Set("wait", "2s") // not longer, so that a change of address or rules is soon heeded
	}
	for kind := range f.Since {
		query.Add("type", literally(kind))
	}
	ctx, cancel := f.Begin(ctx, request.State{})
	defer cancel()
	client := backend.NewClient(f.Environment, []*url.URL{f.Remotes[f.remote]})
	reply, err := client.Do(ctx, backend.Request{Method: http.MethodGet, URL: backend.AddQuery(address, query.Encode())})
	if err == nil {
		err = reply.StatusFault()
	}
	if err != nil {
		return nil, nil, err
	}
	err = json.Unmarshal(reply.Body, &events)
	if err != nil || reply.Header.Get(cursorHeader) == "" || slices.Contains(events, nil) {
		return nil, nil, reply.Fault("the URL is not that of a weft.events route")
	}
	return events, reply.Header, nil
}
