// Package chain runs handler orchestrations, as DHArch describes them: a message goes
// through handlers in sequence, in parallel, in loops and under conditions.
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
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Chain is a compiled orchestration. It never changes.
type Chain struct {
	// Warnings are about what is ignored.
	Warnings []*source.Problem

	signature service.Signature
	steps     sequence
	handlers  []*handler
}

// Parse compiles a file. Each line of its error reads "path:line:column: cause".
func Parse(path string, data []byte) (*Chain, error) {
	file, err := source.Open(path, data)
	if err != nil {
		return nil, err
	}
	c := compile(file)
	c.signature = service.Signature{Name: source.Name(path), Generic: true, Verbatim: true}
	c.signature.Safe = !slices.ContainsFunc(c.handlers, func(h *handler) bool { return h.service == "" })
	return c, file.Err()
}

// Signature takes no account of whether the services that it calls are safe.
func (c *Chain) Signature() service.Signature { return c.signature }

// Host is what all chains of a gateway share.
type Host struct {
	// Request reaches the workers on a NATS subject. It is nil if there is no NATS.
	Request  func(ctx context.Context, subject string, p nats.Packet) (nats.Packet, error)
	Detached *Detached
	// Observe is told how long each handler took, with its retries.
	Observe func(chain, handler string, took time.Duration, err error)
	Log     *slog.Logger
}

// Bind returns the chain as a service.
func (c *Chain) Bind(env service.Environment, host Host) (service.Service, error) {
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
		case h.subject != "":
		case env.Lookup(h.service) == nil:
			problems = append(problems, &source.UnknownService{Place: h.addressPlace, Name: h.service})
		default:
			b.callees[h.service] = env.Lookup(h.service)
			b.signature.Safe = b.signature.Safe && b.callees[h.service].Signature().Safe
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

func (b *bound) Call(ctx context.Context, request service.Message) (service.Message, error) {
	ctx, cancel := limits.Ensure(ctx)
	defer cancel()
	if backend.MessageID(ctx) == "" {
		ctx = backend.WithMessageID(ctx, uuid.NewString())
	}
	shell, r := soap.ShellOf(ctx), &run{bound: b}
	m, err := b.chain.steps.run(ctx, r, soap.Message{Shell: *shell, Header: xmltree.Fragment(request.Header), Body: xmltree.Fragment(request.Contents)}, 1)
	if err != nil {
		return service.Message{}, err
	}
	*shell = m.Shell
	return service.Message{Header: service.Contents(m.Header), Contents: service.Contents(m.Body), Degraded: r.degraded.Names()}, nil
}
