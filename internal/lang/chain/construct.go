package chain

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/xpath"
)

// run is the state of one message.
type run struct {
	*bound
	degraded fault.Degraded
}

// step is a handler or a construct.
type step interface {
	handle(ctx context.Context, r *run, m soap.Message) (soap.Message, error)
	// draw adds it after some steps, and returns those that it ends with.
	draw(g *outline.Graph, after []int) []int
	// String names it in a fault.
	fmt.Stringer
}

type sequence []step

// run goes through the steps so many times. The request gets back the memory of each form of the
// message that is left behind, or a long chain could not take a large one.
func (s sequence) run(ctx context.Context, r *run, m soap.Message, rounds int) (soap.Message, error) {
	var held []func()
	for i := range rounds * len(s) {
		if ctx.Err() != nil {
			return m, fault.Ended(ctx)
		}
		own, refund := limits.Scratch(ctx)
		next, err := s[i%len(s)].handle(own, r, m)
		switch {
		case err != nil:
			return m, err
		case next == m:
			refund()
			continue
		case next.Replaces(m):
			for _, earlier := range held {
				earlier()
			}
			held = held[:0]
		}
		m, held = next, append(held, refund)
	}
	return m, nil
}

type construct struct {
	kind          string
	place         source.Place
	attributes    trace.SpanStartOption
	steps         sequence
	rounds        int
	condition     *xpath.Expr
	conditionText string
}

func (c *construct) String() string { return fmt.Sprint(c.kind, " ", []step(c.steps)) }

func (c *construct) handle(ctx context.Context, r *run, m soap.Message) (_ soap.Message, err error) {
	ctx, span := tracing.Start(ctx, c.kind, c.attributes)
	defer func() { tracing.End(ctx, span, err) }()
	if c.kind == "parallel" {
		return c.together(ctx, r, m)
	}
	if c.condition != nil {
		holds, err := c.holds(ctx, m)
		if span.SetAttributes(tracing.Condition.Bool(holds)); !holds {
			return m, err
		}
	}
	return c.steps.run(ctx, r, m, c.rounds)
}

func (c *construct) holds(ctx context.Context, m soap.Message) (bool, error) {
	ctx, refund := limits.Scratch(ctx)
	defer refund()
	budget := limits.From(ctx)
	envelope, err := m.Envelope(true, budget)
	if err != nil {
		return false, err
	}
	return c.condition.Holds(ctx, envelope, budget.XML())
}

func (c *construct) together(ctx context.Context, r *run, m soap.Message) (soap.Message, error) {
	outputs := make([]output, len(c.steps))
	err := fanout.Each(ctx, fanout.Fixed(len(c.steps)), len(c.steps), func(ctx context.Context, i int) (err error) {
		outputs[i].step = c.steps[i]
		outputs[i].Message, err = c.steps[i].handle(ctx, r, m)
		return err
	})
	if err != nil {
		return m, err
	}
	return merge(m, outputs, limits.From(ctx))
}
