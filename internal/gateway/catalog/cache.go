package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const (
	// cacheSize bounds the memory that one service's cache holds.
	cacheSize = 64 << 20
	// entryOverhead is about what an entry takes beside its nodes.
	entryOverhead = 256
)

// cacheKey is the hash of all that a service is given.
type cacheKey [sha256.Size]byte

// cache keeps the replies of one safe service, and lets requests for the same key share a call.
type cache struct {
	*replies
	routing    *routing
	next       callFunc
	isVerbatim bool
	keepsJSON  bool
	// varies is as in Settings.
	varies []string
	// port tells apart the ports of a contract, which may be different backends.
	port  string
	count func(result string)
}

// replies is the part of a cache that outlasts a reload.
type replies struct {
	kept    *otter.Cache[cacheKey, keptReply]
	flights sync.Map // *flight, by flightKey
}

type keptReply struct {
	service.Message
	size int
	// onlyFor is nil if any config may use the reply.
	onlyFor *routing
}

type flightKey struct {
	cacheKey
	*routing
}

// flight is a call that others with the same key wait for. The cache library's own loader
// is not used, because it would fail them all when the first caller leaves.
type flight struct {
	work fanout.Shared
	// The fields after this may be read once it is closed.
	ended chan struct{}
	reply service.Message
	err   error
	// isPrivate means that it failed for a reason that was its caller's alone, or sets a cookie.
	isPrivate bool
}

func newReplies(lifetime time.Duration) *replies {
	weigh := func(_ cacheKey, r keptReply) uint32 { return uint32(min(r.size+entryOverhead, math.MaxInt32)) }
	return &replies{
		kept: otter.Must(&otter.Options[cacheKey, keptReply]{
			MaximumWeight:    cacheSize,
			Weigher:          weigh,
			ExpiryCalculator: otter.ExpiryWriting[cacheKey, keptReply](lifetime),
		}),
	}
}

// call takes no sink, since rows that have been streamed cannot be kept.
func (c *cache) call(ctx context.Context, message service.Message, _ table.Sink) (service.Message, error) {
	// The backend would be sent the caller's cookies, and may set more.
	if backend.JarOf(ctx) != nil || hasParts(message) {
		return c.next(ctx, message, nil)
	}
	if !c.isVerbatim {
		// Clients of every kind share the replies, so the service must not see how they differ.
		message = service.Message{Header: message.Header, Contents: message.Contents}
	}
	key, err := c.keyOf(message, request.From(ctx))
	if err != nil {
		return service.Message{}, err
	}
	if kept, found := c.lookup(key); found {
		c.note(ctx, "hit")
		return kept.Message, nil
	}

	for {
		sharedCtx, work := fanout.Share(ctx)
		own := &flight{work: work, ended: make(chan struct{})}
		stored, joined := c.flights.LoadOrStore(flightKey{key, c.routing}, own)
		if !joined {
			c.fly(sharedCtx, key, message, own)
			return own.reply, own.err
		}
		work.End()
		other := stored.(*flight)
		if err := other.wait(ctx); err != nil {
			return service.Message{}, err
		}
		if !other.isPrivate {
			c.note(ctx, "hit")
			return other.reply, other.err
		}
	}
}

func (f *flight) wait(ctx context.Context) error {
	leave := f.work.Join(ctx)
	defer leave()
	select {
	case <-ctx.Done():
		return fault.Ended(ctx)
	case <-f.ended:
		return nil
	}
}

// fly makes the call of a flight, and keeps the reply if it is whole.
func (c *cache) fly(ctx context.Context, key cacheKey, message service.Message, f *flight) {
	defer f.work.End()
	defer close(f.ended)
	defer c.flights.Delete(flightKey{key, c.routing})
	defer fault.Recover(&f.err)
	// Another flight may have ended since the caller looked.
	if kept, found := c.lookup(key); found {
		c.note(ctx, "hit")
		f.reply = kept.Message
		return
	}

	c.note(ctx, "miss")
	request.From(ctx).Budget.Outlive() // the requests that wait share the reply
	f.reply, f.err = c.next(ctx, message, nil)
	if f.err != nil {
		refused, isPassedOn := errors.AsType[*wsdl.Refused](f.err)
		f.isPrivate = ctx.Err() != nil || errors.Is(f.err, limits.ErrPassed) || isPassedOn && setsCookie(refused.Reply.HTTPHeader)
		return
	}
	f.isPrivate = setsCookie(f.reply.HTTPHeader)
	if f.isPrivate || len(f.reply.Degraded) > 0 || hasParts(f.reply) {
		return
	}
	// The copy counts towards the gateway's total until the cache has it.
	memory := request.From(ctx).Budget.TotalMemory.Open()
	defer memory.Close()
	if kept, err := detach(f.reply, memory); err == nil {
		c.store(key, kept)
	}
}

// hasParts reports whether a message has attachments beside its XML, which neither a key nor an entry would hold.
func hasParts(m service.Message) bool { return envelope.Frame(m.Envelope).Parts() != nil }

// setsCookie allows for any spelling, since a service in Go may have made the header.
func setsCookie(header http.Header) bool {
	for name := range header {
		if strings.EqualFold(name, "Set-Cookie") {
			return true
		}
	}
	return false
}

func (c *cache) store(key cacheKey, kept keptReply) {
	if c.routing.hasSuccessor.Load() {
		kept.onlyFor = c.routing
	}
	c.kept.Set(key, kept)
}

func (c *cache) lookup(key cacheKey) (keptReply, bool) {
	kept, found := c.kept.GetIfPresent(key)
	return kept, found && (kept.onlyFor == nil || kept.onlyFor == c.routing)
}

func (c *cache) note(ctx context.Context, result string) {
	c.count(result)
	trace.SpanFromContext(ctx).SetAttributes(tracing.Cache.String(result))
}

func (c *cache) keyOf(message service.Message, state request.State) (cacheKey, error) {
	meter := state.Budget
	m := soap.MessageOf(message)
	frame, err := m.Frame.Empty(meter)
	if err != nil {
		return cacheKey{}, err
	}
	text := strconv.AppendQuote(nil, m.Action)
	text = strconv.AppendQuote(text, c.port)
	text = strconv.AppendBool(text, m.IsReply)
	text = appendClient(text, state.Client, c.varies)
	if len(message.HTTPHeader) > 0 { // only a request that a contract passes on has any
		text = fmt.Appendf(text, "%q", message.HTTPHeader)
	}
	if c.keepsJSON { // 1 and "1" are the same as XML
		asJSON, err := jsonxml.Style{Keep: true}.Marshal(m.Body, nil, meter)
		if err != nil {
			return cacheKey{}, err
		}
		text = append(text, asJSON...)
	}
	for _, part := range []xmltree.Fragment{frame, m.Header, m.Body} {
		text = append(text, 0) // which XML cannot hold
		text, err = xmltree.Append(text, part, meter)
		if err != nil {
			return cacheKey{}, err
		}
	}
	return sha256.Sum256(text), nil
}

// detach copies a reply, which may be a small part of a large document.
func detach(reply service.Message, memory *limits.Account) (keptReply, error) {
	meter := &entryMeter{memory: memory}
	header, headerErr := xmltree.Fragment(reply.Header).Detached(meter)
	contents, contentsErr := xmltree.Fragment(reply.Contents).Detached(meter)
	frame, frameErr := envelope.Frame(reply.Envelope).Detached(meter)
	if err := errors.Join(headerErr, contentsErr, frameErr); err != nil {
		return keptReply{}, err
	}
	kept := keptReply{Message: reply, size: meter.size}
	kept.Header = service.Contents(xmltree.Inside(header))
	kept.Contents = service.Contents(xmltree.Inside(contents))
	kept.Envelope = service.Envelope(frame)
	kept.HTTPHeader = reply.HTTPHeader.Clone()
	return kept, nil
}

// entryMeter weighs an entry, and refuses one that the cache could never hold.
type entryMeter struct {
	size   int
	memory *limits.Account
}

func (m *entryMeter) Spend(bytes int) error {
	m.size += bytes
	if m.size > cacheSize {
		return errors.New("too large to keep")
	}
	return m.memory.Spend(bytes)
}
