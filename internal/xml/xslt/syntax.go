package xslt

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

func isNamed(n *xmltree.Node, local string) bool {
	return n.Data == local && n.NamespaceURI == namespaceXSLT && xmltree.IsElement(n)
}

func isBlank(text string) bool { return xmltree.TrimSpace(text) == "" }

// surroundings is what an element of a stylesheet takes from its ancestors.
type surroundings struct {
	*source.File
	version float64
	// These are namespaces. Those of extensions are excluded too.
	excluded, extensions []string
	keepsSpace           bool
	// isGuarded means that a test around it asks what the processor has.
	isGuarded bool
}

// enter reads the attributes that count for all inside a root or a literal element. On the
// latter, they have XSLT's namespace.
func (c *compiler) enter(n *xmltree.Node, namespace string) {
	c.enterSpace(n)
	for i, a := range n.Attr {
		if a.NamespaceURI != namespace {
			continue
		}
		v := source.ValueAt(n, i)
		switch a.Name.Local {
		case "version":
			c.version = xpath.String(v.Text).Number()
			if math.IsNaN(c.version) {
				c.ValueErrorf(v, 0, "the version must be a number, such as 1.0")
			}
		case "extension-element-prefixes":
			c.extensions = slices.Concat(c.extensions, c.namespacesOf(v))
			c.excluded = slices.Concat(c.excluded, c.extensions)
		case "exclude-result-prefixes":
			c.excluded = slices.Concat(c.excluded, c.namespacesOf(v))
		}
	}
}

// enterSpace reads xml:space.
func (c *compiler) enterSpace(n *xmltree.Node) {
	if value, found := xmltree.Attribute(n, xmltree.NamespaceXML, "space"); found {
		c.keepsSpace = value == "preserve"
	}
}

// namespacesOf reads a list of prefixes.
func (c *compiler) namespacesOf(v source.Value) (namespaces []string) {
	for prefix := range strings.FieldsSeq(v.Text) {
		namespaces = append(namespaces, c.namespaceOf(v, prefix))
	}
	return namespaces
}

func (c *compiler) namespaceOf(v source.Value, prefix string) string {
	scope := c.scopes.At(v.Element)
	if prefix == "#default" {
		return scope.Lookup("")
	}
	if scope.Lookup(prefix) == "" {
		c.ValueErrorf(v, strings.Index(v.Text, prefix), "the prefix %s is not declared%s", prefix, c.versionNote())
	}
	return scope.Lookup(prefix)
}

// content returns the elements and the text in n. Text is joined across comments, and then
// left out if it is only white space.
func (c *compiler) content(n *xmltree.Node) (nodes []*xmltree.Node) {
	var text strings.Builder
	flush := func() {
		if !isBlank(text.String()) || c.keepsSpace && text.Len() > 0 {
			nodes = append(nodes, &xmltree.Node{Type: xmlquery.TextNode, Data: text.String(), Parent: n})
		}
		text.Reset()
	}
	for child := range xmltree.Children(n) {
		switch {
		case xmltree.IsText(child):
			text.WriteString(child.Data)
		case xmltree.IsElement(child):
			flush()
			nodes = append(nodes, child)
		}
	}
	flush()
	return nodes
}

// leading divides nodes after the elements of one name that they start with.
func (c *compiler) leading(nodes []*xmltree.Node, local string) (found, rest []*xmltree.Node) {
	rest = nodes
	for i, n := range nodes {
		if isNamed(n, local) {
			c.checkAttributes(n)
			found = append(found, n)
			rest = nodes[i+1:]
		} else if !xmltree.IsText(n) || !isBlank(n.Data) {
			break
		}
	}
	return found, rest
}

// elements returns the children of one that may hold no text.
func (c *compiler) elements(parent *xmltree.Node) []*xmltree.Node {
	for n := range xmltree.Children(parent) {
		if xmltree.IsText(n) && !isBlank(n.Data) {
			c.Errorf(n, "%s cannot hold the text %.20q%s", xmltree.NameOf(parent), xmltree.TrimSpace(n.Data), c.versionNote())
		}
	}
	return slices.Collect(xmltree.Elements(parent))
}

// children returns those that have one of the names, and reports all else.
func (c *compiler) children(parent *xmltree.Node, names ...string) (found []*xmltree.Node) {
	for _, n := range c.elements(parent) {
		if n.NamespaceURI == namespaceXSLT && slices.Contains(names, n.Data) {
			c.checkAttributes(n)
			found = append(found, n)
		} else if !isNamed(n, "fallback") {
			c.misplaced(n)
		}
	}
	return found
}

func (c *compiler) expectEmpty(n *xmltree.Node) { c.children(n) }

func (c *compiler) misplaced(n *xmltree.Node) {
	c.Errorf(n, "%s cannot stand here in %s%s", xmltree.NameOf(n), xmltree.NameOf(n.Parent), c.versionNote())
}

// checkAttributes lets those in other namespaces pass.
func (c *compiler) checkAttributes(n *xmltree.Node) {
	known := strings.Fields(elementSpecs[n.Data].attributes)
	for i, a := range n.Attr {
		_, declares := xmltree.Declares(a)
		if !declares && a.NamespaceURI == "" && !slices.Contains(known, a.Name.Local) {
			c.unknownAttribute(source.ValueAt(n, i), known)
		}
	}
}

func optional(n *xmltree.Node, attribute string) source.Value { return source.ValueOf(n, attribute) }

func (c *compiler) required(n *xmltree.Node, attribute string) source.Value {
	v := optional(n, attribute)
	if !v.Given() {
		c.Errorf(n, "%s needs the attribute %s%s", xmltree.NameOf(n), attribute, c.versionNote())
	}
	return v
}

// isYes reads an attribute that is no by default.
func (c *compiler) isYes(v source.Value) bool { return c.choice(v, "no", "yes") == "yes" }

// choice returns the option that an attribute names, or else the first.
func (c *compiler) choice(v source.Value, options ...string) string {
	chosen, err := choose(v.Text, options)
	if v.Given() && err != nil {
		c.ValueErrorf(v, 0, "%s %v%s", v.Name(), err, c.versionNote())
	}
	return chosen
}

func choose(text string, options []string) (string, error) {
	for _, option := range options {
		if strings.EqualFold(option, xmltree.TrimSpace(text)) {
			return option, nil
		}
	}
	return options[0], fmt.Errorf(`is "%s", and must be one of %s`, text, strings.Join(options, ", "))
}

// name reads that of a template, a variable or their like. It is zero if it is absent.
func (c *compiler) name(v source.Value) name {
	if !v.Given() {
		return name{}
	}
	return c.nameIn(v, v.Text)
}

// nameIn reads one of the names in an attribute.
func (c *compiler) nameIn(v source.Value, written string) name {
	expanded, err := expand(written, c.scopes.At(v.Element))
	if err != nil {
		c.ValueErrorf(v, 0, "%v%s", err, c.versionNote())
	}
	return expanded
}

// expand resolves a name to which the default namespace does not apply.
func expand(written string, scope *xmltree.Scope) (name, error) {
	resolved, isValid := scope.Resolve(xmltree.TrimSpace(written))
	if !isValid {
		return name{}, fmt.Errorf(`"%s" is not a valid name, or its prefix is not declared`, written)
	}
	if resolved.Prefix == "" {
		return name{Local: resolved.Local}, nil
	}
	return name{Local: resolved.Local, Namespace: resolved.Namespace}, nil
}

// hint suggests the nearest of some names.
func hint[T any](wrong name, known map[name]T) string {
	var locals []string
	for n := range known {
		locals = append(locals, n.Local)
	}
	slices.Sort(locals)
	return spelling.Hint(wrong.Local, slices.Values(locals))
}
