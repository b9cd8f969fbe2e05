package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

func (s *Store) openNotes(ctx context.Context, c *client) (keyValues, error) {
	return s.openKeyValues(ctx, c, jetstream.KeyValueConfig{Bucket: "weft-notes", MaxBytes: notesSize})
}

// Note returns a small value that the gateways share, or nil.
func (s *Store) Note(ctx context.Context, key string) (value []byte, err error) {
	err = s.notes.use(ctx, requestTimeout, func(ctx context.Context, notes keyValues) error {
		note, err := notes.api.Get(ctx, key)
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
	return s.notes.use(ctx, requestTimeout, func(ctx context.Context, notes keyValues) error {
		_, err := notes.api.Put(ctx, key, value)
		return err
	})
}
