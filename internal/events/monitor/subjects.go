package monitor

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
)

// The subjects in a space's stream, which are part of the stored format.
const (
	eventSubjects     = "event."   // then the type
	forwardedSubjects = "from."    // then the other space
	verdictSubjects   = "verdict." // then the outcome, a dot and the rule
	actionSubject     = "action"
	// A tick says what time it is. Deadlines pass only by what is read from the stream, so they
	// wait for the backlog, and whoever reads it again reaches the same verdicts.
	tickSubject = "tick"
	// Each gateway answers a tick with a mark, which says how far its events are stored.
	markSubject = "mark"
)

// token makes any text one part of a subject, by percent-encoding it.
func token(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		if isLetter || isDigit || c == '-' || c == '_' {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// lastToken returns the text that the last part of a subject was made from.
func lastToken(subject string) string {
	last := subject[strings.LastIndexByte(subject, '.')+1:]
	text, _ := url.PathUnescape(last) // token wrote it
	return text
}

// destination is a stream that an event goes to.
type destination struct {
	stream *nats.Stream
	// space is the event's own, which is another than the stream's if that subscribes to it.
	// It is empty for an event that no rule names.
	space string
}

// subject keeps a space's own events apart from those it is sent, which it must not give out again.
func (d destination) subject(kind string) string {
	if d.space == "" || d.space == d.stream.Space {
		return eventSubjects + token(kind)
	}
	return forwardedSubjects + d.space
}

// message returns what stores an event there.
func (d destination) message(e *event.Event) nats.Message {
	stored := *e
	stored.Space = d.space
	return nats.Message{Stream: d.stream, Subject: d.subject(e.Type), ID: messageID(&stored), Data: stored.JSON()}
}

// messageID is what a stream knows a repeat by. It is a short hash, since NATS holds
// every recent id in memory.
func messageID(e *event.Event) string {
	sum := sha256.Sum256([]byte(e.Space + "\x00" + e.Source + "\x00" + e.ID))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}
