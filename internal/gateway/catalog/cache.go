package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// cacheSize bounds the memory that one service's cache holds.
const cacheSize = 64 << 20

type cacheKey [sha256.Size]byte

type cache struct {
	next    call
	kept    *otter.Cache[cacheKey, keptReply]
	flights sync.Map // cacheKey to *flight
	count   func(result string)
}

type keptReply struct {
	service.Message
	size byteCount
}

// flight is a call that others with the same key wait for. The cache's own
// loader is not used, as it would fail them all when the first caller leaves.
type flight struct {
	ended chan struct{}
	reply service.Message
	err   error
	// abandoned: it ended for a reason that was its caller's alone.
	abandoned bool
}

func withCache(next call, lifetime time.Duration, count func(result string)) call {
	c := &cache{next: next, count: count, kept: otter.Must(&otter.Options[cacheKey, keptReply]{
		MaximumWeight:    cacheSize,
		Weigher:          func(_ cacheKey, r keptReply) uint32 { return uint32(min(r.size+256, math.MaxInt32)) },
		ExpiryCalculator: otter.ExpiryWriting[cacheKey, keptReply](lifetime),
	})}
	return c.call
}

func (c *cache) call(ctx context.Context, request service.Message) (service.Message, error) {
	key, err := keyOf(request, *soap.ShellOf(ctx), limits.From(ctx))
	if err != nil {
		return service.Message{}, err
	}
	if kept, found := c.kept.GetIfPresent(key); found {
		c.note(ctx, "hit")
		return kept.Message, nil
	}
	for {
		own := &flight{ended: make(chan struct{})}
		stored, joined := c.flights.LoadOrStore(key, own)
		if !joined {
			c.fly(ctx, key, request, own)
			return own.reply, own.err
		}
		other := stored.(*flight)
		select {
		case <-ctx.Done():
			return service.Message{}, fault.Ended(ctx)
		case <-other.ended:
		}
		if !other.abandoned {
			c.note(ctx, "hit")
			return other.reply, other.err
		}
	}
}

func (c *cache) fly(ctx context.Context, key cacheKey, request service.Message, f *flight) {
	defer close(f.ended)
	defer c.flights.Delete(key)
	defer fault.Recover(&f.err)
	// Another flight may have landed since the caller looked.
	if kept, found := c.kept.GetIfPresent(key); found {
		c.note(ctx, "hit")
		f.reply = kept.Message
		return
	}
	c.note(ctx, "miss")
	limits.From(ctx).Outlive() // the other requests that wait share the reply
	f.reply, f.err = c.next(ctx, request)
	f.abandoned = f.err != nil && (ctx.Err() != nil || errors.Is(f.err, limits.ErrPassed))
	if f.err != nil || len(f.reply.Degraded) > 0 {
		return
	}
	// A copy, because a reply may be a small part of a large document.
	var kept keptReply
	header, headerErr := xmltree.Fragment(f.reply.Header).Detached(&kept.size)
	contents, contentsErr := xmltree.Fragment(f.reply.Contents).Detached(&kept.size)
	if headerErr == nil && contentsErr == nil {
		kept.Header, kept.Contents = service.Contents(xmltree.Inside(header)), service.Contents(xmltree.Inside(contents))
		c.kept.Set(key, kept)
	}
}

func (c *cache) note(ctx context.Context, result string) {
	c.count(result)
	trace.SpanFromContext(ctx).SetAttributes(tracing.Cache.String(result))
}

func keyOf(request service.Message, shell soap.Shell, meter xmltree.Meter) (cacheKey, error) {
	text, err := xmltree.Append([]byte(shell.Key()), xmltree.Fragment(request.Header), meter)
	if err == nil {
		text, err = xmltree.Append(append(text, 0), xmltree.Fragment(request.Contents), meter)
	}
	return sha256.Sum256(text), err
}

// byteCount is a Meter that refuses what the cache could never hold.
type byteCount int

func (b *byteCount) Spend(bytes int) error {
	if *b += byteCount(bytes); *b > cacheSize {
		return errors.New("too large to keep")
	}
	return nil
}
