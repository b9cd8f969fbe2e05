package wsipl

import (
	"cmp"
	"context"
	"log/slog"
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

// run is the state of one call of a script, which all its tasks share.
type run struct {
	*bound
	budget   *limits.Budget
	header   xmltree.Fragment // the request's SOAP header blocks
	start    frame            // what each task starts from: the source as contents, and the globals
	outcomes []outcome        // by the task's index
	observer request.AssignmentObserver
	recorder *recorder.Recorder
	degraded fault.Degraded
	head     service.Message // the reply without its contents, once the response task has ended

	mu      sync.Mutex // guards failure
	failure error      // the first that ended the script
}

// outcome is how a task ended. Other tasks may read it once ended is closed.
type outcome struct {
	ended  chan struct{}
	output xmltree.Fragment
	err    error
	span   trace.SpanContext
	clock  *vclock.Carrier
}

// begin sets up a run, and evaluates the inputs and the globals.
func (b *bound) begin(ctx context.Context, header service.Contents, given inputs.List) (*run, error) {
	state := request.From(ctx)
	r := &run{
		bound:    b,
		budget:   state.Budget,
		header:   xmltree.Fragment(header),
		outcomes: make([]outcome, len(b.script.tasks)),
		observer: state.OnAssignment,
		recorder: state.Recorder,
	}
	contents, err := given.Contents(r.budget)
	if err != nil {
		return nil, err
	}
	r.start = frame{run: r, ctx: ctx, variables: make([]xpath.Value, b.script.slots), contents: xmltree.Fragment(contents)}
	for _, input := range b.script.inputs {
		if !input.isRead {
			continue
		}
		if err := input.set(&r.start, given); err != nil {
			return nil, err
		}
	}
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
	own := make([]*task, 0, 2)
	if count := len(response.includes); count > 0 {
		own = append(own, response.includes[count-1])
	}
	own = append(own, response)

	var others sync.WaitGroup
	for _, t := range r.script.tasks {
		if !slices.Contains(own, t) {
			others.Go(func() {
				growStack(false)
				r.runTask(ctx, t, cancel)
			})
		}
	}
	for _, t := range own {
		r.runTask(ctx, t, cancel)
	}
	others.Wait()

	clock := request.From(ctx).Clock
	for _, o := range r.outcomes {
		clock.Merge(o.clock.Clock())
	}
	return r.outcomes[r.script.response.index].output, r.failure
}

// growStack makes a new goroutine's stack as large as a backend call needs. The runtime
// would do so anyway, but deep in that call, where there are many frames to move. Having a
// large frame is enough for that, so isTouched is always false, which saves clearing it.
//
//go:noinline
func growStack(isTouched bool) {
	if isTouched {
		var padding [10 << 10]byte
		runtime.KeepAlive(&padding)
	}
}

// runTask waits for the tasks that t includes, runs it, and publishes its outcome. It calls
// abandon if the script can no longer succeed.
func (r *run) runTask(ctx context.Context, t *task, abandon context.CancelFunc) {
	o := &r.outcomes[t.index]
	defer close(o.ended)

	links := make([]trace.Link, len(t.includes))
	ctx, o.clock = request.Fork(ctx)
	for i, included := range t.includes {
		earlier := &r.outcomes[included.index]
		<-earlier.ended
		links[i].SpanContext = earlier.span
		o.clock.Merge(earlier.clock.Clock())
	}

	ctx, span := tracing.Start(ctx, t.spanName, trace.WithLinks(links...), t.spanAttributes)
	o.span = span.SpanContext()
	o.output, o.err = r.runBody(ctx, t, span)
	if o.err != nil {
		o.err = t.raise(o.err)
	} else {
		r.recorder.Output(ctx, o.output)
	}
	tracing.End(ctx, span, o.err)

	if o.err == nil {
		return
	}
	if !t.fatal && catchable(ctx, o.err) {
		// A task that includes this one may yet catch the failure, or not need the output.
		r.degraded.Add(t.name)
		return
	}
	r.mu.Lock()
	r.failure = cmp.Or(r.failure, o.err)
	r.mu.Unlock()
	abandon()
}

// runBody runs a task's instructions, and its handler if they fail.
func (r *run) runBody(ctx context.Context, t *task, span trace.Span) (output xmltree.Fragment, err error) {
	defer fault.Recover(&err)
	f := r.start.fork(ctx)
	err = t.initial.run(f)
	initial := f.contents
	r.recorder.Input(ctx, initial)
	if err == nil {
		err = t.body.run(f)
	}
	isHandled := err != nil && t.handler != nil && catchable(ctx, err)
	if isHandled {
		// The handler starts where the task did, and sees nothing that the task has set.
		last := f.lastReply
		f = r.start.fork(ctx)
		f.setContents(initial)
		f.lastReply = last
		err = r.runHandler(f, t, t.raise(err), span)
	}
	if err == nil && t == r.script.response {
		r.head, err = r.script.head.eval(f, isHandled)
	}
	return f.contents, err
}

func (r *run) runHandler(f *frame, t *task, caught *exception, span trace.Span) error {
	masked := request.From(f.ctx).Secrets.Redact(caught)
	span.RecordError(masked)
	span.SetAttributes(tracing.Degraded.Bool(true))
	r.degraded.Add(t.name)
	r.report(f.ctx, "a task failed, and its handler caught that", caught)
	if err := t.handler.catch(f, masked, caught.task); err != nil {
		return err
	}
	return t.handler.body.run(f)
}

// report logs a failure that the script goes on after.
func (r *run) report(ctx context.Context, message string, err error) {
	f := fault.From(err)
	f.Service = cmp.Or(f.Service, r.signature.Name)
	request.From(ctx).Supervisor.Report(ctx, slog.LevelWarn, message, f)
}

// under returns what a compensate block needs of the run, with another budget.
func (r *run) under(budget *limits.Budget) *run {
	return &run{
		bound:    r.bound,
		budget:   budget,
		header:   r.header,
		start:    frame{contents: r.start.contents},
		outcomes: r.outcomes,
		observer: r.observer,
		recorder: r.recorder,
	}
}
