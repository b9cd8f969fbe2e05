package wsipl

import (
	"iter"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
)

// partAttributes lists the elements of the language that are not instructions, and the
// attributes that each may have. The rest are in instructionSpecs.
var partAttributes = map[string][]string{
	"script":            {"version", "arithmetic", "cookies", "implements", "description"},
	"source":            {"name"},
	"input":             {"name", "type", "default", "secret", "repeated", "nillable", "description"},
	"response":          {"name", "root", "status", "like", "json"},
	"output":            {"name", "type", "repeated", "description"},
	"task":              {"name"},
	"exception-handler": {"name"},
	"initial-content":   {},
	"loop-variable":     {"name", "select"},
	"when":              {"test"},
	"otherwise":         {},
	"sort":              {"select", "order", "data-type"},
	"param":             {"name", "type", "select", "value", "filename", "content-type"},
	"header":            {"name", "select", "value"},
	"soap-header":       {},
	"body":              {},
	"field":             {"name", "type", "repeated"},
}

// attributesOf returns what an element may have, and whether the language has that element.
func attributesOf(element string) (names []string, exists bool) {
	if spec := findInstruction(element); spec != nil {
		return spec.attributes, true
	}
	names, exists = partAttributes[element]
	return names, exists
}

// isWSIPL reports whether n is an element in the language's namespace.
func isWSIPL(n *xmltree.Node) bool { return xmltree.IsElement(n) && n.NamespaceURI == inputs.Namespace }

// isNamed reports whether n is the language's element of that name.
func isNamed(n *xmltree.Node, name string) bool { return isWSIPL(n) && n.Data == name }

// significant yields child elements, and text that is more than white space.
func significant(parent *xmltree.Node) iter.Seq[*xmltree.Node] {
	return func(yield func(*xmltree.Node) bool) {
		for n := range xmltree.Children(parent) {
			matters := xmltree.IsElement(n) || xmltree.IsText(n) && xmltree.TrimSpace(n.Data) != ""
			if matters && !yield(n) {
				return
			}
		}
	}
}

// hasContent reports whether n holds more than white space and comments.
func hasContent(n *xmltree.Node) bool { return len(slices.Collect(significant(n))) > 0 }

// children returns the child elements that have one of the names, and reports
// anything else as a problem.
func (c *compiler) children(parent *xmltree.Node, names ...string) (found []*xmltree.Node) {
	for n := range significant(parent) {
		if c.expect(n, names) {
			found = append(found, n)
		}
	}
	return found
}

// expectEmpty reports any content of n as a problem.
func (c *compiler) expectEmpty(n *xmltree.Node) { c.children(n) }

// expect reports whether n is one of the named elements, and checks its attributes.
func (c *compiler) expect(n *xmltree.Node, names []string) bool {
	known, exists := attributesOf(n.Data)
	name := xmltree.NameOf(n)
	parent := xmltree.NameOf(n.Parent)
	switch {
	case xmltree.IsText(n):
		c.Errorf(n.Parent, "%s cannot hold the text %.20q", parent, xmltree.TrimSpace(n.Data))
	case !isWSIPL(n) && slices.Contains(names, n.Data):
		c.Errorf(n, "%s is not in the namespace %s", name, inputs.Namespace)
	case !isWSIPL(n):
		c.Errorf(n, "%s cannot stand in %s; elements of your own belong in compose or initial-content", name, parent)
	case !exists:
		c.Errorf(n, "unknown element %s%s", name, spelling.Hint(n.Data, slices.Values(names)))
	case !slices.Contains(names, n.Data):
		c.Errorf(n, "%s cannot stand here in %s", name, parent)
	default:
		c.checkAttributes(n, known)
		return true
	}
	return false
}

// checkAttributes reports those of n that are not known. It lets attributes in other
// namespaces pass, such as xsi:schemaLocation.
func (c *compiler) checkAttributes(n *xmltree.Node, known []string) {
	for i, a := range n.Attr {
		if _, declares := xmltree.Declares(a); declares {
			continue
		}
		if a.NamespaceURI == inputs.Namespace || a.NamespaceURI == "" && !slices.Contains(known, a.Name.Local) {
			c.ValueErrorf(source.ValueAt(n, i), 0, "unknown attribute %s on %s%s",
				xmltree.AttrName(a), xmltree.NameOf(n), spelling.Hint(a.Name.Local, slices.Values(known)))
		}
	}
}

// optional returns an attribute of n, which may be absent.
func optional(n *xmltree.Node, name string) source.Value { return source.ValueOf(n, name) }

// required returns an attribute of n, and reports a problem if it is absent.
func (c *compiler) required(n *xmltree.Node, name string) source.Value {
	v := optional(n, name)
	if !v.Given() {
		c.Errorf(n, "%s needs the attribute %s", xmltree.NameOf(n), name)
	}
	return v
}

// name reads an attribute that must be an XML name without a colon.
func (c *compiler) name(v source.Value) string {
	if v.Given() && !xmltree.IsName(v.Text) {
		c.ValueErrorf(v, 0, "%q is not a valid name", v.Text)
	}
	return v.Text
}

// resolve reads a name that may have a prefix, and reports false if it is not
// valid or the prefix is not declared.
func resolve(text string, scope *xmltree.Scope) (xmltree.Name, bool) {
	prefix, local, hasPrefix := strings.Cut(text, ":")
	if !hasPrefix {
		return xmltree.Name{Local: text}, xmltree.IsName(text) && text != "xmlns"
	}
	name := xmltree.Name{Prefix: prefix, Local: local, Namespace: scope.Lookup(prefix)}
	return name, xmltree.IsName(prefix) && xmltree.IsName(local) && name.Namespace != ""
}
