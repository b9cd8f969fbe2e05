package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/weft/weft/internal/events/event"
)

// finding is a verdict, or a reaction's occurrence, before the instant is over.
type finding struct {
	unit    *unit
	outcome Outcome
	reason  string
	// subject is what is judged, such as a rule's trigger.
	subject *occurrence
	// proof is the subject with all that bears on it, such as the response.
	proof *occurrence
	// variables names the slots of both.
	variables []string
	// evictedFrom numbers, from 1, the unit's pool that had to give the subject up.
	evictedFrom int
	// runner made it. It is nil for what is given up.
	runner *runner
	// fluentSince is from when a missing event could have changed the fluent that a rule requires.
	fluentSince int64
}

// conclude reports an instant's findings. Violations are noted first, since they bear
// on the other rules' obligations of the same instant.
func (e *Evaluator) conclude(now int64, findings []finding) error {
	for i := range findings {
		f := &findings[i]
		e.doubt(now, f)
		if f.outcome == Violated {
			f.noteViolation()
		}
	}
	for _, f := range findings {
		if f.outcome == Satisfied {
			f.checkJustified()
		}
		if err := e.report(now, f); err != nil {
			return err
		}
	}
	return nil
}

// noteViolation marks the subject's events as having violated the rule.
func (f *finding) noteViolation() {
	rule := f.unit.name.text
	for _, w := range f.subject.witnesses {
		if !slices.Contains(w.Violations, rule) {
			w.Violations = append(w.Violations, rule)
		}
	}
}

// checkJustified makes the finding unjustified if one of its subject's events has violated another rule.
func (f *finding) checkJustified() {
	for _, w := range f.subject.witnesses {
		for _, rule := range w.Violations {
			if rule != f.unit.name.text {
				f.outcome = Unjustified
				f.reason = "its trigger rests on " + w.ID + ", which violated " + rule
				return
			}
		}
	}
}

// report gives the sink a finding's verdict, and then the actions that it calls for.
func (e *Evaluator) report(now int64, f finding) error {
	v := e.verdictOf(now, f)
	if f.outcome != noOutcome {
		if err := e.sink.Verdict(v); err != nil {
			return err
		}
	}
	for _, r := range f.unit.reactions {
		if r.outcome != f.outcome {
			continue
		}
		if err := e.sink.Action(actionOn(v, r.service.text)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evaluator) verdictOf(now int64, f finding) *Verdict {
	happened := time.Unix(0, now).UTC()
	v := &Verdict{
		ID:        e.identify(f),
		Space:     e.space.Name,
		Rule:      f.unit.name.text,
		Outcome:   f.outcome,
		Happened:  happened,
		Detected:  happened,
		Witnesses: make([]string, len(f.proof.witnesses)),
		Reason:    f.reason,
		Evicted:   f.evictedFrom > 0,
	}
	for slot := range f.proof.bound.members() {
		v.Bindings = append(v.Bindings, event.Field{Name: f.variables[slot], Text: f.proof.values[slot]})
	}
	for i, w := range f.proof.witnesses {
		v.Witnesses[i] = w.ID
		if w.Trace != "" && !slices.Contains(v.Traces, w.Trace) {
			v.Traces = append(v.Traces, w.Trace)
		}
	}
	return v
}

// actionOn returns a call of a service. Its id follows from the verdict's, so it too is the same whoever makes it.
func actionOn(v *Verdict, service string) *Action {
	a := &Action{
		ID:      v.ID + "-" + digest([]byte(service))[:8],
		Service: service,
		Inputs:  v.Bindings.ByName(),
		Traces:  v.Traces,
	}
	if v.Outcome != noOutcome {
		a.Inputs[ruleInput] = v.Rule
		a.Inputs[verdictInput] = string(v.Outcome)
	}
	return a
}

// identify names what is judged and not the outcome, so that an obligation has one
// verdict even if two monitors have seen its rule change at different moments.
func (e *Evaluator) identify(f finding) string {
	key := make([]byte, 0, 256)
	key = appendCounted(key, e.space.Name)
	key = appendCounted(key, f.unit.fingerprint)
	key = binary.AppendVarint(key, int64(f.evictedFrom))
	key = binary.AppendVarint(key, f.subject.end)
	key = binary.AppendVarint(key, int64(f.subject.bound))
	for slot := range f.subject.bound.members() {
		key = appendCounted(key, f.subject.values[slot])
	}
	for _, w := range f.subject.witnesses {
		key = appendCounted(key, w.Source)
		key = appendCounted(key, w.ID)
	}
	return digest(key)
}

// appendCounted adds text after its length, so that two lists of texts never make the same key.
func appendCounted(key []byte, text string) []byte {
	key = binary.AppendUvarint(key, uint64(len(text)))
	return append(key, text...)
}

// digest returns the first half of a SHA-256, in hex.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
