package xpath

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/recorder"
)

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
