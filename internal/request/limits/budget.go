package limits

import (
	"context"
	"sync/atomic"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Budget is what one request has used. It is safe for concurrent use.
type Budget struct {
	Limits
	*usage
	// outer is the budget that a scratch one passes its charges to.
	outer *Budget
	own   atomic.Int64
}

type usage struct {
	memory, backendCalls, serviceCalls atomic.Int64
	pool                               *xmltree.Pool
}

func newBudget(l Limits) *Budget { return &Budget{Limits: l, usage: &usage{}} }

// From returns the budget of the request that ctx belongs to.
func From(ctx context.Context) *Budget {
	if b, ok := ctx.Value(budgetKey{}).(*Budget); ok {
		return b
	}
	return newBudget(Limits{}.OrDefault())
}

// Scratch returns a context for work whose memory is let go as a whole, and the
// function that refunds it.
func Scratch(ctx context.Context) (context.Context, func()) {
	outer := From(ctx)
	b := &Budget{Limits: outer.Limits, usage: outer.usage, outer: outer}
	return context.WithValue(ctx, budgetKey{}, b), func() { outer.Refund(int(b.own.Swap(0))) }
}

// Spend charges memory that is about to be taken.
func (b *Budget) Spend(bytes int) error {
	if b.charge(int64(bytes)) > b.Memory {
		return b.OutOfMemory()
	}
	return nil
}

// Refund takes back a charge for memory that has been let go.
func (b *Budget) Refund(bytes int) { b.charge(-int64(bytes)) }

func (b *Budget) charge(bytes int64) (total int64) {
	for ; b.outer != nil; b = b.outer {
		b.own.Add(bytes)
	}
	return b.memory.Add(bytes)
}

// MemoryLeft returns the bytes that may still be spent.
func (b *Budget) MemoryLeft() int64 { return max(0, b.Memory-b.memory.Load()) }

// OutOfMemory returns the fault for passing the memory limit.
func (b *Budget) OutOfMemory() error {
	return passed("the request needs more than the memory limit of %s", Size(b.Memory))
}

// BackendCalls returns how many HTTP requests have been started.
func (b *Budget) BackendCalls() int { return int(b.backendCalls.Load()) }

// XML returns the limits for reading a document in this request.
func (b *Budget) XML() xmltree.Limits { return xmltree.Limits{Depth: b.Depth, Meter: b} }

// Recycle makes the request lend memory to its scripts' trees. The caller must call
// release once the reply is written, and no tree may be read after that.
func (b *Budget) Recycle() (release func()) {
	b.pool = &xmltree.Pool{}
	return b.pool.Release
}

// Pool returns what lends memory to trees that end with the request. It is nil for
// scratch work, whose memory must go as soon as it is refunded.
func (b *Budget) Pool() *xmltree.Pool {
	if b.outer != nil {
		return nil
	}
	return b.pool
}

// ReplyXML is XML for a backend's reply, which ends with the request.
func (b *Budget) ReplyXML() xmltree.Limits {
	return xmltree.Limits{Depth: b.Depth, Meter: b, Pool: b.Pool()}
}

// Outlive must be called before a message is handed to anything that may still read
// it when the request has ended.
func (b *Budget) Outlive() { b.pool.Keep() }

// CountBackendCall charges one HTTP request.
func (b *Budget) CountBackendCall() error { return b.count(&b.backendCalls) }

func (b *Budget) count(calls *atomic.Int64) error {
	if calls.Add(1) > int64(b.Calls) {
		return passed("the request passed the calls limit of %d", b.Calls)
	}
	return nil
}
