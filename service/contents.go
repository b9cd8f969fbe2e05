package service

import (
	"maps"
	"net/url"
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
	document, _ := xmltree.Fragment(c).Detached(xmltree.Unmetered) // only a meter can refuse
	return document
}

// String returns the nodes as XML.
func (c Contents) String() string { return xmltree.Fragment(c).String() }

// Request returns the message that carries the given inputs.
func Request(inputs url.Values) Message {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "data"})
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, value := range inputs[name] {
			b.Start(xmltree.Name{Local: "namevaluepair"})
			b.Attr(xmltree.Name{Local: "name"}, name)
			b.Text(value)
			b.End()
		}
	}
	b.End()
	data, _ := b.Fragment() // only a meter can refuse
	return Message{Contents: Contents(data)}
}
