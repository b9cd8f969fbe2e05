package wsipl

import (
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// functions are those that the language adds to XPath, in its own namespace.
var functions = map[string]xpath.Extension{
	"soap-header":  {MaxArguments: 1, Call: requestHeader},
	"reply-header": {MaxArguments: 1, Call: replyHeader},
	"sql-quote":    {MinArguments: 1, MaxArguments: 1, Call: sqlQuote},
}

// Function finds a function by its name, as an expression is compiled.
func (bindings) Function(namespace, local string) (xpath.Extension, bool) {
	function, known := functions[local]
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

// sqlQuote writes its argument as an SQL string literal. The copy is charged to the budget.
func sqlQuote(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	text := arguments[0].String()
	if err := f.Limits().Meter.Spend(len(text)); err != nil {
		return nil, err
	}
	return xpath.String("'" + strings.ReplaceAll(text, "'", "''") + "'"), nil
}
