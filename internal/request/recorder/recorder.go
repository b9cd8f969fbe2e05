// Package recorder watches one run for its author, in the console or on the command line.
//
// [Start] begins a trace whose spans go to a [Recorder], and to no exporter. While the
// request runs, languages and the HTTP client give the recorder what spans never carry:
// contents, requests and replies. It files each under the span that is current.
// Afterwards [Recorder.Steps] puts spans and notes together. Secrets are masked only
// then, because some become known late in a run.
package recorder

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// What is past these is dropped, and the recording is then incomplete.
const (
	maxSpans  = 5000
	maxSize   = 64 << 20
	maxAdvice = 50
)

// Recorder is safe for concurrent use. A nil Recorder keeps nothing.
type Recorder struct {
	secrets secrets.Set
	root    trace.Span

	mu        sync.Mutex
	spans     []sdk.ReadOnlySpan
	notes     map[trace.SpanID]*notes
	exchanges []*Exchange
	advice    []string
	// random are the values that another run would not have, and readsClock says whether time matters too.
	random     []string
	readsClock bool
	// size is the bytes in the bodies of the exchanges.
	size       int
	incomplete bool
	// held has a channel for each piece of work that may go on after the reply. It is closed at its end.
	held []chan struct{}
}

// notes are what is known of one span.
type notes struct {
	input, output *xmltree.Fragment
	exchanges     []*Exchange
	advice        []string
	findings      []string
	failure       *service.Fault
	isOneWay      bool
}

// Exchange is a request to a backend, and its reply.
type Exchange struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte

	// Status is zero if no reply came.
	Status      int
	ReplyHeader http.Header
	ReplyBody   []byte
}

// Start begins a trace of its own. The request that is to be recorded must run under the
// returned context, and have the recorder and its [Recorder.Secrets] in its state.
func Start(ctx context.Context, name string) (context.Context, *Recorder) {
	r := &Recorder{notes: map[trace.SpanID]*notes{}}
	provider := sdk.NewTracerProvider(sdk.WithSampler(sdk.AlwaysSample()), sdk.WithSpanProcessor(processor{r}))
	ctx, r.root = provider.Tracer("recorder").Start(ctx, name, trace.WithNewRoot())
	return ctx, r
}

// End ends the trace's root span.
func (r *Recorder) End() {
	if r != nil {
		r.root.End()
	}
}

// Hold makes Wait wait for work that may outlast the request, until release is called.
func (r *Recorder) Hold() (release func()) {
	if r == nil {
		return func() {}
	}
	ended := make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, ended)
	return func() { close(ended) }
}

// Wait returns when all such work has ended, and any that it has started, or when ctx has.
func (r *Recorder) Wait(ctx context.Context) {
	for i := 0; ctx.Err() == nil; i++ {
		r.mu.Lock()
		held := r.held
		r.mu.Unlock()
		if i == len(held) {
			return
		}
		select {
		case <-held[i]:
		case <-ctx.Done():
		}
	}
}

// Secrets returns the set that is masked in all that the recorder shows.
func (r *Recorder) Secrets() *secrets.Set { return &r.secrets }

// processor hands the recorder each span as it starts.
type processor struct{ *Recorder }

func (p processor) OnStart(_ context.Context, span sdk.ReadWriteSpan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spans) == maxSpans {
		p.incomplete = true
		return
	}
	p.spans = append(p.spans, span)
	p.notes[span.SpanContext().SpanID()] = new(notes)
}

func (processor) OnEnd(sdk.ReadOnlySpan)           {}
func (processor) Shutdown(context.Context) error   { return nil }
func (processor) ForceFlush(context.Context) error { return nil }

// note changes the notes of the span in ctx, if there is room for size more bytes.
func (r *Recorder) note(ctx context.Context, size int, change func(*notes)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.size += size
	n := r.notes[trace.SpanContextFromContext(ctx).SpanID()]
	if n == nil || r.size > maxSize {
		r.incomplete = true
		return
	}
	change(n)
}

// Input keeps what the step in ctx starts from.
func (r *Recorder) Input(ctx context.Context, f xmltree.Fragment) {
	if r != nil {
		r.note(ctx, 0, func(n *notes) { n.input = new(f) })
	}
}

// Output keeps what the step in ctx gives.
func (r *Recorder) Output(ctx context.Context, f xmltree.Fragment) {
	if r != nil {
		r.note(ctx, 0, func(n *notes) { n.output = new(f) })
	}
}

// Exchange keeps a request and its reply.
func (r *Recorder) Exchange(ctx context.Context, x *Exchange) {
	if r == nil {
		return
	}
	r.keepTokensSecret(x)
	r.note(ctx, len(x.Body)+len(x.ReplyBody), func(n *notes) {
		n.exchanges = append(n.exchanges, x)
		r.exchanges = append(r.exchanges, x)
	})
}

// Advise points out a likely mistake, once.
func (r *Recorder) Advise(ctx context.Context, advice string) {
	if r == nil {
		return
	}
	r.note(ctx, 0, func(n *notes) {
		if slices.Contains(r.advice, advice) || len(r.advice) == maxAdvice {
			return
		}
		n.advice = append(n.advice, advice)
		r.advice = append(r.advice, advice)
	})
}

// Fail keeps why the step in ctx has failed, with the cause and the detail that its span leaves out.
func (r *Recorder) Fail(ctx context.Context, f *service.Fault) {
	if r != nil {
		r.note(ctx, 0, func(n *notes) { n.failure = f })
	}
}

// Findings keeps the ways in which the step in ctx has found XML to break its schema.
func (r *Recorder) Findings(ctx context.Context, findings []string) {
	if r != nil {
		r.note(ctx, 0, func(n *notes) { n.findings = findings })
	}
}

// NoteOneWay tells that the message does not depend on the step in ctx.
func (r *Recorder) NoteOneWay(ctx context.Context) {
	if r != nil {
		r.note(ctx, 0, func(n *notes) { n.isOneWay = true })
	}
}

// NoteRandom tells of a value that was made up for this run.
func (r *Recorder) NoteRandom(ctx context.Context, value string) {
	if r != nil {
		r.note(ctx, len(value), func(*notes) { r.random = append(r.random, value) })
	}
}

// NoteClock tells that the run has asked for the time.
func (r *Recorder) NoteClock(ctx context.Context) {
	if r != nil {
		r.note(ctx, 0, func(*notes) { r.readsClock = true })
	}
}

// Varying returns what NoteRandom and NoteClock were told.
func (r *Recorder) Varying() (random []string, readsClock bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.random), r.readsClock
}

// Advice returns all that was pointed out.
func (r *Recorder) Advice() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []string
	for _, advice := range r.advice {
		all = append(all, r.Mask(advice))
	}
	return all
}

// Exchanges returns them in the order that they ended, without their secrets.
func (r *Recorder) Exchanges() []Exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []Exchange
	for _, x := range r.exchanges {
		all = append(all, r.maskExchange(*x))
	}
	return all
}

// IsIncomplete reports whether the run was too large to keep whole.
func (r *Recorder) IsIncomplete() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.incomplete
}
