// Package limits keeps the account of what one request may use.
package limits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/xmltree"
)

// ErrPassed is the cause of a fault for a used-up budget. Handlers and
// failovers do not stand in for it, as they draw on the same budget.
var ErrPassed = errors.New("limit passed")

// Limits are the settings of the limits block. Zero means the default.
type Limits struct {
	RequestBody, ReplyBody, Memory          int64
	Timeout                                 time.Duration
	Calls, Nesting, Depth, InFlight, Oneway int
}

// OrDefault fills in what l leaves unset.
func (l Limits) OrDefault() Limits {
	return Limits{
		RequestBody: cmp.Or(l.RequestBody, 10<<20),
		ReplyBody:   cmp.Or(l.ReplyBody, 32<<20),
		Memory:      cmp.Or(l.Memory, 256<<20),
		Timeout:     cmp.Or(l.Timeout, 30*time.Second),
		Calls:       cmp.Or(l.Calls, 10_000),
		Nesting:     cmp.Or(l.Nesting, 16),
		Depth:       cmp.Or(l.Depth, xmltree.DefaultDepth),
		InFlight:    cmp.Or(l.InFlight, 4096),
		Oneway:      cmp.Or(l.Oneway, 1024),
	}
}

// Size writes a number of bytes as a Caddyfile would.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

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

type (
	budgetKey  struct{}
	nestingKey struct{}
)

// Begin starts a request: it returns ctx with a new budget and its deadline.
func Begin(ctx context.Context, l Limits) (context.Context, context.CancelFunc) {
	l = l.OrDefault()
	ctx = context.WithValue(ctx, budgetKey{}, newBudget(l))
	return Within(ctx, l.Timeout, "the request")
}

// Ensure begins a request with the default limits, unless ctx is already in one.
func Ensure(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Value(budgetKey{}) != nil {
		return ctx, func() {}
	}
	return Begin(ctx, Limits{})
}

// Within gives ctx a timeout, unless it is zero, whose fault names what was slow.
func Within(ctx context.Context, timeout time.Duration, what string) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, late{what, timeout})
}

// late makes its fault only when asked, as few timeouts are ever reached.
type late struct {
	what    string
	timeout time.Duration
}

func (l late) Error() string { return fmt.Sprintf("%s passed its timeout of %s", l.what, l.timeout) }

func (l late) Unwrap() error {
	return fault.Because(context.DeadlineExceeded, fault.Transient(fault.New(http.StatusGatewayTimeout, "%s", l.Error())))
}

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

// Descend charges a call from one service to another, and returns the context
// for it. These are counted apart from HTTP requests, so that wrapping a
// backend in a service does not halve the calls allowed.
func Descend(ctx context.Context) (context.Context, error) {
	b := From(ctx)
	depth := Nesting(ctx)
	if depth >= b.Nesting {
		return nil, passed("services call each other deeper than the nesting limit of %d", b.Nesting)
	}
	return WithNesting(ctx, depth+1), b.count(&b.serviceCalls)
}

// Nesting is how many services have called one another to get here.
func Nesting(ctx context.Context) int {
	depth, _ := ctx.Value(nestingKey{}).(int)
	return depth
}

// WithNesting goes on from a depth, which may have been reached on another gateway.
func WithNesting(ctx context.Context, depth int) context.Context {
	return context.WithValue(ctx, nestingKey{}, depth)
}

// IsNested reports whether the caller is a service, and not a client.
func IsNested(ctx context.Context) bool { return ctx.Value(nestingKey{}) != nil }

func passed(format string, args ...any) error {
	return fault.Because(ErrPassed, fault.New(http.StatusUnprocessableEntity, format, args...))
}
