package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Stream is the log of one space. Its subjects are given without their common prefix.
type Stream struct {
	Space  string
	prefix string
	store  *Store
	resource[jetstream.Stream]
	// unapplied is nil unless NATS has refused to change the stream's settings.
	unapplied atomic.Pointer[error]
}

// Stream returns a space's stream, which is made when it is first used.
func (s *Store) Stream(space string) *Stream {
	stream := &Stream{Space: space, prefix: "weft." + space + ".", store: s}
	stream.broker = s.broker
	stream.open = stream.findOrCreate
	return stream
}

func (s *Stream) name() string { return "weft-space-" + s.Space }

// findOrCreate makes the stream, or brings it up to date. It leaves one of another format untouched.
func (s *Stream) findOrCreate(ctx context.Context, c *client) (jetstream.Stream, error) {
	if err := checkServer(c.conn.ConnectedServerVersion()); err != nil {
		return nil, err
	}
	existing, err := c.js.Stream(ctx, s.name())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return s.create(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	has := existing.CachedInfo().Config
	if err := checkFormat(s.name(), has.Metadata); err != nil {
		return nil, err
	}

	err = s.update(ctx, c, has)
	if IsRefusal(err) {
		// Events are better stored under the old settings than not at all.
		s.unapplied.Store(new(explain(err)))
		return existing, nil
	}
	s.unapplied.Store(nil)
	return existing, err
}

func (s *Stream) create(ctx context.Context, c *client) (created jetstream.Stream, err error) {
	if err := s.store.openBuckets(ctx); err != nil {
		return nil, err
	}
	bare := jetstream.StreamConfig{Name: s.name(), Subjects: []string{s.prefix + ">"}}
	err = s.store.withReplicas(c, func(replicas int) (err error) {
		created, err = c.js.CreateStream(ctx, s.configured(bare, replicas))
		return err
	})
	// If the name is in use, another gateway has just made it, and the next try finds it.
	if IsRefusal(err) && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil, fmt.Errorf("%w: %w", ErrNoStream, explain(err))
	}
	return created, err
}

// update applies the settings, and migrates a stream of an earlier version. Its messages stay as they are.
func (s *Stream) update(ctx context.Context, c *client, has jetstream.StreamConfig) error {
	return s.store.withReplicas(c, func(replicas int) error {
		want := s.configured(has, replicas)
		sameLimits := has.MaxAge == want.MaxAge && has.MaxBytes == want.MaxBytes && has.Duplicates == want.Duplicates
		if sameLimits && has.Replicas == replicas && !needsMigration(has.Metadata) {
			return nil
		}
		_, err := c.js.UpdateStream(ctx, want)
		return err
	})
}

// configured returns a config with the store's settings, and at least this Weft's version.
func (s *Stream) configured(config jetstream.StreamConfig, replicas int) jetstream.StreamConfig {
	settings := s.store.settings
	config.Replicas = replicas
	config.MaxAge = settings.Retain
	config.MaxBytes = settings.Size
	config.Duplicates = min(settings.Deduplicate, settings.Retain) // NATS refuses a longer one
	if needsMigration(config.Metadata) {
		metadata := map[string]string{}
		maps.Copy(metadata, config.Metadata)
		metadata[formatKey] = strconv.Itoa(Format)
		metadata[versionKey] = strconv.Itoa(Version)
		config.Metadata = metadata
	}
	return config
}

// Unapplied returns why the stream still has other settings than the store's, or nil.
func (s *Stream) Unapplied() error {
	if err := s.unapplied.Load(); err != nil {
		return *err
	}
	return nil
}

// Exists looks for the stream, and does not make it.
func (s *Stream) Exists(ctx context.Context) (bool, error) {
	c, err := s.broker.connected(ctx)
	if err != nil || s.isOpen() {
		return err == nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = c.js.Stream(ctx, s.name())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return false, nil
	}
	return err == nil, explain(err)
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
				return stored, explain(err)
			}
			stored++
		}
		if sendErr != nil {
			return stored, explain(sendErr)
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
	if err := c.embedded.trouble(); err != nil {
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

// Latest returns the position of a subject's last message, which is zero if it has none. It takes no consumer.
func (s *Stream) Latest(ctx context.Context, subject string) (p Position, err error) {
	err = s.use(ctx, requestTimeout/2, func(ctx context.Context, stream jetstream.Stream) error {
		message, err := stream.GetLastMsgForSubject(ctx, s.prefix+subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		p = Position{Sequence: message.Sequence, Stored: message.Time.UnixNano()}
		return nil
	})
	return p, err
}
