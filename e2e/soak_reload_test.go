package e2e

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/caddyserver/caddy/v2"
)

// reloader reloads Caddy under load. For a moment the old listener and the new one share the
// port, and a connection that the old one gets is lost when it closes, before any handler runs.
type reloader struct {
	running sync.Mutex
	ended   atomic.Int64
}

// reload returns when the old listeners have closed, which Caddy does not wait for.
// The requests of the old servers go on.
func (r *reloader) reload(t *testing.T, config []byte) {
	r.running.Lock()
	defer r.running.Unlock()
	defer r.ended.Add(1)

	listeners := listenersOfCaddy()
	if listeners == 0 {
		t.Error("Caddy's listeners are not to be found among the goroutines")
	}
	if err := caddy.Load(config, true); err != nil {
		t.Error(err)
	}
	eventually(t, "the old listeners close", func() bool { return listenersOfCaddy() == listeners })
}

// listenersOfCaddy counts the goroutines that accept connections.
func listenersOfCaddy() int {
	return goroutinesOf("created by github.com/caddyserver/caddy/v2/modules/caddyhttp.(*App).Start")
}

// resendIfLost sends a request once more if it got no reply, and a reload ran meanwhile.
func (r *reloader) resendIfLost(send func() reply) reply {
	endedBefore := r.ended.Load()
	first := send()
	if first.status != 0 || r.awaitEnd() == endedBefore {
		return first
	}
	return send()
}

// awaitEnd waits for the reload that is running, if any, and returns how many have ended.
func (r *reloader) awaitEnd() int64 {
	r.running.Lock()
	defer r.running.Unlock()
	return r.ended.Load()
}
