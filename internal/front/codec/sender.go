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
	// serverBuffer is how much net/http takes before it writes to the connection.
	serverBuffer = 2 << 10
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
	isLarge bool
	err     error
}

func (s *Sender) Write(data []byte) (written int, err error) {
	s.written += len(data)
	if s.written < serverBuffer {
		return s.ResponseWriter.Write(data)
	}
	if s.written > sendPiece && !s.isLarge {
		s.isLarge = true
		limitUnsent(connectionOf(s.Asked))
	}
	for piece := range slices.Chunk(data, sendPiece) {
		err := s.timed(func() error {
			n, err := s.ResponseWriter.Write(piece)
			written += n
			return err
		})
		if err != nil {
			return written, err
		}
	}
	return written, nil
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
	deadline := time.Now().Add(s.Request.SendTimeout())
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
