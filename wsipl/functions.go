package wsipl

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// functions are those that the language adds to XPath, in its own namespace.
var functions = map[string]xpath.Extension{
	"soap-header":  {MaxArguments: 1, Call: requestHeader},
	"reply-header": {MaxArguments: 1, Call: replyHeader},
	"sql-quote":    {MinArguments: 1, MaxArguments: 1, Call: sqlQuote},
	"reply-status": {Call: replyStatus},
	"if":           xpath.If,
	"to-json":      {MinArguments: 1, MaxArguments: 1, Call: toJSON},

	"parse-dateTime":  {MinArguments: 2, MaxArguments: 3, Call: parseDateTime, Check: checkReadablePicture},
	"add-duration":    {MinArguments: 2, MaxArguments: 2, Call: addDuration, Check: checkDuration},
	"seconds-between": {MinArguments: 2, MaxArguments: 2, Call: secondsBetween},

	"uuid":          {Call: newUUID},
	"base64-encode": {MinArguments: 1, MaxArguments: 1, Call: base64Encode},
	"base64-decode": {MinArguments: 1, MaxArguments: 1, Call: base64Decode},
	"hash":          {MinArguments: 2, MaxArguments: 3, Call: hashOf, Check: checkDigest(2)},
	"hmac":          {MinArguments: 3, MaxArguments: 4, Call: hmacOf, Check: checkDigest(3)},
}

// standardFunctions have no prefix. They are XPath 3.1's, and are here because they need the request.
var standardFunctions = map[string]xpath.Extension{
	"current-dateTime": {Call: currentDateTime},
	"format-dateTime":  {MinArguments: 2, MaxArguments: 3, Call: formatDateTime, Check: checkPicture},
}

// Function finds a function by its name, as an expression is compiled.
func (bindings) Function(namespace, local string) (xpath.Extension, bool) {
	if namespace == "" {
		function, known := standardFunctions[local]
		return function, known
	}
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

func replyStatus(f xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
	return xpath.Number(f.(*frame).lastReply.status), nil
}

// toJSON writes nodes as a reply with json="keep" would be.
func toJSON(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	nodes, isNodes := arguments[0].(xpath.NodeSet)
	if !isNodes {
		return nil, errors.New("to-json() needs nodes, and was given a string, number or boolean")
	}
	contents, err := nodes.Fragment(f.Limits().Meter)
	if err != nil {
		return nil, err
	}
	text, err := jsonxml.Style{Keep: true}.Marshal(contents, nil, f.Limits().Meter)
	return xpath.String(text), err
}

// unusable returns the fault for a text that a function cannot take. The client is to blame if it
// has sent that text, and else a backend.
func unusable(f xpath.Frame, function, text string, cause error) error {
	blame := fault.Backend
	if f.(*frame).run.wasGiven(text) {
		blame = fault.Input
	}
	return blame("%s() cannot take %.40q: %v", function, text, cause)
}

// wasGiven reports whether a text is the whole of a value in the request.
func (r *run) wasGiven(text string) bool {
	nodes, _ := r.start.contents.Nodes(r.budget) // if they cannot be read, none has the text
	return slices.ContainsFunc(nodes, func(n *xmltree.Node) bool { return holdsText(n, text) })
}

func holdsText(n *xmltree.Node, text string) bool {
	if xmltree.FirstElement(n) == nil {
		return xmltree.Text(n) == text
	}
	for child := range xmltree.Elements(n) {
		if holdsText(child, text) {
			return true
		}
	}
	return false
}
