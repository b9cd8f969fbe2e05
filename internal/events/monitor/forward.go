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
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/retry"
)

// longestHold is how long deadlines wait for a gateway that does not answer.
const longestHold = time.Minute

// forwarder brings into one space the events that its rules name in a space on another
// gateway. It asks for them, so the other needs to know nothing of its subscribers.
type forwarder struct {
	*Monitor
	space, remote string
	status        atomic.Pointer[pollStatus]
	// subscription is nil until it has been read from the store.
	subscription *subscription
}

type forwarderKey struct{ space, remote string }

// pollStatus is how a forwarder's last poll went.
type pollStatus struct {
	// behindSince is zero once it has all that was waiting, and else when it last got any.
	behindSince time.Time
	// caughtUp is when it last stopped being behind.
	caughtUp time.Time
	failure  string
}

// subscription is what a forwarder wants, and how far it has come. It is stored as a note,
// so that another gateway can go on from there.
type subscription struct {
	Cursor string `json:"cursor"`
	// Since is when a rule first named each type. Earlier events are not wanted.
	Since map[string]time.Time `json:"since"`
}

// newForwarder returns one that counts as behind until a poll shows otherwise.
func newForwarder(m *Monitor, space, remote string) *forwarder {
	f := &forwarder{Monitor: m, space: space, remote: remote}
	f.status.Store(&pollStatus{behindSince: time.Now()})
	return f
}

// isAwaited reports whether the space's time should stand still for this forwarder.
func (f *forwarder) isAwaited() bool {
	since := f.status.Load().behindSince
	return !since.IsZero() && time.Since(since) < longestHold
}

// isGivenUp reports whether the forwarder has been behind for longer than time stands still.
func (f *forwarder) isGivenUp() bool {
	since := f.status.Load().behindSince
	return !since.IsZero() && time.Since(since) >= longestHold
}

// poll forwards one page of events, and notes how that went.
func (f *forwarder) poll(ctx context.Context) error {
	more, err := f.forwardPage(ctx)
	before := f.status.Load()
	if err != nil {
		f.status.Store(&pollStatus{behindSince: cmp.Or(before.behindSince, time.Now()), failure: err.Error()})
		return err
	}

	switch {
	case more:
		f.status.Store(&pollStatus{behindSince: time.Now()})
	case !before.behindSince.IsZero():
		f.status.Store(&pollStatus{caughtUp: time.Now()})
	}
	if len(f.subscription.Since) == 0 {
		// Nothing was asked for, so there was no long poll to set the pace.
		return retry.Sleep(ctx, retryPause)
	}
	return nil
}

// forwardPage stores the next events, and then the cursor. After a crash between the two,
// the events are fetched again, and the stream ignores them as repeats.
func (f *forwarder) forwardPage(ctx context.Context) (more bool, err error) {
	if err := f.updateSubscription(ctx); err != nil {
		return false, err
	}
	if len(f.subscription.Since) == 0 {
		return false, nil
	}
	events, header, err := f.fetch(ctx)
	if err != nil {
		return false, err
	}
	if _, err := f.node.broker.Append(ctx, f.messagesFor(events)); err != nil {
		return false, err
	}

	cursor := header.Get(cursorHeader)
	if cursor == f.subscription.Cursor {
		return false, nil
	}
	f.noteMissed(header, events)
	more = header.Get(truncatedHeader) != ""
	return more, f.saveSubscription(ctx, subscription{Cursor: cursor, Since: f.subscription.Since})
}

// noteMissed counts the messages that the other gateway has let go unfetched, and tells the evaluator of the gap.
func (f *forwarder) noteMissed(header http.Header, following []*event.Event) {
	missed, _ := strconv.ParseUint(header.Get(missedHeader), 10, 63) // usually absent
	if missed == 0 {
		return
	}
	reason := "left the stream of " + f.remote + " before they were fetched"
	f.node.stats.addProblem(f.space, dropped, missed, "up to that many "+reason)

	cursor, _ := parseCursor(f.subscription.Cursor) // without one, the gap has no start
	gap := rules.Gap{
		From:   time.Unix(0, cursor.in(f.remote).Stored).Add(-f.Lateness).UTC(),
		To:     time.Now().UTC(),
		Types:  slices.Sorted(maps.Keys(f.subscription.Since)),
		Reason: "they " + reason,
	}
	if len(following) > 0 && following[0].Time.After(gap.From) {
		gap.To = following[0].Time.UTC()
	}
	f.node.outbox.withLane(f.stream(f.space), func(l *lane) {
		l.progress.lose(gap)
		l.askForMark()
	})
}

// messagesFor returns the messages that store those of the events which are wanted.
func (f *forwarder) messagesFor(events []*event.Event) []nats.Message {
	to := destination{stream: f.stream(f.space), space: f.remote}
	var messages []nats.Message
	for _, e := range events {
		since, wanted := f.subscription.Since[e.Type]
		if wanted && !e.Time.Before(since) {
			messages = append(messages, to.message(e))
		}
	}
	return messages
}

func (f *forwarder) noteKey() string { return "subscription." + f.space + "." + f.remote }

// saveSubscription stores a subscription, and uses it only once that has succeeded.
func (f *forwarder) saveSubscription(ctx context.Context, s subscription) error {
	note, _ := json.Marshal(s) // its times are in range
	if err := f.store.SetNote(ctx, f.noteKey(), note); err != nil {
		return err
	}
	f.subscription = &s
	return nil
}

// updateSubscription brings the subscription in line with the rules.
func (f *forwarder) updateSubscription(ctx context.Context) error {
	if f.subscription == nil {
		stored, err := readNote[subscription](ctx, f.store, f.noteKey())
		if err != nil {
			return err
		}
		f.subscription = &stored
	}

	plan := f.plan()
	kinds := plan.subscribed(f.space, f.remote)
	old := f.subscription
	if slices.Equal(kinds, slices.Sorted(maps.Keys(old.Since))) {
		return nil
	}

	// If any type stays, so does the cursor, or events of that type could be missed.
	start := plan.loaded.Add(-f.Lateness).UTC()
	changed := subscription{Cursor: start.Format(time.RFC3339Nano), Since: map[string]time.Time{}}
	for _, kind := range kinds {
		if since, had := old.Since[kind]; had {
			changed.Since[kind] = since
			changed.Cursor = old.Cursor
		} else {
			changed.Since[kind] = start
		}
	}
	return f.saveSubscription(ctx, changed)
}

// fetch asks the other gateway's weft.events route for what follows the cursor.
func (f *forwarder) fetch(ctx context.Context) (events []*event.Event, header http.Header, err error) {
	address, err := f.address(ctx, f.remote)
	if err != nil {
		return nil, nil, err
	}
	address = backend.AddQuery(address, f.query().Encode())

	ctx, cancel := f.Begin(ctx, request.State{})
	defer cancel()
	client := backend.NewClient(f.Environment, []*url.URL{f.Remotes[f.remote]})
	reply, err := client.Do(ctx, backend.Request{Method: http.MethodGet, URL: address})
	if err != nil {
		return nil, nil, err
	}
	if err := reply.StatusFault(); err != nil {
		return nil, nil, err
	}

	err = json.Unmarshal(reply.Body, &events)
	if err != nil || reply.Header.Get(cursorHeader) == "" || slices.Contains(events, nil) {
		return nil, nil, reply.Fault("the URL is not that of a weft.events route")
	}
	return events, reply.Header, nil
}

// query asks for the subscribed types after the cursor, in the terms of weft.events.
func (f *forwarder) query() url.Values {
	query := url.Values{"history": {""}, "space": {f.remote}, "after": {f.subscription.Cursor}}
	// While it is behind, time stands still, so it must learn at once that there is no more.
	if f.status.Load().behindSince.IsZero() {
		query.Set("wait", "2s") // not longer, so that a change of address or rules is soon heeded
	}
	for kind := range f.subscription.Since {
		query.Add("type", escapePattern(kind))
	}
	return query
}

// readNote decodes the note with a key. It returns the zero value if there is none.
func readNote[T any](ctx context.Context, store *nats.Store, key string) (value T, err error) {
	note, err := store.Note(ctx, key)
	if err != nil || note == nil {
		return value, err
	}
	err = json.Unmarshal(note, &value)
	return value, err
}
