package monitor

import (
	"context"
	"maps"
	"sync"

	"github.com/weft/weft/internal/nats"
)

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
				m.follow(ctx, m.stream(space), nats.Reading{Subjects: q.subjects(), After: start[space]}, func(r nats.Record) {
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
