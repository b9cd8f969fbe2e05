package xslt

import (
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// spaceRules say in which elements of a source document white space is stripped.
type spaceRules struct {
	// byTest has the rule that counts for each name, "p:*" and "*".
	byTest    map[spaceTest]spaceRule
	stripsAny bool
}

type spaceTest struct {
	name
	anyNamespace bool
}

type spaceRule struct {
	strips     bool
	precedence int
}

func (c *compiler) declareSpace(d declaration) func() {
	c.expectEmpty(d.Node)
	rules := &c.stylesheet.space
	if rules.byTest == nil {
		rules.byTest = map[spaceTest]spaceRule{}
	}
	rule := spaceRule{strips: d.Data == "strip-space", precedence: d.level.precedence}
	rules.stripsAny = rules.stripsAny || rule.strips

	elements := c.required(d.Node, "elements")
	for written := range strings.FieldsSeq(elements.Text) {
		var test spaceTest
		switch prefix, isWildcard := strings.CutSuffix(written, ":*"); {
		case written == "*":
			test.anyNamespace = true
		case isWildcard:
			test.Namespace = c.namespaceOf(elements, prefix)
		default:
			test.name = c.nameIn(elements, written)
		}
		rules.byTest[test] = rule
	}
	return nil
}

// strips goes by precedence, and then by how specific a test is.
func (s *spaceRules) strips(element *xmltree.Node) bool {
	best := spaceRule{precedence: -1}
	for _, test := range [...]spaceTest{
		{name: name{Local: element.Data, Namespace: element.NamespaceURI}},
		{name: name{Namespace: element.NamespaceURI}},
		{anyNamespace: true},
	} {
		if rule, found := s.byTest[test]; found && rule.precedence > best.precedence {
			best = rule
		}
	}
	return best.strips
}

// strip returns a copy without that white space, as a tree is never changed. The pool may be nil.
func (s *spaceRules) strip(children xmltree.Fragment, pool *xmltree.Pool, meter xmltree.Meter) (xmltree.Fragment, error) {
	if !s.stripsAny {
		return children, nil
	}
	return pool.Without(children, s.isStripped, meter)
}

func (s *spaceRules) isStripped(n *xmltree.Node) bool {
	if !xmltree.IsText(n) || !isBlank(n.Data) || !s.strips(n.Parent) {
		return false
	}
	for above := n.Parent; above != nil; above = above.Parent {
		if value, found := xmltree.Attribute(above, xmltree.NamespaceXML, "space"); found {
			return value != "preserve"
		}
	}
	return true
}
