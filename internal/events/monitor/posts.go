package monitor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
)

// parcel is the part of a post that goes to one stream.
type parcel struct {
	stream   *nats.Stream
	events   []*event.Event
	messages []nats.Message
}

// key is the same for a post that is sent again with the same times.
func (p *parcel) key() postKey {
	digest := sha256.New()
	for i, e := range p.events {
		fmt.Fprint(digest, p.messages[i].ID, e.Time.UnixNano())
	}
	return postKey(digest.Sum(nil))
}

// gapFrom returns what is missing if only the events before an index are stored.
func (p *parcel) gapFrom(index int) *rules.Gap {
	const reason = "a post could not be stored"
	gap := gapAt(p.events[index], reason)
	for _, e := range p.events[index:] {
		gap = gap.With(gapAt(e, reason))
	}
	return &gap
}

// post stores the parcels of a request that came at some time, side by side, so that each space fails alone.
func (o *outbox) post(ctx context.Context, parcels []*parcel, came time.Time) error {
	// A client that hangs up must not leave a gap, which would put other events' verdicts in doubt.
	ctx, cancel := withGracePeriod(ctx)
	defer cancel()
	errs := make([]error, len(parcels))
	var sending sync.WaitGroup
	for i, p := range parcels {
		sending.Go(func() {
			errs[i] = recovering(func() error { return o.postParcel(ctx, p, came) })
		})
	}
	sending.Wait()
	for i, err := range errs {
		if nats.IsTooLarge(err) {
			return fault.New(http.StatusRequestEntityTooLarge, "an event is too large for the event store, and those before it may be stored: %v", err)
		}
		if err != nil {
			return unavailable(parcels[i].stream.Space, err)
		}
	}
	return nil
}

// postParcel goes past the lane's queue, since its client waits for the result. The lane's marks wait for it too.
func (o *outbox) postParcel(ctx context.Context, p *parcel, came time.Time) error {
	key := p.key()
	var (
		stored int
		gap    *rules.Gap
	)
	o.withLane(p.stream, func(l *lane) { l.progress.beginPost(came) })
	defer o.withLane(p.stream, func(l *lane) {
		l.progress.endPost(came, key, gap, time.Now())
		l.countStored(stored)
	})

	stored, err := o.broker.Append(ctx, p.messages)
	if nats.IsTooLarge(err) {
		return err // like any other post that is refused, it is the client's to mend
	}
	if err != nil {
		gap = p.gapFrom(stored)
	}
	if !errors.Is(err, context.Canceled) {
		o.stats.note(task{p.stream.Space, "storing posted events"}, err)
	}
	return err
}
