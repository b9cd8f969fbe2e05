package nats

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/weft/weft/internal/request/retry"
)

// Position is a place in a stream. The zero value is before its start.
type Position struct {
	Sequence uint64 `json:"sequence"`
	// Stored is in Unix nanoseconds. It finds the place where the sequence number cannot:
	// in another store, or in one that has lost its end in a power cut.
	Stored int64 `json:"stored"`
}

// Record is a stored message.
type Record struct {
	Position
	Subject, ID string
	Data        []byte
	// IsLast means that no other that was asked for is stored yet.
	IsLast bool
}

// Reading says what to read.
type Reading struct {
	// Subjects must not overlap. None means all.
	Subjects []string
	After    Position
	// Wait goes on at the end of the stream, until the context ends.
	Wait bool
}

var errSkipped = errors.New("NATS has lost messages on their way here")

const fetchSize = 256

// betweenScans is how often a waiting Read that has no consumer looks for more.
const betweenScans = 100 * time.Millisecond

// Read gives records, in order and with none left out, until use returns false.
// If a message is lost on its way, Read fails, and the caller reads again from its last position.
// It works even if NATS allows no more consumers, though slowly.
func (s *Stream) Read(ctx context.Context, r Reading, use func(Record) bool) error {
	for {
		reader, err := s.Open(ctx, r)
		if err == nil {
			defer reader.Close()
			return reader.Read(ctx, use)
		}
		// Just after a server has died, NATS may be slow to make a consumer though the stream answers.
		isSlow := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && !r.Wait
		if !isSlow && !errors.Is(err, ErrNoConsumer) {
			return err
		}

		end, done, err := s.scan(ctx, r, use)
		if done || err != nil || !r.Wait {
			return err
		}
		r.After = end
		if retry.Sleep(ctx, betweenScans) != nil {
			return ctx.Err()
		}
	}
}

// Reader is a reading that has a consumer. Messages are not acknowledged, so it
// finds a lost one by comparing its own count with the consumer's.
type Reader struct {
	stream    *Stream
	consumer  jetstream.Consumer
	wait      bool
	delivered uint64
}

// Open takes a consumer for a reading, or fails with ErrNoConsumer. The caller must close the reader.
func (s *Stream) Open(ctx context.Context, r Reading) (*Reader, error) {
	consumer, err := s.newConsumer(ctx, r)
	if err != nil {
		return nil, err
	}
	return &Reader{stream: s, consumer: consumer, wait: r.Wait}, nil
}

// Read is that of a stream. It may be called once.
func (r *Reader) Read(ctx context.Context, use func(Record) bool) error {
	info := r.consumer.CachedInfo()
	pending := info.NumPending
	// The server may allow only smaller batches.
	size := min(fetchSize, cmp.Or(info.Config.MaxRequestBatch, fetchSize))
	for r.wait || pending > 0 {
		before := r.delivered
		done, err := r.readBatch(ctx, size, use)
		if done || err != nil {
			return err
		}
		// Silence may also mean that the consumer's server has died.
		if r.delivered == before {
			pending, err = r.checkConsumer(ctx)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the consumer early. A failure does not matter, as NATS frees it once it has been idle.
func (r *Reader) Close() {
	_ = r.stream.use(context.Background(), requestTimeout/8, func(ctx context.Context, stream jetstream.Stream) error {
		_ = stream.DeleteConsumer(ctx, r.consumer.CachedInfo().Name)
		return nil
	})
}

// readBatch gives use the records of one fetch. Done means that the whole Read is over.
func (r *Reader) readBatch(ctx context.Context, size int, use func(Record) bool) (done bool, err error) {
	batch, err := r.consumer.Fetch(size, jetstream.FetchMaxWait(time.Second))
	if err != nil {
		return false, err
	}
	for {
		message, err := nextMessage(ctx, batch)
		if err != nil || message == nil {
			return false, err
		}
		record, err := r.recordOf(message)
		if err != nil {
			return false, err
		}
		if !use(record) {
			return true, nil
		}
		if record.IsLast && !r.wait {
			return true, nil
		}
	}
}

// nextMessage returns nil at the end of the batch.
func nextMessage(ctx context.Context, batch jetstream.MessageBatch) (jetstream.Msg, error) {
	select {
	case message, open := <-batch.Messages():
		if !open {
			return nil, batch.Error()
		}
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// recordOf counts a message, and fails unless it is the next that the consumer sent.
func (r *Reader) recordOf(message jetstream.Msg) (Record, error) {
	r.delivered++
	metadata, err := message.Metadata()
	if err != nil || metadata.Sequence.Consumer != r.delivered {
		return Record{}, errSkipped
	}
	return Record{
		Position: Position{Sequence: metadata.Sequence.Stream, Stored: metadata.Timestamp.UnixNano()},
		Subject:  strings.TrimPrefix(message.Subject(), r.stream.prefix),
		ID:       message.Headers().Get(jetstream.MsgIDHeader),
		Data:     message.Data(),
		IsLast:   metadata.NumPending == 0,
	}, nil
}

// checkConsumer makes sure that the consumer lives and that all it sent has come.
// It returns how many messages it has yet to send.
func (r *Reader) checkConsumer(ctx context.Context) (pending uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := r.consumer.Info(ctx)
	if err != nil {
		return 0, err
	}
	if info.Delivered.Consumer != r.delivered {
		return 0, errSkipped
	}
	return info.NumPending, nil
}

// newConsumer makes a short-lived consumer that starts just after the reading's position.
func (s *Stream) newConsumer(ctx context.Context, r Reading) (consumer jetstream.Consumer, err error) {
	config := jetstream.ConsumerConfig{
		AckPolicy:         jetstream.AckNonePolicy,
		MemoryStorage:     true,
		Replicas:          1,
		InactiveThreshold: 30 * time.Second,
	}
	for _, subject := range r.Subjects {
		config.FilterSubjects = append(config.FilterSubjects, s.prefix+subject)
	}
	err = s.use(ctx, requestTimeout, func(ctx context.Context, stream jetstream.Stream) error {
		bySequence, err := isSequenceValid(ctx, stream, r.After)
		if err != nil {
			return err
		}
		if bySequence {
			config.DeliverPolicy = jetstream.DeliverByStartSequencePolicy
			config.OptStartSeq = r.After.Sequence + 1
		} else {
			config.DeliverPolicy = jetstream.DeliverByStartTimePolicy
			config.OptStartTime = new(time.Unix(0, r.After.Stored+1))
		}
		consumer, err = stream.CreateConsumer(ctx, config)
		return err
	})
	return consumer, err
}

// isSequenceValid reports whether a position's sequence number still names the message
// that was stored at its time. A position that has no time is taken at its word.
func isSequenceValid(ctx context.Context, stream jetstream.Stream, p Position) (bool, error) {
	if p.Stored == 0 {
		return true, nil
	}
	if p.Sequence == 0 {
		return false, nil
	}
	message, err := stream.GetMsg(ctx, p.Sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return message.Time.UnixNano() == p.Stored, nil
}
