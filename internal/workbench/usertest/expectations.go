package usertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// maxExpectations is about how many a recorded case gets, so that it stays short enough to read.
const maxExpectations = 20

// expectations are XPath tests that hold for a reply.
type expectations []string

// expectationsOf counts the reply's parts, and gives its first values.
func expectationsOf(root *xmltree.Node) expectations {
	path := stepTo(root)
	children := slices.Collect(xmltree.Elements(root))
	all := expectations{fmt.Sprintf("count(%s/*) = %d", path, len(children))}
	all.addElement(root, path)
	return all
}

// stepTo returns the step from an element's parent to it, in a form that needs no prefix.
func stepTo(n *xmltree.Node) string {
	if n.NamespaceURI != "" {
		return "/*[local-name() = '" + n.Data + "']"
	}
	return "/" + n.Data
}

// addElement adds the values in and under the element at a path.
func (all *expectations) addElement(n *xmltree.Node, path string) {
	for _, a := range n.Attr {
		_, declares := xmltree.Declares(a)
		if !declares && a.NamespaceURI == "" {
			all.addEquality(path+"/@"+a.Name.Local, a.Value)
		}
	}
	// A fault's traceId is new in each run.
	if xmltree.FirstElement(n) == nil && n.Data != "traceId" {
		all.addEquality(path, xmltree.Text(n))
	}

	counts := map[string]int{}
	for child := range xmltree.Elements(n) {
		counts[stepTo(child)]++
	}
	seen := map[string]int{}
	for child := range xmltree.Elements(n) {
		if len(*all) >= maxExpectations {
			return
		}
		step := stepTo(child)
		seen[step]++
		if counts[step] > 1 {
			step += fmt.Sprintf("[%d]", seen[step])
		}
		all.addElement(child, path+step)
	}
}

// addEquality leaves out a value that is empty, long or masked, or that XPath cannot quote.
func (all *expectations) addEquality(path, text string) {
	value := normalizeSpace(text)
	quote := "'"
	if strings.Contains(value, quote) {
		quote = `"`
	}
	if value == "" || len(value) > 200 || strings.Contains(value, quote) || strings.Contains(value, secrets.Masked) {
		return
	}
	if value != text {
		path = "normalize-space(" + path + ")"
	}
	*all = append(*all, path+" = "+quote+value+quote)
}

// normalizeSpace is XPath's function of that name.
func normalizeSpace(text string) string {
	isSpace := func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }
	return strings.Join(strings.FieldsFunc(text, isSpace), " ")
}
