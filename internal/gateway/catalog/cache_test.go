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

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func TestConcurrentMissesShareOneCall(t *testing.T) {
	// Made outside the bubble and without expiry, as its goroutine would never end.
	kept := otter.Must(&otter.Options[cacheKey, keptReply]{})
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		c := &cache{kept: kept, count: func(string) {}, next: func(ctx context.Context, request service.Message) (service.Message, error) {
			calls.Add(1)
			select {
			case <-time.After(time.Second):
				return request, nil
			case <-ctx.Done():
				return service.Message{}, ctx.Err()
			}
		}}
		request := service.Request(url.Values{"k": {"v"}})
		leaver, leave := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		callers.Go(func() { _, _ = c.call(leaver, request) })
		synctest.Wait()
		for range 10 {
			callers.Go(func() {
				if reply, err := c.call(t.Context(), request); err != nil || reply.Contents.String() != request.Contents.String() {
					t.Error(reply, err)
				}
			})
		}
		if synctest.Wait(); calls.Load() != 1 {
			t.Errorf("%d calls while all wait", calls.Load())
		}
		leave()
		if callers.Wait(); calls.Load() != 2 {
			t.Errorf("%d calls, want one more after the first caller left", calls.Load())
		}
	})
}

func TestASharedReplyOutlivesTheRequestThatFetchedIt(t *testing.T) {
	kept := otter.Must(&otter.Options[cacheKey, keptReply]{})
	synctest.Test(t, func(t *testing.T) {
		const stock = "<stock><item>bolt</item></stock>"
		answer := make(chan struct{})
		c := &cache{kept: kept, count: func(string) {}, next: func(ctx context.Context, _ service.Message) (service.Message, error) {
			<-answer
			document, err := xmltree.ParseString(stock, limits.From(ctx).ReplyXML())
			return service.Message{Contents: service.Contents(document.Fragment())}, err
		}}
		go func() {
			ctx, cancel := limits.Begin(t.Context(), limits.Limits{}.OrDefault())
			defer cancel()
			defer limits.From(ctx).Recycle()()
			_, _ = c.call(ctx, service.Message{})
		}()
		synctest.Wait()
		var shared service.Message
		go func() { shared, _ = c.call(t.Context(), service.Message{}) }()
		synctest.Wait()
		close(answer)
		if synctest.Wait(); shared.Contents.String() != stock {
			t.Error(shared.Contents)
		}
	})
}
