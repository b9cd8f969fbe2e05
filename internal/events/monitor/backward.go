package monitor

import (
	"context"

	"github.com/weft/weft/internal/nats"
)

// backwardReader works from a message towards the start of a stream. NATS can only read forwards,
// so it reads ever longer stretches, each ending where the one before began.
type backwardReader struct {
	stream   *nats.Stream
	subjects []string
	// last is the sequence number at which the next stretch ends, or zero once all is read.
	last uint64
	// length is how many messages that stretch spans.
	length uint64
}

// readStretch gives the records of the next stretch, oldest first.
func (b *backwardReader) readStretch(ctx context.Context, take func(nats.Record)) error {
	after := b.last - min(b.last, b.length)
	reading := nats.Reading{Subjects: b.subjects, After: nats.Position{Sequence: after}}
	err := b.stream.Read(ctx, reading, func(r nats.Record) bool {
		if r.Sequence <= b.last {
			take(r)
		}
		return r.Sequence < b.last
	})
	if err != nil {
		return err
	}
	b.last = after
	b.length *= 4
	return nil
}
