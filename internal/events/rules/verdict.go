package rules

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/events/event"
)

// Outcome is what a verdict says.
type Outcome string

// The outcomes.
const (
	Satisfied Outcome = "satisfied"
	Violated  Outcome = "violated"
	// Unjustified is an obligation that was met, but rests on a violation of another rule.
	Unjustified Outcome = "unjustified"
	// Inconclusive is state that was given up before it was decided, or a violation that missing events may explain.
	Inconclusive Outcome = "inconclusive"
)

// noOutcome marks a reaction to an event, and its findings, which make no verdict.
const noOutcome Outcome = ""

// Outcomes lists them all.
var Outcomes = []Outcome{Satisfied, Violated, Unjustified, Inconclusive}

// Bindings is the values of variables, in the order that their statement first names them.
type Bindings []event.Field

// ByName returns a new map of them.
func (b Bindings) ByName() map[string]string {
	values := make(map[string]string, len(b))
	for _, binding := range b {
		values[binding.Name] = binding.Text
	}
	return values
}

// Verdict is the end of one obligation.
type Verdict struct {
	// ID is the same whoever reaches the verdict, and however often.
	ID       string
	Space    string
	Rule     string
	Outcome  Outcome
	Happened time.Time
	// Detected is Happened, until a live monitor sets it.
	Detected time.Time
	Bindings Bindings
	// Witnesses are the ids of the events that the verdict rests on.
	Witnesses []string
	// Traces are the traceparents of the witnesses that have one.
	Traces []string
	// Reason says why it is unjustified or inconclusive.
	Reason string
	// Evicted means that it is inconclusive for lack of room.
	Evicted bool
}

// AppendJSON writes the verdict on one line. Package json takes longer over that than
// the evaluator does over the verdict.
func (v *Verdict) AppendJSON(out []byte) []byte {
	out = appendText(out, `{"id":`, v.ID)
	out = appendText(out, `,"space":`, v.Space)
	out = appendText(out, `,"rule":`, v.Rule)
	out = appendText(out, `,"verdict":`, string(v.Outcome))
	out = appendTime(out, `,"happened":`, v.Happened)
	out = appendTime(out, `,"detected":`, v.Detected)
	out = appendBindings(out, `,"bindings":`, v.Bindings)
	out = appendList(out, `,"witnesses":`, v.Witnesses)
	if len(v.Traces) > 0 {
		out = appendList(out, `,"traces":`, v.Traces)
	}
	if v.Reason != "" {
		out = appendText(out, `,"reason":`, v.Reason)
	}
	return append(out, '}')
}

// appendText writes a prefix, which is JSON already, and then a value. So do the three that follow.
func appendText(out []byte, prefix, value string) []byte {
	out = append(out, prefix...)
	return gjson.AppendJSONString(out, value)
}

func appendTime(out []byte, prefix string, value time.Time) []byte {
	out = append(out, prefix...)
	out = append(out, '"')
	out = value.AppendFormat(out, time.RFC3339Nano)
	return append(out, '"')
}

func appendList(out []byte, prefix string, values []string) []byte {
	out = append(out, prefix...)
	out = append(out, '[')
	for i, value := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = gjson.AppendJSONString(out, value)
	}
	return append(out, ']')
}

func appendBindings(out []byte, prefix string, bindings Bindings) []byte {
	out = append(out, prefix...)
	out = append(out, '{')
	for i, b := range bindings {
		if i > 0 {
			out = append(out, ',')
		}
		out = gjson.AppendJSONString(out, b.Name)
		out = appendText(out, ":", b.Text)
	}
	return append(out, '}')
}

// Action is a call that a reaction asks for.
type Action struct {
	ID      string            `json:"id"`
	Service string            `json:"service"`
	Inputs  map[string]string `json:"inputs"`
	Traces  []string          `json:"traces,omitempty"`
}

// The inputs that an action on a verdict has beside the bindings.
const (
	ruleInput    = "rule"
	verdictInput = "verdict"
)

// Sink takes what an evaluator finds. After an error, the evaluator is of no more use.
type Sink interface {
	Verdict(*Verdict) error
	Action(*Action) error
}
