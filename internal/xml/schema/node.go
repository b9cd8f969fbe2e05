package schema

import (
	"cmp"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// document is one schema element, which may be a whole file or a part of a WSDL.
type document struct {
	file   *source.File
	root   *xmltree.Node
	target string // the namespace of what it declares
	// adopted means that it has no namespace of its own, and takes that of its includer.
	adopted bool
}

// node is an element of a schema, with the document that it is in.
type node struct {
	*xmltree.Node
	*document
}

// at returns another element of n's document.
func (n node) at(element *xmltree.Node) node { return node{Node: element, document: n.document} }

// attribute returns an attribute's value without padding, or "".
func (n node) attribute(name string) string {
	value, _ := xmltree.Attribute(n.Node, "", name)
	return xmltree.TrimSpace(value)
}

// flag reads a boolean attribute.
func (n node) flag(name string) bool {
	value := n.attribute(name)
	return value == "true" || value == "1"
}

// children returns the child elements that are XML Schema's, apart from annotations.
func (n node) children() (children []node) {
	for child := range xmltree.Elements(n.Node) {
		if IsXSD(child.NamespaceURI) && child.Data != "annotation" {
			children = append(children, n.at(child))
		}
	}
	return children
}

// child returns a child that has one of the names, trying them in turn.
func (n node) child(names ...string) (node, bool) {
	for _, name := range names {
		if child := xmltree.Child(n.Node, name); child != nil {
			return n.at(child), true
		}
	}
	return node{}, false
}

func (n node) isTopLevel() bool { return n.Parent == n.root }

// isQualified reports whether the element or attribute that n declares is in the target namespace.
func (n node) isQualified() bool {
	if n.isTopLevel() {
		return true
	}
	byDefault := n.at(n.root).attribute(n.Data + "FormDefault")
	return cmp.Or(n.attribute("form"), byDefault) == "qualified"
}

func (n node) errorf(format string, args ...any) { n.file.Errorf(n.Node, format, args...) }
