package chain

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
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

// run goes through the steps so many times. The request gets back the memory of each form
// of the message that is left behind, or a long chain could not take a large message.
func (s sequence) run(ctx context.Context, r *run, m soap.Message, rounds int) (soap.Message, error) {
	var refunds []func() // of the steps whose memory m may still use
	for i := range rounds * len(s) {
		if ctx.Err() != nil {
			return m, fault.Ended(ctx)
		}
		scratch, refund := request.Scratch(ctx)
		next, err := s[i%len(s)].handle(scratch, r, m)
		if err != nil {
			return m, err
		}
		if next == m {
			refund()
			continue
		}
		if next.Frame.Replaces(m.Frame) {
			for _, earlier := range refunds {
				earlier()
			}
			refunds = refunds[:0]
		}
		refunds = append(refunds, refund)
		m = next
	}
	return m, nil
}

// The kinds of construct, as the elements are named.
const (
	sequential  = "sequential"
	parallel    = "parallel"
	looping     = "looping"
	conditional = "conditional"
)

// construct is a group of steps. All kinds but parallel run them in order: a loop for some
// rounds, and a conditional one only if its condition holds.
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
	if c.kind == parallel {
		return c.runParallel(ctx, r, m)
	}
	if c.condition != nil {
		holds, err := c.holds(ctx, m)
		span.SetAttributes(tracing.Condition.Bool(holds))
		if !holds {
			return m, err
		}
	}
	return c.steps.run(ctx, r, m, c.rounds)
}

func (c *construct) holds(ctx context.Context, m soap.Message) (bool, error) {
	ctx, refund := request.Scratch(ctx)
	defer refund()
	budget := request.From(ctx).Budget
	envelope, err := m.ForHandler(budget)
	if err != nil {
		return false, err
	}
	return c.condition.Holds(ctx, envelope, budget.XML())
}

func (c *construct) runParallel(ctx context.Context, r *run, m soap.Message) (soap.Message, error) {
	outputs := make([]output, len(c.steps))
	err := fanout.Each(ctx, fanout.Fixed(len(c.steps)), len(c.steps), func(ctx context.Context, i int) (err error) {
		outputs[i].step = c.steps[i]
		outputs[i].Message, err = c.steps[i].handle(ctx, r, m)
		return err
	})
	if err != nil {
		return m, err
	}
	return merge(m, outputs, request.From(ctx).Budget)
}
