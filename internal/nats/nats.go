// Package nats is Weft's use of NATS: an embedded server or a connection to a cluster,
// a stream for each event space, leases and checkpoints. It knows nothing of rules.
package nats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format is the version of all that is stored. docs/events.md describes it.
const Format = 1

// patience is how long one exchange with NATS may take. While a cluster elects a
// leader, requests are lost and not refused, so it pays to ask again soon.
const patience = 2 * time.Second

// Errors that callers tell from the rest.
var (
	ErrUnavailable = errors.New("NATS is not connected")
	ErrFormat      = errors.New("a newer Weft has written it")
)

// Config says where NATS is. With no URLs, it is embedded.
type Config struct {
	// Store is the embedded server's folder.
	Store      string
	SyncAlways bool

	URLs []string
	// Credentials and CA are files.
	Credentials, CA string
}

// Broker is a connection to NATS. What needs it waits until it is started.
type Broker struct {
	config  Config
	link    atomic.Pointer[link]
	started chan struct{}

	mu       sync.Mutex // of starting and closing
	embedded *embedded
}

type link struct {
	conn *natsio.Conn
	js   jetstream.JetStream
}

// New starts nothing.
func New(config Config) *Broker { return &Broker{config: config, started: make(chan struct{})} }

// Start does nothing a second time. It does not wait for a cluster that is down.
func (b *Broker) Start(log *slog.Logger) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.started:
		return nil
	default:
	}
	options := []natsio.Option{
		natsio.Name("weft"), natsio.RetryOnFailedConnect(true), natsio.MaxReconnects(-1), natsio.IgnoreAuthErrorAbort(),
		natsio.ReconnectWait(250 * time.Millisecond), natsio.PingInterval(5 * time.Second), natsio.FlusherTimeout(patience),
		natsio.ReconnectBufSize(-1), // the outbox is the one buffer, so that what it loses is counted
		natsio.NoCallbacksAfterClientClose(),
		natsio.DisconnectErrHandler(func(_ *natsio.Conn, err error) { log.Warn("the connection to NATS is lost", "error", fmt.Sprint(err)) }),
		natsio.ReconnectHandler(func(c *natsio.Conn) { log.Info("connected to NATS again", "server", c.ConnectedAddr()) }),
		natsio.ErrorHandler(func(_ *natsio.Conn, _ *natsio.Subscription, err error) {
			log.Warn("NATS reports an error", "error", err.Error())
		}),
	}
	if b.config.Credentials != "" {
		options = append(options, natsio.UserCredentials(b.config.Credentials))
	}
	if b.config.CA != "" {
		options = append(options, natsio.RootCAs(b.config.CA))
	}
	if b.isEmbedded() {
		if b.embedded, err = embed(b.config, log); err != nil {
			return err
		}
		options = append(options, natsio.InProcessServer(b.embedded.server))
	}
	l := new(link)
	if l.conn, err = natsio.Connect(strings.Join(b.config.URLs, ","), options...); err == nil {
		l.js, err = jetstream.New(l.conn, jetstream.WithPublishAsyncTimeout(patience), jetstream.WithPublishAsyncMaxPending(1<<16))
	}
	if err != nil {
		b.embedded.stop()
		return fmt.Errorf("connecting to NATS: %w", err)
	}
	b.link.Store(l)
	close(b.started)
	return nil
}

func (b *Broker) isEmbedded() bool { return len(b.config.URLs) == 0 }

// Close ends the connection, and the embedded server.
func (b *Broker) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if l := b.link.Swap(nil); l != nil {
		l.conn.Close()
		b.embedded.stop()
	}
}

func (b *Broker) connected(ctx context.Context) (*link, error) {
	// Caddy may serve requests before it has started its other apps.
	select {
	case <-b.started:
	case <-ctx.Done():
	}
	l := b.link.Load()
	switch {
	case l == nil:
		return nil, ErrUnavailable
	case l.conn.IsConnected():
		return l, nil
	case l.conn.LastError() != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, l.conn.LastError())
	}
	return nil, ErrUnavailable
}

// resource is something in NATS that is made when it is first needed, and looked for
// again after a failure, in case the cluster has lost it.
type resource[T any] struct {
	broker *Broker
	open   func(context.Context, *link) (T, error)
	known  atomic.Pointer[T]
}

// use gives the work a bounded time.
func (r *resource[T]) use(ctx context.Context, limit time.Duration, work func(context.Context, T) error) error {
	l, err := r.broker.connected(ctx)
	if err != nil {
		return err
	}
	known := r.known.Load()
	if known == nil {
		opening, cancel := context.WithTimeout(ctx, 2*patience)
		opened, err := r.open(opening, l)
		if cancel(); err != nil {
			return err
		}
		known = &opened
		r.known.Store(known)
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err = work(bounded, *known); err != nil && ctx.Err() == nil {
		r.known.Store(nil)
	}
	return err
}
