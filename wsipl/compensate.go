package wsipl

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/undo"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// compensate registers a block, to be run if the script fails later, or whatever has called it.
type compensate struct {
	body           block
	place          source.Place
	spanAttributes trace.SpanStartOption
}

// compensate compiles the instructions of a task, even inside a template.
func (c *compiler) compensate(n *xmltree.Node) instruction {
	if c.inCompensation {
		c.Errorf(n, "compensate cannot stand inside another")
	}
	c.script.signature.Safe = false // there would be nothing to undo
	attributes := append(c.Place(n).Attributes(), tracing.Service.String(c.script.signature.Name))
	compiled := &compensate{place: c.Place(n), spanAttributes: trace.WithAttributes(attributes...)}

	wasInTemplate := c.inTemplate
	c.inTemplate = false
	c.inCompensation = true
	c.nested(func() {
		c.scope.shared = nil // the block has its own copy of every variable
		compiled.body = c.conditionalBlock(n)
	})
	c.inCompensation = false
	c.inTemplate = wasInTemplate
	return compiled
}

// These are about what a registered block keeps, and each variable in it.
const (
	stepSize = 512
	slotSize = 16
)

// run keeps the frame as it is now. It registers the block even if that passes the memory limit,
// since what it undoes has been done.
func (c *compensate) run(f *frame) error {
	state := request.From(f.ctx)
	kept := f.fork(backend.WithoutTally(fanout.Detach(context.WithoutCancel(f.ctx))))
	kept.out = nil
	kept.cache = nil

	// The block may run after the request has ended, and Caddy must not stop before it has.
	state.Budget.Outlive()
	releaseMemory := state.Budget.Retain()
	releaseProcess := state.Supervisor.Hold()
	releaseRecorder := state.Recorder.Hold()
	state.Undo.Add(undo.Step{
		Run: func() { c.undo(kept) },
		Release: func() {
			releaseMemory()
			releaseProcess()
			releaseRecorder()
		},
	})
	return state.Budget.Spend(stepSize + slotSize*len(f.variables))
}

// undo runs the block as a request of its own, since the one that has failed may have no time or budget left.
func (c *compensate) undo(f *frame) {
	state := request.From(f.ctx)
	state.Clock = state.Clock.Fork()
	allowed := state.Budget.Limits
	allowed.Timeout = allowed.CompensationTimeout
	ctx, cancel := state.BeginAs(f.ctx, allowed, "the compensation")
	defer cancel()
	ctx, span := tracing.Start(ctx, "compensate", c.spanAttributes)

	f.run = f.run.under(request.From(ctx).Budget)
	err := c.runBody(ctx, f)
	tracing.End(ctx, span, err)

	name := f.run.signature.Name
	state.Supervisor.CountCompensation(name, err)
	if err != nil {
		failure := fault.From(err)
		failure.Service = name
		state.Supervisor.Report(ctx, slog.LevelError, "a compensation failed, at "+c.place.String(), failure)
	}
}

// runBody allows for the script having failed just because its login has expired.
func (c *compensate) runBody(ctx context.Context, kept *frame) (err error) {
	defer fault.Recover(&err)
	return backend.InSession(ctx, func(ctx context.Context, filled service.Contents) error {
		given, err := inputs.Read(filled)
		if err != nil {
			return err
		}
		f := kept.fork(ctx)
		for _, input := range f.run.script.inputs {
			if len(given.Named(input.field.Name)) == 0 {
				continue
			}
			if err := input.set(f, given); err != nil {
				return err
			}
		}
		return c.body.run(f)
	})
}
