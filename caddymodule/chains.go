package caddymodule

import (
	"context"
	"errors"
	"fmt"

	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/internal/front/natsworker"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/nats"
)

// detachedKey is in shared, so that a reload need not wait for one-way handlers.
type detachedKey struct{}

func (a *App) chainHost() (host chain.Host) {
	host.Detached = a.share(detachedKey{}, func() caddy.Destructor { return new(chain.Detached) }).(*chain.Detached)
	host.Log = a.gateway.Log
	if a.gateway.Monitor != nil {
		host.Request = a.gateway.Monitor.Broker().Request
	} else if a.isCommand {
		host.Request = func(context.Context, string, nats.Packet) (nats.Packet, error) {
			return nats.Packet{}, errors.New("a command does not connect to NATS")
		}
	}
	return host
}

func (a *App) provisionWorkers(working *chain.Detached) error {
	for subject, name := range a.Events.Serve {
		if err := errors.Join(nats.CheckSubject(subject), a.checkDefined(name, "")); err != nil {
			return fmt.Errorf("events: serve %s: %w", subject, err)
		}
		a.workers = append(a.workers, &natsworker.Worker{
			Gateway: a.gateway,
			Subject: subject,
			Service: name,
			Spans:   a.gateway.Monitor.Spans(),
			Working: working,
		})
	}
	return nil
}

func (a *App) startWorkers() error {
	for _, w := range a.workers {
		unsubscribe, err := a.gateway.Monitor.Broker().Serve(w.Subject, w.Take)
		if err != nil {
			return fmt.Errorf("events: serve %s: %w", w.Subject, err)
		}
		a.unsubscribes = append(a.unsubscribes, unsubscribe)
	}
	return nil
}
