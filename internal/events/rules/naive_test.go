package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
)

// The naive evaluator is the operators' definitions and nothing else. It sees the whole
// log at once, has no index, forgets nothing, and shares no code with the real one.

// fact is an event. Times are in seconds.
type fact struct {
	number, time int
	kind, source string
	fields       map[string]string
	clock        [3]int
}

type happening struct {
	start, end int
	values     map[string]string
	facts      []*fact // by number
}

// formula is a pattern.
type formula struct {
	op        string // or the type of an event
	variables []string
	parts     []*formula
	span      int
	recent    bool
	// ordered adds the test $k <= $j.
	ordered bool
}

func (f *formula) String() string {
	var parts []string
	for _, part := range f.parts {
		parts = append(parts, part.String())
	}
	text := f.op + "(" + strings.Join(append(parts, f.variables...), ", ") + ")"
	switch f.op {
	case "after":
		text = fmt.Sprintf("after(%s, %ds)", parts[0], f.span)
	case "periodic":
		text = fmt.Sprintf("periodic(%s, %ds, %s)", parts[0], f.span, parts[1])
	case "at":
		text = fmt.Sprintf("at(%q)", second(f.span).Format("2006-01-02T15:04:05Z"))
	case "conj", "seq", "neg", "causes", "concurrent":
		text += fmt.Sprintf(" within %ds%s", f.span, map[bool]string{true: " consume recent"}[f.recent])
	}
	return text + map[bool]string{true: " where $k <= $j"}[f.ordered]
}

func (h happening) numbers() (newestFirst []int) {
	for _, f := range slices.Backward(h.facts) {
		newestFirst = append(newestFirst, f.number)
	}
	return newestFirst
}

// identity is the same for one thing that matched in several ways.
func (h happening) identity() string { return fmt.Sprint(h.end, h.numbers()) }

func earlier(a, b happening) int {
	return cmp.Or(a.end-b.end, slices.Compare(a.numbers(), b.numbers()))
}

func agree(a, b happening) bool {
	for name, value := range a.values {
		if other, has := b.values[name]; has && other != value {
			return false
		}
	}
	return true
}

func together(a, b happening) happening {
	both := happening{min(a.start, b.start), max(a.end, b.end), map[string]string{}, slices.Concat(a.facts, b.facts)}
	maps.Copy(both.values, a.values)
	maps.Copy(both.values, b.values)
	slices.SortFunc(both.facts, func(x, y *fact) int { return x.number - y.number })
	both.facts = slices.Compact(both.facts)
	return both
}

func (h happening) isAmong(other happening) bool {
	return len(h.facts) > 0 && len(together(h, other).facts) == len(other.facts)
}

// precedes is Definition 5 of "An Event-Based Model for Web Services Coordination", on the suprema of its Definition 4.
func precedes(a, b happening) bool {
	var va, vb [3]int
	for i := range va {
		for _, f := range a.facts {
			va[i] = max(va[i], f.clock[i])
		}
		for _, f := range b.facts {
			vb[i] = max(vb[i], f.clock[i])
		}
	}
	return va != vb && va[0] <= vb[0] && va[1] <= vb[1] && va[2] <= vb[2]
}

func (f *formula) admits(h happening) bool { return !f.ordered || h.values["k"] <= h.values["j"] }

func (f *formula) happenings(log []*fact, end int) (all []happening) {
	var of [][]happening
	for _, part := range f.parts {
		of = append(of, part.happenings(log, end))
	}
	switch f.op {
	case "disj":
		all = slices.Concat(of...)
	case "at":
		all = []happening{{start: f.span, end: f.span}}
	case "after":
		for _, a := range of[0] {
			all = append(all, happening{a.end + f.span, a.end + f.span, a.values, a.facts})
		}
	case "periodic":
		for _, a := range of[0] {
			for t := a.end + f.span; t <= end; t += f.span {
				if !slices.ContainsFunc(of[1], func(b happening) bool { return agree(a, b) && earlier(a, b) < 0 && b.end < t }) {
					all = append(all, happening{t, t, a.values, a.facts})
				}
			}
		}
	case "neg":
		all = f.pairs(of[1], of[2], of[0])
	case "conj", "seq", "causes", "concurrent":
		all = f.pairs(of[0], of[1], nil)
	default:
		for _, e := range log {
			if h := (happening{e.time, e.time, map[string]string{}, []*fact{e}}); e.kind == f.op {
				for _, name := range f.variables {
					h.values[name] = e.fields[name]
				}
				all = append(all, h)
			}
		}
	}
	slices.SortStableFunc(all, earlier)
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(h happening) bool {
		key := fmt.Sprint(h.identity(), h.values)
		defer func() { seen[key] = true }()
		return seen[key] || h.end > end || !f.admits(h)
	})
}

func (f *formula) relates(a, b happening, forbidden []happening) bool {
	both := together(a, b)
	if !agree(a, b) || both.end-both.start > f.span || !f.admits(both) {
		return false
	}
	switch f.op {
	case "seq", "neg":
		return a.end < b.start && !slices.ContainsFunc(forbidden, func(x happening) bool {
			return agree(x, both) && a.end <= x.end && x.end <= b.end && !x.isAmong(a)
		})
	case "causes":
		return precedes(a, b)
	case "concurrent":
		return !precedes(a, b) && !precedes(b, a)
	}
	return true
}

// pairs gives each occurrence, in turn, the oldest or newest unused partner that came before it.
func (f *formula) pairs(as, bs, forbidden []happening) (all []happening) {
	type turn struct {
		happening
		isB bool
	}
	var turns []turn
	for _, b := range bs {
		turns = append(turns, turn{b, true})
	}
	for _, a := range as {
		turns = append(turns, turn{a, false})
	}
	slices.SortStableFunc(turns, func(x, y turn) int { return earlier(x.happening, y.happening) })
	used := map[string]bool{}
	for i, now := range turns {
		before := slices.Clone(turns[:i])
		if f.recent {
			slices.Reverse(before)
		}
		for _, then := range before {
			a, b := then.happening, now.happening
			if !now.isB {
				a, b = b, a
			}
			if then.isB != now.isB && a.identity() != b.identity() && !used[a.identity()] && !used[b.identity()] && f.relates(a, b, forbidden) {
				used[a.identity()], used[b.identity()] = true, true
				all = append(all, together(a, b))
			}
		}
	}
	return all
}

// judgement is a verdict.
type judgement struct {
	rule           string
	outcome        Outcome
	time           int
	trigger, proof happening
}

func expectation(rule string, triggers, responses []happening, deadline, end int, recent bool) (all []judgement) {
	if triggers = slices.Clone(triggers); recent {
		slices.Reverse(triggers)
	}
	used := map[string]bool{}
	for _, r := range responses {
		i := slices.IndexFunc(triggers, func(t happening) bool {
			return agree(t, r) && t.end <= r.end && r.end <= t.end+deadline && !r.isAmong(t)
		})
		if i >= 0 && !used[r.identity()] {
			all = append(all, judgement{rule, Satisfied, r.end, triggers[i], together(triggers[i], r)})
			triggers, used[r.identity()] = slices.Delete(triggers, i, i+1), true
		}
	}
	for _, t := range triggers {
		if t.end+deadline < end {
			all = append(all, judgement{rule, Violated, t.end + deadline, t, t})
		} else {
			all = append(all, judgement{rule, Inconclusive, end, t, t})
		}
	}
	return all
}

// prohibition is "require not F(k)".
func prohibition(rule string, triggers, initiations, terminations []happening) (all []judgement) {
	for _, t := range triggers {
		key := happening{values: map[string]string{"k": t.values["k"]}}
		i := slices.IndexFunc(initiations, func(i happening) bool {
			return agree(i, key) && i.end < t.end && !slices.ContainsFunc(terminations, func(clip happening) bool {
				return agree(clip, key) && earlier(i, clip) < 0 && clip.end < t.end
			})
		})
		if i < 0 {
			all = append(all, judgement{rule, Satisfied, t.end, t, t})
		} else {
			all = append(all, judgement{rule, Violated, t.end, t, together(t, happening{facts: initiations[i].facts})})
		}
	}
	return all
}

// summaries marks what is unjustified, and writes the verdicts as summary does.
func summaries(judgements []judgement) (lines []string) {
	for _, j := range judgements {
		if j.outcome == Satisfied && slices.ContainsFunc(judgements, func(v judgement) bool {
			shares := len(together(v.trigger, j.trigger).facts) < len(v.trigger.facts)+len(j.trigger.facts)
			return v.outcome == Violated && v.rule != j.rule && v.time <= j.time && shares
		}) {
			j.outcome = Unjustified
		}
		v := &Verdict{Rule: j.rule, Outcome: j.outcome, Happened: second(j.time)}
		for name, value := range j.proof.values {
			v.Bindings = append(v.Bindings, event.Field{Name: name, Text: value})
		}
		for _, f := range j.proof.facts {
			v.Witnesses = append(v.Witnesses, fmt.Sprint("e", f.number))
		}
		lines = append(lines, summary(v))
	}
	return lines
}
