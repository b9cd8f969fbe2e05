package monitor

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"slices"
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
)

// token makes any text one part of a subject.
func token(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c == '-' || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// lastToken returns the text that the last part of a subject was made from.
func lastToken(subject string) string {
	text, _ := url.PathUnescape(subject[strings.LastIndexByte(subject, '.')+1:]) // token wrote it
	return text
}

// destination is a stream that an event goes to.
type destination struct {
	stream *nats.Stream
	// space is the event's own, which is another than the stream's if that subscribes to it.
	// It is empty for an event that no rule names.
	space string
}

func appendMessages(messages []nats.Message, e *event.Event, to []destination) []nats.Message {
	for _, d := range to {
		stored := *e
		stored.Space = d.space
		id := sha256.Sum256([]byte(d.space + "\x00" + e.Source + "\x00" + e.ID))
		m := nats.Message{Stream: d.stream, Subject: forwardedSubjects + d.space, ID: base64.RawStdEncoding.EncodeToString(id[:15]), Data: stored.JSON()}
		if d.space == "" || d.space == d.stream.Space {
			m.Subject = eventSubjects + token(e.Type)
		}
		messages = append(messages, m)
	}
	return messages
}

// Patterns are like those of services, but a * also matches the slashes that types may have.
type Patterns []string

func (patterns Patterns) match(name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return matched
	})
}

// Check refuses a pattern that is malformed, and so would match nothing.
func (patterns Patterns) Check() error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%.80q is not a valid pattern", pattern)
		}
	}
	return nil
}

var literally = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace

// TypesOf returns the patterns of the events that a service, or those of one file, give.
func TypesOf(service string) Patterns {
	name := literally(service)
	return Patterns{"Q." + name, "Q." + name + ".*", "R." + name, "R." + name + ".*", "AS." + name + ".*"}
}
