// Package xpath evaluates XPath 1.0 with variables and a few added functions.
//
// An [Expr] holds no state, so one compiled expression serves every request.
package xpath

import (
	"context"
	"fmt"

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
	// Function finds a function whose name has a prefix.
	Function(namespace, local string) (Extension, bool)
}

// Extension is a function that the host language adds.
type Extension struct {
	MinArguments, MaxArguments int
	Call                       func(frame Frame, arguments []Value) (Value, error)
}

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
}

// MaySelectNodes reports false if the value is sure not to be a node-set.
func (x *Expr) MaySelectNodes() bool { return mayBeNodes(x.root) }

// ReadsFocus reports whether the value depends on the context node or its position.
func (x *Expr) ReadsFocus() bool { return needsOf(x.root) != 0 }

func mayBeNodes(t term) bool { return kindOf(t) == kindNodeSet || kindOf(t) == kindUnknown }

// Eval returns the expression's value. It stops soon after ctx is done, and fails
// with [xmltree.ErrReleased] if the context node's fragment is released.
func (x *Expr) Eval(ctx context.Context, frame Frame, at Focus) (Value, error) {
	contents := at.Node.source()
	if err := contents.Pin(); err != nil {
		return nil, err
	}
	defer contents.Unpin()

	e := &evaluation{ctx: ctx, frame: frame, source: x.source, current: at.Node}
	value := x.root.eval(e, focus{node: at.Node, position: at.Position, size: at.Size})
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

type focus struct {
	node           Node
	position, size int
}

type evaluation struct {
	ctx     context.Context
	frame   Frame
	source  string
	current Node
	memos   map[memoKey]*memo
	work    int // since ctx was last asked
	err     error

	probe          *recorder.Recorder
	lookedForProbe bool
}

const workBetweenChecks = 4096

// proceed counts one unit of work, and reports whether to go on.
func (e *evaluation) proceed() bool {
	if e.work++; e.work >= workBetweenChecks {
		if e.work = 0; e.ctx.Err() != nil {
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

func (e *evaluation) fail(err error) Value {
	if e.err == nil {
		e.err = err
	}
	return NodeSet{}
}

func (e *evaluation) failf(format string, args ...any) Value {
	return e.fail(fmt.Errorf("in %q: %w", e.source, fmt.Errorf(format, args...)))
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

func (e *evaluation) nodeSet(v Value, user string) NodeSet {
	nodes, is := v.(NodeSet)
	if !is {
		e.failf("%s needs nodes, and was given a string, number or boolean", user)
	}
	return nodes
}

// holds is t as a boolean, which for a path takes only its first node.
func (e *evaluation) holds(t term, f focus) bool {
	if p, is := t.(*path); is {
		return len(p.nodes(e, f, true)) > 0
	}
	return t.eval(e, f).Boolean()
}
