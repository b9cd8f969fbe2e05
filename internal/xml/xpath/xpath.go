// Package xpath evaluates XPath 1.0 with variables and a few added functions.
//
// [Compile] parses an expression into a tree of terms, and resolves its names
// through the host language's [Names]. [Expr.Eval] walks that tree, taking variables
// from a [Frame]. An [Expr] holds no state, so one serves every request. It runs over
// [Node], a view of xmltree's nodes that adds a root, attributes and namespaces.
//
// Start reading at parser.go, then path.go, which evaluates location paths by walking the tree.
// operators.go, comparisons.go and functions.go hold the other terms, and evaluation.go the state
// that they share. decimal.go has the two kinds of arithmetic, and analysis.go finds what can be
// known before a run.
//
// XSLT has more of it. pattern.go has its patterns, and an [Evaluator] runs the many
// expressions of one transformation.
//
// # Work that repeats
//
// A loop, or a predicate, evaluates one expression for each row. If that walks all the rows,
// the cost is quadratic. So each step, predicate, comparison and total counts its work, and
// once it has been costly it asks a [Cache] first. The question (question.go) is the nodes that
// go in and the values of the variables that it reads. The answer is a list of nodes, a value
// or an index (index.go), and is built when the question has cost as much as building it will.
// A list that is remembered is the same slice each time, so the next step knows it at a glance.
//
// steps.go, predicates.go and positions.go take a step with those answers, and lists.go
// lets rows share them although each has different siblings before it. Cheap work never gets
// that far. A host needs only to pass one Cache to [Expr.EvalCached] for as long as work may repeat.
package xpath

import (
	"context"
	"errors"
	"math"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Names resolves, at compile time, what an expression mentions.
type Names interface {
	// Namespace returns "" for a prefix that is not bound.
	Namespace(prefix string) string
	// Variable returns the slot at which a Frame will hold the variable.
	Variable(name string) (slot int, err error)
	// Function finds a function that XPath does not have. With no prefix, its namespace is empty.
	Function(namespace, local string) (Extension, bool)
}

// ErrUnset is among the causes of a failure to read a variable that has no value.
var ErrUnset = errors.New("the instruction that sets it did not run")

// Frame is the state that an expression runs in.
type Frame interface {
	// Variable returns nil if the slot has not been set.
	Variable(slot int) Value
	Limits() xmltree.Limits
}

// Focus is the context node, and its place in a list counted from 1.
type Focus struct {
	Node           Node
	Position, Size int
}

func (f Focus) inner() focus { return focus{node: f.Node, position: f.Position, size: f.Size} }

// SyntaxError is why an expression does not compile.
type SyntaxError struct {
	Offset  int // in bytes
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// Expr is a compiled expression.
type Expr struct {
	source string
	root   term
	// hasPredicates means that work may repeat within one evaluation.
	hasPredicates bool
	hasUnion      bool
	readsDocument bool
	terms         int
	sliced        term // see slicedBy

	isDecimal      bool // see CompileDecimal
	lenient        bool // see Lenient
	readsExponents bool // see Lenient and CompileStandard
	ordersNoText   bool // see WithoutTextOrder
	mayReuseNodes  bool // see Transient
}

// Transient returns x for a caller that only reads or copies the nodes of its value. With a [Cache],
// parse-xml() and its like then build once for one text. A caller that keeps nodes, in a variable
// or as a context, could tell that from their being built anew.
func (x *Expr) Transient() *Expr {
	transient := *x
	transient.mayReuseNodes = !x.hasUnion // which shows whether nodes are the same, and which are older
	return &transient
}

// MaySelectNodes reports false if the value is sure not to be a node-set.
func (x *Expr) MaySelectNodes() bool { return mayBeNodes(x.root) }

// ReadsFocus reports whether the value depends on the context node or its position.
func (x *Expr) ReadsFocus() bool { return needsOf(x.root) != 0 }

// mayBeNodes reports whether t is a node-set, or might turn out to be one.
func mayBeNodes(t term) bool {
	kind := kindOf(t)
	return kind == KindNodeSet || kind == KindUnknown
}

// Eval returns the expression's value. It stops soon after ctx is done, and fails
// with [xmltree.ErrReleased] if the context node's fragment is released.
func (x *Expr) Eval(ctx context.Context, frame Frame, at Focus) (Value, error) {
	return x.EvalCached(ctx, frame, at, nil)
}

// EvalCached is Eval for an expression that is evaluated many times. The cache may be nil.
func (x *Expr) EvalCached(ctx context.Context, frame Frame, at Focus, cache *Cache) (Value, error) {
	return x.run(&evaluation{ctx: ctx, frame: frame, cache: cache}, at)
}

func (x *Expr) run(e *evaluation, at Focus) (Value, error) {
	contents := at.Node.source()
	if err := contents.Pin(); err != nil {
		return nil, err
	}
	defer contents.Unpin()

	if x.readsDocument && at.Node.document != nil {
		if err := at.Node.document.build(e.frame.Limits().Meter); err != nil {
			return nil, err
		}
	}
	e.expr = x
	e.current = at.Node
	switch {
	case e.cache != nil:
		e.few = e.cache.few
		e.cache.giveWay()
	case x.hasPredicates:
		e.few = defaultFew
		defer e.closeCache() // one is made if any work is costly
	default:
		e.few = math.MaxInt
	}
	value := x.root.eval(e, at.inner())
	if e.err != nil {
		return nil, e.err
	}
	// After a release in the middle, nodes will have given empty strings.
	if err := contents.Err(); err != nil {
		return nil, err
	}
	return value, nil
}
