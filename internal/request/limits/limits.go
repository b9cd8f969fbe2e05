// Package limits keeps the account of what one request may use.
//
// [Limits] are the operator's settings, and a [Budget] is one request's use of them.
// Code that is about to take memory or make a call charges the budget first, and gets a
// fault that names the limit if there is no room. Time is bounded by contexts, which
// [Within] makes.
//
// The memory of all requests together is bounded by a [Ledger]. Each budget has an
// [Account] there, which draws on the ledger as the request grows.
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
	"github.com/weft/weft/service"
)

// ErrPassed is the cause of a fault for a used-up budget. Exception handlers and
// failovers do not stand in for such a fault, because they draw on the same budget.
var ErrPassed = errors.New("limit passed")

// Limits are the settings of the limits block. Zero means the default.
type Limits struct {
	// These are in bytes.
	RequestBody int64
	ReplyBody   int64
	Memory      int64

	Timeout time.Duration
	// SendTimeout is how long a client may take for one piece of its reply.
	SendTimeout time.Duration
	// CompensationTimeout is how long one compensate block may take.
	CompensationTimeout time.Duration
	// Calls bounds a request's backend calls, and apart from them its calls of services.
	Calls int
	// Nesting is how deeply services may call each other.
	Nesting int
	// Depth is how deeply XML and JSON may nest.
	Depth int

	// The rest are for the whole gateway. These two bound requests, and one-way handlers, at once.
	InFlight int
	Oneway   int
	// TotalMemory is nil if there is no such limit.
	TotalMemory *Ledger
}

// OrDefault fills in what l leaves unset.
func (l Limits) OrDefault() Limits {
	timeout := cmp.Or(l.Timeout, 30*time.Second)
	return Limits{
		RequestBody: cmp.Or(l.RequestBody, 10<<20),
		ReplyBody:   cmp.Or(l.ReplyBody, 32<<20),
		Memory:      cmp.Or(l.Memory, 256<<20),
		Timeout:     timeout,
		SendTimeout: cmp.Or(l.SendTimeout, min(10*time.Second, timeout)),
		Calls:       cmp.Or(l.Calls, 10_000),
		Nesting:     cmp.Or(l.Nesting, 16),
		Depth:       cmp.Or(l.Depth, xmltree.DefaultDepth),
		InFlight:    cmp.Or(l.InFlight, 4096),
		Oneway:      cmp.Or(l.Oneway, 1024),
		TotalMemory: l.TotalMemory,

		CompensationTimeout: cmp.Or(l.CompensationTimeout, 30*time.Second),
	}
}

// BodyTooLarge returns the fault for a request that passes the request_body limit.
func (l Limits) BodyTooLarge() error {
	return fault.New(http.StatusRequestEntityTooLarge, "the body is larger than the request_body limit of %s", Size(l.RequestBody))
}

// Size writes a number of bytes as a Caddyfile would.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Within gives ctx a timeout, whose fault names what was slow. Zero means no timeout.
func Within(ctx context.Context, timeout time.Duration, what string) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, TimedOut(what, timeout))
}

// TimedOut returns the cause with which such a context ends.
func TimedOut(what string, timeout time.Duration) error {
	return timeoutError{what: what, timeout: timeout}
}

// timeoutError makes its fault only when it is unwrapped, since few timeouts are ever reached.
type timeoutError struct {
	what    string
	timeout time.Duration
}

func (e timeoutError) Error() string {
	return fmt.Sprintf("%s passed its timeout of %s", e.what, e.timeout)
}

func (e timeoutError) Unwrap() error {
	f := fault.New(http.StatusGatewayTimeout, "%s", e.Error())
	return fault.Because(context.DeadlineExceeded, fault.Transient(f))
}

// passed returns the fault for a used-up budget.
func passed(format string, args ...any) error {
	return fault.Because(ErrPassed, fault.New(http.StatusUnprocessableEntity, format, args...))
}

// Busy returns the fault for a limit of the whole gateway, which a later request may not meet.
func Busy(format string, args ...any) *service.Fault {
	f := fault.New(http.StatusServiceUnavailable, format, args...)
	f.HTTPHeader = &http.Header{"Retry-After": {"1"}}
	return f
}
