package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/weft/weft/internal/events/event"
)

// conclude reports an instant's findings. Violations are noted first, since they bear
// on the other rules' obligations of the same instant.
func (e *Evaluator) conclude(now int64, findings []finding) error {
	for _, f := range findings {
		for _, w := range f.subject.witnesses {
			if f.outcome == Violated && !slices.Contains(w.Broke, f.unit.name.text) {
				w.Broke = append(w.Broke, f.unit.name.text)
			}
		}
	}
	for _, f := range findings {
		for _, w := range f.subject.witnesses {
			other := slices.IndexFunc(w.Broke, func(rule string) bool { return rule != f.unit.name.text })
			if f.outcome == Satisfied && other >= 0 {
				f.outcome, f.reason = Unjustified, "its trigger rests on "+w.ID+", which violated "+w.Broke[other]
			}
		}
		if err := e.report(now, f); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evaluator) report(now int64, f finding) error {
	happened := time.Unix(0, now).UTC()
	v := &Verdict{
		ID: e.identify(f), Space: e.space.Name, Rule: f.unit.name.text, Outcome: f.outcome, Happened: happened, Detected: happened,
		Witnesses: make([]string, len(f.proof.witnesses)), Reason: f.reason, Evicted: f.evictedFrom > 0,
	}
	for slot := range f.proof.bound.members() {
		v.Bindings = append(v.Bindings, event.Field{Name: f.variables[slot], Text: f.proof.values[slot]})
	}
	for i, w := range f.proof.witnesses {
		if v.Witnesses[i] = w.ID; w.Trace != "" && !slices.Contains(v.Traces, w.Trace) {
			v.Traces = append(v.Traces, w.Trace)
		}
	}
	if f.outcome != "" {
		if err := e.sink.Verdict(v); err != nil {
			return err
		}
	}
	for _, r := range f.unit.reactions {
		if r.outcome != f.outcome {
			continue
		}
		a := &Action{v.ID + "-" + digest([]byte(r.service.text))[:8], r.service.text, v.Bindings.ByName(), v.Traces}
		if f.outcome != "" {
			a.Inputs[ruleInput], a.Inputs[verdictInput] = v.Rule, string(v.Outcome)
		}
		if err := e.sink.Action(a); err != nil {
			return err
		}
	}
	return nil
}

// identify names what is judged and not the outcome, so that an obligation has one
// verdict even if two monitors have seen its rule change at different moments.
func (e *Evaluator) identify(f finding) string {
	key := make([]byte, 0, 256)
	text := func(text string) { key = append(binary.AppendUvarint(key, uint64(len(text))), text...) }
	text(e.space.Name)
	text(f.unit.fingerprint)
	for _, number := range []int64{int64(f.evictedFrom), f.subject.end, int64(f.subject.bound)} {
		key = binary.AppendVarint(key, number)
	}
	for slot := range f.subject.bound.members() {
		text(f.subject.values[slot])
	}
	for _, w := range f.subject.witnesses {
		text(w.Source)
		text(w.ID)
	}
	return digest(key)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
