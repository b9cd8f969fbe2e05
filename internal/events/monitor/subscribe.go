package monitor

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

// subscriber is one client of server-sent events.
type subscriber struct {
	*Monitor
	query Query
	start Cursor
	// readers are by space. One that has no stream yet has none.
	readers map[string]*nats.Reader
}

// Subscribe finds where a subscription starts, and returns what runs it until its
// context ends or use fails. Each item comes with the cursor that follows it.
//
// There are two steps so that a front can report an error before it has begun its reply.
// The first takes a consumer in each space, so the front must call run, which frees them.
func (m *Monitor) Subscribe(ctx context.Context, q Query) (
	start Cursor, run func(ctx context.Context, use func(Item, Cursor) error), err error,
) {
	spaces, err := m.plan().selectSpaces(q.Space)
	if err != nil {
		return nil, nil, err
	}
	s := &subscriber{Monitor: m, query: q, start: Cursor{}, readers: map[string]*nats.Reader{}}
	for _, space := range spaces {
		err := s.open(ctx, space)
		if err == nil {
			continue
		}
		for _, reader := range s.readers {
			reader.Close()
		}
		if errors.Is(err, nats.ErrNoConsumer) {
			const text = "the space %s has as many subscribers as NATS allows, so ask for a list instead: %v"
			return nil, nil, fault.New(http.StatusServiceUnavailable, text, space, err)
		}
		return nil, nil, unavailable(space, err)
	}
	return s.start, s.deliver, nil
}

// open finds the start in one space, and takes its consumer.
func (s *subscriber) open(ctx context.Context, space string) error {
	s.start[space] = s.query.After.in(space)
	contents, err := s.contents(ctx, space, "")
	if errors.Is(err, errNotMade) || (nats.IsUnusable(err) && s.query.Space == "") {
		return nil
	}
	if err != nil {
		return err
	}
	if s.query.After == nil {
		s.start[space] = contents.Last
	}

	stream := s.stream(space)
	if s.plan().spaces[space] != nil {
		stream.ReserveJobs(ctx, actionSubject)
	}
	reader, err := stream.Open(ctx, nats.Reading{Subjects: s.query.subjects(), After: s.start[space], Wait: true})
	if err != nil {
		return err
	}
	s.readers[space] = reader
	return nil
}

// deliver follows all the spaces at once, and calls use for one item at a time.
func (s *subscriber) deliver(ctx context.Context, use func(Item, Cursor) error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	cursor := maps.Clone(s.start)
	take := func(item Item) {
		mu.Lock()
		defer mu.Unlock()
		cursor[item.space] = item.Position
		if !s.query.matches(item.Record) {
			return
		}
		if err := use(item, cursor); err != nil {
			cancel()
		}
	}

	var following sync.WaitGroup
	for space := range s.start {
		following.Go(func() {
			defer cancel()
			defer fault.Recover(new(error)) // which ends the subscription, and the client resumes it
			s.followSpace(ctx, space, take)
		})
	}
	following.Wait()
}

// followSpace reads with the consumer that open took, and goes on without it after a failure.
func (s *subscriber) followSpace(ctx context.Context, space string, take func(Item)) {
	reading := nats.Reading{Subjects: s.query.subjects(), After: s.start[space]}
	use := func(r nats.Record) {
		reading.After = r.Position
		take(Item{space: space, Record: r})
	}
	if reader := s.readers[space]; reader != nil {
		_ = reader.Read(ctx, func(r nats.Record) bool { // follow meets and reports a failure that lasts
			use(r)
			return ctx.Err() == nil
		})
		reader.Close()
	} else {
		s.awaitStream(ctx, space)
	}
	s.follow(ctx, s.stream(space), reading, use)
}

// awaitStream returns once a space has a stream that can be read, or ctx ends.
func (s *subscriber) awaitStream(ctx context.Context, space string) {
	pause := retryPause
	for retry.Sleep(ctx, pause) == nil {
		_, err := s.contents(ctx, space, "")
		if err == nil {
			return
		}
		if !errors.Is(err, errNotMade) {
			pause = time.Second
		}
	}
}
