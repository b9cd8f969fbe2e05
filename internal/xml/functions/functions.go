// Package functions has those that Weft adds to XPath, in scripts and in stylesheets.
//
// They are here, and not in package xpath, because they need the request: its time, its
// recorder, or whom to blame for a text. Start reading at [Prefixed].
package functions

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// Frame is what every frame must be that these functions are called in.
type Frame interface {
	xpath.Frame
	Context() context.Context
	// WasGiven reports whether a text is a value in the client's request.
	WasGiven(text string) bool
}

// Prefixed are in Weft's namespace.
var Prefixed = map[string]xpath.Extension{
	"sql-quote": {MinArguments: 1, MaxArguments: 1, Call: sqlQuote},
	"if":        xpath.If,
	"to-json":   {MinArguments: 1, MaxArguments: 1, Call: toJSON},

	"parse-dateTime":  {MinArguments: 2, MaxArguments: 3, Call: parseDateTime, Check: checkReadablePicture},
	"add-duration":    {MinArguments: 2, MaxArguments: 2, Call: addDuration, Check: checkDuration},
	"seconds-between": {MinArguments: 2, MaxArguments: 2, Call: secondsBetween},

	"uuid":          {Call: newUUID},
	"base64-encode": {MinArguments: 1, MaxArguments: 1, Call: base64Encode},
	"base64-decode": {MinArguments: 1, MaxArguments: 1, Call: base64Decode},
	"hash":          {MinArguments: 2, MaxArguments: 3, Call: hashOf, Check: checkDigest(2)},
	"hmac":          {MinArguments: 3, MaxArguments: 4, Call: hmacOf, Check: checkDigest(3)},
}

// Unprefixed are XPath 3.1's, so a script calls them with no prefix.
var Unprefixed = map[string]xpath.Extension{
	"current-dateTime": {Call: currentDateTime},
	"format-dateTime":  {MinArguments: 2, MaxArguments: 3, Call: formatDateTime, Check: checkPicture},
}

// sqlQuote writes its argument as an SQL string literal. The copy is charged to the budget.
func sqlQuote(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	text := arguments[0].String()
	if err := f.Limits().Meter.Spend(len(text)); err != nil {
		return nil, err
	}
	return xpath.String("'" + strings.ReplaceAll(text, "'", "''") + "'"), nil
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
	if f.(Frame).WasGiven(text) {
		blame = fault.Input
	}
	return blame("%s() cannot take %.40q: %v", function, text, cause)
}

// HasValue reports whether a text is the whole of an element in some contents.
func HasValue(contents xmltree.Fragment, text string, meter xmltree.Meter) bool {
	nodes, _ := contents.Nodes(meter) // if they cannot be read, none has the text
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
