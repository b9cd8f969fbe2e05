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

const (
	// maxFinding is within the largest message that NATS takes by default.
	maxFinding = 1000 << 10
	// findingsAtOnce is how many are gathered before they are stored.
	findingsAtOnce = 256
)

// reporter stores the verdicts and actions that an evaluator finds, exactly once.
type reporter struct {
	*Monitor
	// ctx is kept because the evaluator calls Verdict and Action without one.
	ctx    context.Context
	stream *nats.Stream
	// storedIDs are those of what was stored after the checkpoint, and so will be found again.
	storedIDs map[string]bool
	// messages wait for the next flush.
	messages []nats.Message
	verdicts []*rules.Verdict // by message; nil for an action
}

// loadStoredIDs is needed because the stream's own memory of ids is shorter than an outage can be.
func (r *reporter) loadStoredIDs(ctx context.Context, since nats.Position) error {
	r.storedIDs = map[string]bool{}
	findings := nats.Reading{Subjects: []string{verdictSubjects + ">", actionSubject}, After: since}
	return r.stream.Read(ctx, findings, func(record nats.Record) bool {
		r.storedIDs[record.ID] = true
		return true
	})
}

// Verdict takes one from the evaluator. It is announced once it is stored.
func (r *reporter) Verdict(v *rules.Verdict) error {
	v.Detected = time.Now().UTC()
	subject := verdictSubjects + string(v.Outcome) + "." + token(v.Rule)
	return r.add(nats.Message{Subject: subject, ID: v.ID, Data: v.AppendJSON(nil)}, v)
}

// Action takes one from the evaluator. Once it is stored, it is a job for runActions.
func (r *reporter) Action(a *rules.Action) error {
	data, _ := json.Marshal(a) // strings cannot fail
	return r.add(nats.Message{Subject: actionSubject, ID: a.ID, Data: data}, nil)
}

// add queues a finding to be stored, unless it has been already. For an action, v is nil.
func (r *reporter) add(m nats.Message, v *rules.Verdict) error {
	if r.storedIDs[m.ID] {
		delete(r.storedIDs, m.ID)
		return nil
	}
	if len(m.Data) > maxFinding {
		r.countDropped(1, "a verdict or an action is too large to store")
		return nil
	}

	m.Stream = r.stream
	r.messages = append(r.messages, m)
	r.verdicts = append(r.verdicts, v)
	if len(r.messages) == findingsAtOnce {
		return r.flush()
	}
	return nil
}

func (r *reporter) countDropped(n uint64, reason string) {
	r.node.stats.addProblem(r.stream.Space, dropped, n, reason)
}

// flush tries until all that waits is stored, or the reporter's context ends.
func (r *reporter) flush() error {
	isRetry := false
	for len(r.messages) > 0 {
		stored, err := r.node.broker.Append(r.ctx, r.messages)
		for i, v := range r.verdicts[:stored] {
			// Another gateway has announced a repeat. But on a second try, it is most likely our own first.
			if v != nil && (!r.messages[i].Repeated || isRetry) {
				r.announce(v)
			}
		}
		r.messages = r.messages[stored:]
		r.verdicts = r.verdicts[stored:]

		if nats.IsTooLarge(err) {
			r.countDropped(1, "a verdict or an action is too large to store: "+err.Error())
			r.messages = r.messages[1:]
			r.verdicts = r.verdicts[1:]
			err = nil
		}
		r.node.stats.note(task{r.stream.Space, "storing verdicts"}, err)
		if err != nil {
			if err := retry.Sleep(r.ctx, retryPause); err != nil {
				return err
			}
		}
		isRetry = true
	}
	return nil
}

var logLevels = map[rules.Outcome]slog.Level{
	rules.Satisfied:    slog.LevelInfo,
	rules.Violated:     slog.LevelWarn,
	rules.Unjustified:  slog.LevelWarn,
	rules.Inconclusive: slog.LevelWarn,
}

// announce gives a stored verdict its count, its log line, its span and its Caddy event.
func (r *reporter) announce(v *rules.Verdict) {
	outcome := string(v.Outcome)
	r.node.stats.verdicts.WithLabelValues(v.Space, v.Rule, outcome).Inc()
	if v.Evicted {
		r.node.stats.addProblem(v.Space, evicted, 1, v.Rule+" has more state than it may keep")
	}

	r.Log.Log(context.Background(), logLevels[v.Outcome], "verdict",
		"space", v.Space, "rule", v.Rule, "verdict", outcome, "id", v.ID,
		"bindings", v.Bindings.ByName(), "witnesses", v.Witnesses, "reason", v.Reason)

	// The bindings are left out, as spans never carry inputs.
	_, span := r.node.spans.Start(context.Background(), "verdict "+v.Rule, v.Traces,
		tracing.Space.String(v.Space), tracing.Rule.String(v.Rule), tracing.Verdict.String(outcome))
	if v.Outcome == rules.Violated {
		span.SetStatus(codes.Error, "the rule is violated")
	}
	span.End()

	r.Announce(v)
}
