package monitor

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/codes"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/request/tracing"
)

// reporter stores what an evaluator finds, exactly once.
type reporter struct {
	*Monitor
	ctx    context.Context
	stream *nats.Stream
	// known are the ids of what was stored after the checkpoint, and so will be found again.
	known    map[string]bool
	messages []nats.Message
	verdicts []*rules.Verdict // by message; nil for an action
}

// recall is needed because the stream's own memory of ids is shorter than an outage can be.
func (r *reporter) recall(ctx context.Context, since nats.Position) error {
	r.known = map[string]bool{}
	return r.stream.Read(ctx, nats.Reading{Subjects: []string{verdictSubjects + ">", actionSubject}, After: since}, func(record nats.Record) bool {
		r.known[record.ID] = true
		return true
	})
}

func (r *reporter) Verdict(v *rules.Verdict) error {
	v.Detected = time.Now().UTC()
	return r.add(nats.Message{Subject: verdictSubjects + string(v.Outcome) + "." + token(v.Rule), ID: v.ID, Data: v.AppendJSON(nil)}, v)
}

func (r *reporter) Action(a *rules.Action) error {
	data, _ := json.Marshal(a) // strings cannot fail
	return r.add(nats.Message{Subject: actionSubject, ID: a.ID, Data: data}, nil)
}

// maxFinding is within the largest message that NATS takes by default.
const maxFinding = 1000 << 10

func (r *reporter) add(m nats.Message, v *rules.Verdict) error {
	if r.known[m.ID] {
		delete(r.known, m.ID)
		return nil
	}
	if len(m.Data) > maxFinding {
		r.node.tally.add(r.stream.Space, dropped, 1, "a verdict or an action is too large to store")
		return nil
	}
	m.Stream = r.stream
	if r.messages, r.verdicts = append(r.messages, m), append(r.verdicts, v); len(r.messages) == 256 {
		return r.flush()
	}
	return nil
}

func (r *reporter) flush() error {
	// On a second try, a repeat is most likely our own first.
	for isFirstTry := true; len(r.messages) > 0; isFirstTry = false {
		stored, err := r.node.broker.Append(r.ctx, r.messages)
		for i, v := range r.verdicts[:stored] {
			if v != nil && (!r.messages[i].Repeated || !isFirstTry) {
				r.announce(v)
			}
		}
		if r.messages, r.verdicts = r.messages[stored:], r.verdicts[stored:]; err != nil {
			r.node.tally.trouble("storing the verdicts of "+r.stream.Space, err)
			if err := retry.Sleep(r.ctx, retryPause); err != nil {
				return err
			}
		}
	}
	return nil
}

var levels = map[rules.Outcome]slog.Level{
	rules.Satisfied: slog.LevelInfo, rules.Violated: slog.LevelWarn, rules.Unjustified: slog.LevelWarn, rules.Inconclusive: slog.LevelWarn,
}

// announce leaves the bindings out of the span, as spans never carry inputs.
func (r *reporter) announce(v *rules.Verdict) {
	outcome := string(v.Outcome)
	if r.node.tally.verdicts.WithLabelValues(v.Space, v.Rule, outcome).Inc(); v.Evicted {
		r.node.tally.add(v.Space, evicted, 1, v.Rule+" has more state than it may keep")
	}
	r.Log.Log(context.Background(), levels[v.Outcome], "verdict",
		"space", v.Space, "rule", v.Rule, "verdict", outcome, "id", v.ID, "bindings", v.Bindings.ByName(), "witnesses", v.Witnesses, "reason", v.Reason)
	_, span := r.node.spans.Start(context.Background(), "verdict "+v.Rule, v.Traces, tracing.Space.String(v.Space), tracing.Rule.String(v.Rule), tracing.Verdict.String(outcome))
	if v.Outcome == rules.Violated {
		span.SetStatus(codes.Error, "the rule is violated")
	}
	span.End()
	r.Announce(v)
}
