package nats

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	testSettings = Settings{Retain: time.Hour, Size: 1 << 20, Deduplicate: time.Minute}
	noLog        = slog.New(slog.DiscardHandler)
)

// startBroker runs an embedded server, which listens on no port, until the test ends.
func startBroker(t *testing.T, folder string) *Broker {
	t.Helper()
	b := New(Config{Store: folder})
	must(t, b.Start(noLog))
	t.Cleanup(b.Close)
	return b
}

func startStore(t *testing.T) *Store {
	t.Helper()
	return startBroker(t, t.TempDir()).Store(testSettings)
}

// testContext turns a hang into a failure.
func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-testContext(t).Done():
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func TestAStoreHasOneServerAndOutlivesIt(t *testing.T) {
	ctx := testContext(t)
	folder := t.TempDir()
	first := startBroker(t, folder)
	must(t, first.Start(noLog)) // a second Start does nothing
	store := first.Store(testSettings)
	appendTexts(t, store.Stream("s"), "event", "kept")
	must(t, store.SetNote(ctx, "key", []byte("noted")))
	wantClaim(t, store, "s", "old", true)

	err := New(Config{Store: folder}).Start(noLog)
	if err == nil || !strings.Contains(err.Error(), "another process uses the event store") {
		t.Fatalf("a second server on the folder: %v", err)
	}

	first.Close()
	store = startBroker(t, folder).Store(testSettings)
	wantTexts(t, store.Stream("s"), Reading{}, "kept")
	if note, err := store.Note(ctx, "key"); err != nil || string(note) != "noted" {
		t.Errorf("the note is %q, %v", note, err)
	}
	wantClaim(t, store, "s", "new", true) // leases end with the server
}

func TestABrokerThatIsNotRunningIsUnavailable(t *testing.T) {
	closed := startBroker(t, t.TempDir())
	closed.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel() // or a broker that is not started would be waited for

	for name, b := range map[string]*Broker{"closed": closed, "not started": New(Config{})} {
		stored, appendErr := b.Append(ended, []Message{{Stream: b.Store(testSettings).Stream("s"), Subject: "event"}})
		_, requestErr := b.Request(ended, "work", Packet{})
		_, serveErr := b.Serve("work", nil)
		for _, err := range []error{appendErr, requestErr, serveErr} {
			if !errors.Is(err, errUnavailable) || stored != 0 {
				t.Errorf("%s: stored %d, %v", name, stored, err)
			}
		}
	}
}

func wantClaim(t *testing.T, store *Store, name, holder string, want bool) {
	t.Helper()
	held, err := store.Claim(testContext(t), name, holder)
	if err != nil || held != want {
		t.Fatalf("%s claims %s: got %t, %v, want %t", holder, name, held, err, want)
	}
}

func TestALeaseHasOneHolder(t *testing.T) {
	store := startStore(t)
	wantClaim(t, store, "s", "a", true)
	wantClaim(t, store, "s", "b", false)
	wantClaim(t, store, "s", "a", true)
	wantClaim(t, store, "other", "b", true)

	store.Release("s", "b") // not b's to release
	wantClaim(t, store, "s", "b", false)

	store.Release("s", "a")
	wantClaim(t, store, "s", "b", true)
	wantClaim(t, store, "s", "a", false)
}

func TestOneOfManyClaimsWins(t *testing.T) {
	ctx := testContext(t)
	store := startStore(t)
	wantClaim(t, store, "other", "a", true) // makes the bucket

	holders := strings.Fields("a b c d e f g h")
	start := make(chan struct{})
	results := make(chan bool, len(holders))
	for _, holder := range holders {
		go func() {
			<-start
			held, err := store.Claim(ctx, "s", holder)
			if err != nil {
				t.Error(err)
			}
			results <- held
		}()
	}
	close(start)

	winners := 0
	for range holders {
		if receive(t, results) {
			winners++
		}
	}
	if winners != 1 {
		t.Errorf("%d hold the lease", winners)
	}
}

func TestANoteIsReplaced(t *testing.T) {
	ctx := testContext(t)
	store := startStore(t)
	if note, err := store.Note(ctx, "key"); note != nil || err != nil {
		t.Errorf("before it is set: %q, %v", note, err)
	}
	must(t, store.SetNote(ctx, "key", []byte("first")))
	must(t, store.SetNote(ctx, "key", []byte("second")))
	if note, err := store.Note(ctx, "key"); err != nil || string(note) != "second" {
		t.Errorf("got %q, %v", note, err)
	}
}

func TestACheckpointComesBackWholeOrNotAtAll(t *testing.T) {
	ctx := testContext(t)
	store := startStore(t)
	if data, err := store.Checkpoint(ctx, "s"); data != nil || err != nil {
		t.Errorf("before it is saved: %q, %v", data, err)
	}
	if spaces, err := store.OwnSpaces(ctx); spaces != nil || err != nil {
		t.Errorf("the spaces of a new store: %q, %v", spaces, err)
	}

	severalChunks := bytes.Repeat([]byte("state "), 100_000)
	must(t, store.SaveCheckpoint(ctx, "s", []byte("older")))
	must(t, store.SaveCheckpoint(ctx, "s", severalChunks))
	if data, err := store.Checkpoint(ctx, "s"); err != nil || !bytes.Equal(data, severalChunks) {
		t.Errorf("got %d bytes of %d, %v", len(data), len(severalChunks), err)
	}
	if spaces, err := store.OwnSpaces(ctx); err != nil || !slices.Equal(spaces, []string{"s"}) {
		t.Errorf("the spaces are %q, %v", spaces, err)
	}

	// The last message describes the object, and the one before it is its last chunk.
	chunks, err := store.broker.client.Load().js.Stream(ctx, "OBJ_weft-checkpoints")
	must(t, err)
	must(t, chunks.DeleteMsg(ctx, chunks.CachedInfo().State.LastSeq-1))
	if _, err := store.Checkpoint(ctx, "s"); !errors.Is(err, ErrDamaged) {
		t.Errorf("with a chunk gone: %v", err)
	}
}
