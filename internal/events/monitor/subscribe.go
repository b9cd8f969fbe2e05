package monitor

import (
	"context"
	"maps"
	"sync"

	"github.com/weft/weft/internal/nats"
)

// Subscribe finds where a subscription starts, and returns what runs it until its
// context ends or use fails. Each item comes with the cursor that follows it.
//
// There are two steps so that a front can report an error before it has begun its reply.
func (m *Monitor) Subscribe(ctx context.Context, q Query) (
	start Cursor, run func(ctx context.Context, use func(Item, Cursor) error), err error,
) {
	spaces, err := m.plan().selectSpaces(q.Space)
	if err != nil {
		return nil, nil, err
	}
	start = Cursor{}
	for _, space := range spaces {
		// Asked for even with a cursor, so that a client learns now if NATS is down.
		contents, err := m.stream(space).Contents(ctx, "")
		if err != nil {
			return nil, nil, unavailable(err)
		}
		if q.After == nil {
			start[space] = contents.Last
		} else {
			start[space] = q.After.in(space)
		}
	}
	run = func(ctx context.Context, use func(Item, Cursor) error) {
		m.deliver(ctx, q, start, use)
	}
	return start, run, nil
}

// deliver follows all the spaces of a cursor at once, and calls use for one item at a time.
func (m *Monitor) deliver(ctx context.Context, q Query, start Cursor, use func(Item, Cursor) error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	cursor := maps.Clone(start)
	take := func(item Item) {
		mu.Lock()
		defer mu.Unlock()
		cursor[item.space] = item.Position
		if !q.matches(item.Record) {
			return
		}
		if err := use(item, cursor); err != nil {
			cancel()
		}
	}

	var readers sync.WaitGroup
	for space, position := range start {
		reading := nats.Reading{Subjects: q.subjects(), After: position}
		readers.Go(func() {
			m.follow(ctx, m.stream(space), reading, func(r nats.Record) {
				take(Item{space: space, Record: r})
			})
		})
	}
	readers.Wait()
}
