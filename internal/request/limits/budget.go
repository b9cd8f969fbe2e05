package limits

import (
	"sync/atomic"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Budget is what one request has used. It is an [xmltree.Meter], and is safe for
// concurrent use.
type Budget struct {
	Limits
	// total is shared by a request's budget and all its scratch budgets.
	total *usage

	// These are set in a scratch budget only. outer is the budget that it was made
	// from, and charged is the memory that has been spent through it.
	outer   *Budget
	charged atomic.Int64
}

type usage struct {
	memory       Account
	backendCalls atomic.Int64
	serviceCalls atomic.Int64
	pool         *xmltree.Pool
}

// NewBudget returns a budget of which nothing is used. The caller must call its Close.
func NewBudget(l Limits) *Budget {
	return &Budget{Limits: l.OrDefault(), total: &usage{memory: Account{ledger: l.TotalMemory}}}
}

// StopWaitingAt has the request wait for total_memory only until a channel is closed. It must
// be called before anything is spent.
func (b *Budget) StopWaitingAt(ended <-chan struct{}) { b.total.memory.ended = ended }

// MemoryWaits returns how often the request has had to wait for total_memory.
func (b *Budget) MemoryWaits() int { return int(b.total.memory.waits.Load()) }

// Owner tells requests apart. It is the same for a budget and all its scratch budgets.
type Owner struct{ total *usage }

// Owner returns that of the budget's request.
func (b *Budget) Owner() Owner { return Owner{b.total} }

// Close gives the request's memory back to the gateway, unless something has retained it.
func (b *Budget) Close() { b.total.memory.Close() }

// Retain keeps the request's memory in the gateway's total until release is called, even
// after Close. It is for work that outlasts the request and holds its messages.
func (b *Budget) Retain() (release func()) {
	b.total.memory.others.Add(1)
	return b.total.memory.Close
}

// Spend charges memory that is about to be taken. The charge stands even if it is refused.
func (b *Budget) Spend(bytes int) error {
	used := b.charge(int64(bytes))
	if used > b.Memory {
		return b.OutOfMemory()
	}
	return b.total.memory.cover(used)
}

// Refund takes back a charge for memory that has been let go.
func (b *Budget) Refund(bytes int) { b.total.memory.trim(b.charge(-int64(bytes))) }

// charge adds to b and to each budget around it, and returns the request's total.
func (b *Budget) charge(bytes int64) int64 {
	for scratch := b; scratch.outer != nil; scratch = scratch.outer {
		scratch.charged.Add(bytes)
	}
	return b.total.memory.used.Add(bytes)
}

// Scratch returns a budget that draws on b, and remembers how much memory it has drawn.
func (b *Budget) Scratch() *Budget {
	return &Budget{Limits: b.Limits, total: b.total, outer: b}
}

// RefundAll takes back all the memory that has been spent through a scratch budget.
func (b *Budget) RefundAll() {
	charged := b.charged.Swap(0)
	b.outer.Refund(int(charged))
}

// MemoryLeft returns the bytes that may still be spent.
func (b *Budget) MemoryLeft() int64 { return max(0, b.Memory-b.total.memory.used.Load()) }

// OutOfMemory returns the fault for passing the memory limit.
func (b *Budget) OutOfMemory() error {
	return passed("the request needs more than the memory limit of %s", Size(b.Memory))
}

// CountBackendCall charges one request to a backend.
func (b *Budget) CountBackendCall() error { return b.count(&b.total.backendCalls) }

// BackendCalls returns how many requests to backends have been started.
func (b *Budget) BackendCalls() int { return int(b.total.backendCalls.Load()) }

// CountServiceCall charges a call from one service to another, at a depth of nesting.
// These are counted apart from backend calls, so that wrapping a backend in a service
// does not halve the calls allowed.
func (b *Budget) CountServiceCall(nesting int) error {
	if nesting > b.Nesting {
		return passed("services call each other deeper than the nesting limit of %d", b.Nesting)
	}
	return b.count(&b.total.serviceCalls)
}

func (b *Budget) count(calls *atomic.Int64) error {
	if calls.Add(1) > int64(b.Calls) {
		return passed("the request passed the calls limit of %d", b.Calls)
	}
	return nil
}

// XML returns the limits for reading a document in this request.
func (b *Budget) XML() xmltree.Limits { return xmltree.Limits{Depth: b.Depth, Meter: b} }

// ReplyXML is XML for a backend's reply or a request that is passed on, whose nodes may be lent.
func (b *Budget) ReplyXML() xmltree.Limits {
	return xmltree.Limits{Depth: b.Depth, Meter: b, Pool: b.Pool()}
}

// Lend makes the request take the nodes of its trees from a pool. The caller calls
// release once the reply is written. A read of such a tree fails after that.
func (b *Budget) Lend() (release func()) {
	b.total.pool = new(xmltree.Pool)
	return b.total.pool.Release
}

// Pool returns what lends nodes to trees that end with the request. It is nil for
// scratch work, whose memory must go as soon as it is refunded.
func (b *Budget) Pool() *xmltree.Pool {
	if b.outer != nil {
		return nil
	}
	return b.total.pool
}

// Outlive keeps the request's trees readable after its end. Call it before handing a
// message to anything that may last longer, such as a cache or a one-way handler.
func (b *Budget) Outlive() { b.total.pool.Keep() }
