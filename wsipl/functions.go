package wsipl

import (
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// ownFunctions are those in the language's namespace that only a script has.
var ownFunctions = map[string]xpath.Extension{
	"soap-header":  {MaxArguments: 1, Call: requestHeader},
	"reply-header": {MaxArguments: 1, Call: replyHeader},
	"reply-status": {Call: replyStatus},
}

// Function finds a function by its name, as an expression is compiled.
func (bindings) Function(namespace, local string) (xpath.Extension, bool) {
	if namespace == "" {
		function, known := functions.Unprefixed[local]
		return function, known
	}
	function, known := ownFunctions[local]
	if !known {
		function, known = functions.Prefixed[local]
	}
	return function, known && namespace == inputs.Namespace
}

// requestHeader returns SOAP header blocks of the request that the script is answering.
func requestHeader(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	return headerBlocks(f, f.(*frame).run.header, arguments)
}

// replyHeader looks among the SOAP header blocks, then among the HTTP headers.
func replyHeader(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	last := f.(*frame).lastReply
	blocks, err := headerBlocks(f, last.header, arguments)
	if len(blocks) == 0 && len(arguments) > 0 {
		if values := last.httpHeader.Values(arguments[0].String()); len(values) > 0 {
			return xpath.String(strings.Join(values, ", ")), err
		}
	}
	return blocks, err
}

// headerBlocks returns all the blocks, or those with a given local name.
func headerBlocks(f xpath.Frame, header xmltree.Fragment, arguments []xpath.Value) (blocks xpath.NodeSet, err error) {
	nodes, err := xpath.Nodes(header, f.Limits().Meter)
	for _, n := range nodes {
		element := n.Element()
		if element == nil {
			continue
		}
		if len(arguments) == 0 || element.Data == arguments[0].String() {
			blocks = append(blocks, n)
		}
	}
	return blocks, err
}

func replyStatus(f xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
	return xpath.Number(f.(*frame).lastReply.status), nil
}

// WasGiven reports whether a text is the whole of a value in the request.
func (f *frame) WasGiven(text string) bool {
	return functions.HasValue(f.run.start.contents, text, f.run.budget)
}
