package recorder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/weft/weft/internal/request/fault"
)

// Step is a span, as an author sees it.
type Step struct {
	ID     string `json:"-"`
	Parent string `json:"-"`
	Name   string `json:"name"`
	Depth  int    `json:"depth"`
	// Start is from that of the first step, once they are arranged.
	Start  time.Duration `json:"start"`
	Took   time.Duration `json:"took"`
	Failed bool          `json:"failed,omitempty"`
	// Cancelled means that it was stopped, mostly because another has failed. It is then not Failed.
	Cancelled bool `json:"cancelled,omitempty"`
	// Running means that it has not ended yet.
	Running bool `json:"running,omitempty"`
	OneWay  bool `json:"oneWay,omitempty"`
	// Place is the file and line that define it.
	Place string `json:"place,omitempty"`
	Fault string `json:"fault,omitempty"`
	// Cause is the part of the fault that a client is not told.
	Cause string `json:"cause,omitempty"`
	Texts []Text `json:"texts,omitempty"`
}

// Steps returns each step under its parent. Once their texts have taken room bytes,
// later steps have none.
func (r *Recorder) Steps(room int) []Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	var steps []Step
	for _, span := range r.spans {
		n := r.notes[span.SpanContext().SpanID()]
		step := r.stepOf(span, n)
		if room > 0 {
			step.Texts = r.texts(n)
		} else if n.output != nil || len(n.exchanges) > 0 {
			step.Texts = []Text{{Title: "Left out", Text: "The run has too much text to show."}}
		}
		for _, t := range step.Texts {
			room -= len(t.Text)
		}
		steps = append(steps, step)
	}
	return Arrange(steps)
}

func (r *Recorder) stepOf(span sdk.ReadOnlySpan, n *notes) Step {
	ended := cmp.Or(span.EndTime(), time.Now())
	step := Step{
		ID:     span.SpanContext().SpanID().String(),
		Parent: span.Parent().SpanID().String(),
		Name:   span.Name(),
		Start:  span.StartTime().Sub(r.spans[0].StartTime()),
		Took:   ended.Sub(span.StartTime()),
		Failed: span.Status().Code == codes.Error,
		Fault:  r.Mask(span.Status().Description),

		Running: span.EndTime().IsZero(),
		OneWay:  n.isOneWay,
	}
	switch f := n.failure; {
	case f == nil:
	case f.Status == fault.StatusCancelled:
		step.Failed = false
		step.Cancelled = true
	case f.Cause != nil:
		step.Cause = r.Mask(f.Cause.Error())
	}
	for _, a := range span.Attributes() {
		switch a.Key {
		case "code.file.path":
			step.Place = a.Value.AsString()
		case "code.line.number":
			step.Place += fmt.Sprint(":", a.Value.AsInt64())
		}
	}
	// The span of an HTTP request is named after its method alone.
	if len(n.exchanges) > 0 && step.Name == n.exchanges[0].Method {
		address := n.exchanges[0].URL
		step.Name += " " + r.Mask(address.Host+address.Path)
	}
	return step
}

// Arrange puts each step after its parent, in the order that they started.
func Arrange(steps []Step) (arranged []Step) {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Start, b.Start) })
	children := map[string][]Step{}
	for _, s := range steps {
		children[s.Parent] = append(children[s.Parent], s)
	}
	var add func(Step, int)
	add = func(s Step, depth int) {
		s.Depth = depth
		s.Start -= steps[0].Start
		arranged = append(arranged, s)
		for _, child := range children[s.ID] {
			add(child, depth+1)
		}
	}
	if len(steps) > 0 {
		add(steps[0], 0)
	}
	return arranged
}

// Origin returns the index of the arranged step in which a fault with that message arose, or -1. The
// steps around it, and those that waited for it, have failed with the same words.
func Origin(steps []Step, message string) int {
	origin := -1
	for i, s := range steps {
		if !s.Failed || !strings.Contains(message, s.Fault) {
			continue
		}
		if origin < 0 || s.Start+s.Took <= steps[origin].Start+steps[origin].Took {
			origin = i
		}
	}
	return origin
}
