package wsdl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// untyped fills the open element with a value that the schema says nothing of. SOAP encoding
// still needs a type, so there a value gets the one that it had in JSON, and other text is called a string.
func (w *writer) untyped(value *xmltree.Node, path string) {
	_, isTyped := xmltree.Attribute(value, xmltree.NamespaceXSI, "type")
	switch {
	case w.encoded && jsonxml.WasArray(value):
		w.untypedArray(slices.Collect(xmltree.Elements(value)), path)
		return
	case w.encoded && !isTyped && xmltree.FirstElement(value) == nil && !jsonxml.WasObject(value):
		w.SetType(types.OfJSON(xmltree.Text(value), jsonxml.WasLiteral(value)))
	}
	w.verbatim(value, path)
}

// verbatim copies what is in a value. Only what JSON has had to give as children is put in its place.
func (w *writer) verbatim(value *xmltree.Node, path string) {
	for _, a := range value.Attr {
		w.CopyAttr(value, a)
	}
	isAttribute := func(n *xmltree.Node) bool {
		return xmltree.IsElement(n) && strings.HasPrefix(jsonxml.KeyOf(n.Data), "@")
	}
	for n := range xmltree.Elements(value) {
		name := strings.TrimPrefix(jsonxml.KeyOf(n.Data), "@")
		switch {
		case !isAttribute(n), n.Data == typeChild, n.Data == nilChild:
		case !xmltree.IsName(name) || name == "xmlns":
			w.refuseValue(path, "cannot have the attribute %.80s", name)
		default:
			w.Attr(xmltree.Name{Local: name}, xmltree.Text(n))
		}
	}
	var members []*xmltree.Node
	isEncodedObject := w.encoded && jsonxml.WasObject(value)
	for n := range xmltree.Children(value) {
		switch {
		case isAttribute(n):
		case xmltree.IsElement(n) && n.Data == textChild:
			w.Text(xmltree.Text(n))
		case xmltree.IsElement(n) && isEncodedObject:
			members = append(members, n)
		default:
			w.undeclared(n, path)
		}
	}
	if isEncodedObject {
		w.encodedMembers(members, jsonxml.NamesOfEmptyLists(xmltree.NotesOf(value)), path)
	}
}

// encodedMembers writes those of a JSON object, each with its type. An array becomes one element.
func (w *writer) encodedMembers(members []*xmltree.Node, emptyLists []string, path string) {
	list := func(name string, items []*xmltree.Node) {
		if name != mapEntry {
			w.Start(xmltree.Name{Local: name})
			w.untypedArray(items, below(path, name))
			w.End()
		}
	}
	for len(members) > 0 && !w.stopped() {
		first := members[0]
		count := 1
		if jsonxml.WasInList(first) && first.Data != mapEntry {
			for count < len(members) && members[count].Data == first.Data {
				count++
			}
			list(first.Data, members[:count])
		} else {
			w.element(untypedElement(first), first, below(path, first.Data))
		}
		members = members[count:]
	}
	for _, name := range emptyLists {
		list(name, nil)
	}
}

// mapEntry is the element that repeats in a map of Axis or PHP, with no array around it.
const mapEntry = "item"

func untypedElement(n *xmltree.Node) *schema.Element {
	return &schema.Element{Name: xmltree.NameOf(n), Type: schema.AnyType, Nillable: true}
}

// untypedArray makes the open element an array of SOAP's encoding.
func (w *writer) untypedArray(items []*xmltree.Node, path string) {
	array := w.set.Type(schema.NamespaceEncoding, "Array")
	w.SetType(array.Name)
	w.items(array.Array.Item, items, []string{strconv.Itoa(len(items))}, path+"[]")
}

// undeclared writes a node that the schema has no element for.
func (w *writer) undeclared(n *xmltree.Node, path string) {
	// What has a namespace has not come from JSON.
	if !xmltree.IsElement(n) || n.NamespaceURI != "" || xmltree.FirstElement(n) == nil {
		w.Share(n)
		return
	}
	path = below(path, n.Data)
	if xmltree.Child(n, typeChild) != nil || xmltree.Child(n, nilChild) != nil {
		w.element(untypedElement(n), n, path)
		return
	}
	w.Start(xmltree.NameOf(n))
	w.verbatim(n, path)
	w.End()
}
