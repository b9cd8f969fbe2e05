package request

import (
	"context"
	"log/slog"
	"net/http"
)

// Client is what the server knew of an HTTP request when it arrived. It is a copy, and never
// changes, so work that outlasts the request may read it.
type Client struct {
	// ID is Caddy's for the request.
	ID   string
	Path string
	// IP is the client's, even behind a trusted proxy. Peer is the other end of the connection.
	IP, Peer string
	// Values has each text of a header setting that holds placeholders, filled in for this request.
	Values map[string]string
	// Header and Query are only for a load balancer to choose by, and are empty unless one does.
	Header http.Header
	Query  string
}

// Value returns "" for a nil Client, which is that of a request that has not come by HTTP.
func (c *Client) Value(text string) string {
	if c == nil {
		return ""
	}
	return c.Values[text]
}

// Supervisor is the gateway, as far as code below it needs one.
type Supervisor interface {
	// Report logs a failure that the client may never learn of.
	Report(ctx context.Context, level slog.Level, message string, err error)
	// LogMessage logs what a stylesheet says. The text has been masked.
	LogMessage(ctx context.Context, level slog.Level, stylesheet, text string)
	// CountCompensation counts a block of a service that has run. The error may be nil.
	CountCompensation(service string, err error)
	// Hold keeps the process from stopping until release is called.
	Hold() (release func())
}

// unsupervised is the Supervisor of a program that has no gateway.
type unsupervised struct{}

func (unsupervised) Report(context.Context, slog.Level, string, error)      {}
func (unsupervised) LogMessage(context.Context, slog.Level, string, string) {}
func (unsupervised) CountCompensation(string, error)                        {}
func (unsupervised) Hold() func()                                           { return func() {} }
