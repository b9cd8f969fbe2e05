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

// formatKey holds Format in a stream's metadata.
const formatKey = "weft.format"

// Stream returns a space's stream, which is made when it is first used.
func (s *Store) Stream(space string) *Stream {
	stream := &Stream{Space: space, prefix: "weft." + space + "."}
	stream.broker = s.broker
	stream.open = func(ctx context.Context, c *client) (jetstream.Stream, error) {
		return openStream(ctx, c, jetstream.StreamConfig{
			Name:       "weft-space-" + space,
			Subjects:   []string{stream.prefix + ">"},
			Replicas:   s.replicas(c),
			MaxAge:     s.settings.Retain,
			MaxBytes:   s.settings.Size,
			Duplicates: min(s.settings.Deduplicate, s.settings.Retain), // NATS refuses a longer one
			Metadata:   map[string]string{formatKey: strconv.Itoa(Format)},
		})
	}
	return stream
}

// openStream makes a stream, or brings its settings up to date. It leaves one of another format untouched.
func openStream(ctx context.Context, c *client, want jetstream.StreamConfig) (jetstream.Stream, error) {
	existing, err := c.js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return c.js.CreateStream(ctx, want)
	}
	if err != nil {
		return nil, err
	}

	has := existing.CachedInfo().Config
	if format := has.Metadata[formatKey]; format != want.Metadata[formatKey] {
		return nil, fmt.Errorf("the stream %s has the format %q, and not %d: %w", want.Name, format, Format, ErrFormat)
	}
	sameLimits := has.MaxAge == want.MaxAge && has.MaxBytes == want.MaxBytes && has.Duplicates == want.Duplicates
	if sameLimits && has.Replicas == want.Replicas {
		return existing, nil
	}
	return c.js.UpdateStream(ctx, want)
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

// maxUnacknowledged is how many messages Append sends before it waits for NATS to confirm them.
const maxUnacknowledged = 256

// Append stores messages in their order. It returns how many, from the first, are sure
// to be stored.
func (b *Broker) Append(ctx context.Context, messages []Message) (stored int, err error) {
	for chunk := range slices.Chunk(messages, maxUnacknowledged) {
		// Those that were sent before a failure may still be stored, and so are waited for.
		acks, sendErr := b.send(ctx, chunk)
		for i, ack := range acks {
			if err := chunk[i].await(ctx, ack); err != nil {
				return stored, err
			}
			stored++
		}
		if sendErr != nil {
			return stored, sendErr
		}
	}
	return stored, nil
}

// send publishes messages up to the first failure, and returns a future for each that it sent.
func (b *Broker) send(ctx context.Context, messages []Message) ([]jetstream.PubAckFuture, error) {
	c, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var acks []jetstream.PubAckFuture
	for _, m := range messages {
		if !m.Stream.isOpen() {
			if _, err := m.Stream.get(ctx); err != nil {
				return acks, err
			}
		}
		message := &natsio.Msg{Subject: m.Stream.prefix + m.Subject, Data: m.Data}
		// The library's own retries would change the order.
		ack, err := c.js.PublishMsgAsync(message, jetstream.WithMsgID(m.ID), jetstream.WithRetryAttempts(0))
		if err != nil {
			return acks, err
		}
		acks = append(acks, ack)
	}
	return acks, nil
}

// await waits for NATS to confirm the message, and notes what it says.
func (m *Message) await(ctx context.Context, future jetstream.PubAckFuture) error {
	select {
	case ack := <-future.Ok():
		m.Repeated = ack.Duplicate
		m.Sequence = ack.Sequence
		return nil
	case err := <-future.Err():
		m.Stream.invalidate()
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Contents is what a stream holds.
type Contents struct {
	// First and Last are zero if it is empty.
	First, Last Position
	// Counts is by subject.
	Counts map[string]uint64
}

// Contents says where the stream starts and ends. Given a filter, it also counts the messages of the subjects that match.
func (s *Stream) Contents(ctx context.Context, filter string) (c Contents, err error) {
	var options []jetstream.StreamInfoOpt
	if filter != "" {
		options = append(options, jetstream.WithSubjectFilter(s.prefix+filter))
	}
	err = s.use(ctx, requestTimeout, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx, options...)
		if err != nil {
			return err
		}
		c = Contents{Counts: map[string]uint64{}}
		if info.State.Msgs > 0 {
			c.First = Position{Sequence: info.State.FirstSeq, Stored: info.State.FirstTime.UnixNano()}
			c.Last = Position{Sequence: info.State.LastSeq, Stored: info.State.LastTime.UnixNano()}
		}
		for subject, count := range info.State.Subjects {
			c.Counts[strings.TrimPrefix(subject, s.prefix)] = count
		}
		return nil
	})
	return c, err
}
