package xpath

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Cache keeps lists of nodes, totals and indexes from one evaluation to the next, so that
// the rounds of a loop do not each search the whole document. Any number of goroutines
// may share one, over any documents and frames: an answer is used only for the nodes and
// the values of variables that it came from.
//
// What it keeps is charged to a meter. It never holds more than the meter has left, and
// without it an expression has the same value, only later.
type Cache struct {
	budget budget // nil if there is no limit
	// few is the least work that is worth saving, and the shortest list that is worth
	// an index. It is a field so that tests can lower it.
	few int

	// histories is copied when a site is added. Most steps are cheap and have no history,
	// and they find that out without the lock.
	histories atomic.Pointer[map[*site]*history]
	charged   atomic.Int64

	mu     sync.Mutex      // guards the fields below, and every history
	lists  map[*Node]*list // by the address of their last node
	closed bool
}

// defaultFew is about where a look in the cache becomes cheaper than a walk.
const defaultFew = 32

// budget is a meter that can tell how much it has left, and take memory back.
type budget interface {
	xmltree.Meter
	Refund(bytes int)
	MemoryLeft() int64
}

// What things are charged at, in bytes. An entry of a map counts double, for its spare room.
const (
	nodeSize   = int(unsafe.Sizeof(Node{}))
	costSize   = 2 * int(unsafe.Sizeof(questionKey{})+unsafe.Sizeof(0))
	answerSize = costSize + int(unsafe.Sizeof(answer{}))
)

// history is what is known about one site.
type history struct {
	// costs hold how much work each open question has cost so far.
	costs   map[questionKey]int
	answers map[questionKey]*answer
}

// claimed marks the cost of a question that one evaluation has set out to answer.
// If that fails, the mark stays, and no other tries again.
const claimed = -1

// NewCache returns an empty cache, which charges what it keeps to meter if that is
// a request's budget. The caller must close it.
func NewCache(meter xmltree.Meter) *Cache {
	b, _ := meter.(budget)
	return &Cache{budget: b, few: defaultFew}
}

// Close drops what the cache holds, and refunds it. The cache keeps nothing after that.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.lists = nil
	c.histories.Store(nil)
	if charged := c.charged.Swap(0); charged > 0 && c.budget != nil {
		c.budget.Refund(int(charged))
	}
}

// giveWay closes the cache once the request runs short, so that it is not why a request fails.
func (c *Cache) giveWay() {
	if c.charged.Load() > 0 && !c.hasRoomFor(0) {
		c.Close()
	}
}

// hasRoomFor reports whether, with that much more, the cache would hold no more than it leaves free.
func (c *Cache) hasRoomFor(bytes int) bool {
	return c.budget == nil || c.charged.Load()+2*int64(bytes) <= c.budget.MemoryLeft()
}

// charge reports whether that much more may be kept. The caller holds the lock.
func (c *Cache) charge(bytes int) bool {
	if c.closed || !c.hasRoomFor(bytes) {
		return false
	}
	if c.budget != nil && c.budget.Spend(bytes) != nil {
		c.budget.Refund(bytes) // a budget counts even what it refuses
		return false
	}
	c.charged.Add(int64(bytes))
	return true
}

// history returns nil for a site that has not been costly. The cache may be nil.
func (c *Cache) history(s *site) *history {
	if c == nil {
		return nil
	}
	if histories := c.histories.Load(); histories != nil {
		return (*histories)[s]
	}
	return nil
}

// addHistory needs the caller to hold the lock.
func (c *Cache) addHistory(s *site) *history {
	h := &history{costs: map[questionKey]int{}, answers: map[questionKey]*answer{}}
	histories := map[*site]*history{s: h}
	if old := c.histories.Load(); old != nil {
		maps.Copy(histories, *old)
	}
	c.histories.Store(&histories)
	return h
}

// credit adds to a question's cost the work that was done for want of its answer.
func (c *Cache) credit(q question, work int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	h := c.history(q.site)
	if h == nil {
		h = c.addHistory(q.site)
	}
	paid, isOpen := h.costs[q.key]
	if paid == claimed {
		return
	}
	// Some sites never ask the same twice. The more open questions one has, the costlier
	// another must be to count, so that they do not pile up.
	if isOpen || work >= len(h.costs) && c.charge(costSize) {
		h.costs[q.key] = paid + work
	}
}

// find returns the answer to q, if there is one. Otherwise it reports whether the caller
// should make one, which is when q has cost at least its price.
func (c *Cache) find(e *evaluation, q question, price int) (known *answer, isDue bool) {
	h := c.history(q.site)
	if h == nil {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known = h.answers[q.key]; known != nil {
		if !e.isSame(known.question, q) {
			return nil, false
		}
		// Lists that are equal take long to compare, and the next is likely to be q's very own.
		known.question = q
		return known, false
	}
	if h.costs[q.key] < price {
		return nil, false
	}
	h.costs[q.key] = claimed
	return nil, true
}

// store keeps an answer, if there is room.
func (c *Cache) store(q question, a *answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.history(q.site)
	size := answerSize + a.size + c.sizeOf(a.value) + c.sizeOf(q.input)
	for _, value := range q.given {
		size += c.sizeOf(value)
	}
	if h == nil || !c.charge(size) {
		return
	}

	if nodes, is := a.value.(NodeSet); is && c.listOfLocked(nodes) == nil {
		a.value = c.addList(slices.Clone(nodes))
	}
	for key, nodes := range a.index {
		if len(nodes) >= c.few {
			a.index[key] = c.addList(nodes)
		}
	}
	a.question = q
	h.answers[q.key] = a
	delete(h.costs, q.key)
}

// sizeOf returns what it would add to the cache to keep a value. The caller holds the lock.
func (c *Cache) sizeOf(value Value) int {
	switch value := value.(type) {
	case String:
		return len(value)
	case NodeSet:
		if c.listOfLocked(value) == nil {
			return len(value) * nodeSize
		}
	}
	return 0
}
