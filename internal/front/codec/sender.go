package codec

import (
	"net/http"
	"slices"
	"time"

	"github.com/weft/weft/internal/gateway"
)

const (
	// sendPiece is how much a client must take within each send_timeout.
	sendPiece = 64 << 10
	// A client earns one more send_timeout for each MiB that it takes, and can save up three.
	earnsTimeout = 1 << 20
	mostEarned   = 3
	// serverBuffer is how much net/http takes before it writes to the connection.
	serverBuffer = 2 << 10
	// connectionBuffer is how much it gathers for one such write, in HTTP/1.
	connectionBuffer = 4 << 10
	// resetGrace is how long HTTP/2 has to end a stream whose deadline has passed.
	resetGrace = time.Second
)

// Sender is a ResponseWriter that gives up on a client that has stopped reading, which would
// otherwise keep its place and its memory. A context cannot interrupt a write, so this sets
// a deadline on the connection, and moves it for each piece.
type Sender struct {
	http.ResponseWriter
	// Asked is what the reply is to, as HTTP has it, and Request is as the gateway has it.
	Asked   *http.Request
	Request *gateway.Request

	written int
	began   time.Time
	err     error
}

func (s *Sender) Write(data []byte) (int, error) {
	before := s.written
	if before+len(data) < serverBuffer {
		return s.write(data)
	}
	if before+len(data) > sendPiece && before <= sendPiece {
		limitUnsent(connectionOf(s.Asked))
	}
	for piece := range slices.Chunk(data, sendPiece) {
		err := s.timed(func() error {
			_, err := s.write(piece)
			return err
		})
		if err != nil {
			return s.written - before, err
		}
	}
	return len(data), nil
}

// writeWhole is Write for all of a body. HTTP/1 sends one that does not fit its buffer in two
// writes, and a packet costs far more than a write, so those are joined.
func (s *Sender) writeWhole(body []byte) error {
	connection := connectionOf(s.Asked)
	if connection == nil || s.Asked.ProtoMajor != 1 || len(body) < connectionBuffer || len(body) > sendPiece {
		_, err := s.Write(body)
		return err
	}
	cork(connection, true)
	defer cork(connection, false)
	return s.timed(func() error {
		if _, err := s.write(body); err != nil {
			return err
		}
		return http.NewResponseController(s.ResponseWriter).Flush()
	})
}

func (s *Sender) write(data []byte) (int, error) {
	n, err := s.ResponseWriter.Write(data)
	s.written += n
	return n, err
}

// FlushError is for [http.ResponseController].
func (s *Sender) FlushError() error {
	return s.timed(http.NewResponseController(s.ResponseWriter).Flush)
}

// Unwrap is for [http.ResponseController].
func (s *Sender) Unwrap() http.ResponseWriter { return s.ResponseWriter }

// timed makes one write to the connection, unless an earlier one has failed.
func (s *Sender) timed(write func() error) error {
	if s.err != nil {
		return s.err
	}
	// Where there are no deadlines, the server's own limits apply.
	connection := http.NewResponseController(s.ResponseWriter)
	deadline := s.nextDeadline()
	_ = connection.SetWriteDeadline(deadline)
	// HTTP/2 ends a stream by sending a frame, which it cannot if the whole connection has stalled.
	if shared := connectionOf(s.Asked); shared != nil && s.Asked.ProtoMajor == 2 {
		cut := time.AfterFunc(time.Until(deadline)+resetGrace, func() { shared.Close() })
		defer cut.Stop()
	}
	s.err = write()
	switch {
	case s.err == nil:
		// In HTTP/2 it would end the stream even while nothing is being written.
		_ = connection.SetWriteDeadline(time.Time{})
	case !time.Now().Before(deadline): // each protocol has its own error for that
		s.Request.LogStalled()
	}
	return s.err
}

// nextDeadline allows a longer pause to a client that is ahead, because some read in bursts.
// With --limit-rate, curl takes megabytes at once and then sleeps.
func (s *Sender) nextDeadline() time.Time {
	now := time.Now()
	if s.began.IsZero() {
		s.began = now
	}
	timeout := s.Request.SendTimeout()
	earned := timeout*time.Duration(s.written/earnsTimeout) - now.Sub(s.began)
	return now.Add(timeout + min(max(earned, 0), mostEarned*timeout))
}
