package codec

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/gatewaytest"
)

// client is a connection whose other end takes some time for each write.
type client struct {
	*httptest.ResponseRecorder
	pause    time.Duration
	deadline time.Time
}

func (c *client) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *client) Write(data []byte) (int, error) {
	if !c.deadline.IsZero() && time.Until(c.deadline) < c.pause {
		time.Sleep(time.Until(c.deadline))
		return 0, os.ErrDeadlineExceeded
	}
	time.Sleep(c.pause)
	return c.ResponseRecorder.Write(data)
}

func TestTheDeadlineForSendingMovesWithItsProgress(t *testing.T) {
	const pieces = 20
	for pause, want := range map[time.Duration]struct {
		sent int
		took time.Duration
	}{
		9 * time.Second: {sent: pieces * sendPiece, took: pieces * 9 * time.Second},
		time.Hour:       {took: 10 * time.Second},
	} {
		var log strings.Builder
		g := gatewaytest.New(t, gatewaytest.Config{Log: &log})
		synctest.Test(t, func(t *testing.T) {
			c := &client{ResponseRecorder: httptest.NewRecorder(), pause: pause}
			sender := &Sender{ResponseWriter: c, Asked: new(http.Request), Request: g.Receive(t.Context(), gateway.Arrival{})}
			start := time.Now()
			sent, err := sender.Write(make([]byte, pieces*sendPiece))
			if sent != want.sent || time.Since(start) != want.took {
				t.Errorf("at %s: %d bytes in %s", pause, sent, time.Since(start))
			}
			isNamed := strings.Contains(log.String(), "send_timeout")
			if stalled := sent == 0; (err != nil) != stalled || isNamed != stalled || c.deadline.IsZero() == stalled {
				t.Errorf("at %s: %v, with the deadline %v and the log %q", pause, err, c.deadline, log.String())
			}
		})
	}
}

func TestAClientThatHasReadAheadMayPauseLonger(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{})
	for taken, want := range map[int]time.Duration{1<<20 - 1: 10 * time.Second, 2 << 20: 30 * time.Second, 20 << 20: 40 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			c := &client{ResponseRecorder: httptest.NewRecorder()}
			sender := &Sender{ResponseWriter: c, Asked: new(http.Request), Request: g.Receive(t.Context(), gateway.Arrival{})}
			if _, err := sender.Write(make([]byte, taken)); err != nil {
				t.Fatal(err)
			}
			c.pause = time.Hour
			start := time.Now()
			if _, err := sender.Write([]byte("more")); err == nil || time.Since(start) != want {
				t.Errorf("after %d bytes: %v in %s", taken, err, time.Since(start))
			}
		})
	}
}
