package service

import (
	"fmt"
	"slices"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Contents is a read-only list of XML nodes. The zero value is empty. Copying
// it is cheap, and copies may be read by many goroutines.
type Contents xmltree.Fragment

// ParseXML returns the root element of an XML document.
func ParseXML(document []byte) (Contents, error) {
	parsed, err := xmltree.Parse(slices.Clone(document), "", xmltree.Limits{})
	if err != nil {
		return Contents{}, err
	}
	return Contents(parsed.Fragment()), nil
}

// Node returns a copy of the nodes as the children of a new document node.
// The caller may query and change it.
func (c Contents) Node() *xmlquery.Node {
	document, err := xmltree.Fragment(c).Detached(xmltree.Unmetered)
	mustBeReadable(err)
	xmltree.DropNotes(document)
	return document
}

// String returns the nodes as XML.
func (c Contents) String() string { return xmltree.Fragment(c).String() }

// Text returns a text node. Whatever the text holds, it never becomes markup.
func Text(text string) Contents {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Text(text)
	return built(b)
}

// Element returns an element in no namespace. It panics if the name is not an XML name
// with no colon. For attributes and namespaces, use [ParseXML].
func Element(name string, children ...Contents) Contents {
	if !xmltree.IsName(name) {
		panic(fmt.Sprintf("service: %q is not a name for an XML element", name))
	}
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: name})
	for _, child := range children {
		b.Append(xmltree.Fragment(child))
	}
	b.End()
	return built(b)
}

// Join returns the nodes of all the parts, in order.
func Join(parts ...Contents) Contents {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	for _, part := range parts {
		b.Append(xmltree.Fragment(part))
	}
	return built(b)
}

func built(b *xmltree.Builder) Contents {
	nodes, err := b.Fragment()
	mustBeReadable(err)
	return Contents(nodes)
}

// mustBeReadable guards a read that has no meter. That can fail only for a tree that the
// gateway has taken back, and it keeps every tree that it hands to a service in Go.
func mustBeReadable(err error) {
	if err != nil {
		panic("service: " + err.Error())
	}
}
