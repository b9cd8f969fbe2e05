// Package recorder watches one run for its author. Beside the spans, it keeps what spans
// never carry: contents, requests and replies. Secrets are removed as they are read out.
package recorder

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Recorder is safe for concurrent use. A nil Recorder keeps nothing.
type Recorder struct {
	ctx context.Context // for the run's secrets

	mu         sync.Mutex
	spans      []sdk.ReadOnlySpan
	notes      map[trace.SpanID]*notes
	exchanges  []*Exchange
	advice     []string
	size       int
	incomplete bool
}

type notes struct {
	input, output *xmltree.Fragment
	exchanges     []*Exchange
	advice        []string
}

// Exchange is a request to a backend. Its status is zero if no reply came.
type Exchange struct {
	Method              string
	URL                 *url.URL
	Header, ReplyHeader http.Header
	Body, ReplyBody     []byte
	Status              int
}

const (
	maxSpans = 5000
	maxSize  = 64 << 20
)

type key struct{}

// Start begins a trace of its own, which goes to no exporter. Its root ends with end.
func Start(ctx context.Context, name string) (_ context.Context, p *Recorder, end func()) {
	p = &Recorder{ctx: secrets.With(ctx), notes: map[trace.SpanID]*notes{}}
	provider := sdk.NewTracerProvider(sdk.WithSampler(sdk.AlwaysSample()), sdk.WithSpanProcessor(processor{p}))
	ctx, root := provider.Tracer("probe").Start(context.WithValue(p.ctx, key{}, p), name, trace.WithNewRoot())
	return ctx, p, func() { root.End() }
}

// From returns the probe that watches ctx, or nil.
func From(ctx context.Context) *Recorder {
	p, _ := ctx.Value(key{}).(*Recorder)
	return p
}

type processor struct{ *Recorder }

func (p processor) OnStart(_ context.Context, span sdk.ReadWriteSpan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spans) == maxSpans {
		p.incomplete = true
		return
	}
	p.spans, p.notes[span.SpanContext().SpanID()] = append(p.spans, span), new(notes)
}

func (processor) OnEnd(sdk.ReadOnlySpan)           {}
func (processor) Shutdown(context.Context) error   { return nil }
func (processor) ForceFlush(context.Context) error { return nil }

// note changes the notes of the span in ctx, if there is room for so many more bytes.
func (p *Recorder) note(ctx context.Context, size int, change func(*notes)) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.notes[trace.SpanContextFromContext(ctx).SpanID()]
	if p.size += size; n == nil || p.size > maxSize {
		p.incomplete = true
		return
	}
	change(n)
}

// Input keeps what the step in ctx starts from.
func (p *Recorder) Input(ctx context.Context, f xmltree.Fragment) {
	p.note(ctx, 0, func(n *notes) { n.input = keep(ctx, f) })
}

// Output keeps what the step in ctx gives.
func (p *Recorder) Output(ctx context.Context, f xmltree.Fragment) {
	p.note(ctx, 0, func(n *notes) { n.output = keep(ctx, f) })
}

// keep holds a fragment until the steps are shown, which is after the request.
func keep(ctx context.Context, f xmltree.Fragment) *xmltree.Fragment {
	limits.From(ctx).Outlive()
	return &f
}

// Exchange keeps a request and its reply.
func (p *Recorder) Exchange(ctx context.Context, x *Exchange) {
	p.note(ctx, len(x.Body)+len(x.ReplyBody), func(n *notes) { n.exchanges, p.exchanges = append(n.exchanges, x), append(p.exchanges, x) })
}

// Advise points out a likely mistake, once.
func (p *Recorder) Advise(ctx context.Context, advice string) {
	p.note(ctx, 0, func(n *notes) {
		if !slices.Contains(p.advice, advice) && len(p.advice) < 50 {
			n.advice, p.advice = append(n.advice, advice), append(p.advice, advice)
		}
	})
}

// Advice returns all that was pointed out.
func (p *Recorder) Advice() (all []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, advice := range p.advice {
		all = append(all, p.Mask(advice))
	}
	return all
}

// Exchanges returns them in the order that they ended, without their secrets.
func (p *Recorder) Exchanges() (all []Exchange) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, x := range p.exchanges {
		all = append(all, p.masked(x))
	}
	return all
}

// IsIncomplete reports whether the run was too large to keep whole.
func (p *Recorder) IsIncomplete() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.incomplete
}
