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

// runActions makes the calls that a space's reactions have asked for, until ctx ends.
func (m *Monitor) runActions(ctx context.Context, space string) error {
	finishing, cancel := withGracePeriod(ctx)
	defer cancel()
	var calls sync.WaitGroup
	defer calls.Wait()

	slots := make(chan struct{}, actionsAtOnce)
	return m.stream(space).Jobs(ctx, actionSubject, func(job nats.Job) {
		// The job is kept alive while it waits for a slot, too.
		ended := make(chan struct{})
		calls.Go(func() { keepAlive(job, ended) })
		slots <- struct{}{}
		calls.Go(func() {
			m.attempt(finishing, space, job)
			close(ended)
			<-slots
		})
	})
}

// keepAlive stops NATS from giving the job to another gateway, until ended is closed.
func keepAlive(job nats.Job, ended <-chan struct{}) {
	defer fault.Recover(new(error)) // at worst, the job is given out again
	ticks := time.Tick(nats.AckWait / 3)
	for {
		select {
		case <-ticks:
			job.Extend()
		case <-ended:
			return
		}
	}
}

// attempt tries an action once, and then ends its job or has it given out again.
func (m *Monitor) attempt(ctx context.Context, space string, job nats.Job) {
	var action rules.Action
	err := json.Unmarshal(job.Data, &action)
	if err == nil {
		err = m.call(ctx, space, action)
	}

	var result string
	switch {
	case err == nil:
		result = "success"
		job.Done()
	case job.Attempt >= maxAttempts || fault.From(err).Status == http.StatusBadRequest:
		result = "abandoned"
		m.Log.Error("an action is abandoned",
			"space", space, "service", action.Service, "id", action.ID, "attempts", job.Attempt, "error", err.Error())
		job.Done()
	default:
		result = "failure"
		m.node.stats.logFailure(task{space, "calling " + action.Service}, err)
		job.Retry(min(time.Second<<(job.Attempt-1), longestPause))
	}
	m.node.stats.actions.WithLabelValues(space, action.Service, result).Inc()
}

// call calls an action's service, in a request of its own.
func (m *Monitor) call(ctx context.Context, space string, action rules.Action) (err error) {
	ctx, span := m.node.spans.Start(ctx, "action "+action.Service, action.Traces, tracing.Space.String(space))
	defer func() { tracing.End(ctx, span, err) }()
	defer fault.Recover(&err)

	callee := m.plan().lookup(action.Service)
	if callee == nil {
		return fmt.Errorf("there is no service %s any more", action.Service)
	}
	values := url.Values{}
	for name, value := range action.Inputs {
		values.Set(name, value)
	}

	requestCtx, cancel := m.Begin(ctx, request.State{Clock: vclock.NewCarrier(nil)})
	defer cancel()
	_, err = callee.Call(requestCtx, service.Request(values))
	return err
}
