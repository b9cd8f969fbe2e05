package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

const (
	contentTypeEvents = "text/event-stream"
	// keepAliveInterval is shorter than the idle timeouts of common proxies.
	keepAliveInterval = 15 * time.Second
)

// subscribe sends server-sent events until the client leaves or the config is replaced.
func (x *exchange) subscribe(ctx context.Context, q monitor.Query) error {
	if !q.Events && !q.Verdicts {
		q.Events = true
		q.Verdicts = true
	}
	start, follow, err := x.Gateway.Monitor.Subscribe(ctx, q)
	if err != nil {
		return err
	}
	// From here on the request's timeout bounds each write, and not the whole.
	ctx, leave := context.WithCancel(x.r.Context())
	defer leave()
	forget := context.AfterFunc(x.Gateway.Serving, leave)
	defer forget()

	stream := &eventStream{w: x.w, timeout: x.Gateway.Limits.Timeout}
	codec.Response{Status: http.StatusOK, ContentType: contentTypeEvents}.SendHeader(x.w, x.request.Clock())
	// An id before any item, so that a client that reconnects misses nothing.
	if stream.write(fmt.Sprintf("id: %s\n\n", start)) != nil {
		leave() // follow must still be called, to free what Subscribe took
	}

	var keeper sync.WaitGroup
	keeper.Go(func() {
		defer leave()
		defer fault.Recover(new(error)) // which ends the subscription
		stream.keepAlive(ctx)
	})
	follow(ctx, stream.writeItem)
	leave()
	keeper.Wait()
	return nil
}

// eventStream writes to one subscriber. It is safe for concurrent use.
type eventStream struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	timeout time.Duration
}

func (s *eventStream) write(text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Where these fail, the server's own deadline applies.
	connection := http.NewResponseController(s.w)
	_ = connection.SetWriteDeadline(time.Now().Add(s.timeout))
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()

	if _, err := io.WriteString(s.w, text); err != nil {
		return err
	}
	return connection.Flush()
}

func (s *eventStream) writeItem(item monitor.Item, next monitor.Cursor) error {
	name := "event"
	if item.IsVerdict() {
		name = "verdict"
	}
	return s.write(fmt.Sprintf("event: %s\nid: %s\ndata: %s\n\n", name, next, item.Data))
}

// keepAlive writes a comment now and then, until ctx ends or the client has gone.
func (s *eventStream) keepAlive(ctx context.Context) {
	for retry.Sleep(ctx, keepAliveInterval) == nil {
		if s.write(":\n\n") != nil {
			return
		}
	}
}
