package nats

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

// appendTexts stores each text as a message whose id is that text.
func appendTexts(t *testing.T, s *Stream, subject string, texts ...string) []Message {
	t.Helper()
	var messages []Message
	for _, text := range texts {
		messages = append(messages, Message{Stream: s, Subject: subject, ID: text, Data: []byte(text)})
	}
	stored, err := s.broker.Append(testContext(t), messages)
	if err != nil || stored != len(texts) {
		t.Fatalf("stored %d of %d, %v", stored, len(texts), err)
	}
	return messages
}

func wantTexts(t *testing.T, s *Stream, r Reading, want ...string) []Record {
	t.Helper()
	var records []Record
	var got []string
	must(t, s.Read(testContext(t), r, func(record Record) bool {
		records = append(records, record)
		got = append(got, string(record.Data))
		return true
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("reading %+v: got %q, want %q", r, got, want)
	}
	return records
}

func TestMessagesComeBackInOrder(t *testing.T) {
	stream := startStore(t).Stream("s")
	wantTexts(t, stream, Reading{})

	var texts []string
	for i := range 2*max(maxUnacknowledged, fetchSize) + 1 {
		texts = append(texts, strconv.Itoa(i))
	}
	messages := appendTexts(t, stream, "event.a", texts...)
	for i, r := range wantTexts(t, stream, Reading{}, texts...) {
		isNumbered := r.Sequence == uint64(i+1) && messages[i].Sequence == r.Sequence
		if !isNumbered || r.Subject != "event.a" || r.ID != texts[i] || r.IsLast != (i == len(texts)-1) {
			t.Fatalf("message %d was stored as %d and read as %+v", i, messages[i].Sequence, r)
		}
	}
}

func TestARepeatedIDIsStoredOnceInEachSpace(t *testing.T) {
	store := startStore(t)
	stream := store.Stream("s")
	appendTexts(t, stream, "event", "a", "b")
	again := appendTexts(t, stream, "event", "b", "c")
	if !again[0].Repeated || again[0].Sequence != 2 || again[1].Repeated || again[1].Sequence != 3 {
		t.Errorf("got %+v", again)
	}
	appendTexts(t, stream, "event", "", "") // without ids, these are not repeats
	wantTexts(t, stream, Reading{}, "a", "b", "c", "", "")

	appendTexts(t, store.Stream("other"), "event", "a")
	wantTexts(t, store.Stream("other"), Reading{}, "a")
}

func TestReadingBySubjectAndPosition(t *testing.T) {
	stream := startStore(t).Stream("s")
	appendTexts(t, stream, "event.x", "a")
	appendTexts(t, stream, "verdict", "b")
	appendTexts(t, stream, "event.y", "c", "d")
	all := wantTexts(t, stream, Reading{}, "a", "b", "c", "d")

	wantTexts(t, stream, Reading{Subjects: []string{"event.*"}}, "a", "c", "d")
	wantTexts(t, stream, Reading{Subjects: []string{"event.x", "verdict"}}, "a", "b")
	wantTexts(t, stream, Reading{After: all[1].Position}, "c", "d")
	wantTexts(t, stream, Reading{After: all[3].Position})
	wantTexts(t, stream, Reading{After: Position{Sequence: 3}}, "d")
	// A number that is missing, too high or another message's gives way to the time.
	for _, sequence := range []uint64{0, 99, 3} {
		wantTexts(t, stream, Reading{After: Position{Sequence: sequence, Stored: all[0].Stored}}, "b", "c", "d")
	}

	contents, err := stream.Contents(testContext(t), "event.*")
	must(t, err)
	wantCounts := map[string]uint64{"event.x": 1, "event.y": 2}
	if contents.First != all[0].Position || contents.Last != all[3].Position || !maps.Equal(contents.Counts, wantCounts) {
		t.Errorf("got %+v", contents)
	}
}

func TestReadStopsWhenAskedTo(t *testing.T) {
	stream := startStore(t).Stream("s")
	appendTexts(t, stream, "event", "a", "b", "c")
	given := 0
	must(t, stream.Read(testContext(t), Reading{Wait: true}, func(r Record) bool {
		given++
		return r.ID != "b"
	}))
	if given != 2 {
		t.Errorf("it gave %d records", given)
	}
}

func TestAWaitingReadGetsWhatIsStoredLater(t *testing.T) {
	stream := startStore(t).Stream("s")
	appendTexts(t, stream, "event", "before")

	ctx, cancel := context.WithCancel(testContext(t))
	records := make(chan Record, 2)
	ended := make(chan error, 1)
	go func() {
		ended <- stream.Read(ctx, Reading{Wait: true}, func(r Record) bool {
			records <- r
			return true
		})
	}()
	if r := receive(t, records); r.ID != "before" || !r.IsLast {
		t.Errorf("first came %+v", r)
	}
	appendTexts(t, stream, "event", "after")
	if r := receive(t, records); r.ID != "after" {
		t.Errorf("then came %+v", r)
	}
	cancel()
	if err := receive(t, ended); !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
}

func TestAStreamThatIsLostIsMadeAgain(t *testing.T) {
	ctx := testContext(t)
	stream := startStore(t).Stream("s")
	appendTexts(t, stream, "event", "lost")
	must(t, stream.broker.client.Load().js.DeleteStream(ctx, "weft-space-s"))

	stored, err := stream.broker.Append(ctx, []Message{{Stream: stream, Subject: "event"}})
	if stored != 0 || err == nil {
		t.Fatalf("with no stream: stored %d, %v", stored, err)
	}
	appendTexts(t, stream, "event", "kept")
	wantTexts(t, stream, Reading{}, "kept")
}

func TestNewSettingsApplyToAStreamThatExists(t *testing.T) {
	b := startBroker(t, t.TempDir())
	appendTexts(t, b.Store(testSettings).Stream("s"), "event", "a")

	larger := testSettings
	larger.Size *= 2
	wantTexts(t, b.Store(larger).Stream("s"), Reading{}, "a")
	stream, err := b.client.Load().js.Stream(testContext(t), "weft-space-s")
	must(t, err)
	config := stream.CachedInfo().Config
	if config.MaxBytes != larger.Size || !slices.Equal(config.Subjects, []string{"weft.s.>"}) {
		t.Errorf("got %+v", config)
	}
}

func TestAStreamOfAnotherFormatIsRefused(t *testing.T) {
	ctx := testContext(t)
	b := startBroker(t, t.TempDir())
	newer := jetstream.StreamConfig{Name: "weft-space-new", Metadata: map[string]string{"weft.format": strconv.Itoa(Format + 1)}}
	_, err := b.client.Load().js.CreateStream(ctx, newer)
	must(t, err)

	store := b.Store(testSettings)
	stored, err := b.Append(ctx, []Message{
		{Stream: store.Stream("s"), Subject: "event", Data: []byte("before")},
		{Stream: store.Stream("new"), Subject: "event"},
		{Stream: store.Stream("s"), Subject: "event", Data: []byte("after")},
	})
	if stored != 1 || !errors.Is(err, ErrNewerFormat) {
		t.Errorf("stored %d, %v", stored, err)
	}
	wantTexts(t, store.Stream("s"), Reading{}, "before")
}

func TestAJobComesAgainUntilItIsDone(t *testing.T) {
	stream := startStore(t).Stream("s")
	appendTexts(t, stream, "event", "no job")
	appendTexts(t, stream, "action", "first")

	ctx, cancel := context.WithCancel(testContext(t))
	jobs := make(chan Job, 8)
	ended := make(chan error, 1)
	go func() {
		ended <- stream.Jobs(ctx, "action", func(job Job) { jobs <- job })
	}()
	wantJob := func(data string, attempt int) Job {
		t.Helper()
		job := receive(t, jobs)
		if string(job.Data) != data || job.Attempt != attempt {
			t.Fatalf("got attempt %d at %q, want %d at %q", job.Attempt, job.Data, attempt, data)
		}
		return job
	}

	wantJob("first", 1).Retry(0)
	wantJob("first", 2).Done()
	appendTexts(t, stream, "action", "second")
	wantJob("second", 1).Done()
	cancel()
	if err := receive(t, ended); err != nil {
		t.Errorf("it ended with %v", err)
	}
}
