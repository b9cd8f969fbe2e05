package nats

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weft/weft/internal/request/retry"
)

func TestTheEmbeddedServerIsReplacedAfterAFailedWrite(t *testing.T) {
	ctx := testContext(t)
	folder := t.TempDir()
	b := startBroker(t, folder)
	stream := b.Store(testSettings).Stream("s")
	appendTexts(t, stream, "event", "before")
	e := b.client.Load().embedded
	failed := e.server.Load()

	// A folder in the probe's place keeps the disk from seeming well.
	obstacle := filepath.Join(folder, "weft.probe")
	must(t, os.Mkdir(obstacle, 0o700))
	serverLog{e}.Errorf("Critical write error: write %s/1.blk: no space left on device", folder)
	if _, err := b.Append(ctx, []Message{{Stream: stream, Subject: "event"}}); err == nil || b.Trouble() == nil {
		t.Fatalf("after the failure: %v, %v", err, b.Trouble())
	}
	wantTexts(t, stream, Reading{}, "before")

	must(t, os.Remove(obstacle))
	for {
		_, err := b.Append(ctx, []Message{{Stream: stream, Subject: "event", ID: "after", Data: []byte("after")}})
		if err == nil {
			break
		}
		must(t, retry.Sleep(ctx, 20*time.Millisecond))
	}
	wantTexts(t, stream, Reading{}, "before", "after")
	if e.server.Load() == failed || b.Trouble() != nil {
		t.Errorf("it is not repaired: %v", b.Trouble())
	}
}
