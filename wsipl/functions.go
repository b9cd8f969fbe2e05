package wsipl

import (
	"strings"

	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/generic"
	"github.com/weft/weft/internal/xmltree"
)

var functions = map[string]expr.Extension{
	"soap-header":  {MaxArguments: 1, Call: requestHeader},
	"reply-header": {MaxArguments: 1, Call: replyHeader},
	"sql-quote":    {MinArguments: 1, MaxArguments: 1, Call: sqlQuote},
}

func (names) Function(namespace, local string) (expr.Extension, bool) {
	function, known := functions[local]
	return function, known && namespace == generic.Namespace
}

func requestHeader(f expr.Frame, arguments []expr.Value) (expr.Value, error) {
	return headerBlocks(f, f.(*frame).run.header, arguments)
}

// replyHeader looks among the SOAP header blocks, then among the HTTP headers.
func replyHeader(f expr.Frame, arguments []expr.Value) (expr.Value, error) {
	last := f.(*frame).lastReply
	blocks, err := headerBlocks(f, last.header, arguments)
	if len(blocks) == 0 && len(arguments) > 0 {
		if values := last.httpHeader.Values(arguments[0].String()); len(values) > 0 {
			return expr.String(strings.Join(values, ", ")), err
		}
	}
	return blocks, err
}

// headerBlocks returns all the blocks, or those with a given local name.
func headerBlocks(f expr.Frame, header xmltree.Fragment, arguments []expr.Value) (blocks expr.NodeSet, err error) {
	nodes, err := expr.Nodes(header, f.Limits().Meter)
	for _, n := range nodes {
		if block := n.Element(); block != nil && (len(arguments) == 0 || block.Data == arguments[0].String()) {
			blocks = append(blocks, n)
		}
	}
	return blocks, err
}

func sqlQuote(f expr.Frame, arguments []expr.Value) (expr.Value, error) {
	text := arguments[0].String()
	if err := f.Limits().Meter.Spend(len(text)); err != nil {
		return nil, err
	}
	return expr.String("'" + strings.ReplaceAll(text, "'", "''") + "'"), nil
}
