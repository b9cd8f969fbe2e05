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
	"sync"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/secrets"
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

// IsIncomplete reports whether the run was too large to keep whole.
func (r *Recorder) IsIncomplete() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.incomplete
}
