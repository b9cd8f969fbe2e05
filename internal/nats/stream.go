package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Stream is the log of one space. Its subjects are given without their common prefix.
type Stream struct {
	Space  string
	prefix string
	resource[jetstream.Stream]
}

const formatKey = "weft.format"

// Stream returns a space's stream, which is made when it is first used.
func (s *Store) Stream(space string) *Stream {
	stream := &Stream{Space: space, prefix: "weft." + space + "."}
	stream.broker = s.broker
	stream.open = func(ctx context.Context, l *link) (jetstream.Stream, error) {
		config := jetstream.StreamConfig{
			Name: "weft-space-" + space, Subjects: []string{stream.prefix + ">"}, Replicas: s.replicas(l),
			MaxAge: s.settings.Retain, MaxBytes: s.settings.Size, Duplicates: min(s.settings.Deduplicate, s.settings.Retain),
			Metadata: map[string]string{formatKey: strconv.Itoa(Format)},
		}
		existing, err := l.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return l.js.CreateStream(ctx, config)
		} else if err != nil {
			return nil, err
		}
		has := existing.CachedInfo().Config
		if has.Metadata[formatKey] != config.Metadata[formatKey] {
			return nil, fmt.Errorf("the stream %s has the format %q, and not %d: %w", config.Name, has.Metadata[formatKey], Format, ErrFormat)
		}
		if has.MaxAge == config.MaxAge && has.MaxBytes == config.MaxBytes && has.Duplicates == config.Duplicates && has.Replicas == config.Replicas {
			return existing, nil
		}
		return l.js.UpdateStream(ctx, config)
	}
	return stream
}

// Message is one to be stored.
type Message struct {
	Stream  *Stream
	Subject string
	// ID, unless empty, makes a stream ignore the message if it has lately stored it.
	ID   string
	Data []byte
	// Append sets these. The sequence number of a repeat is that of the first.
	Repeated bool
	Sequence uint64
}

// Append stores messages in their order. It returns how many, from the first, are sure
// to be stored.
func (b *Broker) Append(ctx context.Context, messages []Message) (stored int, err error) {
	for chunk := range slices.Chunk(messages, 256) {
		acks, sendErr := b.send(ctx, chunk)
		for i, pending := range acks {
			select {
			case ack := <-pending.Ok():
				chunk[i].Repeated, chunk[i].Sequence = ack.Duplicate, ack.Sequence
				stored++
			case err := <-pending.Err():
				chunk[i].Stream.known.Store(nil)
				return stored, err
			case <-ctx.Done():
				return stored, ctx.Err()
			}
		}
		if sendErr != nil {
			return stored, sendErr
		}
	}
	return stored, nil
}

func (b *Broker) send(ctx context.Context, messages []Message) (acks []jetstream.PubAckFuture, err error) {
	l, err := b.connected(ctx)
	for i := 0; i < len(messages) && err == nil; i++ {
		m := messages[i]
		if m.Stream.known.Load() == nil {
			if err := m.Stream.use(ctx, patience, func(context.Context, jetstream.Stream) error { return nil }); err != nil {
				return acks, err
			}
		}
		var ack jetstream.PubAckFuture
		// The library's own retries would change the order.
		if ack, err = l.js.PublishMsgAsync(&natsio.Msg{Subject: m.Stream.prefix + m.Subject, Data: m.Data}, jetstream.WithMsgID(m.ID), jetstream.WithRetryAttempts(0)); err == nil {
			acks = append(acks, ack)
		}
	}
	return acks, err
}

// Contents is what a stream holds.
type Contents struct {
	// First and Last are zero if it is empty.
	First, Last Position
	// Counts is by subject.
	Counts map[string]uint64
}

// Contents counts the messages of the subjects that match a filter, unless it is empty.
func (s *Stream) Contents(ctx context.Context, filter string) (c Contents, err error) {
	var options []jetstream.StreamInfoOpt
	if filter != "" {
		options = append(options, jetstream.WithSubjectFilter(s.prefix+filter))
	}
	err = s.use(ctx, patience, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx, options...)
		if err != nil {
			return err
		}
		c = Contents{Counts: map[string]uint64{}}
		if info.State.Msgs > 0 {
			c.First = Position{info.State.FirstSeq, info.State.FirstTime.UnixNano()}
			c.Last = Position{info.State.LastSeq, info.State.LastTime.UnixNano()}
		}
		for subject, count := range info.State.Subjects {
			c.Counts[strings.TrimPrefix(subject, s.prefix)] = count
		}
		return nil
	})
	return c, err
}
