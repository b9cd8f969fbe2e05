package xslt

import (
	"errors"
	"strconv"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt/exslt"
)

// Function leaves XPath's own to the parser.
func (n names) Function(namespace, local string) (xpath.Extension, bool) {
	called := name{Local: local, Namespace: namespace}
	if f := n.functions[called]; f != nil {
		n.reads.run = true
		return f.extension(), true
	}
	if build := ownFunctions[called]; build != nil {
		n.reads.run = true
		return build(n), true
	}
	if f, exists := addedFunction(called); exists {
		n.reads.run = true
		return f, true
	}
	if namespace == "" && xpath.IsStandard(local) {
		return xpath.Extension{}, false
	}
	return n.unavailableFunction(called)
}

// addedFunction finds one of Weft's or of EXSLT's.
func addedFunction(called name) (xpath.Extension, bool) {
	if called.Namespace != inputs.Namespace {
		return exslt.Function(called.Namespace, called.Local)
	}
	if f, exists := functions.Prefixed[called.Local]; exists {
		return f, true
	}
	if f, exists := functions.Unprefixed[called.Local]; exists {
		return f, true
	}
	return xpath.Added(called.Local)
}

// ownFunctions need a stylesheet. Each is made anew for a call, and so can know where that stands.
var ownFunctions map[name]func(names) xpath.Extension

// The table is set here because its functions refer back to it.
func init() {
	always := func(f xpath.Extension) func(names) xpath.Extension {
		return func(names) xpath.Extension { return f }
	}
	ofDocument := func(result xpath.Kind, call func(xpath.Frame, focus, []xpath.Value) (xpath.Value, error)) func(names) xpath.Extension {
		return always(xpath.Extension{MinArguments: 1, MaxArguments: 1, Result: result, Reads: xpath.ReadsDocument, CallAt: call})
	}
	ownFunctions = map[name]func(names) xpath.Extension{
		{Local: "key"}:                 names.keyFunction,
		{Local: "document"}:            names.documentFunction,
		{Local: "format-number"}:       names.formatNumberFunction,
		{Local: "id"}:                  ofDocument(xpath.KindNodeSet, id),
		{Local: "unparsed-entity-uri"}: ofDocument(xpath.KindString, unparsedEntityURI),
		{Local: "generate-id"}:         always(xpath.Extension{MaxArguments: 1, Result: xpath.KindString, Reads: xpath.ReadsNode, IsIdentity: true, Call: generateID}),
		{Local: "system-property"}:     func(n names) xpath.Extension { return n.ofName(xpath.KindUnknown, systemProperty) },
		{Local: "element-available"}:   func(n names) xpath.Extension { return n.ofName(xpath.KindBoolean, isElementAvailable) },
		{Local: "function-available"}:  names.functionAvailable,

		{Local: "evaluate", Namespace: "http://exslt.org/dynamic"}: names.evaluateFunction,
	}
}

// resolver finds what an argument names. For a literal it does that once, at load.
type resolver[T any] struct {
	scope      *xmltree.Scope
	find       func(name) (T, error)
	constant   T
	isConstant bool
}

// prepare takes nil for an argument that is no literal.
func (r *resolver[T]) prepare(argument xpath.Value) (err error) {
	if argument != nil {
		r.constant, err = r.resolve(argument)
		r.isConstant = true
	}
	return err
}

func (r *resolver[T]) resolve(argument xpath.Value) (found T, err error) {
	if r.isConstant {
		return r.constant, nil
	}
	called, err := expand(argument.String(), r.scope)
	if err != nil {
		return found, err
	}
	return r.find(called)
}

// ofName makes a function of one qualified name.
func (n names) ofName(result xpath.Kind, f func(name) xpath.Value) xpath.Extension {
	values := &resolver[xpath.Value]{scope: n.scope, find: func(called name) (xpath.Value, error) { return f(called), nil }}
	return xpath.Extension{
		MinArguments: 1, MaxArguments: 1, Result: result, Reads: xpath.ReadsNothing,
		Call: func(_ xpath.Frame, arguments []xpath.Value) (xpath.Value, error) { return values.resolve(arguments[0]) },
	}
}

func systemProperty(called name) xpath.Value {
	switch called {
	case name{Local: "version", Namespace: namespaceXSLT}:
		return xpath.Number(1)
	case name{Local: "vendor", Namespace: namespaceXSLT}:
		return xpath.String("Weft")
	case name{Local: "vendor-url", Namespace: namespaceXSLT}:
		return xpath.String("https://github.com/weft/weft")
	}
	return xpath.String("")
}

func isElementAvailable(called name) xpath.Value {
	isInstruction := called.Namespace == namespaceXSLT && elementSpecs[called.Local].compile != nil
	return xpath.Boolean(isInstruction || called == name{Local: "result", Namespace: namespaceFunctions})
}

func (n names) functionAvailable() xpath.Extension {
	declared := n.functions // and not n, which would keep the compiler alive
	return n.ofName(xpath.KindBoolean, func(called name) xpath.Value {
		_, isAdded := addedFunction(called)
		isStandard := called.Namespace == "" && xpath.IsStandard(called.Local)
		return xpath.Boolean(isAdded || isStandard || ownFunctions[called] != nil || declared[called] != nil)
	})
}

// generateID gives the same ids whenever a stylesheet runs on the same text.
func generateID(frame xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	nodes, isNodes := arguments[0].(xpath.NodeSet)
	if !isNodes {
		return nil, errors.New("generate-id() needs nodes, and was given a string, number or boolean")
	}
	if len(nodes) == 0 {
		return xpath.String(""), nil
	}
	id := append(make([]byte, 0, 48), "id"...)
	id = strconv.AppendInt(id, int64(frame.(*run).viewOf(nodes[0]).number), 10)
	return xpath.String(nodes[0].AppendKey(id)), nil
}

func unparsedEntityURI(frame xpath.Frame, at focus, arguments []xpath.Value) (xpath.Value, error) {
	declared := frame.(*run).viewOf(at.Node).dtd
	if declared == nil {
		return xpath.String(""), nil
	}
	return xpath.String(declared.Unparsed[arguments[0].String()]), nil
}
