package recorder

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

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
