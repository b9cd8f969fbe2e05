package wsdl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// text fills the open element, whose type holds text alone.
func (w *writer) text(t *schema.Type, given *pending, path string) {
	var text string
	switch child := given.take(textChild); {
	case child != nil && given.left == 0:
		text = w.textIn(t, child, path)
	case given.left == 0:
		text = given.text()
	case t.Text.Item != nil && given.left == len(given.byName["item"]):
		text = w.textIn(t, given.owner, path)
	default:
		w.refuse("the input %s must be a simple value", path)
	}
	text = w.simpleValue(t, text, given.owner, path)
	if t.Text.Builtin == "base64Binary" {
		w.parts.MarkBinary(w.latest, types.FileAt(given.owner, text))
	}
	w.Text(text)
}

// textIn returns that of a value. One of a list type may be given as its items.
func (w *writer) textIn(t *schema.Type, value *xmltree.Node, path string) string {
	if t.Text.Item == nil || xmltree.FirstElement(value) == nil {
		return xmltree.Text(value)
	}
	var items []string
	for n := range xmltree.Elements(value) {
		if n.Data != "item" {
			continue // it is an attribute of the list
		}
		item := xmltree.Text(n)
		if item == "" || strings.ContainsAny(item, " \t\r\n") || xmltree.FirstElement(n) != nil {
			w.refuse("each item of the input %s must be one word, since spaces go between them", path)
		}
		items = append(items, item)
	}
	return strings.Join(items, " ")
}

// simpleValue returns what to write for a text that the caller has given in an element.
func (w *writer) simpleValue(t *schema.Type, text string, element *xmltree.Node, path string) string {
	if t.Text.Builtin == "QName" {
		w.DeclareMentioned(text, w.scopes.At(element))
	}
	if !t.IsDerivedFrom(schema.SwARef) {
		return w.checked(t.Text, text, path)
	}
	if _, isBase64 := types.Normal(service.Binary, text); !isBase64 {
		w.refuse("the input %s must be base64, or a file in a multipart form", path)
	}
	return w.parts.Attach(element.Data, types.FileAt(element, text))
}

// checked returns text in the normal form of a simple type. Of its facets, it looks only at an enumeration.
func (w *writer) checked(t *simple.Type, text, path string) string {
	kind, _ := types.Builtin(t.Builtin)
	normal, fits := types.Normal(kind, text)
	// These integer types are too wide for a long, so they are read as decimals.
	mustBeWhole := strings.HasSuffix(t.Builtin, "nteger") || t.Builtin == "unsignedLong"
	isGiven := func(option string) bool {
		option, _ = types.Normal(kind, option)
		return option == normal
	}
	switch {
	case w.isValidated && !fits:
		return text
	case w.isValidated:
	case !fits || mustBeWhole && strings.Contains(normal, "."):
		w.refuse("the input %s must be of type %s", path, t.Builtin)
	case len(t.Options) > 0 && !slices.ContainsFunc(t.Options, isGiven):
		w.refuse("the input %s must be one of %s", path, strings.Join(t.Options, ", "))
	}
	return normal
}

// untyped fills the open element with a value that the schema says nothing of. SOAP encoding
// still needs a type, so there bare text is called a string, and a JSON array an Array.
func (w *writer) untyped(value *xmltree.Node, path string) {
	_, isTyped := xmltree.Attribute(value, xmltree.NamespaceXSI, "type")
	switch {
	case w.encoded && jsonxml.WasArray(value):
		array := w.set.Type(schema.NamespaceEncoding, "Array")
		w.SetType(array.Name)
		w.array(array.Array, value, path)
		return
	case w.encoded && !isTyped && xmltree.FirstElement(value) == nil:
		w.SetType(w.set.Type(xmltree.NamespaceXSD, "string").Name)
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
			w.refuse("the input %s cannot have the attribute %.80s", path, name)
		default:
			w.Attr(xmltree.Name{Local: name}, xmltree.Text(n))
		}
	}
	for n := range xmltree.Children(value) {
		switch {
		case isAttribute(n):
		case xmltree.IsElement(n) && n.Data == textChild:
			w.Text(xmltree.Text(n))
		default:
			w.undeclared(n, path)
		}
	}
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
		w.element(&schema.Element{Name: xmltree.NameOf(n), Type: schema.AnyType, Nillable: true}, n, path)
		return
	}
	w.Start(xmltree.NameOf(n))
	w.verbatim(n, path)
	w.End()
}

// array writes each child of a value as an item of a SOAP array, whatever its name. With several
// dimensions the children are rows, and the items of all of them stand side by side.
func (w *writer) array(array *schema.Array, value *xmltree.Node, path string) {
	items := []*xmltree.Node{value}
	var sizes []string
	for dimension := range array.Dimensions {
		if dimension > 0 {
			array = array.Item.Type.Array
		}
		var size int
		items, size = w.itemsOf(items, path)
		sizes = append(sizes, strconv.Itoa(size))
		path += "[]"
	}
	if name := array.Item.Type.Name; w.encoded && name.Local != "" {
		w.QualifiedAttr(soap.ArrayType, name, "["+strings.Join(sizes, ",")+"]")
	}
	for i := 0; i < len(items) && !w.stopped(); i++ {
		w.element(array.Item, items[i], path)
	}
}

// itemsOf returns those of some lists, and how many each has.
func (w *writer) itemsOf(lists []*xmltree.Node, path string) (items []*xmltree.Node, size int) {
	for i, list := range lists {
		own := slices.Collect(xmltree.Elements(list))
		if len(own) == 0 && xmltree.TrimSpace(xmltree.Text(list)) != "" {
			w.refuse("the input %s must be a list", path)
		}
		if i > 0 && len(own) != size {
			w.refuse("the lists in the input %s must all be of one length", path)
		}
		size = len(own)
		items = append(items, own...)
	}
	return items, size
}
