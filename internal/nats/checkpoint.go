package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrDamaged means that a checkpoint is there, but not whole.
var ErrDamaged = errors.New("the checkpoint is damaged")

// openCheckpoints makes an object store, because a checkpoint may be larger than any one message.
func (s *Store) openCheckpoints(ctx context.Context, c *client) (objects, error) {
	return s.openObjects(ctx, c, jetstream.ObjectStoreConfig{Bucket: "weft-checkpoints", MaxBytes: firstCheckpointsSize})
}

// transferTimeout is how long the moving of some bytes may take.
func transferTimeout(bytes uint64) time.Duration {
	const perMiB = 200 * time.Millisecond
	return 2*requestTimeout + time.Duration(bytes>>20)*perMiB
}

// SaveCheckpoint replaces a space's checkpoint whole, or not at all.
func (s *Store) SaveCheckpoint(ctx context.Context, space string, data []byte) error {
	limit := transferTimeout(uint64(len(data)))
	return s.checkpoints.use(ctx, limit, func(ctx context.Context, bucket objects) error {
		if err := s.makeRoom(ctx, bucket.stream, len(data)); err != nil {
			return err
		}
		_, err := bucket.api.PutBytes(ctx, space, data)
		return err
	})
}

// makeRoom enlarges the checkpoints' bucket if need be. A checkpoint is stored beside the one that it replaces.
func (s *Store) makeRoom(ctx context.Context, stream jetstream.Stream, size int) error {
	const overhead = 64 << 10 // of chunks' headers, and of other spaces' small checkpoints
	info, err := stream.Info(ctx)
	if err != nil {
		return err
	}
	needed := int64(info.State.Bytes) + int64(size+size/100) + overhead
	if info.Config.MaxBytes <= 0 || needed <= info.Config.MaxBytes {
		return nil
	}
	c, err := s.broker.connected(ctx)
	if err != nil {
		return err
	}
	larger := info.Config
	larger.MaxBytes = needed + needed/2
	if _, err := c.js.UpdateStream(ctx, larger); err != nil {
		return fmt.Errorf("the checkpoints need %d bytes: %w", larger.MaxBytes, explain(err))
	}
	return nil
}

// Checkpoint returns what was last saved for a space, or nil.
func (s *Store) Checkpoint(ctx context.Context, space string) (data []byte, err error) {
	info, err := s.checkpointInfo(ctx, space)
	if err != nil || info == nil {
		return nil, err
	}
	limit := transferTimeout(info.Size)
	err = s.checkpoints.use(ctx, limit, func(ctx context.Context, bucket objects) (err error) {
		data, err = bucket.api.GetBytes(ctx, space)
		if errors.Is(err, jetstream.ErrDigestMismatch) {
			return ErrDamaged
		}
		return err
	})
	return data, err
}

// checkpointInfo describes a checkpoint that has all its chunks. It returns nil if the space has none.
func (s *Store) checkpointInfo(ctx context.Context, space string) (info *jetstream.ObjectInfo, err error) {
	err = s.checkpoints.use(ctx, requestTimeout, func(ctx context.Context, bucket objects) (err error) {
		info, err = bucket.api.GetInfo(ctx, space)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return checkChunks(ctx, bucket.stream, info)
	})
	return info, err
}

// checkChunks counts an object's chunks in the stream behind its bucket.
// The library would wait for ever for one that is gone.
func checkChunks(ctx context.Context, stream jetstream.Stream, object *jetstream.ObjectInfo) error {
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
	if !s.broker.IsEmbedded() {
		return nil, nil
	}
	err = s.checkpoints.use(ctx, requestTimeout, func(ctx context.Context, bucket objects) error {
		all, err := bucket.api.List(ctx)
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
