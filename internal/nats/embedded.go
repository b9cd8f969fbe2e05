package nats

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// embedded is a NATS server in this process. It listens on no port.
type embedded struct {
	server *server.Server
	lock   *flock.Flock
}

func startEmbedded(config Config, log *slog.Logger) (*embedded, error) {
	lock, err := lockStore(config.Store)
	if err != nil {
		return nil, err
	}
	srv, err := server.NewServer(&server.Options{
		ServerName: "weft",
		DontListen: true,
		NoSigs:     true, // signals are Caddy's
		JetStream:  true,
		StoreDir:   config.Store,
		// Each stream has a size of its own. This only keeps NATS from refusing to reserve it.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 64 << 20,
		MaxPayload:         32 << 20, // for the messages of chains
		SyncInterval:       time.Second,
		SyncAlways:         config.SyncAlways,
	})
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}

	e := &embedded{server: srv, lock: lock}
	srv.SetLogger(serverLog{log}, false, false)
	srv.Start()
	if !srv.JetStreamEnabled() || !srv.ReadyForConnections(requestTimeout) {
		e.stop()
		return nil, fmt.Errorf("the event store %s cannot be opened; the log says why", config.Store)
	}
	return e, nil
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

// stop may be called on nil, which is what a broker on a cluster has.
func (e *embedded) stop() {
	if e == nil {
		return
	}
	e.server.Shutdown()
	e.server.WaitForShutdown()
	_ = e.lock.Unlock() // the lock ends with the process in any case
}

// serverLog passes on what matters. Unlike NATS's own logger, it never ends the process.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Fatalf(format string, v ...any) { l.Errorf(format, v...) }
func (l serverLog) Errorf(format string, v ...any) { l.log.Error("NATS: " + fmt.Sprintf(format, v...)) }
func (l serverLog) Warnf(format string, v ...any)  { l.log.Warn("NATS: " + fmt.Sprintf(format, v...)) }
func (serverLog) Noticef(string, ...any)           {}
func (serverLog) Debugf(string, ...any)            {}
func (serverLog) Tracef(string, ...any)            {}
