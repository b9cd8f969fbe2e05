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

	leases      resource[keyValues]
	notes       resource[keyValues]
	checkpoints resource[objects]
}

// LeaseTime is how long a lease outlives a holder that has died.
const LeaseTime = 4 * time.Second

// Store returns the broker under these settings. It makes nothing in NATS until that is needed.
func (b *Broker) Store(settings Settings) *Store {
	s := &Store{broker: b, settings: settings}
	s.leases = resource[keyValues]{broker: b, open: s.openLeases}
	s.notes = resource[keyValues]{broker: b, open: s.openNotes}
	s.checkpoints = resource[objects]{broker: b, open: s.openCheckpoints}
	return s
}

// openLeases makes a bucket whose keys expire. A lease is a key whose value is its holder.
func (s *Store) openLeases(ctx context.Context, c *client) (keyValues, error) {
	config := jetstream.KeyValueConfig{Bucket: "weft-leases", TTL: LeaseTime, MaxBytes: leasesSize}
	if s.broker.IsEmbedded() {
		config.Storage = jetstream.MemoryStorage // no holder outlives this server
	}
	return s.openKeyValues(ctx, c, config)
}

// openBuckets is called before a stream is made. Where the number of streams is limited, the
// buckets must come first, since no space is judged without them. Their users meet any refusal.
func (s *Store) openBuckets(ctx context.Context) error {
	_, leasesErr := s.leases.get(ctx)
	_, checkpointsErr := s.checkpoints.get(ctx)
	for _, err := range []error{leasesErr, checkpointsErr} {
		if err != nil && !IsRefusal(err) {
			return err
		}
	}
	return nil
}

// Claim takes or renews the lease on a name, unless another holder has it.
func (s *Store) Claim(ctx context.Context, name, holder string) (held bool, err error) {
	err = s.leases.use(ctx, requestTimeout/2, func(ctx context.Context, leases keyValues) (err error) {
		held, err = claim(ctx, leases.api, name, holder)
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
	_ = s.leases.use(context.Background(), requestTimeout/2, func(ctx context.Context, leases keyValues) error {
		lease, err := leases.api.Get(ctx, name)
		if err != nil || string(lease.Value()) != holder {
			return nil
		}
		return leases.api.Delete(ctx, name, jetstream.LastRevision(lease.Revision()))
	})
}

// presenceKey cannot be the name of a space's lease, which has no dot.
func presenceKey(gateway string) string { return "gateway." + gateway }

// SetPresent says that a gateway is alive. That holds for LeaseTime, and then leaves nothing behind.
func (s *Store) SetPresent(ctx context.Context, gateway string) error {
	return s.leases.use(ctx, requestTimeout/2, func(ctx context.Context, leases keyValues) error {
		_, err := leases.api.Put(ctx, presenceKey(gateway), nil)
		return err
	})
}

// IsPresent reports whether a gateway has lately said that it is alive.
func (s *Store) IsPresent(ctx context.Context, gateway string) (present bool, err error) {
	err = s.leases.use(ctx, requestTimeout/2, func(ctx context.Context, leases keyValues) error {
		_, err := leases.api.Get(ctx, presenceKey(gateway))
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		present = err == nil
		return err
	})
	return present, err
}
