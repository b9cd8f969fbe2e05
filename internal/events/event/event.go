// Package event defines the events that rules judge, and their form as CloudEvents in JSON.
//
// Start reading at [Event], and then at [Parse] in cloudevents.go. A [Log] of events is read
// twice: Survey finds how far out of order it is, and Read gives its events without repeats.
package event

import (
	"time"

	"github.com/weft/weft/internal/request/vclock"
)

// Event is something that happened.
type Event struct {
	// Source is the participant. With ID it tells an event from all others.
	Source, ID string
	Type       string
	Time       time.Time
	Fields     []Field
	// Space is empty until the event is stored in one.
	Space string
	// Clock is empty if the source keeps none.
	Clock vclock.Clock
	// Heard is what a source without a clock knew of the others.
	Heard vclock.Clock
	// Trace is a W3C traceparent, or empty.
	Trace string
}

// Field is a named value. Rules compare only its text, so 7 joins "7".
type Field struct {
	Name, Text string
	// IsJSON means that the text is a number, a boolean, a list or an object.
	IsJSON bool
}

// Field returns the text of the field with that name.
func (e *Event) Field(name string) (text string, found bool) {
	for i := range e.Fields {
		if e.Fields[i].Name == name {
			return e.Fields[i].Text, true
		}
	}
	return "", false
}

// Size is about how many bytes the event holds.
func (e *Event) Size() int {
	size := 256 + len(e.Source) + len(e.ID) + len(e.Type) + 48*(len(e.Clock)+len(e.Heard))
	for _, f := range e.Fields {
		size += 40 + len(f.Name) + len(f.Text)
	}
	return size
}
