package monitor

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/broker"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/rules"
	"github.com/weft/weft/internal/spelling"
)

// Query picks stored events and verdicts. What is empty does not narrow it.
type Query struct {
	Space            string
	Events, Verdicts bool
	// Types picks among a space's own events, and leaves out those that were forwarded to it.
	Types   Patterns
	Outcome rules.Outcome
	Rule    string
	// After is nil for the latest.
	After Cursor
	Limit int
	// Wait is how long to wait if nothing comes after the cursor yet. It needs Space.
	Wait time.Duration
}

// Item is a stored event or verdict.
type Item struct {
	space string
	broker.Record
}

// IsVerdict reports whether the item's JSON is a verdict, and not a CloudEvent.
func (i Item) IsVerdict() bool { return strings.HasPrefix(i.Subject, verdictSubjects) }

// maxPage bounds the bytes that are read from one space for one reply.
const maxPage = 8 << 20

func (p *Plan) choose(space string) ([]string, error) {
	names := p.names()
	if space == "" {
		return names, nil
	} else if !slices.Contains(names, space) {
		return nil, fault.New(http.StatusNotFound, "there is no space %.80q here%s", space, spelling.Hint(space, slices.Values(names)))
	}
	return []string{space}, nil
}

// subjects lets NATS do most of the picking, and admits does the rest.
func (q Query) subjects() (all []string) {
	if q.Verdicts {
		all = append(all, verdictSubjects+cmp.Or(string(q.Outcome), "*")+"."+cmp.Or(token(q.Rule), "*"))
	}
	switch {
	case !q.Events:
	case len(q.Types) > 0 && !strings.ContainsAny(strings.Join(q.Types, ""), `*?[\`):
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(q.Types))) {
			all = append(all, eventSubjects+token(kind))
		}
	case len(q.Types) == 0 && q.Space != "":
		all = append(all, eventSubjects+"*", forwardedSubjects+"*")
	default:
		all = append(all, eventSubjects+"*")
	}
	return all
}

func (q Query) admits(r broker.Record) bool {
	return len(q.Types) == 0 || !strings.HasPrefix(r.Subject, eventSubjects) || q.Types.match(lastToken(r.Subject))
}

// Page returns items, oldest first, and the cursor of those that will follow them.
func (m *Monitor) Page(ctx context.Context, q Query) (items []Item, next Cursor, err error) {
	spaces, err := m.plan().choose(q.Space)
	if err != nil {
		return nil, nil, err
	}
	next, read := Cursor{}, q.following
	if q.After == nil {
		read = q.latest
	}
	for _, space := range spaces {
		found, end, err := read(ctx, m.stream(space))
		if err != nil {
			return nil, nil, unavailable(err)
		}
		items, next[space] = append(items, found...), end
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Stored, b.Stored) })
	if extra := len(items) - q.Limit; extra > 0 && q.After == nil {
		items = items[extra:]
	} else if extra > 0 {
		for _, left := range items[q.Limit:] {
			next[left.space] = q.After.in(left.space)
		}
		items = items[:q.Limit]
		for _, item := range items {
			next[item.space] = item.Position
		}
	}
	return items, next, nil
}

func (q Query) following(ctx context.Context, stream *broker.Stream) (items []Item, end broker.Position, err error) {
	end = q.After.in(stream.Space)
	size := 0
	take := func(r broker.Record) bool {
		if end = r.Position; q.admits(r) {
			items, size = append(items, Item{stream.Space, r}), size+len(r.Data)
		}
		return len(items) < q.Limit && size < maxPage && (!r.IsLast || len(items) == 0)
	}
	if err = stream.Read(ctx, broker.Reading{Subjects: q.subjects(), After: end}, take); err != nil || len(items) > 0 || q.Wait == 0 {
		return items, end, err
	}
	waiting, cancel := context.WithTimeout(ctx, q.Wait)
	defer cancel()
	if err = stream.Read(waiting, broker.Reading{Subjects: q.subjects(), After: end, Wait: true}, take); waiting.Err() != nil {
		err = nil
	}
	return items, end, err
}

// latest reads ever longer stretches back from the end, as a stream can only be read forwards.
func (q Query) latest(ctx context.Context, stream *broker.Stream) (items []Item, end broker.Position, err error) {
	contents, err := stream.Contents(ctx, "")
	size := 0
	for to, span := contents.Last.Sequence, uint64(2*q.Limit); err == nil && to >= max(1, contents.First) && len(items) < q.Limit && size < maxPage; span *= 4 {
		var stretch []Item
		room, after := q.Limit-len(items), to-min(to, span)
		err = stream.Read(ctx, broker.Reading{Subjects: q.subjects(), After: broker.Position{Sequence: after}}, func(r broker.Record) bool {
			if r.Sequence <= to && q.admits(r) {
				stretch, size = append(stretch, Item{stream.Space, r}), size+len(r.Data)
			}
			for len(stretch) > room || len(stretch) > 1 && size-len(stretch[0].Data) >= maxPage {
				size, stretch[0] = size-len(stretch[0].Data), Item{}
				stretch = stretch[1:]
			}
			return r.Sequence < to
		})
		items, to = append(stretch, items...), after
	}
	return items, contents.Last, err
}

// Subscribe finds where a subscription starts, and returns what runs it until its
// context ends or use fails. Each item comes with the cursor that follows it.
func (m *Monitor) Subscribe(ctx context.Context, q Query) (start Cursor, run func(ctx context.Context, use func(Item, Cursor) error), err error) {
	spaces, err := m.plan().choose(q.Space)
	start = Cursor{}
	for _, space := range spaces {
		contents, err := m.stream(space).Contents(ctx, "")
		if err != nil {
			return nil, nil, unavailable(err)
		}
		if start[space] = contents.Last; q.After != nil {
			start[space] = q.After.in(space)
		}
	}
	return start, func(ctx context.Context, use func(Item, Cursor) error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var (
			readers sync.WaitGroup
			mu      sync.Mutex
			cursor  = maps.Clone(start)
		)
		for _, space := range spaces {
			readers.Go(func() {
				m.follow(ctx, m.stream(space), broker.Reading{Subjects: q.subjects(), After: start[space]}, func(r broker.Record) {
					mu.Lock()
					defer mu.Unlock()
					if cursor[space] = r.Position; q.admits(r) && use(Item{space, r}, cursor) != nil {
						cancel()
					}
				})
			})
		}
		readers.Wait()
	}, err
}
