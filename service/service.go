// Package service holds the words that all of Weft shares. A script, a scraped
// page and anything else that can be called is a [Service]: it has a
// [Signature], takes a [Message] and answers with a Message or a [Fault].
//
// A service written in Go reads its request with [Message.Inputs] and
// [Message.Documents]. It builds its reply with [Element], [Text] and [Join], or with
// [ParseXML], and refuses a call with [NewFault]. docs/extending.md shows how to add
// one to a gateway.
package service

import (
	"context"
	"net/http"
	"net/url"
)

// A Service can be bound to a route or called by another service. It is safe
// for concurrent use.
type Service interface {
	Signature() Signature
	// Call answers a request. Its error is a [*Fault].
	Call(ctx context.Context, request Message) (Message, error)
}

// Environment is what a definition needs from the program that runs it. With
// the zero value it can call the addresses written in it, and nothing else.
type Environment struct {
	// Transport carries HTTP requests. Nil means a shared, pooling transport.
	Transport http.RoundTripper
	// Allow reports whether a call may go to an origin that the definition does
	// not spell out. Nil allows none.
	Allow func(*url.URL) bool
	// Lookup finds a service by its name, or returns nil. It may be nil.
	Lookup func(name string) Service
}
