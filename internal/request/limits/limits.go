// Package limits keeps the account of what one request may use.
package limits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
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
