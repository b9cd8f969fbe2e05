package xslt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"

	"golang.org/x/text/collate"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// run is the state of one transformation. It is also the frame of its expressions.
type run struct {
	*Stylesheet
	Input
	ctx    context.Context
	budget *limits.Budget
	xpath  *xpath.Evaluator

	memory memory
	// values is for what variables and expressions hold, which ends with a block.
	values account
	// out is what is being built: the final result, or a fragment.
	out, final *result
	// built is the size of the fragments since the last sweep.
	built int

	frame frame
	stack []xpath.Value // the variables of all frames
	nodes []xpath.Node  // the children that are being gone through
	depth int           // of blocks
	// tail is the call that the template which is ending has left to be made.
	tail call

	globalValues []globalValue
	// globalErr is why the last global variable that was asked for has no value.
	globalErr error

	source    *view
	views     map[xpath.Node]*view // by their roots
	byPath    map[string]*view
	asked     map[documentRequest]xpath.NodeSet
	viewCount int
	collators map[string]*collate.Collator
	evaluated map[evaluationKey]*xpath.Expr
	messages  int
	warned    map[string]bool
}

// frame is the state of a template that has been called.
type frame struct {
	template *template
	// rule is the current one, for apply-imports.
	rule      *rule
	base      int // where its variables start in the stack
	arguments []argument
	held      int // what was spent for values before it began

	// These two are a function's result, and the memory that that keeps.
	returned xpath.Value
	carried  int
}

func newRun(ctx context.Context, s *Stylesheet, in Input) *run {
	r := &run{Stylesheet: s, Input: in, ctx: ctx, budget: request.From(ctx).Budget}
	r.memory.budget = r.budget
	r.values.memory = &r.memory
	r.xpath = xpath.NewEvaluator(ctx, r, r.budget)
	r.globalValues = make([]globalValue, len(s.globals))
	return r
}

// close leaves the request charged for the result alone.
func (r *run) close() {
	r.xpath.Close()
	kept := 0
	if r.final != nil {
		kept = r.final.account.spent
	}
	r.memory.refundAllBut(kept)
}

func (r *run) transform() (Result, error) {
	if err := r.openSource(); err != nil {
		return Result{}, err
	}
	r.out = newResult(&r.memory, r.budget.Pool())
	r.out.shareable = r.source.root
	r.final = r.out
	for index := range r.globals {
		if r.global(index) == nil {
			return Result{}, r.globalErr
		}
	}
	if err := r.apply(r.start, xpath.NodeSet{r.source.root}, nil, false); err != nil {
		return Result{}, err
	}
	tree, err := r.out.builder.Fragment()
	return Result{tree: tree, format: r.format.For(tree), hasRaw: r.out.hasRaw}, err
}

func (r *run) Variable(slot int) xpath.Value {
	if slot < 0 {
		return r.global(^slot)
	}
	return r.stack[r.frame.base+slot]
}

func (r *run) Limits() xmltree.Limits { return xmltree.Limits{Depth: r.budget.Depth, Meter: &r.values} }

func (r *run) Context() context.Context { return r.ctx }

func (r *run) WasGiven(text string) bool { return r.Input.WasGiven != nil && r.Input.WasGiven(text) }

func (r *run) proceed() error {
	err := r.xpath.Proceed()
	if err == nil && r.depth <= maxDepth {
		return nil
	}
	if r.depth > maxDepth || errors.Is(err, xpath.ErrTooDeep) {
		return fault.New(http.StatusUnprocessableEntity, "the recursion is too deep, and may be endless")
	}
	return err
}

// failure is an error, with the instruction and the template that have met it. It quotes a value
// whole and with no escapes, so that masking can find a secret there. Masking also shortens it.
type failure struct {
	site     site
	template *template // may be nil
	cause    error
}

func (f *failure) Error() string { return f.where() + ": " + f.cause.Error() }

func (f *failure) where() string {
	if f.template == nil {
		return f.site.String()
	}
	return fmt.Sprintf("%s, in %s", f.site, f.template.title)
}

// locate leaves a failure as it is, so the innermost place is the one that is told.
func (r *run) locate(err error, at site) error {
	if errors.Is(err, xpath.ErrUnset) {
		err = r.globalErr
	}
	if located, is := errors.AsType[*failure](err); is {
		return located
	}
	if at.file == nil {
		return err // a built-in rule has no place
	}
	return &failure{site: at, template: r.frame.template, cause: err}
}

// maxMessages bounds what one run writes to the log.
const maxMessages = 20

func (r *run) say(level slog.Level, text string) {
	if r.OnMessage != nil {
		r.OnMessage(text)
		return
	}
	r.messages++
	if r.messages > maxMessages {
		return
	}
	state := request.From(r.ctx)
	text = state.Secrets.Redact(errors.New(text)).Message
	state.Recorder.Advise(r.ctx, filepath.Base(r.path)+" says: "+text)
	state.Supervisor.LogMessage(r.ctx, level, r.path, text)
}

// warn tells, once, of a mistake that XSLT lets a processor go on after.
func (r *run) warn(text string) {
	if r.warned[text] || len(r.warned) == maxMessages {
		return
	}
	if r.warned == nil {
		r.warned = map[string]bool{}
	}
	r.warned[text] = true
	r.say(slog.LevelWarn, "warning: "+text)
}
