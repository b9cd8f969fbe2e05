package wsipl

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// frame is the state of one task, or of one round of a parallel loop. Only one goroutine
// uses it. It is also the [xpath.Frame] in which expressions are evaluated.
type frame struct {
	run       *run
	ctx       context.Context
	variables []xpath.Value // by slot
	contents  xmltree.Fragment
	root      xpath.Focus      // of contents, made when an expression first needs it
	selected  xpath.Focus      // by a loop; the zero value stands for root
	out       *xmltree.Builder // inside a template
	lastReply reply            // for reply-status() and reply-header()
	cache     *xpath.Cache     // inside a loop; parallel rounds share it
}

func (f *frame) Variable(slot int) xpath.Value { return f.variables[slot] }

func (f *frame) Limits() xmltree.Limits { return f.run.budget.XML() }

func (f *frame) Context() context.Context { return f.ctx }

// fork returns a copy of f whose variables can be set without affecting f.
func (f *frame) fork(ctx context.Context) *frame {
	forked := *f
	forked.ctx = ctx
	forked.variables = slices.Clone(f.variables)
	return &forked
}

// setContents also drops the root that was made for the old contents.
func (f *frame) setContents(contents xmltree.Fragment) {
	f.contents = contents
	f.root = xpath.Focus{}
	f.selected = xpath.Focus{} // which a compensate block may have taken from a template's loop
}

// openCache lets the rounds of a loop, and the loops inside it, share the work of their expressions.
func (f *frame) openCache() { f.cache = xpath.NewCache(f.run.budget) }

// closeCache gives the cache's memory back to the request.
func (f *frame) closeCache() {
	f.cache.Close()
	f.cache = nil
}

// eval evaluates x at the node that a loop has selected, or else at the root of the contents.
func (f *frame) eval(x *xpath.Expr) (xpath.Value, error) {
	if f.selected.Size > 0 {
		return x.EvalCached(f.ctx, f, f.selected, f.cache)
	}
	if f.root.Size == 0 {
		f.root = xpath.Focus{Node: xpath.LazyRoot(f.contents), Position: 1, Size: 1}
	}
	return x.EvalCached(f.ctx, f, f.root, f.cache)
}

// test evaluates x as a condition.
func (f *frame) test(x *xpath.Expr) (bool, error) {
	value, err := f.eval(x)
	return err == nil && value.Boolean(), err
}

// build returns what a template makes.
func (f *frame) build(template block) (xmltree.Fragment, error) {
	outer := f.out
	defer func() { f.out = outer }()
	f.out = f.run.budget.Pool().NewBuilder(f.run.budget)
	if err := template.run(f); err != nil {
		return xmltree.Fragment{}, err
	}
	return f.out.Fragment()
}

// instruction is a step of a task, which may replace the frame's contents, or a
// step of a template, which adds to the frame's builder.
type instruction interface {
	run(f *frame) error
}

// block is instructions that run in order. Every loop runs one, so this is where a script
// notices that its request has ended or that its output has passed a limit.
type block []instruction

func (b block) run(f *frame) error {
	if f.ctx.Err() != nil {
		return fault.Ended(f.ctx)
	}
	for _, step := range b {
		if err := step.run(f); err != nil {
			return err
		}
		if f.out != nil && f.out.Err() != nil {
			return f.out.Err()
		}
	}
	return nil
}
