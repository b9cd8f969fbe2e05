package usertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/xmltree"
)

const maxExpectations = 20

// expectationsOf counts the reply's parts, and gives its first values.
func expectationsOf(root *xmltree.Node) (all []string) {
	var visit func(n *xmltree.Node, path string)
	stepTo := func(n *xmltree.Node) string {
		if n.NamespaceURI != "" {
			return "/*[local-name() = '" + n.Data + "']"
		}
		return "/" + n.Data
	}
	visit = func(n *xmltree.Node, path string) {
		for _, a := range n.Attr {
			if _, declares := xmltree.Declares(a); !declares && a.NamespaceURI == "" {
				all = appendEquality(all, path+"/@"+a.Name.Local, a.Value)
			}
		}
		if xmltree.FirstElement(n) == nil && n.Data != "traceId" {
			all = appendEquality(all, path, xmltree.Text(n))
		}
		counts, seen := map[string]int{}, map[string]int{}
		for child := range xmltree.Elements(n) {
			counts[stepTo(child)]++
		}
		for child := range xmltree.Elements(n) {
			step := stepTo(child)
			if seen[step]++; counts[step] > 1 {
				step += fmt.Sprintf("[%d]", seen[step])
			}
			if len(all) < maxExpectations {
				visit(child, path+step)
			}
		}
	}
	all = []string{fmt.Sprintf("count(%s/*) = %d", stepTo(root), len(slices.Collect(xmltree.Elements(root))))}
	visit(root, stepTo(root))
	return all
}

// appendEquality leaves out a value that is empty, long or masked, or that XPath cannot quote.
func appendEquality(all []string, path, text string) []string {
	value := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }), " ")
	quote := "'"
	if strings.Contains(value, quote) {
		quote = `"`
	}
	if value == "" || len(value) > 200 || strings.Contains(value, quote) || strings.Contains(value, secrets.Masked) {
		return all
	}
	if value != text {
		path = "normalize-space(" + path + ")"
	}
	return append(all, path+" = "+quote+value+quote)
}
