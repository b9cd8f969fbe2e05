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
// refusal.go names the limit behind each of NATS's refusals.
package nats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// requestTimeout is how long one exchange with NATS may take. While a cluster elects a
// leader, requests are lost and not refused, so it pays to ask again soon.
const requestTimeout = 2 * time.Second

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

	// isUp follows the connection. Asking that would wait, as it holds its lock while it dials.
	isUp atomic.Bool
	// connectError is why the last try at connecting failed. The library forgets that at once.
	connectError atomic.Pointer[error]

	mu sync.Mutex // of starting and closing
}

// client is a connection with its JetStream API.
type client struct {
	conn *natsio.Conn
	js   jetstream.JetStream
	// embedded is nil with a cluster.
	embedded *embedded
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

	options := b.connectOptions(log)
	var server *embedded
	if b.IsEmbedded() {
		server, err = startEmbedded(b.config, log)
		if err != nil {
			return err
		}
		options = append(options, natsio.InProcessServer(server))
	}
	c, err := connect(b.config.URLs, options)
	if err != nil {
		server.stop()
		return fmt.Errorf("connecting to NATS: %w", err)
	}
	c.embedded = server
	if c.conn.IsConnected() {
		b.noteConnected() // its handler may not have run yet
	}
	b.client.Store(c)
	close(b.started)
	return nil
}

// connectOptions make a connection that never gives up, and that logs what happens to it.
func (b *Broker) connectOptions(log *slog.Logger) []natsio.Option {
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
			b.isUp.Store(false)
			log.Warn("the connection to NATS is lost", "error", fmt.Sprint(err))
		}),
		natsio.ReconnectErrHandler(func(_ *natsio.Conn, err error) {
			b.noteConnectError(err)
		}),
		natsio.ConnectHandler(func(*natsio.Conn) { b.noteConnected() }),
		natsio.ReconnectHandler(func(conn *natsio.Conn) {
			b.noteConnected()
			log.Info("connected to NATS again", "server", conn.ConnectedAddr())
		}),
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
	return options
}

func (b *Broker) noteConnected() {
	b.connectError.Store(nil)
	b.isUp.Store(true)
}

// noteConnectError keeps the most telling cause. One server that is down must not hide that the others refuse a certificate.
func (b *Broker) noteConnectError(err error) {
	isDown := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, natsio.ErrNoServers)
	if isDown && len(b.config.URLs) > 1 {
		b.connectError.CompareAndSwap(nil, &err)
		return
	}
	b.connectError.Store(&err)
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

// IsEmbedded reports whether NATS is in this process, and so serves no other gateway.
func (b *Broker) IsEmbedded() bool { return len(b.config.URLs) == 0 }

// Close ends the connection, and the embedded server.
func (b *Broker) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.client.Swap(nil); c != nil {
		c.conn.Close()
		c.embedded.stop()
	}
}

// connected returns the client, or errUnavailable if NATS cannot be reached just now.
// It waits for Start, because Caddy may serve requests before it has started its other apps.
func (b *Broker) connected(ctx context.Context) (*client, error) {
	select {
	case <-b.started:
	case <-ctx.Done():
	}
	c := b.client.Load()
	if c == nil || !b.isUp.Load() {
		return nil, b.unavailable()
	}
	return c, nil
}

// unavailable returns errUnavailable, with its cause if that is known.
func (b *Broker) unavailable() error {
	if cause := b.connectError.Load(); cause != nil {
		return fmt.Errorf("%w: %w", errUnavailable, *cause)
	}
	return errUnavailable
}

// Trouble returns why nothing can be stored just now, or nil. It never waits.
func (b *Broker) Trouble() error {
	c := b.client.Load()
	if c == nil {
		return errUnavailable
	}
	if err := c.embedded.trouble(); err != nil {
		return err
	}
	if !b.isUp.Load() {
		return b.unavailable()
	}
	return nil
}
