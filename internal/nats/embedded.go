package nats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

const (
	// betweenRepairs is how often a server that has failed to write is tried again.
	betweenRepairs = time.Second
	// probeSize is how much room the disk must have for that.
	probeSize = 256 << 10
)

// embedded is a NATS server in this process. It listens on no port.
//
// After one failed write, as on a full disk, NATS never writes to that stream again. So the
// server is replaced once the disk takes writes, and the client reconnects to the new one.
type embedded struct {
	config Config
	log    *slog.Logger
	lock   *flock.Flock
	server atomic.Pointer[server.Server]
	// failure is nil unless the server has failed to write.
	failure atomic.Pointer[error]

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
}

func startEmbedded(config Config, log *slog.Logger) (*embedded, error) {
	lock, err := lockStore(config.Store)
	if err != nil {
		return nil, err
	}
	e := &embedded{config: config, log: log, lock: lock}
	if err := e.startServer(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	ctx, cancel := context.WithCancel(context.Background())
	e.stopWatching = cancel
	e.watching.Go(func() { e.watch(ctx) })
	return e, nil
}

func (e *embedded) startServer() error {
	srv, err := server.NewServer(&server.Options{
		ServerName: "weft",
		DontListen: true,
		NoSigs:     true, // signals are Caddy's
		JetStream:  true,
		StoreDir:   e.config.Store,
		// Each stream has a size of its own. This only keeps NATS from refusing to reserve it.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 64 << 20,
		MaxPayload:         32 << 20, // for the messages of chains
		SyncInterval:       time.Second,
		SyncAlways:         e.config.SyncAlways,
	})
	if err != nil {
		return err
	}
	srv.SetLogger(serverLog{e}, false, false)
	srv.Start()
	if !srv.JetStreamEnabled() || !srv.ReadyForConnections(requestTimeout) {
		shutDown(srv)
		return fmt.Errorf("the event store %s cannot be opened; the log says why", e.config.Store)
	}
	e.server.Store(srv)
	return nil
}

func shutDown(srv *server.Server) {
	if srv != nil {
		srv.Shutdown()
		srv.WaitForShutdown()
	}
}

// InProcessConn connects the client to the server that is running now.
func (e *embedded) InProcessConn() (net.Conn, error) {
	srv := e.server.Load()
	if srv == nil {
		return nil, errors.New("the embedded server is being restarted")
	}
	return srv.InProcessConn()
}

// lockStore makes the folder and locks it. NATS does not lock it, and two servers would ruin it.
func lockStore(folder string) (*flock.Flock, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("making the event store: %w", err)
	}
	lock := flock.New(filepath.Join(folder, "weft.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the event store: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another process uses the event store %s; "+
			"give each gateway its own store, or let them share a NATS cluster", folder)
	}
	return lock, nil
}

// trouble returns why the server cannot write, or nil. It may be called on nil, which is what a broker on a cluster has.
func (e *embedded) trouble() error {
	if e == nil {
		return nil
	}
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (e *embedded) fail(cause string) {
	e.failure.Store(new(fmt.Errorf("the event store cannot be written: %s", cause)))
}

// watch repairs the server after each failure, until ctx ends.
func (e *embedded) watch(ctx context.Context) {
	for retry.Sleep(ctx, betweenRepairs) == nil {
		if e.trouble() == nil && e.server.Load().JetStreamEnabled() {
			continue
		}
		if err := e.repair(); err != nil {
			e.fail(err.Error())
		}
	}
}

// repair replaces the server, if the disk takes writes. Until then the old one serves reads.
func (e *embedded) repair() (err error) {
	defer fault.Recover(&err)
	if err := probe(e.config.Store); err != nil {
		return err
	}
	shutDown(e.server.Swap(nil))
	// The new server may log a failure of its own as it starts, and that must stand.
	old := e.failure.Load()
	if err := e.startServer(); err != nil {
		return err
	}
	if e.failure.CompareAndSwap(old, nil) {
		e.log.Info("the event store can be written again")
	}
	return nil
}

// probe writes a file in a folder, and removes it.
func probe(folder string) error {
	file, err := os.Create(filepath.Join(folder, "weft.probe"))
	if err != nil {
		return withoutPath(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.Write(make([]byte, probeSize)); err != nil {
		return withoutPath(err)
	}
	return withoutPath(file.Sync())
}

// withoutPath keeps the server's folders out of replies.
func withoutPath(err error) error {
	if failure, isOfFile := errors.AsType[*os.PathError](err); isOfFile {
		return failure.Err
	}
	return err
}

// stop may be called on nil too.
func (e *embedded) stop() {
	if e == nil {
		return
	}
	e.stopWatching()
	e.watching.Wait()
	shutDown(e.server.Swap(nil))
	_ = e.lock.Unlock() // the lock ends with the process in any case
}

// serverLog passes on what matters. Unlike NATS's own logger, it never ends the process.
type serverLog struct{ *embedded }

// Errorf also notes a failed write. The log is the one place where NATS tells of them all: it
// does not answer the publisher, and its health check misses those in the background.
func (l serverLog) Errorf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.log.Error("NATS: " + text)
	if strings.Contains(strings.ToLower(text), "critical write error") || strings.Contains(text, "no space left") {
		parts := strings.Split(text, ": ")
		l.fail(parts[len(parts)-1]) // the cause, without the file's path
	}
}

func (l serverLog) Fatalf(format string, v ...any) { l.Errorf(format, v...) }
func (l serverLog) Warnf(format string, v ...any)  { l.log.Warn("NATS: " + fmt.Sprintf(format, v...)) }
func (serverLog) Noticef(string, ...any)           {}
func (serverLog) Debugf(string, ...any)            {}
func (serverLog) Tracef(string, ...any)            {}
