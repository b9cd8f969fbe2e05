// Package xpath evaluates XPath 1.0 with variables and a few added functions.
//
// [Compile] parses an expression into a tree of terms, and resolves its names
// through the host language's [Names]. [Expr.Eval] walks that tree, taking variables
// from a [Frame]. An [Expr] holds no state, so one serves every request. It runs over
// [Node], a view of xmltree's nodes that adds a root, attributes and namespaces.
//
// Start reading at parser.go, then path.go, which evaluates location paths by walking the tree.
// operators.go, comparisons.go and functions.go hold the other terms, decimal.go has the two kinds of
// arithmetic, and analysis.go finds
// what can be known before a run.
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
	"fmt"
	"math"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/recorder"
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

// Extension is a function that the host language adds.
type Extension struct {
	MinArguments, MaxArguments int
	// Call must not keep the slice of arguments.
	Call func(frame Frame, arguments []Value) (Value, error)
	// Check, unless nil, finds mistakes at compile time. An argument is nil unless it is a constant.
	Check func(arguments []Value) error
	// CallAt, unless nil, is called in place of Call.
	CallAt func(frame Frame, at Focus, arguments []Value) (Value, error)
	// Index, unless nil, makes it a function like key(). Its first argument chooses an index of the
	// node's document, and its second has the values to find there.
	Index func(frame Frame, n Node, name Value) (*Index, error)

	// The rest let work be saved, and may be left out.
	Result Kind
	Reads  Reads
	// TakesStrings means that it asks an argument only for its string or its number.
	TakesStrings bool
	// IsIdentity means that it takes nodes, and gives a string that only the first of them has.
	IsIdentity bool

	isConditional bool
	added         *function
}

// Reads is what the value of an [Extension] depends on, beside its arguments.
type Reads uint8

// The first is the default, and covers the time or a host's state, but not the focus.
const (
	ReadsState Reads = iota
	ReadsNothing
	ReadsDocument // that of the context node
	ReadsNode     // the context node, if it is given no arguments
	ReadsEverything
)

// Added returns one of the functions that XPath 1.0 lacks and [Compile] has, for a host to
// offer under a prefix.
func Added(name string) (Extension, bool) {
	f, isAdded := addedFunctions[name]
	return Extension{added: &f}, isAdded
}

// IsStandard reports whether XPath 1.0 has a function, or it is current().
func IsStandard(name string) bool {
	_, is := standardFunctions[name]
	return is
}

// If is a function of a test and two branches. It evaluates only the branch that it takes.
var If = Extension{MinArguments: 3, MaxArguments: 3, isConditional: true}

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

// term is a node of the syntax tree. After a failure it still returns a value,
// and evaluation.err says that the value means nothing.
type term interface {
	eval(e *evaluation, f focus) Value
}

// focus is what XPath calls the context node, position and size.
type focus struct {
	node           Node
	position, size int
}

// evaluation is the state of one call of Eval.
type evaluation struct {
	// fetched takes what fetchChildren returns.
	fetched int
	ctx     context.Context
	frame   Frame
	expr    *Expr
	current Node              // what current() returns
	memos   map[memoKey]*memo // the values of invariant terms
	err     error             // the first failure

	work    int // so far, in about the time of a visit to a node
	checked int // what work was when ctx was last asked
	cache   *Cache
	few     int // see Cache.few

	spare     []Node // empty, with room for short lists
	blockSize int
	counted   countedText // see stringLength
	arguments []Value     // of all the calls under way

	// The recorder that advice goes to, which is looked up when there first is any.
	recorder          *recorder.Recorder
	lookedForRecorder bool
}

func (e *evaluation) closeCache() {
	if e.cache != nil {
		e.cache.Close()
	}
}

// workBetweenChecks spaces out the calls of ctx.Err, which cost more than a visit to a node.
const workBetweenChecks = 4096

// proceed counts one unit of work, and reports whether to go on.
func (e *evaluation) proceed() bool {
	e.work++
	if e.work-e.checked >= workBetweenChecks {
		e.checked = e.work
		if e.ctx.Err() != nil {
			e.fail(fault.Ended(e.ctx))
		}
	}
	return e.err == nil
}

// text returns a node's string value, counting the work that it took.
func (e *evaluation) text(n Node) string {
	text := n.String()
	e.work += len(text) / 16
	return text
}

// fail records err if it is the first, and returns a value for the term to give back.
func (e *evaluation) fail(err error) Value {
	if e.err == nil {
		e.err = err
	}
	return NodeSet{}
}

func (e *evaluation) failf(format string, args ...any) Value {
	return e.fail(fmt.Errorf("in %q: %w", e.expr.source, fmt.Errorf(format, args...)))
}

// afford reports whether a string of that size may be made. Small ones are
// garbage almost at once, so only large ones count against the request.
func (e *evaluation) afford(bytes int) bool {
	if bytes > 1<<20 {
		if err := e.frame.Limits().Meter.Spend(bytes); err != nil {
			e.fail(err)
		}
	}
	return e.err == nil
}

// nodeSet returns v as a node-set. If it is none, the error says that user needed one.
func (e *evaluation) nodeSet(v Value, user string) NodeSet {
	nodes, is := v.(NodeSet)
	if !is {
		e.failf("%s needs nodes, and was given a string, number or boolean", user)
	}
	return nodes
}

// nodes evaluates t as a node-set. Where it can, it spares making a Value of that.
func (e *evaluation) nodes(t term, f focus, user string) NodeSet {
	switch t := t.(type) {
	case *path:
		return t.nodes(e, f, false)
	case *filter:
		return t.nodes(e, f)
	case *call:
		if t.function.index != nil {
			return t.lookUp(e, f)
		}
	case *binary:
		if t.operator == "|" {
			return t.union(e, e.nodes(t.left, f, "|"), e.nodes(t.right, f, "|"))
		}
	}
	return e.nodeSet(t.eval(e, f), user)
}

// string evaluates t as a string.
func (e *evaluation) string(t term, f focus) string {
	if first, isFound := e.firstOf(t, f.node, false); isFound {
		return e.text(first)
	}
	if p, isPath := t.(*path); isPath {
		return p.nodes(e, f, false).String()
	}
	return t.eval(e, f).String()
}

// holds evaluates t as a boolean. For a path, it stops at the first node found.
func (e *evaluation) holds(t term, f focus) bool {
	if p, is := t.(*path); is {
		return len(p.nodes(e, f, true)) > 0
	}
	return t.eval(e, f).Boolean()
}

// allHold reports whether n passes tests in which position does not matter.
func (e *evaluation) allHold(tests []term, n Node) bool {
	for _, test := range tests {
		if !e.holds(test, focus{node: n}) {
			return false
		}
	}
	return true
}
