package xslt

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt/exslt"
)

// Function returns one that fails when it is called, in place of an extension that Weft does
// not have. A stylesheet may well be written for several processors.
func (n names) Function(namespace, local string) (xpath.Extension, bool) {
	called := name{Local: local, Namespace: namespace}
	if f, exists := n.function(called); exists {
		n.reads.run = true
		return f, true
	}
	if namespace == "" && xpath.IsStandard(local) {
		return xpath.Extension{}, false
	}

	err := fmt.Errorf("Weft does not have the function %s() in the namespace %s", local, namespace) //nolint:staticcheck // a name
	if _, isAdded := n.function(name{Local: local, Namespace: inputs.Namespace}); isAdded && namespace == "" {
		err = fmt.Errorf("XSLT 1.0 has no such function, but Weft has it in the namespace %s", inputs.Namespace)
	} else if namespace == "" {
		if !n.mayPassOver(true) {
			return xpath.Extension{}, false
		}
		err = fmt.Errorf("unknown function %s()", local)
	}
	unavailable := xpath.Extension{
		MaxArguments: math.MaxInt,
		Call:         func(xpath.Frame, []xpath.Value) (xpath.Value, error) { return nil, err },
	}
	isExtension := namespace != "" && namespace != inputs.Namespace && !n.isLater()
	switch {
	case n.isGuarded:
	case isExtension || n.mayPassOver(true):
		n.warnf(n.element, "%v; it will fail if it is called", err)
	default:
		unavailable.Check = func([]xpath.Value) error { return err }
	}
	return unavailable, true
}

// function finds one that XPath does not have, or that XSLT replaces.
func (n names) function(called name) (xpath.Extension, bool) {
	if f := n.functions[called]; f != nil {
		return f.extension(), true
	}
	switch called.Namespace {
	case "":
		return n.ownFunction(called.Local)
	case inputs.Namespace:
		return addedFunction(called.Local)
	}
	if called == dynamicEvaluate {
		return n.evaluateFunction(), true
	}
	return exslt.Function(called.Namespace, called.Local)
}

func addedFunction(local string) (xpath.Extension, bool) {
	if f, exists := functions.Prefixed[local]; exists {
		return f, true
	}
	if f, exists := functions.Unprefixed[local]; exists {
		return f, true
	}
	return xpath.Added(local)
}

// ownFunction finds one of XSLT's.
func (n names) ownFunction(local string) (xpath.Extension, bool) {
	switch local {
	case "key":
		return n.keyFunction(), true
	case "document":
		return n.documentFunction(), true
	case "format-number":
		return n.formatNumberFunction(), true
	case "id":
		return xpath.Extension{MinArguments: 1, MaxArguments: 1, Result: xpath.KindNodeSet, Reads: xpath.ReadsDocument, CallAt: id}, true
	case "generate-id":
		return xpath.Extension{MaxArguments: 1, Result: xpath.KindString, Reads: xpath.ReadsNode, IsIdentity: true, Call: generateID}, true
	case "unparsed-entity-uri":
		return xpath.Extension{MinArguments: 1, MaxArguments: 1, Result: xpath.KindString, Reads: xpath.ReadsDocument, CallAt: unparsedEntityURI}, true
	case "system-property":
		return n.ofName(xpath.KindUnknown, systemProperty), true
	case "element-available":
		return n.ofName(xpath.KindBoolean, isElementAvailable), true
	case "function-available":
		known := n.functions
		return n.ofName(xpath.KindBoolean, func(called name) xpath.Value { return isFunctionAvailable(called, known) }), true
	}
	return xpath.Extension{}, false
}

var ownFunctions = []string{
	"key", "document", "format-number", "generate-id", "unparsed-entity-uri", "system-property", "element-available", "function-available",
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
	case name{Local: "version", Namespace: Namespace}:
		return xpath.Number(1)
	case name{Local: "vendor", Namespace: Namespace}:
		return xpath.String("Weft")
	case name{Local: "vendor-url", Namespace: Namespace}:
		return xpath.String("https://github.com/weft/weft")
	}
	return xpath.String("")
}

func isElementAvailable(called name) xpath.Value {
	isInstruction := called.Namespace == Namespace && elementSpecs[called.Local].compile != nil
	return xpath.Boolean(isInstruction || called == name{Local: "result", Namespace: namespaceFunctions})
}

func isFunctionAvailable(called name, declared map[name]*userFunction) xpath.Value {
	_, exists := exslt.Function(called.Namespace, called.Local)
	switch called.Namespace {
	case "":
		exists = xpath.IsStandard(called.Local) || slices.Contains(ownFunctions, called.Local)
	case inputs.Namespace:
		_, exists = addedFunction(called.Local)
	}
	return xpath.Boolean(exists || called == dynamicEvaluate || declared[called] != nil)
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
