package nats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrDamaged means that a checkpoint is there, but not whole.
var ErrDamaged = errors.New("the checkpoint is damaged")

// openCheckpoints makes an object store, because a checkpoint may be larger than any one message.
func (s *Store) openCheckpoints(ctx context.Context, c *client) (jetstream.ObjectStore, error) {
	return c.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "weft-checkpoints", Replicas: s.replicas(c)})
}

// transferTimeout is how long the moving of some bytes may take.
func transferTimeout(bytes uint64) time.Duration {
	const perMiB = 200 * time.Millisecond
	return 2*requestTimeout + time.Duration(bytes>>20)*perMiB
}

// SaveCheckpoint replaces a space's checkpoint whole, or not at all.
func (s *Store) SaveCheckpoint(ctx context.Context, space string, data []byte) error {
	limit := transferTimeout(uint64(len(data)))
	return s.checkpoints.use(ctx, limit, func(ctx context.Context, objects jetstream.ObjectStore) error {
		_, err := objects.PutBytes(ctx, space, data)
		return err
	})
}

// Checkpoint returns what was last saved for a space, or nil.
func (s *Store) Checkpoint(ctx context.Context, space string) (data []byte, err error) {
	info, err := s.checkpointInfo(ctx, space)
	if err != nil || info == nil {
		return nil, err
	}
	limit := transferTimeout(info.Size)
	err = s.checkpoints.use(ctx, limit, func(ctx context.Context, objects jetstream.ObjectStore) (err error) {
		data, err = objects.GetBytes(ctx, space)
		if errors.Is(err, jetstream.ErrDigestMismatch) {
			return ErrDamaged
		}
		return err
	})
	return data, err
}

// checkpointInfo describes a checkpoint that has all its chunks. It returns nil if the space has none.
func (s *Store) checkpointInfo(ctx context.Context, space string) (info *jetstream.ObjectInfo, err error) {
	err = s.checkpoints.use(ctx, requestTimeout, func(ctx context.Context, objects jetstream.ObjectStore) (err error) {
		info, err = objects.GetInfo(ctx, space)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return s.checkChunks(ctx, info)
	})
	return info, err
}

// checkChunks counts an object's chunks in the stream behind its bucket.
// The library would wait for ever for one that is gone.
func (s *Store) checkChunks(ctx context.Context, object *jetstream.ObjectInfo) error {
	c, err := s.broker.connected(ctx)
	if err != nil {
		return err
	}
	stream, err := c.js.Stream(ctx, "OBJ_"+object.Bucket)
	if err != nil {
		return err
	}
	chunks := "$O." + object.Bucket + ".C." + object.NUID
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunks))
	if err != nil {
		return err
	}
	if info.State.Subjects[chunks] != uint64(object.Chunks) {
		return ErrDamaged
	}
	return nil
}

// OwnSpaces lists the spaces that have a checkpoint. On a cluster it lists none,
// since other gateways may have made them.
func (s *Store) OwnSpaces(ctx context.Context) (spaces []string, err error) {
	if !s.broker.isEmbedded() {
		return nil, nil
	}
	err = s.checkpoints.use(ctx, requestTimeout, func(ctx context.Context, objects jetstream.ObjectStore) error {
		all, err := objects.List(ctx)
		if errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		for _, object := range all {
			spaces = append(spaces, object.Name)
		}
		return err
	})
	return spaces, err
}
