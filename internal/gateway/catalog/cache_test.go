package catalog

import (
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// begin returns the context of a new request.
func begin(t *testing.T) context.Context {
	ctx, cancel := request.Ensure(t.Context())
	t.Cleanup(cancel)
	return ctx
}

func TestConcurrentMissesShareOneCall(t *testing.T) {
	// Made outside the bubble and without expiry, as its goroutine would never end.
	kept := otter.Must(&otter.Options[cacheKey, keptReply]{})
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		c := &cache{replies: &replies{kept: kept}, routing: new(routing), count: func(string) {}, next: func(ctx context.Context, message service.Message, _ table.Sink) (service.Message, error) {
			calls.Add(1)
			select {
			case <-time.After(time.Second):
				return message, nil
			case <-ctx.Done():
				return service.Message{}, ctx.Err()
			}
		}}
		message := service.Request(url.Values{"k": {"v"}})
		leaver, leave := context.WithCancel(begin(t))
		var callers sync.WaitGroup
		callers.Go(func() { _, _ = c.call(leaver, message, nil) })
		synctest.Wait()
		for range 10 {
			callers.Go(func() {
				if reply, err := c.call(begin(t), message, nil); err != nil || reply.Contents.String() != message.Contents.String() {
					t.Error(reply, err)
				}
			})
		}
		synctest.Wait()
		if calls.Load() != 1 {
			t.Errorf("%d calls while all wait", calls.Load())
		}
		leave()
		callers.Wait()
		if calls.Load() != 2 {
			t.Errorf("%d calls, want one more after the first caller left", calls.Load())
		}
	})
}

func TestASharedReplyOutlivesTheRequestThatFetchedIt(t *testing.T) {
	kept := otter.Must(&otter.Options[cacheKey, keptReply]{})
	synctest.Test(t, func(t *testing.T) {
		const stock = "<stock><item>bolt</item></stock>"
		answer := make(chan struct{})
		c := &cache{replies: &replies{kept: kept}, routing: new(routing), count: func(string) {}, next: func(ctx context.Context, _ service.Message, _ table.Sink) (service.Message, error) {
			<-answer
			document, err := xmltree.ParseString(stock, request.From(ctx).Budget.ReplyXML())
			return service.Message{Contents: service.Contents(document.Fragment())}, err
		}}
		go func() {
			ctx := begin(t)
			release := request.From(ctx).Budget.Lend()
			defer release()
			_, _ = c.call(ctx, service.Message{}, nil)
		}()
		synctest.Wait()
		var shared service.Message
		go func() { shared, _ = c.call(begin(t), service.Message{}, nil) }()
		synctest.Wait()
		close(answer)
		synctest.Wait()
		if shared.Contents.String() != stock {
			t.Error(shared.Contents)
		}
	})
}
