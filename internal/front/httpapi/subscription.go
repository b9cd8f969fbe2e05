package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/request/retry"
)

const (
	contentTypeEvents = "text/event-stream"
	// keepAlive is shorter than the idle timeouts of common proxies.
	keepAlive = 15 * time.Second
)

// subscribe sends server-sent events until the client leaves or the config is replaced.
// The timeout bounds each write, and not the whole.
func (x *exchange) subscribe(ctx context.Context, q monitor.Query) error {
	if !q.Events && !q.Verdicts {
		q.Events, q.Verdicts = true, true
	}
	start, run, err := x.Monitor.Subscribe(ctx, q)
	if err != nil {
		return err
	}
	ctx, leave := context.WithCancel(x.r.Context())
	defer leave()
	defer context.AfterFunc(x.Serving, leave)()

	var mu sync.Mutex
	connection := http.NewResponseController(x.w)
	write := func(text string) error {
		mu.Lock()
		defer mu.Unlock()
		_ = connection.SetWriteDeadline(time.Now().Add(x.Limits.Timeout)) // without it, the server's own applies
		defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
		if _, err := x.w.Write([]byte(text)); err != nil {
			return err
		}
		return connection.Flush()
	}
	x.sendHeader(http.StatusOK, contentTypeEvents)
	// An id before any item, so that a client that reconnects misses nothing.
	if write(fmt.Sprintf("id: %s\n\n", start)) != nil {
		return nil
	}
	var reminder sync.WaitGroup
	reminder.Go(func() {
		defer leave()
		for retry.Sleep(ctx, keepAlive) == nil && write(":\n\n") == nil {
		}
	})
	run(ctx, func(item monitor.Item, next monitor.Cursor) error {
		name := "event"
		if item.IsVerdict() {
			name = "verdict"
		}
		return write(fmt.Sprintf("event: %s\nid: %s\ndata: %s\n\n", name, next, item.Data))
	})
	leave()
	reminder.Wait()
	return nil
}
