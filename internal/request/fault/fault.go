// Package fault makes the faults of package service.
//
// Code that knows whose fault a failure is says so with [Input], [Backend] or [New].
// Any other error becomes a fault in [From]. A fault's message is for the client, so
// addresses and other details for the operator go into its cause, with [Because].
package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"

	"github.com/weft/weft/service"
)

// StatusCancelled is the status that Caddy logs when a client has left.
const StatusCancelled = 499

// New returns a fault whose code is its status.
func New(status int, format string, args ...any) *service.Fault {
	return service.NewFault(status, format, args...)
}

// Input blames the caller.
func Input(format string, args ...any) *service.Fault {
	return New(http.StatusBadRequest, format, args...)
}

// Backend blames a backend.
func Backend(format string, args ...any) *service.Fault {
	return New(http.StatusBadGateway, format, args...)
}

// Transient marks a new fault as worth another try.
func Transient(f *service.Fault) *service.Fault {
	f.Transient = true
	return f
}

// IsTransient reports whether err is a fault that is worth another try.
func IsTransient(err error) bool {
	f, is := errors.AsType[*service.Fault](err)
	return is && f.Transient
}

// Because gives a new fault its cause.
func Because(cause error, f *service.Fault) *service.Fault {
	f.Cause = cause
	return f
}

// Or returns the fault in err, such as a passed limit, or else the fallback.
func Or(err error, fallback *service.Fault) *service.Fault {
	if f, is := errors.AsType[*service.Fault](err); is {
		return f
	}
	return fallback
}

// From returns err as a fault that the caller may change.
func From(err error) *service.Fault {
	if f, is := errors.AsType[*service.Fault](err); is {
		own := *f
		// Another module may have made it, and a front cannot send just any status.
		if own.Status < http.StatusBadRequest || own.Status > 599 {
			own.Status = http.StatusInternalServerError
		}
		if own.Code == "" {
			own.Code = strconv.Itoa(own.Status)
		}
		return &own
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Because(err, New(http.StatusGatewayTimeout, "the deadline passed"))
	case errors.Is(err, context.Canceled):
		return Because(err, New(StatusCancelled, "the call was cancelled"))
	}
	return New(http.StatusInternalServerError, "%v", err)
}

// Ended returns why ctx is done.
func Ended(ctx context.Context) *service.Fault { return From(context.Cause(ctx)) }

// Recover turns a panic into a fault in *err. It must be deferred.
func Recover(err *error) {
	if value := recover(); value != nil {
		cause := fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		*err = Because(cause, New(http.StatusInternalServerError, "internal error"))
	}
}
