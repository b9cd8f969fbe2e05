// Package nats is all of Weft's use of NATS, whether that is a server embedded in the process or
// a cluster. It stores the events of each space in a [Stream], keeps leases, notes and checkpoints
// in a [Store], and carries requests to workers. It knows nothing of rules: what it moves is bytes.
//
// A [Broker] owns the connection, and outlives a reload of the config. Streams and buckets are made
// when they are first used, and looked up again after any failure. So Weft starts while a cluster is
// down, and recovers if the cluster loses its data. Callers must expect errors, and try again.
//
// Start reading at [Broker.Start], and then at resource.use, which every use of stored data goes
// through. stream.go writes a stream, read.go reads it, and work.go treats it as a queue of jobs.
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

// requestTimeout is how long one exchange with NATS may take. While a cluster elects a
// leader, requests are lost and not refused, so it pays to ask again soon.
const requestTimeout = 2 * time.Second

// Errors that callers tell from the rest.
var (
	ErrUnavailable = errors.New("NATS is not connected")
	ErrFormat      = errors.New("a newer Weft has written it")
)

// Config says where NATS is. With no URLs, it is embedded.
type Config struct {
	// Store is the embedded server's folder.
	Store string
	// SyncAlways has the embedded server flush each write to the disk, and not once a second.
	SyncAlways bool

	URLs []string
	// Credentials and CA are files.
	Credentials, CA string
}

// Broker is a connection to NATS. What needs it waits until it is started.
type Broker struct {
	config Config
	// client is nil before Start and after Close.
	client  atomic.Pointer[client]
	started chan struct{}

	mu       sync.Mutex // of starting and closing
	embedded *embedded  // nil with a cluster
}

// client is a connection with its JetStream API.
type client struct {
	conn *natsio.Conn
	js   jetstream.JetStream
}

// New returns a broker that is not started yet.
func New(config Config) *Broker { return &Broker{config: config, started: make(chan struct{})} }

// Start runs the embedded server, if there is one, and connects. It does not wait for a
// cluster that is down, and does nothing a second time.
func (b *Broker) Start(log *slog.Logger) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.started:
		return nil
	default:
	}

	options := connectOptions(b.config, log)
	if b.isEmbedded() {
		b.embedded, err = startEmbedded(b.config, log)
		if err != nil {
			return err
		}
		options = append(options, natsio.InProcessServer(b.embedded.server))
	}
	c, err := connect(b.config.URLs, options)
	if err != nil {
		b.embedded.stop()
		return fmt.Errorf("connecting to NATS: %w", err)
	}
	b.client.Store(c)
	close(b.started)
	return nil
}

// connectOptions make a connection that never gives up, and that logs what happens to it.
func connectOptions(config Config, log *slog.Logger) []natsio.Option {
	options := []natsio.Option{
		natsio.Name("weft"),
		natsio.RetryOnFailedConnect(true),
		natsio.MaxReconnects(-1),
		natsio.IgnoreAuthErrorAbort(),
		natsio.ReconnectWait(250 * time.Millisecond),
		natsio.PingInterval(5 * time.Second),
		natsio.FlusherTimeout(requestTimeout),
		natsio.ReconnectBufSize(-1), // the monitor's outbox is the one buffer, so that what it loses is counted
		natsio.NoCallbacksAfterClientClose(),
		natsio.DisconnectErrHandler(func(_ *natsio.Conn, err error) {
			log.Warn("the connection to NATS is lost", "error", fmt.Sprint(err))
		}),
		natsio.ReconnectHandler(func(conn *natsio.Conn) {
			log.Info("connected to NATS again", "server", conn.ConnectedAddr())
		}),
		natsio.ErrorHandler(func(_ *natsio.Conn, _ *natsio.Subscription, err error) {
			log.Warn("NATS reports an error", "error", err.Error())
		}),
	}
	if config.Credentials != "" {
		options = append(options, natsio.UserCredentials(config.Credentials))
	}
	if config.CA != "" {
		options = append(options, natsio.RootCAs(config.CA))
	}
	return options
}

func connect(urls []string, options []natsio.Option) (*client, error) {
	conn, err := natsio.Connect(strings.Join(urls, ","), options...)
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(requestTimeout), jetstream.WithPublishAsyncMaxPending(1<<16))
	if err != nil {
		return nil, err
	}
	return &client{conn: conn, js: js}, nil
}

func (b *Broker) isEmbedded() bool { return len(b.config.URLs) == 0 }

// Close ends the connection, and the embedded server.
func (b *Broker) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.client.Swap(nil); c != nil {
		c.conn.Close()
		b.embedded.stop()
	}
}

// connected returns the client, or ErrUnavailable if NATS cannot be reached just now.
// It waits for Start, because Caddy may serve requests before it has started its other apps.
func (b *Broker) connected(ctx context.Context) (*client, error) {
	select {
	case <-b.started:
	case <-ctx.Done():
	}
	c := b.client.Load()
	switch {
	case c == nil:
		return nil, ErrUnavailable
	case c.conn.IsConnected():
		return c, nil
	case c.conn.LastError() != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, c.conn.LastError())
	}
	return nil, ErrUnavailable
}

// Trouble returns why nothing can be stored just now, or nil. It never waits.
func (b *Broker) Trouble() error {
	if c := b.client.Load(); c == nil || !c.conn.IsConnected() {
		return ErrUnavailable
	}
	return nil
}
