// Package exslt has the functions of EXSLT's modules common, sets, strings, math and
// dates-and-times, a file for each. Start reading at [Function].
//
// A function that makes nodes charges them to its frame's meter. The frame must be a
// functions.Frame, from which the dates take the request's time.
package exslt

import (
	"errors"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// Common is the namespace of that module.
const Common = "http://exslt.org/common"

type module = map[string]xpath.Extension

var modules = map[string]module{
	Common:                             {"node-set": nodeSet, "object-type": objectType},
	"http://exslt.org/sets":            sets,
	"http://exslt.org/strings":         stringFunctions,
	"http://exslt.org/math":            mathFunctions,
	"http://exslt.org/dates-and-times": dates,

	"urn:schemas-microsoft-com:xslt": {"node-set": nodeSet},
	"http://xml.apache.org/xalan":    {"nodeset": nodeSet, "nodeSet": nodeSet, "node-set": nodeSet},
	"http://xml.apache.org/xslt":     {"nodeset": nodeSet, "nodeSet": nodeSet, "node-set": nodeSet},
}

// Function finds one by its name.
func Function(namespace, local string) (xpath.Extension, bool) {
	f, exists := modules[namespace][local]
	return f, exists
}

// arguments are those of one call.
type arguments []xpath.Value

// text returns the ith as a string, or a default if it is left out.
func (a arguments) text(i int, byDefault string) string {
	if i < len(a) {
		return a[i].String()
	}
	return byDefault
}

var errNotNodes = errors.New("a function of EXSLT needs nodes, and was given a string, number or boolean")

func (a arguments) nodes(i int) (xpath.NodeSet, error) {
	nodes, isNodes := a[i].(xpath.NodeSet)
	if !isNodes {
		return nil, errNotNodes
	}
	return nodes, nil
}

// pure makes a function whose value depends on its arguments alone.
func pure(least, most int, result xpath.Kind, f func(xmltree.Meter, arguments) (xpath.Value, error)) xpath.Extension {
	call := func(frame xpath.Frame, given []xpath.Value) (xpath.Value, error) {
		return f(frame.Limits().Meter, given)
	}
	return xpath.Extension{MinArguments: least, MaxArguments: most, Result: result, Reads: xpath.ReadsNothing, Call: call}
}

// built returns the nodes at the top of what has been built.
func built(b *xmltree.Builder, meter xmltree.Meter) (xpath.Value, error) {
	f, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	return xpath.Nodes(f, meter)
}

var nodeSet = pure(1, 1, xpath.KindNodeSet, func(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	nodes, isNodes := a[0].(xpath.NodeSet)
	if !isNodes {
		b := xmltree.NewBuilder(meter)
		b.Text(a[0].String())
		return built(b, meter)
	}
	if len(nodes) == 1 {
		root, _ := nodes[0].AsNodes()
		return xpath.NodeSet{root}, nil
	}
	return nodes, nil
})

var objectType = pure(1, 1, xpath.KindString, func(_ xmltree.Meter, a arguments) (xpath.Value, error) {
	switch value := a[0].(type) {
	case xpath.String:
		return xpath.String("string"), nil
	case xpath.Boolean:
		return xpath.String("boolean"), nil
	case xpath.NodeSet:
		if len(value) == 1 {
			if _, isResult := value[0].AsNodes(); isResult {
				return xpath.String("RTF"), nil
			}
		}
		return xpath.String("node-set"), nil
	}
	return xpath.String("number"), nil
})
