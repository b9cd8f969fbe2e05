package nats

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

func (s *Store) configOf(t *testing.T, stream string) jetstream.StreamConfig {
	t.Helper()
	found, err := s.broker.client.Load().js.Stream(testContext(t), stream)
	must(t, err)
	return found.CachedInfo().Config
}

func TestReadingNeedsNoConsumer(t *testing.T) {
	ctx := testContext(t)
	store := startStore(t)
	stream := store.Stream("s")
	appendTexts(t, stream, "event.x", "a")
	appendTexts(t, stream, "verdict", "b")
	appendTexts(t, stream, "event.y", "c", "d")
	all := wantTexts(t, stream, Reading{}, "a", "b", "c", "d")

	limited := store.configOf(t, "weft-space-s")
	limited.MaxConsumers = 1
	_, err := store.broker.client.Load().js.UpdateStream(ctx, limited)
	must(t, err)
	stream.ReserveJobs(ctx, "action")
	if _, err := stream.Open(ctx, Reading{}); !errors.Is(err, ErrNoConsumer) || !strings.Contains(err.Error(), "max_consumers") {
		t.Fatalf("one consumer too many: %v", err)
	}

	for i, r := range wantTexts(t, stream, Reading{}, "a", "b", "c", "d") {
		if r.Position != all[i].Position || r.Subject != all[i].Subject || r.ID != all[i].ID || r.IsLast != all[i].IsLast {
			t.Errorf("got %+v, want %+v", r, all[i])
		}
	}
	wantTexts(t, stream, Reading{Subjects: []string{"verdict", "event.*"}, After: all[0].Position}, "b", "c", "d")
	wantTexts(t, stream, Reading{Subjects: []string{"event.x"}}, "a")
	wantTexts(t, stream, Reading{After: Position{Stored: all[1].Stored}}, "c", "d")
	wantTexts(t, stream, Reading{After: all[3].Position})

	var waitedFor string
	must(t, stream.Read(ctx, Reading{After: all[2].Position, Wait: true}, func(r Record) bool {
		waitedFor += r.ID
		appendTexts(t, stream, "event.x", "e")
		return r.ID != "e"
	}))
	if waitedFor != "de" {
		t.Errorf("a waiting read gave %q", waitedFor)
	}
}

func TestTheBucketOfCheckpointsGrowsWithThem(t *testing.T) {
	ctx := testContext(t)
	store := startStore(t)
	large := bytes.Repeat([]byte("x"), 3*firstCheckpointsSize)
	for _, space := range []string{"s", "s", "other", "s"} {
		must(t, store.SaveCheckpoint(ctx, space, large))
	}
	for _, space := range []string{"s", "other"} {
		if data, err := store.Checkpoint(ctx, space); err != nil || !bytes.Equal(data, large) {
			t.Errorf("%s: got %d bytes, %v", space, len(data), err)
		}
	}
	if size := store.configOf(t, "OBJ_weft-checkpoints").MaxBytes; size <= 0 || size > int64(6*len(large)) {
		t.Errorf("its size is %d", size)
	}
}

func TestAStreamThatNATSRefusesNamesTheLimit(t *testing.T) {
	tooMany := testSettings
	tooMany.Replicas = 3
	_, err := startBroker(t, t.TempDir()).Store(tooMany).Stream("s").Contents(testContext(t), "")
	if !IsUnusable(err) || !strings.Contains(err.Error(), "(see replicas)") {
		t.Errorf("got %v", err)
	}
}

func TestAStreamWorksOnIfNATSRefusesNewSettings(t *testing.T) {
	b := startBroker(t, t.TempDir())
	appendTexts(t, b.Store(testSettings).Stream("s"), "event", "a")
	tooMany := testSettings
	tooMany.Replicas = 3
	stream := b.Store(tooMany).Stream("s")
	appendTexts(t, stream, "event", "b")
	wantTexts(t, stream, Reading{}, "a", "b")
	if err := stream.Unapplied(); err == nil || !strings.Contains(err.Error(), "replicas") {
		t.Errorf("got %v", err)
	}
}
