package nats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Settings are those of what a gateway stores.
type Settings struct {
	// Retain is how long a stream keeps a message.
	Retain time.Duration
	// Size bounds a stream, in bytes.
	Size int64
	// Deduplicate is how long a stream remembers a message's id.
	Deduplicate time.Duration
	// Replicas of zero means three on a cluster, else one.
	Replicas int
}

// Store is a broker under one config's settings. It gives out streams, and
// holds what the gateways share beside them: leases, notes and checkpoints.
type Store struct {
	broker   *Broker
	settings Settings

	leases      resource[jetstream.KeyValue]
	notes       resource[jetstream.KeyValue]
	checkpoints resource[jetstream.ObjectStore]
}

// LeaseTime is how long a lease outlives a holder that has died.
const LeaseTime = 4 * time.Second

// Store returns the broker under these settings. It makes nothing in NATS until that is needed.
func (b *Broker) Store(settings Settings) *Store {
	s := &Store{broker: b, settings: settings}
	s.leases = resource[jetstream.KeyValue]{broker: b, open: s.openLeases}
	s.notes = resource[jetstream.KeyValue]{broker: b, open: s.openNotes}
	s.checkpoints = resource[jetstream.ObjectStore]{broker: b, open: s.openCheckpoints}
	return s
}

// openLeases makes a bucket whose keys expire. A lease is a key whose value is its holder.
func (s *Store) openLeases(ctx context.Context, c *client) (jetstream.KeyValue, error) {
	config := jetstream.KeyValueConfig{Bucket: "weft-leases", TTL: LeaseTime, Replicas: s.replicas(c)}
	if s.broker.isEmbedded() {
		config.Storage = jetstream.MemoryStorage // no holder outlives this server
	}
	return c.js.CreateOrUpdateKeyValue(ctx, config)
}

func (s *Store) openNotes(ctx context.Context, c *client) (jetstream.KeyValue, error) {
	return c.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "weft-notes", Replicas: s.replicas(c)})
}

func (s *Store) replicas(c *client) int {
	if s.settings.Replicas == 0 && c.conn.ConnectedClusterName() != "" {
		return 3
	}
	return max(1, s.settings.Replicas)
}

// Claim takes or renews the lease on a name, unless another holder has it.
func (s *Store) Claim(ctx context.Context, name, holder string) (held bool, err error) {
	err = s.leases.use(ctx, requestTimeout/2, func(ctx context.Context, leases jetstream.KeyValue) (err error) {
		held, err = claim(ctx, leases, name, holder)
		return err
	})
	return held, err
}

// claim writes only if the key is as it was read, so of two that race, one wins.
func claim(ctx context.Context, leases jetstream.KeyValue, name, holder string) (held bool, err error) {
	lease, err := leases.Get(ctx, name)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		_, err = leases.Create(ctx, name, []byte(holder))
		if errors.Is(err, jetstream.ErrKeyExists) {
			return false, nil
		}
		return err == nil, err
	}
	if err != nil {
		return false, err
	}
	if string(lease.Value()) != holder {
		return false, nil
	}
	_, err = leases.Update(ctx, name, []byte(holder), lease.Revision())
	return err == nil, err
}

// Release gives a lease up, to spare the next holder the wait. If it fails, the lease still runs out.
func (s *Store) Release(name, holder string) {
	_ = s.leases.use(context.Background(), requestTimeout/2, func(ctx context.Context, leases jetstream.KeyValue) error {
		lease, err := leases.Get(ctx, name)
		if err != nil || string(lease.Value()) != holder {
			return nil
		}
		return leases.Delete(ctx, name, jetstream.LastRevision(lease.Revision()))
	})
}

// Note returns a small value that the gateways share, or nil.
func (s *Store) Note(ctx context.Context, key string) (value []byte, err error) {
	err = s.notes.use(ctx, requestTimeout, func(ctx context.Context, notes jetstream.KeyValue) error {
		note, err := notes.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		value = note.Value()
		return nil
	})
	return value, err
}

// SetNote replaces a note.
func (s *Store) SetNote(ctx context.Context, key string, value []byte) error {
	return s.notes.use(ctx, requestTimeout, func(ctx context.Context, notes jetstream.KeyValue) error {
		_, err := notes.Put(ctx, key, value)
		return err
	})
}
