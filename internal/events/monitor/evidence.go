package monitor

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
)

const (
	// searchTime bounds the search for witnesses. A stream has no index by id, so it is read backwards.
	searchTime = 5 * time.Second
	// rivalRange is how many messages are searched for other events that have a posted witness's id.
	rivalRange = 20_000
)

// VerdictName tells a stored verdict from all others.
type VerdictName struct {
	Space, Rule, ID string
	Outcome         rules.Outcome
}

// Evidence is what a verdict rests on.
type Evidence struct {
	// Rule is its text as it is now, or "" if it has gone.
	Rule string
	// Events are in the order of their times. They are all that have a witness's id, which two sources may share.
	Events []*event.Event
	// Missing are the ids of the witnesses that have left the stream, or are too far back in it.
	Missing []string
}

// Evidence finds a verdict's rule and witnesses.
func (m *Monitor) Evidence(ctx context.Context, name VerdictName) (Evidence, error) {
	plan := m.plan()
	if !slices.Contains(plan.localSpaces(), name.Space) {
		return Evidence{}, fault.New(http.StatusNotFound, "there is no space %.80q here", name.Space)
	}
	verdict, err := m.findVerdict(ctx, name)
	if err != nil {
		return Evidence{}, err
	}
	var found Evidence
	if space := plan.spaces[name.Space]; space != nil {
		found.Rule = space.RuleText(name.Rule)
	}
	var ids []string
	for _, id := range gjson.GetBytes(verdict.Data, "witnesses").Array() {
		ids = append(ids, id.Str)
	}
	if err := found.search(ctx, m.stream(name.Space), verdict.Sequence, ids); err != nil {
		return Evidence{}, unavailable(name.Space, err)
	}
	return found, nil
}

func (m *Monitor) findVerdict(ctx context.Context, name VerdictName) (verdict nats.Record, err error) {
	if !slices.Contains(rules.Outcomes, name.Outcome) {
		return verdict, fault.Input("the verdict must be one of %v", rules.Outcomes)
	}
	contents, err := m.contents(ctx, name.Space, "")
	if err != nil {
		return verdict, unavailable(name.Space, err)
	}
	take := func(r nats.Record) {
		if r.ID == name.ID {
			verdict = r
		}
	}
	subjects := Query{Verdicts: true, Outcome: name.Outcome, Rule: name.Rule}.subjects()
	isFound := func(uint64) bool { return verdict.Data != nil }
	if err := readBack(ctx, m.stream(name.Space), subjects, contents.Last.Sequence, take, isFound); err != nil {
		return verdict, unavailable(name.Space, err)
	}
	if verdict.Data == nil {
		return verdict, fault.New(http.StatusNotFound, "the verdict is no longer stored")
	}
	return verdict, nil
}

// search looks for events by their ids, from a message of the stream backwards.
func (e *Evidence) search(ctx context.Context, stream *nats.Stream, from uint64, ids []string) error {
	e.Missing = slices.Clone(ids)
	mayHaveRivals := false
	take := func(r nats.Record) {
		if !slices.Contains(ids, gjson.GetBytes(r.Data, "id").Str) {
			return
		}
		witness, err := event.Parse(string(r.Data))
		if err != nil {
			return // and so it is missing
		}
		e.Events = append(e.Events, witness)
		e.Missing = slices.DeleteFunc(e.Missing, func(id string) bool { return id == witness.ID })
		mayHaveRivals = mayHaveRivals || ServiceOf(witness) == ""
	}
	isDone := func(read uint64) bool { return len(e.Missing) == 0 && (!mayHaveRivals || read >= rivalRange) }

	searching, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	err := readBack(searching, stream, []string{eventSubjects + "*", forwardedSubjects + "*"}, from, take, isDone)
	slices.SortStableFunc(e.Events, func(a, b *event.Event) int { return a.Time.Compare(b.Time) })
	if searching.Err() != nil {
		return ctx.Err()
	}
	return err
}

// ServiceOf returns the service whose call has made an event, or "" for one that was posted.
func ServiceOf(e *event.Event) string {
	at := strings.LastIndexByte(e.Source, '@')
	if at < 0 || !strings.HasPrefix(e.ID, e.Source[at+1:]+"-") {
		return ""
	}
	return e.Source[:at]
}

// readBack reads a stream backwards from a message. After each stretch, it tells isDone how far back it has come.
func readBack(ctx context.Context, stream *nats.Stream, subjects []string, from uint64, take func(nats.Record), isDone func(read uint64) bool) error {
	back := backwardReader{stream: stream, subjects: subjects, last: from, length: 256}
	for back.last > 0 && !isDone(from-back.last) {
		if err := back.readStretch(ctx, take); err != nil {
			return err
		}
	}
	return nil
}
