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

// call is one call of a view. Its outcome may be read once ended is closed.
type call struct {
	id        int
	level     *level
	arguments table.Row
	started   bool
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
	view    *view
	pace    *fanout.Pace
	known   map[string]*call
	queue   []*call
	running int
}

// calls makes each of a run's calls once, as many at a time as the policy allows.
type calls struct {
	ctx     context.Context
	workers sync.WaitGroup
	// changed is signalled when another pass of the scout may find more.
	changed chan struct{}

	mu                            sync.Mutex
	levels                        []*level
	made, needed, queued, running int
}

const callSize = 416

// find returns the call with these arguments, and nil if there is none and create is false.
// The caller holds the lock.
func (cs *calls) find(v *view, arguments table.Row, create bool) (*call, error) {
	i := slices.IndexFunc(cs.levels, func(l *level) bool { return l.view == v })
	if i < 0 {
		i, cs.levels = len(cs.levels), append(cs.levels, &level{view: v, pace: fanout.NewPace(cs.ctx), known: map[string]*call{}})
	}
	var key []byte
	for column, argument := range arguments {
		if !argument.IsNull() {
			key = strconv.AppendQuote(append(strconv.AppendInt(key, int64(column), 10), argument.Type...), argument.Text)
		}
	}
	l := cs.levels[i]
	if c := l.known[string(key)]; c != nil || !create {
		return c, nil
	}
	if err := request.From(cs.ctx).Budget.Spend(callSize + 2*len(key) + 32*len(arguments)); err != nil {
		return nil, err
	}
	c := &call{id: cs.made, level: l, arguments: arguments, needed: make(chan struct{}), ended: make(chan struct{})}
	l.known[string(key)], l.queue = c, append(l.queue, c)
	cs.made, cs.queued = cs.made+1, cs.queued+1
	return c, nil
}

// need returns a call that the exact run cannot go on without. It goes before the others.
func (cs *calls) need(v *view, arguments table.Row) (*call, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, err := cs.find(v, arguments, true)
	if err != nil || c.isNeeded() {
		return c, err
	}
	close(c.needed)
	cs.needed++
	if queue := c.level.queue; !c.started {
		copy(queue[1:], queue[:slices.Index(queue, c)])
		queue[0] = c
		cs.dispatch()
	}
	return c, nil
}

// foresee queues a call that the exact run is expected to need, unless it is held
// back. It returns the call, or nil, and whether there is room for more.
func (cs *calls) foresee(v *view, arguments table.Row, held, limited bool) (c *call, room bool, err error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	// A statement that may end early wastes calls, but only in proportion to those it uses.
	room = cs.queued < maxQueued && (!limited || cs.made < 8+3*cs.needed)
	c, err = cs.find(v, arguments, room && !held)
	cs.dispatch()
	return c, room, err
}

const maxQueued = 1024

// backlog returns how many calls are waiting to start.
func (cs *calls) backlog() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.queued
}

// dispatch starts what there is room for. The caller holds the lock.
func (cs *calls) dispatch() {
	for cs.ctx.Err() == nil {
		var next *call
		for _, l := range cs.levels {
			if len(l.queue) == 0 || cs.running >= l.pace.Ceiling() {
				continue
			}
			c := l.queue[0]
			if c.isNeeded() && (l.running < l.pace.Width() || l.pace.IsAdaptive()) {
				next = c
				break
			}
			if l.running < l.pace.Width() && (next == nil || c.id < next.id) {
				next = c
			}
		}
		if next == nil {
			return
		}
		l, ctx := next.level, next.level.pace.GovernAhead(cs.ctx, next.needed)
		next.started, l.queue = true, l.queue[1:]
		l.running, cs.running, cs.queued = l.running+1, cs.running+1, cs.queued-1
		cs.workers.Go(func() {
			next.err = next.make(ctx)
			cs.finish(next)
		})
	}
}

func (c *call) make(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	if ctx, err = request.Descend(ctx); err != nil {
		return err
	}
	// Only the rows are kept, so the reply's share of the memory limit is given back.
	scratch, release := request.Scratch(ctx)
	defer release()
	v, budget := c.level.view, request.From(scratch).Budget
	message, err := v.Request(c.arguments, budget.XML())
	if err != nil {
		return err
	}
	reply, err := v.service.Call(scratch, message)
	if err != nil {
		return err
	}
	if c.Result, err = v.Read(reply.Contents, budget); err != nil {
		f := fault.From(err)
		f.Service = v.name
		return f
	}
	release()
	c.degraded = reply.Degraded
	return request.From(ctx).Budget.Spend(c.Size)
}

func (cs *calls) finish(c *call) {
	close(c.ended)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.level.running, cs.running = c.level.running-1, cs.running-1
	c.level.pace.Finished()
	cs.dispatch()
	cs.signal()
}

func (cs *calls) signal() {
	select {
	case cs.changed <- struct{}{}:
	default:
	}
}
