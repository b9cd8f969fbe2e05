package rules

import (
	"bytes"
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
	// Inconclusive is state that was given up before it was decided.
	Inconclusive Outcome = "inconclusive"
)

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
	Detected  time.Time
	Bindings  Bindings
	Witnesses []string
	// Traces are the traceparents of the witnesses that have one.
	Traces []string
	Reason string
	// Evicted means that it is inconclusive for lack of room.
	Evicted bool
}

// AppendJSON writes the verdict on one line. Package json takes longer over that than
// the evaluator does over the verdict.
func (v *Verdict) AppendJSON(out []byte) []byte {
	separator := byte('{')
	key := func(name string) {
		out, separator = append(append(append(out, separator, '"'), name...), '"', ':'), ','
	}
	text := func(name, value string) {
		key(name)
		out = gjson.AppendJSONString(out, value)
	}
	moment := func(name string, value time.Time) {
		key(name)
		out = append(value.AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
	}
	list := func(name string, values []string) {
		key(name)
		out = append(out, '[')
		for _, value := range values {
			out = append(gjson.AppendJSONString(out, value), ',')
		}
		out = append(bytes.TrimSuffix(out, []byte(",")), ']')
	}
	text("id", v.ID)
	text("space", v.Space)
	text("rule", v.Rule)
	text("verdict", string(v.Outcome))
	moment("happened", v.Happened)
	moment("detected", v.Detected)
	key("bindings")
	out = append(out, '{')
	for _, b := range v.Bindings {
		out = append(gjson.AppendJSONString(append(gjson.AppendJSONString(out, b.Name), ':'), b.Text), ',')
	}
	out = append(bytes.TrimSuffix(out, []byte(",")), '}')
	if list("witnesses", v.Witnesses); len(v.Traces) > 0 {
		list("traces", v.Traces)
	}
	if v.Reason != "" {
		text("reason", v.Reason)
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
