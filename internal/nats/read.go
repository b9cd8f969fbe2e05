package nats

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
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

// Read gives records, in order and with none left out, until use returns false.
func (s *Stream) Read(ctx context.Context, r Reading, use func(Record) bool) error {
	consumer, err := s.consumer(ctx, r)
	if err != nil {
		return err
	}
	info := consumer.CachedInfo()
	defer s.discard(info.Name)
	for delivered := uint64(0); r.Wait || info.NumPending > 0; {
		batch, err := consumer.Fetch(256, jetstream.FetchMaxWait(time.Second))
		if err != nil {
			return err
		}
		before := delivered
		for message, err := next(ctx, batch); message != nil || err != nil; message, err = next(ctx, batch) {
			if err != nil {
				return err
			}
			about, err := message.Metadata()
			if delivered++; err != nil || about.Sequence.Consumer != delivered {
				return errSkipped
			}
			record := Record{
				Position{about.Sequence.Stream, about.Timestamp.UnixNano()}, strings.TrimPrefix(message.Subject(), s.prefix),
				message.Headers().Get(jetstream.MsgIDHeader), message.Data(), about.NumPending == 0,
			}
			if !use(record) || record.IsLast && !r.Wait {
				return nil
			}
		}
		// Silence may also mean that the consumer's server has died.
		if delivered == before {
			asking, cancel := context.WithTimeout(ctx, patience)
			info, err = consumer.Info(asking)
			if cancel(); err != nil {
				return err
			} else if info.Delivered.Consumer != delivered {
				return errSkipped
			}
		}
	}
	return nil
}

// next returns nil at the end of the batch.
func next(ctx context.Context, batch jetstream.MessageBatch) (jetstream.Msg, error) {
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

func (s *Stream) consumer(ctx context.Context, r Reading) (consumer jetstream.Consumer, err error) {
	config := jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second}
	for _, subject := range r.Subjects {
		config.FilterSubjects = append(config.FilterSubjects, s.prefix+subject)
	}
	err = s.use(ctx, patience, func(ctx context.Context, stream jetstream.Stream) (err error) {
		isExact := r.After.Stored == 0
		if !isExact && r.After.Sequence > 0 {
			there, err := stream.GetMsg(ctx, r.After.Sequence)
			if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
				return err
			}
			isExact = err == nil && there.Time.UnixNano() == r.After.Stored
		}
		if isExact {
			config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, r.After.Sequence+1
		} else {
			config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, new(time.Unix(0, r.After.Stored+1))
		}
		consumer, err = stream.CreateConsumer(ctx, config)
		return err
	})
	return consumer, err
}

// discard frees a consumer early. NATS does so itself once it has been idle.
func (s *Stream) discard(consumer string) {
	_ = s.use(context.Background(), patience/8, func(ctx context.Context, stream jetstream.Stream) error {
		_ = stream.DeleteConsumer(ctx, consumer)
		return nil
	})
}
