// Package event is what the monitor's parts and the services that it watches have
// in common: events, their form as CloudEvents, and vector clocks.
package event

import (
	"context"
	"fmt"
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

// Observer is told when a script sets a variable.
type Observer func(ctx context.Context, script, variable string, value fmt.Stringer)

type observerKey struct{}

// WithObserver returns a context whose scripts report to o.
func WithObserver(ctx context.Context, o Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}

// ObserverOf returns nil if nothing is watching.
func ObserverOf(ctx context.Context) Observer {
	o, _ := ctx.Value(observerKey{}).(Observer)
	return o
}
