package service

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
