// Package fault makes the faults of package service.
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
	return &service.Fault{Status: status, Code: strconv.Itoa(status), Message: fmt.Sprintf(format, args...)}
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
		*err = Because(fmt.Errorf("panic: %v\n%s", value, debug.Stack()), New(http.StatusInternalServerError, "internal error"))
	}
}
