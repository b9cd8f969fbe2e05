package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/retry"
)

// mark is a gateway's word on how far its events are stored in a stream. It gives one when it joins, when it
// stops, and in answer to each tick. So an idle stream does not grow. Its JSON is part of the stored format.
type mark struct {
	Gateway string `json:"gateway"`
	// Through is the time up to which all its events are stored, but for those in Gaps.
	Through time.Time   `json:"through"`
	Gaps    []rules.Gap `json:"gaps,omitempty"`
	// Buffers means that it makes events of calls, which are lost if it dies before they are stored.
	Buffers bool `json:"buffers,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
}

// embeddedGateway is the name of any gateway on an embedded server. Only one at a time can
// have the store, so a new process need not wait for the one before it.
const embeddedGateway = "embedded"

func (m mark) message(stream *nats.Stream) nats.Message {
	data, _ := json.Marshal(m) // its times are in range
	return nats.Message{Stream: stream, Subject: markSubject, Data: data}
}

func parseMark(data []byte) (m mark, err error) {
	if json.Unmarshal(data, &m) != nil || m.Gateway == "" || m.Through.IsZero() {
		return mark{}, errors.New("a message in the stream is not a mark")
	}
	return m, nil
}

func tickMessage(stream *nats.Stream, now time.Time) nats.Message {
	return nats.Message{Stream: stream, Subject: tickSubject, Data: now.UTC().AppendFormat(nil, time.RFC3339Nano)}
}

// answerTicks has this gateway join a space, and answer its ticks until ctx ends.
func (m *Monitor) answerTicks(ctx context.Context, space string) {
	stream := m.stream(space)
	isShared := !m.node.broker.IsEmbedded()
	var (
		plan     *Plan
		buffers  bool
		answered nats.Position
	)
	defer m.node.outbox.withLane(stream, (*lane).unwatch)
	m.supervise(ctx, task{space, "looking for ticks"}, func() (err error) {
		if current := m.plan(); current != plan {
			plan = current
			buffers = isShared && plan.makesEvents(space)
		}
		m.node.outbox.withLane(stream, func(l *lane) { l.watch(stream, buffers) })

		// Polling needs neither a consumer nor a permission of its own. On an embedded server, all ticks are ours.
		latest := answered
		if isShared {
			latest, err = stream.Latest(ctx, tickSubject)
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			m.node.outbox.withLane(stream, func(l *lane) { l.progress.fail(time.Now()) })
			return err
		case latest != answered:
			answered = latest
			m.node.outbox.withLane(stream, func(l *lane) { l.answer(latest) })
		}
		_ = retry.Sleep(ctx, retryPause) // supervise notices the end
		return nil
	})
}

// stayPresent says that this gateway is alive, until ctx ends. That is how the evaluator of
// an idle space, which sends no ticks, learns of a death.
func (m *Monitor) stayPresent(ctx context.Context) {
	for ctx.Err() == nil {
		if len(m.node.outbox.joined()) > 0 {
			// A failure only makes an evaluator send a tick.
			_ = recovering(func() error { return m.store.SetPresent(ctx, m.node.outbox.gateway) })
		}
		_ = retry.Sleep(ctx, nats.LeaseTime/4) // the loop notices the end
	}
}
