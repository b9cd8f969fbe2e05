package xslt

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// evaluation is a call of dyn:evaluate(). It keeps what an expression at its place can see.
type evaluation struct {
	seen    compiler
	element *xmltree.Node
	scope   *xmltree.Scope
}

func (n names) evaluateFunction() xpath.Extension {
	n.reads.locals = true
	e := &evaluation{element: n.element, scope: n.scope}
	e.seen = compiler{
		surroundings: surroundings{File: n.File, version: 1, isGuarded: true}, // so it warns of nothing
		stylesheet:   n.stylesheet,
		functions:    n.functions,
		locals:       slices.Clone(n.locals),
	}
	return xpath.Extension{MinArguments: 1, MaxArguments: 1, Reads: xpath.ReadsEverything, CallAt: e.call}
}

type evaluationKey struct {
	*evaluation
	text string
}

// expressionFactor is about how much larger an expression is than its text.
const expressionFactor = 100

func (e *evaluation) call(frame xpath.Frame, at focus, arguments []xpath.Value) (xpath.Value, error) {
	r := frame.(*run)
	key := evaluationKey{evaluation: e, text: arguments[0].String()}
	if isBlank(key.text) {
		return xpath.NodeSet{}, nil
	}
	if r.evaluated[key] == nil {
		if err := r.memory.Spend(entrySize + expressionFactor*len(key.text)); err != nil {
			return nil, err
		}
		own := e.seen // which compiling writes to
		x, err := xpath.CompileStandard(key.text, names{compiler: &own, element: e.element, scope: e.scope})
		if err != nil {
			return nil, fmt.Errorf(`evaluate() cannot take "%s": %w`, key.text, err)
		}
		if r.evaluated == nil {
			r.evaluated = map[evaluationKey]*xpath.Expr{}
		}
		r.evaluated[key] = x
	}
	if err := r.proceed(); err != nil {
		return nil, err
	}
	return r.xpath.Eval(r.evaluated[key], at)
}
