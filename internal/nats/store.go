package nats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Settings are those of what a gateway stores.
type Settings struct {
	Retain time.Duration
	// Size bounds a stream, in bytes.
	Size int64
	// Deduplicate is how long a stream remembers a message's id.
	Deduplicate time.Duration
	// Replicas of zero means three on a cluster, else one.
	Replicas int
}

// Store is a broker under one config's settings.
type Store struct {
	broker   *Broker
	settings Settings

	leases, notes resource[jetstream.KeyValue]
	checkpoints   resource[jetstream.ObjectStore]
}

// LeaseTime is how long a lease outlives a holder that has died.
const LeaseTime = 4 * time.Second

// Store makes nothing in NATS until it is needed.
func (b *Broker) Store(settings Settings) *Store {
	s := &Store{broker: b, settings: settings}
	s.leases.broker, s.notes.broker, s.checkpoints.broker = b, b, b
	s.leases.open = func(ctx context.Context, l *link) (jetstream.KeyValue, error) {
		config := jetstream.KeyValueConfig{Bucket: "weft-leases", TTL: LeaseTime, Replicas: s.replicas(l)}
		if b.isEmbedded() {
			config.Storage = jetstream.MemoryStorage // no holder outlives this server
		}
		return l.js.CreateOrUpdateKeyValue(ctx, config)
	}
	s.notes.open = func(ctx context.Context, l *link) (jetstream.KeyValue, error) {
		return l.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "weft-notes", Replicas: s.replicas(l)})
	}
	s.checkpoints.open = func(ctx context.Context, l *link) (jetstream.ObjectStore, error) {
		return l.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "weft-checkpoints", Replicas: s.replicas(l)})
	}
	return s
}

func (s *Store) replicas(l *link) int {
	if s.settings.Replicas == 0 && l.conn.ConnectedClusterName() != "" {
		return 3
	}
	return max(1, s.settings.Replicas)
}

// Claim takes or renews the lease on a name, unless another holder has it.
func (s *Store) Claim(ctx context.Context, name, holder string) (held bool, err error) {
	err = s.leases.use(ctx, patience/2, func(ctx context.Context, leases jetstream.KeyValue) error {
		lease, err := leases.Get(ctx, name)
		switch {
		case errors.Is(err, jetstream.ErrKeyNotFound):
			if _, err = leases.Create(ctx, name, []byte(holder)); errors.Is(err, jetstream.ErrKeyExists) {
				return nil
			}
		case err == nil && string(lease.Value()) != holder:
			return nil
		case err == nil:
			_, err = leases.Update(ctx, name, []byte(holder), lease.Revision())
		}
		held = err == nil
		return err
	})
	return held, err
}

// Release spares the next holder the wait. If it fails, the lease still runs out.
func (s *Store) Release(name, holder string) {
	_ = s.leases.use(context.Background(), patience/2, func(ctx context.Context, leases jetstream.KeyValue) error {
		lease, err := leases.Get(ctx, name)
		if err != nil || string(lease.Value()) != holder {
			return nil
		}
		return leases.Delete(ctx, name, jetstream.LastRevision(lease.Revision()))
	})
}

// Note returns a small value that the gateways share, or nil.
func (s *Store) Note(ctx context.Context, key string) (value []byte, err error) {
	err = s.notes.use(ctx, patience, func(ctx context.Context, notes jetstream.KeyValue) error {
		note, err := notes.Get(ctx, key)
		if err == nil {
			value = note.Value()
		} else if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		return err
	})
	return value, err
}

// SetNote replaces a note.
func (s *Store) SetNote(ctx context.Context, key string, value []byte) error {
	return s.notes.use(ctx, patience, func(ctx context.Context, notes jetstream.KeyValue) error {
		_, err := notes.Put(ctx, key, value)
		return err
	})
}

// transferTime is how long the moving of some bytes may take.
func transferTime(bytes uint64) time.Duration {
	return 2*patience + time.Duration(bytes>>20)*200*time.Millisecond
}

// ErrDamaged means that a checkpoint is there, but not whole.
var ErrDamaged = errors.New("the checkpoint is damaged")

// Checkpoint returns what was last saved for a space, or nil.
func (s *Store) Checkpoint(ctx context.Context, space string) (data []byte, err error) {
	var info *jetstream.ObjectInfo
	err = s.checkpoints.use(ctx, patience, func(ctx context.Context, objects jetstream.ObjectStore) (err error) {
		if info, err = objects.GetInfo(ctx, space); errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return s.checkChunks(ctx, info)
	})
	if err != nil || info == nil {
		return nil, err
	}
	err = s.checkpoints.use(ctx, transferTime(info.Size), func(ctx context.Context, objects jetstream.ObjectStore) (err error) {
		if data, err = objects.GetBytes(ctx, space); errors.Is(err, jetstream.ErrDigestMismatch) {
			return ErrDamaged
		}
		return err
	})
	return data, err
}

// OwnSpaces lists those that have a checkpoint, unless other gateways may have made them.
func (s *Store) OwnSpaces(ctx context.Context) (spaces []string, err error) {
	if !s.broker.isEmbedded() {
		return nil, nil
	}
	err = s.checkpoints.use(ctx, patience, func(ctx context.Context, objects jetstream.ObjectStore) error {
		all, err := objects.List(ctx)
		for _, object := range all {
			spaces = append(spaces, object.Name)
		}
		if errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		return err
	})
	return spaces, err
}

// checkChunks is needed because the library would wait for ever for a chunk that is gone.
func (s *Store) checkChunks(ctx context.Context, object *jetstream.ObjectInfo) error {
	l, err := s.broker.connected(ctx)
	if err != nil {
		return err
	}
	stream, err := l.js.Stream(ctx, "OBJ_"+object.Bucket)
	if err != nil {
		return err
	}
	chunks := "$O." + object.Bucket + ".C." + object.NUID
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunks))
	if err == nil && info.State.Subjects[chunks] != uint64(object.Chunks) {
		return ErrDamaged
	}
	return err
}

// SaveCheckpoint replaces a space's checkpoint whole, or not at all.
func (s *Store) SaveCheckpoint(ctx context.Context, space string, data []byte) error {
	return s.checkpoints.use(ctx, transferTime(uint64(len(data))), func(ctx context.Context, objects jetstream.ObjectStore) error {
		_, err := objects.PutBytes(ctx, space, data)
		return err
	})
}
