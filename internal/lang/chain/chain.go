// Package chain runs the handler orchestrations of DHArch, the Distributed Handler
// Architecture: a message goes through handlers in sequence, in parallel, in loops and
// under conditions.
//
// [Parse] compiles a file into a tree of steps, each a construct or a handler. A step takes
// a soap.Message and returns its next form; start reading at sequence.run in construct.go.
// A handler is reached by HTTP, by NATS or as a service, or is a schema or a stylesheet. The steps of
// a parallel construct all get the same message, and merge.go puts their changes together. One-way handlers run
// as [Detached] work, which may outlast the request.
package chain

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xslt"
	"github.com/weft/weft/service"
)

// Chain is a compiled orchestration. It never changes.
type Chain struct {
	// Warnings are about what is ignored.
	Warnings []error

	signature service.Signature
	steps     sequence
	handlers  []*handler
}

// Parse compiles a file, and reads the schemas and stylesheets that it names. Each line of its error reads "path:line:column: cause".
func Parse(path string, data []byte, files xslt.Files) (*Chain, error) {
	file, err := source.Open(path, data)
	if err != nil {
		return nil, err
	}
	c, err := compile(file, files)
	c.signature = service.Signature{Name: source.Name(path), Generic: true, Verbatim: true}
	description, _ := xmltree.Attribute(file.Root, "", "description")
	c.signature.Description = source.Description(description)
	// Nothing is known of what a handler does elsewhere.
	c.signature.Safe = !slices.ContainsFunc(c.handlers, func(h *handler) bool { return h.url != nil || h.subject != "" })
	return c, err
}

// Signature takes no account of whether the services that it calls are safe.
func (c *Chain) Signature() service.Signature { return c.signature }

// Host is what all chains of a gateway share.
type Host struct {
	// Request reaches the workers on a NATS subject. It is nil if there is no NATS.
	Request func(ctx context.Context, subject string, p nats.Packet) (nats.Packet, error)
	// Detached runs the one-way handlers.
	Detached *Detached
	// Observe is told how long each handler took, with its retries.
	Observe func(chain, handler string, took time.Duration, err error)
	Log     *slog.Logger
}

// Bind returns the chain as a service.
func (c *Chain) Bind(env service.Environment, host Host) (guard.Kind, error) {
	b := &bound{Host: host, chain: c, signature: c.signature, callees: map[string]service.Service{}}
	var (
		origins  []*url.URL
		problems []error
	)
	for _, h := range c.handlers {
		switch {
		case h.url != nil:
			origins = append(origins, h.url)
		case h.subject != "" && host.Request == nil:
			problems = append(problems, h.addressPlace.Errorf("a nats: address needs an events block in the weft option"))
		case h.service == "":
		case env.Lookup(h.service) == nil:
			problems = append(problems, &source.UnknownService{Place: h.addressPlace, Name: h.service})
		default:
			callee := env.Lookup(h.service)
			b.callees[h.service] = callee
			b.signature.Safe = b.signature.Safe && callee.Signature().Safe
		}
	}
	b.client = backend.NewClient(env, origins)
	return b, errors.Join(problems...)
}

type bound struct {
	Host
	chain     *Chain
	signature service.Signature
	client    *backend.Client
	callees   map[string]service.Service
}

func (b *bound) Signature() service.Signature { return b.signature }

func (b *bound) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	if request.From(ctx).MessageID == "" {
		ctx = request.WithMessageID(ctx, uuid.NewString())
	}
	r := &run{bound: b}
	m, err := b.chain.steps.run(ctx, r, soap.MessageOf(call.Message), 1)
	if err != nil {
		return service.Message{}, err
	}
	reply := m.ForService()
	reply.Degraded = r.degraded.Names()
	return reply, nil
}
