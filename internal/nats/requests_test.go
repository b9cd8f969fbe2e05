package nats

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAWorkerAnswersUntilItLeaves(t *testing.T) {
	ctx := testContext(t)
	b := startBroker(t, t.TempDir())
	if _, err := b.Request(ctx, "work", Packet{}); !errors.Is(err, ErrNoWorker) {
		t.Errorf("before it serves: %v", err)
	}

	leave, err := b.Serve("work", func(request Packet, reply func(Packet) error) {
		// Header.Get finds a name only in its canonical form, which these are not in.
		header := http.Header{"answers-to": {request.Header.Get("Asked-By")}}
		if err := reply(Packet{Header: header, Data: bytes.ToUpper(request.Data)}); err != nil {
			t.Error(err)
		}
	})
	must(t, err)
	reply, err := b.Request(ctx, "work", Packet{Header: http.Header{"asked-by": {"test"}}, Data: []byte("hello")})
	if err != nil || string(reply.Data) != "HELLO" || reply.Header.Get("Answers-To") != "test" {
		t.Errorf("got %q with %v, %v", reply.Data, reply.Header, err)
	}

	leave()
	if _, err := b.Request(ctx, "work", Packet{}); !errors.Is(err, ErrNoWorker) {
		t.Errorf("after it has left: %v", err)
	}
}

func TestEachRequestGoesToOneWorker(t *testing.T) {
	ctx := testContext(t)
	b := startBroker(t, t.TempDir())
	var taken atomic.Int64
	take := func(_ Packet, reply func(Packet) error) {
		taken.Add(1)
		if err := reply(Packet{}); err != nil {
			t.Error(err)
		}
	}
	leaveFirst, err := b.Serve("work", take)
	must(t, err)
	leaveSecond, err := b.Serve("work", take)
	must(t, err)

	const requests = 20
	for range requests {
		_, err := b.Request(ctx, "work", Packet{})
		must(t, err)
	}
	leaveFirst() // by now they have had all that was sent to them
	leaveSecond()
	if taken.Load() != requests {
		t.Errorf("%d requests were taken %d times", requests, taken.Load())
	}
}

func TestAPacketThatIsTooLargeIsRefused(t *testing.T) {
	ctx := testContext(t)
	b := startBroker(t, t.TempDir())
	huge := Packet{Data: make([]byte, 32<<20+1)}
	leave, err := b.Serve("work", func(_ Packet, reply func(Packet) error) {
		if err := reply(huge); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a huge reply: %v", err)
		}
		if err := reply(Packet{Data: []byte("small")}); err != nil {
			t.Error(err)
		}
	})
	must(t, err)
	defer leave()

	if _, err := b.Request(ctx, "work", huge); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge request: %v", err)
	}
	// This is more than a NATS server takes by default.
	reply, err := b.Request(ctx, "work", Packet{Data: make([]byte, 2<<20)})
	if err != nil || string(reply.Data) != "small" {
		t.Errorf("got %.20q, %v", reply.Data, err)
	}
}

func TestCheckSubject(t *testing.T) {
	for _, good := range []string{"a", "orders.check-1.v_2", strings.Repeat("a", 64), strings.Repeat("a.", 15) + "a"} {
		if err := CheckSubject(good); err != nil {
			t.Errorf("%q: %v", good, err)
		}
	}
	for _, bad := range []string{
		"", "*", "a.*", "a.>", "$JS.API.INFO", "_INBOX.a", "a b", "a\n", ".a", "a.", "a..b", "é",
		strings.Repeat("a", 65), strings.Repeat("a.", 16) + "a",
	} {
		if CheckSubject(bad) == nil {
			t.Errorf("%q passes", bad)
		}
	}
}
