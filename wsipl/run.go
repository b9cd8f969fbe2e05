package wsipl

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/service"
)

// run is the state of one request.
type run struct {
	*bound
	budget   *limits.Budget
	header   xmltree.Fragment
	start    frame     // the source as contents, and the globals
	outcomes []outcome // by task
	observer request.AssignmentObserver
	probe    *recorder.Recorder

	degraded fault.Degraded
	mu       sync.Mutex
	failure  error
}

// outcome may be read once ended is closed.
type outcome struct {
	ended  chan struct{}
	output xmltree.Fragment
	err    error
	span   trace.SpanContext
	clock  *vclock.Carrier
}

// exception is a fault, and the task of this script in which it arose.
type exception struct {
	fault *service.Fault
	task  string
}

func (e *exception) Error() string { return e.fault.Error() }
func (e *exception) Unwrap() error { return e.fault }

func (b *bound) begin(ctx context.Context, header service.Contents, inputs inputs.List) (*run, error) {
	state := request.From(ctx)
	r := &run{bound: b, budget: state.Budget, header: xmltree.Fragment(header), outcomes: make([]outcome, len(b.script.tasks))}
	r.observer = state.OnAssignment
	r.probe = state.Recorder
	source, err := inputs.Contents(r.budget)
	if err != nil {
		return nil, err
	}
	r.start = frame{run: r, ctx: ctx, variables: make([]xpath.Value, b.script.slots), contents: xmltree.Fragment(source)}
	for _, global := range b.script.globals {
		if err := global.run(&r.start); err != nil {
			return nil, err
		}
	}
	for i := range r.outcomes {
		r.outcomes[i].ended = make(chan struct{})
	}
	return r, nil
}

// execute starts every task at once; each waits for just those that it includes.
func (r *run) execute(ctx context.Context) (xmltree.Fragment, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// This goroutine would only wait for the response's last include, so it runs that too.
	response := r.script.response
	own := append(slices.Clip(response.includes[max(0, len(response.includes)-1):]), response)
	var others sync.WaitGroup
	for _, t := range r.script.tasks {
		if !slices.Contains(own, t) {
			others.Go(func() {
				growStack()
				r.finish(ctx, t, cancel)
			})
		}
	}
	for _, t := range own {
		r.finish(ctx, t, cancel)
	}
	others.Wait()
	clock := request.From(ctx).Clock
	for _, o := range r.outcomes {
		clock.Merge(o.clock.Clock())
	}
	return r.outcomes[r.script.response.index].output, r.failure
}

// growStack makes a new goroutine's stack as large as a backend call needs. The runtime
// would do so anyway, but deep in that call, where there are many frames to move.
//
//go:noinline
func growStack() {
	var frame [5 << 10]byte
	runtime.KeepAlive(&frame)
}

func (r *run) finish(ctx context.Context, t *task, abandon context.CancelFunc) {
	o := &r.outcomes[t.index]
	defer close(o.ended)
	links := make([]trace.Link, len(t.includes))
	ctx, o.clock = request.Fork(ctx)
	for i, included := range t.includes {
		<-r.outcomes[included.index].ended
		links[i].SpanContext = r.outcomes[included.index].span
		o.clock.Merge(r.outcomes[included.index].clock.Clock())
	}
	ctx, span := tracing.Start(ctx, t.spanName, trace.WithLinks(links...), t.spanAttributes)
	o.span = span.SpanContext()
	if o.output, o.err = r.perform(ctx, t, span); o.err != nil {
		o.err = t.raise(o.err)
	} else {
		r.probe.Output(ctx, o.output)
	}
	tracing.End(ctx, span, o.err)

	switch {
	case o.err == nil:
	case t.fatal || !catchable(ctx, o.err):
		r.mu.Lock()
		r.failure = cmp.Or(r.failure, o.err)
		r.mu.Unlock()
		abandon()
	default:
		r.degraded.Add(t.name)
	}
}

func (r *run) perform(ctx context.Context, t *task, span trace.Span) (output xmltree.Fragment, err error) {
	defer fault.Recover(&err)
	f := r.start.fork(ctx)
	err = t.initial.run(f)
	initial := f.contents
	r.probe.Input(ctx, initial)
	if err == nil {
		err = t.body.run(f)
	}
	if err == nil || t.handler == nil || !catchable(ctx, err) {
		return f.contents, err
	}

	caught := t.raise(err)
	shown := request.From(ctx).Secrets.Redact(caught)
	span.RecordError(shown)
	span.SetAttributes(tracing.Degraded.Bool(true))
	r.degraded.Add(t.name)
	f = r.start.fork(ctx)
	f.setContents(initial)
	f.variables[t.handler.code] = xpath.String(shown.Code)
	f.variables[t.handler.status] = xpath.Number(shown.Status)
	f.variables[t.handler.message] = xpath.String(shown.Message)
	f.variables[t.handler.task] = xpath.String(caught.task)
	err = t.handler.body.run(f)
	return f.contents, err
}

// raise returns err as an exception. One that came through an include keeps the
// task that it arose in.
func (t *task) raise(err error) *exception {
	if e, is := err.(*exception); is { //nolint:errorlint // a wrapped one is another script's
		return e
	}
	f := fault.From(err)
	f.Task = cmp.Or(f.Task, t.name)
	return &exception{f, t.name}
}

func catchable(ctx context.Context, err error) bool {
	return ctx.Err() == nil && !errors.Is(err, limits.ErrPassed)
}
