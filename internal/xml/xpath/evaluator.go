package xpath

import (
	"context"
	"errors"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Evaluator evaluates one expression after another, for one goroutine, and keeps a [Cache]
// for them. A function or a variable may use it again in the middle of an expression.
//
// The caller must keep the documents pinned, and none may have a [LazyRoot].
type Evaluator struct {
	e evaluation
	// terms counts those of all the expressions under way, and so bounds the stack.
	terms int
}

const maxNestedTerms = 100_000

// ErrTooDeep is the failure of expressions that have called one another for too long.
var ErrTooDeep = errors.New("expressions call each other too deeply")

// NewEvaluator returns one whose cache is charged to meter. The caller must close it.
func NewEvaluator(ctx context.Context, frame Frame, meter xmltree.Meter) *Evaluator {
	return &Evaluator{e: evaluation{ctx: ctx, frame: frame, cache: NewCache(meter), few: defaultFew}}
}

// Close refunds the cache.
func (v *Evaluator) Close() { v.e.closeCache() }

// CacheSize returns the bytes that the cache is charged for. The documents that it refers to are not among them.
func (v *Evaluator) CacheSize() int { return int(v.e.cache.charged.Load()) }

// Forget empties the cache.
func (v *Evaluator) Forget() {
	old := v.e.cache
	old.Close()
	v.e.cache = &Cache{budget: old.budget, few: old.few}
}

// suspended is the state of an expression that another has interrupted.
type suspended struct {
	expr    *Expr
	current Node
	memos   map[memoKey]*memo
	err     error
}

func (v *Evaluator) enter(x *Expr, current Node) suspended {
	e := &v.e
	outer := suspended{expr: e.expr, current: e.current, memos: e.memos, err: e.err}
	e.expr = x
	e.current = current
	e.memos = nil
	e.err = nil
	e.cache.giveWay()
	v.terms += x.terms
	return outer
}

func (v *Evaluator) leave(outer suspended) error {
	e := &v.e
	err := e.err
	v.terms -= e.expr.terms
	e.expr = outer.expr
	e.current = outer.current
	e.memos = outer.memos
	e.err = outer.err
	return err
}

// Proceed counts a step of the host's own work. It fails if the context has ended, or if
// expressions are nested too deeply.
func (v *Evaluator) Proceed() error {
	if v.terms > maxNestedTerms {
		return ErrTooDeep
	}
	v.e.work += 16
	if v.e.proceed() {
		return nil
	}
	err := v.e.err
	v.e.err = nil
	return err
}

// Eval returns an expression's value.
func (v *Evaluator) Eval(x *Expr, at Focus) (Value, error) {
	outer := v.enter(x, at.Node)
	value := x.root.eval(&v.e, at.inner())
	return value, v.leave(outer)
}

// Holds returns an expression's value as a boolean.
func (v *Evaluator) Holds(x *Expr, at Focus) (bool, error) {
	outer := v.enter(x, at.Node)
	holds := v.e.holds(x.root, at.inner())
	return holds, v.leave(outer)
}

// String returns an expression's value as a string.
func (v *Evaluator) String(x *Expr, at Focus) (string, error) {
	outer := v.enter(x, at.Node)
	text := v.e.string(x.root, at.inner())
	return text, v.leave(outer)
}

// Nodes returns the value of an expression, which user needs to be a node-set.
func (v *Evaluator) Nodes(x *Expr, at Focus, user string) (NodeSet, error) {
	outer := v.enter(x, at.Node)
	nodes := v.e.nodes(x.root, at.inner(), user)
	return nodes, v.leave(outer)
}
