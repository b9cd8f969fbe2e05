package schema

import (
	"slices"
	"strings"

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

// node is an element of a schema, with the document that it is in. A file that is included
// in two namespaces is two documents.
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

// attributeOrDefault falls back on one of the schema's, such as blockDefault for block.
func (n node) attributeOrDefault(name, fallback string) string {
	if _, isGiven := xmltree.Attribute(n.Node, "", name); isGiven {
		return n.attribute(name)
	}
	return n.at(n.root).attribute(fallback)
}

// flag reads a boolean attribute.
func (n node) flag(name string) bool {
	value := n.attribute(name)
	return value == "true" || value == "1"
}

// children returns the child elements that are XML Schema's, apart from annotations.
func (n node) children() (children []node) {
	for child := range xmltree.Elements(n.Node) {
		if isXSD(child.NamespaceURI) && child.Data != "annotation" {
			children = append(children, n.at(child))
		}
	}
	return children
}

// child returns the first child that has one of the names.
func (n node) child(names ...string) (node, bool) {
	for child := range xmltree.Elements(n.Node) {
		if slices.Contains(names, child.Data) {
			return n.at(child), true
		}
	}
	return node{}, false
}

// documentation returns the first text of n's annotation. Any others are mostly its translations.
func (n node) documentation() string {
	annotation := xmltree.Child(n.Node, "annotation")
	first := xmltree.Child(annotation, "documentation")
	if first == nil {
		return ""
	}
	return source.Description(xmltree.Text(first))
}

func (n node) isTopLevel() bool { return n.Parent == n.root || n.Parent.Data == "redefine" }

// topLevel returns the declaration that n is a part of.
func (n node) topLevel() node {
	for !n.isTopLevel() {
		n = n.at(n.Parent)
	}
	return n
}

// namespace returns that of the element or attribute that n declares.
func (n node) namespace() string {
	if n.isTopLevel() || n.attributeOrDefault("form", n.Data+"FormDefault") == "qualified" {
		return n.target
	}
	return ""
}

var derivations = map[string]Derivation{
	"extension":    Extension,
	"restriction":  Restriction,
	"substitution": substitution,
	"#all":         Extension | Restriction | substitution,
}

// block returns what may not stand in for the element or type that n declares.
func (n node) block() (blocked Derivation) {
	for word := range strings.FieldsSeq(n.attributeOrDefault("block", "blockDefault")) {
		blocked |= derivations[word]
	}
	return blocked
}
