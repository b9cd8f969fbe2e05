package service

import (
	"fmt"
	"net/http"
	"strconv"
)

// Fault is why a call failed. All but Cause may be shown to the client. A fault
// can reach several callers, so copy it before changing it.
type Fault struct {
	// Status is the HTTP status that reports the fault.
	Status int
	// Code is the code that a script or a SOAP backend gave, else Status as text.
	Code    string
	Message string
	// Service and Task say where the fault arose.
	Service, Task string
	// Transient means that the same call may succeed if it is tried again.
	Transient bool
	// Cause holds details for the log, such as a backend's address.
	Cause error

	// Detail is XML that tells the client more, such as which field was wrong.
	Detail Contents
	// Header holds SOAP header blocks to send with the fault.
	Header Contents
	// HTTPHeader, unless nil, is added to the HTTP headers that report the fault. It is
	// a pointer so that faults can be compared.
	HTTPHeader *http.Header
}

// NewFault returns a fault whose code is its status. A status from 400 to 499 blames the
// caller. The client is shown the message.
func NewFault(status int, format string, args ...any) *Fault {
	return &Fault{Status: status, Code: strconv.Itoa(status), Message: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string {
	text := f.Message
	if f.Task != "" {
		text = "task " + f.Task + ": " + text
	}
	if f.Service != "" {
		text = f.Service + ": " + text
	}
	return text
}

// Unwrap returns the cause.
func (f *Fault) Unwrap() error { return f.Cause }
