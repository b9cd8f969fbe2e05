package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

const (
	actionsAtOnce = 16
	// With pauses that double from a second to five minutes, these span about an hour.
	maxAttempts  = 20
	longestPause = 5 * time.Minute
)

// act makes the calls that a space's reactions have asked for.
func (m *Monitor) act(ctx context.Context, space string) error {
	finishing, cancel := lingering(ctx)
	defer cancel()
	var calls sync.WaitGroup
	defer calls.Wait()
	places := make(chan struct{}, actionsAtOnce)
	return m.stream(space).Jobs(ctx, actionSubject, func(job nats.Job) {
		// Two goroutines: one to call, and one to keep the job from being given to another.
		ended := make(chan struct{})
		calls.Go(func() {
			for reminders := time.Tick(nats.AckWait / 3); ; {
				select {
				case <-reminders:
					job.Extend()
				case <-ended:
					return
				}
			}
		})
		places <- struct{}{}
		calls.Go(func() {
			m.attempt(finishing, space, job)
			close(ended)
			<-places
		})
	})
}

func (m *Monitor) attempt(ctx context.Context, space string, job nats.Job) {
	var action rules.Action
	err := json.Unmarshal(job.Data, &action)
	if err == nil {
		err = m.call(ctx, space, action)
	}
	result := "success"
	switch {
	case err == nil:
		job.Done()
	case job.Attempt >= maxAttempts || fault.From(err).Status == http.StatusBadRequest:
		result = "abandoned"
		m.Log.Error("an action is abandoned", "space", space, "service", action.Service, "id", action.ID, "attempts", job.Attempt, "error", err.Error())
		job.Done()
	default:
		result = "failure"
		m.node.tally.trouble("calling "+action.Service, err)
		job.Retry(min(time.Second<<(job.Attempt-1), longestPause))
	}
	m.node.tally.actions.WithLabelValues(space, action.Service, result).Inc()
}

func (m *Monitor) call(ctx context.Context, space string, action rules.Action) (err error) {
	ctx, span := m.node.spans.Start(ctx, "action "+action.Service, action.Traces, tracing.Space.String(space))
	defer func() { tracing.End(ctx, span, err) }()
	defer fault.Recover(&err)
	callee := m.plan().lookup(action.Service)
	if callee == nil {
		return fmt.Errorf("there is no service %s any more", action.Service)
	}
	inputs := url.Values{}
	for name, value := range action.Inputs {
		inputs.Set(name, value)
	}
	within, cancel := m.Begin(ctx, request.State{Clock: vclock.NewCarrier(nil)})
	defer cancel()
	_, err = callee.Call(within, service.Request(inputs))
	return err
}
