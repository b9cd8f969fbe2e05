package sql

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
)

const (
	// callSize is about the bytes that a call takes, apart from its arguments and its rows.
	callSize = 416
	// maxQueued bounds how far the scout gets ahead of the calls that have started.
	maxQueued = 1024
)

// call is one call of a view. Its outcome may be read once ended is closed.
type call struct {
	// id counts the calls of a run in the order that they were found.
	id        int
	level     *level
	arguments table.Row
	// turn is nil until the call has started.
	turn *fanout.Turn
	// needed is closed when the exact run has asked for it, and not just the scout.
	needed, ended chan struct{}

	table.Result
	degraded []string
	err      error
}

func (c *call) hasEnded() bool { return isClosed(c.ended) }
func (c *call) isNeeded() bool { return isClosed(c.needed) }

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// level is the calls of one view, which have a pace of their own.
type level struct {
	view  *view
	pace  *fanout.Pace
	known map[string]*call // by callKey
	// queue is the calls that have not started.
	queue   []*call
	running int
}

// scheduler makes each of a run's calls once, as many at a time as the policy allows.
type scheduler struct {
	ctx     context.Context
	workers sync.WaitGroup
	// changed is signalled when another pass of the scout may find more.
	changed chan struct{}

	mu     sync.Mutex
	levels []*level
	// These count the calls of all levels.
	created, needed, queued, running int
}

// levelOf returns a view's level, which it makes at first use. The caller holds the lock.
func (s *scheduler) levelOf(v *view) *level {
	for _, l := range s.levels {
		if l.view == v {
			return l
		}
	}
	l := &level{view: v, pace: fanout.NewPace(s.ctx), known: map[string]*call{}}
	s.levels = append(s.levels, l)
	return l
}

// callKey is equal for equal arguments, and for no others.
func callKey(arguments table.Row) []byte {
	var key []byte
	for column, argument := range arguments {
		if argument.IsNull() {
			continue
		}
		key = strconv.AppendInt(key, int64(column), 10)
		key = append(key, argument.Type...)
		key = strconv.AppendQuote(key, argument.Text)
	}
	return key
}

// find returns the call with these arguments. If there is none, it queues one, or returns
// nil if create is false. The caller holds the lock.
func (s *scheduler) find(v *view, arguments table.Row, create bool) (*call, error) {
	l := s.levelOf(v)
	key := callKey(arguments)
	if c := l.known[string(key)]; c != nil {
		return c, nil
	}
	if !create {
		return nil, nil
	}

	if err := request.From(s.ctx).Budget.Spend(callSize + 2*len(key) + 32*len(arguments)); err != nil {
		return nil, err
	}
	c := &call{id: s.created, level: l, arguments: arguments, needed: make(chan struct{}), ended: make(chan struct{})}
	l.known[string(key)] = c
	l.queue = append(l.queue, c)
	s.created++
	s.queued++
	return c, nil
}

// need returns a call that the exact run cannot go on without. It goes before the others.
func (s *scheduler) need(v *view, arguments table.Row) (*call, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.find(v, arguments, true)
	if err != nil || c.isNeeded() {
		return c, err
	}
	close(c.needed)
	s.needed++
	if c.turn != nil {
		c.turn.Lead()
		return c, nil
	}
	c.level.moveToFront(c)
	s.dispatch()
	return c, nil
}

// moveToFront makes a queued call the next of its level, and keeps the order of the others.
func (l *level) moveToFront(c *call) {
	copy(l.queue[1:], l.queue[:slices.Index(l.queue, c)])
	l.queue[0] = c
}

// prefetch queues a call that the exact run is expected to need, unless it is held
// back. It returns the call, or nil, and whether there is room for more.
func (s *scheduler) prefetch(v *view, arguments table.Row, held, mayEndEarly bool) (c *call, room bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A statement that may end early wastes calls, but only in proportion to those it uses.
	tooFarAhead := mayEndEarly && s.created >= 8+3*s.needed
	room = s.queued < maxQueued && !tooFarAhead
	c, err = s.find(v, arguments, room && !held)
	s.dispatch()
	return c, room, err
}

// backlog returns how many calls are waiting to start.
func (s *scheduler) backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queued
}

// dispatch starts what there is room for. The caller holds the lock.
func (s *scheduler) dispatch() {
	for s.ctx.Err() == nil {
		c := s.next()
		if c == nil {
			return
		}
		s.start(c)
	}
}

// next picks, from the levels that have room, a needed call, or else the oldest. It may return nil.
func (s *scheduler) next() *call {
	var oldest *call
	for _, l := range s.levels {
		if len(l.queue) == 0 {
			continue
		}
		c := l.queue[0]
		hasRoom := l.running < l.pace.Width() && s.running < l.pace.Ceiling()
		// Under an adaptive pace, the others may only be waiting at a window, which a needed call passes.
		if c.isNeeded() && (hasRoom || l.pace.IsAdaptive()) {
			return c
		}
		if hasRoom && (oldest == nil || c.id < oldest.id) {
			oldest = c
		}
	}
	return oldest
}

// start runs the call at the head of its level's queue.
func (s *scheduler) start(c *call) {
	l := c.level
	ctx, turn := l.pace.Govern(s.ctx)
	c.turn = turn
	if c.isNeeded() {
		turn.Lead()
	}
	l.queue = l.queue[1:]
	l.running++
	s.running++
	s.queued--
	s.workers.Go(func() {
		c.err = c.invoke(ctx)
		s.finish(c)
	})
}

// invoke calls the view's service, and keeps its reply as rows.
func (c *call) invoke(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	ctx, err = request.Descend(ctx)
	if err != nil {
		return err
	}
	// Only the rows are kept, so the reply's share of the memory limit is given back.
	scratch, release := request.Scratch(ctx)
	defer release()
	budget := request.From(scratch).Budget

	v := c.level.view
	message, err := v.Request(c.arguments, budget.XML())
	if err != nil {
		return err
	}
	reply, err := v.service.Call(scratch, message)
	if err != nil {
		return err
	}
	c.Result, err = v.Read(reply.Contents, budget)
	if err != nil {
		f := fault.From(err)
		f.Service = v.name
		return f
	}

	release() // first, or the rows would count twice
	c.degraded = reply.Degraded
	return request.From(ctx).Budget.Spend(c.Size)
}

// finish publishes a call's outcome, and gives its place to the next.
func (s *scheduler) finish(c *call) {
	close(c.ended)
	s.mu.Lock()
	defer s.mu.Unlock()
	c.level.running--
	s.running--
	c.level.pace.Finished()
	s.dispatch()
	s.wakeScout()
}

// wakeScout never waits. One signal is enough for any number of changes.
func (s *scheduler) wakeScout() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
