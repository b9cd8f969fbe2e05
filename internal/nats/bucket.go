package nats

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Every bucket has a size, since an account may require one. NATS reserves all of it, so they
// are small, and that of the checkpoints grows with them.
const (
	leasesSize           = 256 << 10
	notesSize            = 1 << 20
	firstCheckpointsSize = 1 << 20
)

// bucket is a bucket's own API, and the stream behind it for what that lacks.
type bucket[API any] struct {
	api    API
	stream jetstream.Stream
}

type (
	keyValues = bucket[jetstream.KeyValue]
	objects   = bucket[jetstream.ObjectStore]
)

func (s *Store) openKeyValues(ctx context.Context, c *client, config jetstream.KeyValueConfig) (b keyValues, err error) {
	b.stream, err = s.openBucketStream(ctx, c, "KV_"+config.Bucket, config.MaxBytes, func(replicas int) error {
		config.Replicas = replicas
		_, err := c.js.CreateKeyValue(ctx, config)
		return err
	})
	if err != nil {
		return b, fmt.Errorf("the bucket %s: %w", config.Bucket, explain(err))
	}
	b.api, err = c.js.KeyValue(ctx, config.Bucket)
	return b, err
}

func (s *Store) openObjects(ctx context.Context, c *client, config jetstream.ObjectStoreConfig) (b objects, err error) {
	b.stream, err = s.openBucketStream(ctx, c, "OBJ_"+config.Bucket, config.MaxBytes, func(replicas int) error {
		config.Replicas = replicas
		_, err := c.js.CreateObjectStore(ctx, config)
		return err
	})
	if err != nil {
		return b, fmt.Errorf("the bucket %s: %w", config.Bucket, explain(err))
	}
	b.api, err = c.js.ObjectStore(ctx, config.Bucket)
	return b, err
}

// openBucketStream finds the stream behind a bucket, or has create make the bucket.
// One of version 1 has no size, and is given one.
func (s *Store) openBucketStream(
	ctx context.Context, c *client, name string, size int64, create func(replicas int) error,
) (jetstream.Stream, error) {
	existing, err := c.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err := s.withReplicas(c, create); err != nil {
			return nil, err
		}
		return c.js.Stream(ctx, name)
	}
	if err != nil {
		return nil, err
	}

	has := existing.CachedInfo()
	err = s.withReplicas(c, func(replicas int) error {
		if has.Config.MaxBytes > 0 && has.Config.Replicas == replicas {
			return nil
		}
		want := has.Config
		want.Replicas = replicas
		if want.MaxBytes <= 0 {
			want.MaxBytes = max(size, 2*int64(has.State.Bytes))
		}
		_, err := c.js.UpdateStream(ctx, want)
		return err
	})
	if IsRefusal(err) {
		return existing, nil // it works as it is
	}
	return existing, err
}

// withReplicas calls configure with the number of replicas that the settings ask for. By
// default that is three where the server names a cluster. A lone leaf node names one too, and only
// its refusal tells it from a real one.
func (s *Store) withReplicas(c *client, configure func(replicas int) error) error {
	if s.settings.Replicas > 0 {
		return configure(s.settings.Replicas)
	}
	if c.conn.ConnectedClusterName() != "" {
		if err := configure(3); !hasCode(err, codeNotClustered) {
			return err
		}
	}
	return configure(1)
}
