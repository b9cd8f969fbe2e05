package wsdl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// text fills the open element, whose type holds text alone.
func (w *writer) text(t *schema.Type, given *pending, path string) {
	var text string
	var file types.File
	if t.Text.Builtin == "base64Binary" || t.IsDerivedFrom(schema.SwARef) {
		file = given.takeLabels()
	}
	switch child := given.take(textChild); {
	case child != nil && given.left == 0:
		text = w.textIn(t, child, path)
	case given.left == 0:
		text = given.text()
	case t.Text.Item != nil && given.left == len(given.byName["item"]):
		text = w.textIn(t, given.owner, path)
	default:
		w.refuseValue(path, "must be a simple value")
	}
	file.Base64 = text
	if w.parts == nil {
		file.Label(w.Builder)
	}
	if t.IsDerivedFrom(schema.SwARef) {
		w.Text(w.attach(w.latest, file, path))
		return
	}
	text = w.simpleValue(t, text, given.owner, path)
	if t.Text.Builtin == "base64Binary" && w.parts != nil {
		w.parts.MarkBinary(w.latest, file)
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
			w.refuse("each item of the %s %s must be one word, since spaces go between them", w.noun(), path)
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
	if t.IsDerivedFrom(schema.SwARef) {
		return w.attach(w.latest, types.File{Base64: text}, path)
	}
	return w.spelling(t.Text, w.checked(t.Text, text, path), text)
}

// attach returns the swaRef for a file.
func (w *writer) attach(name string, file types.File, path string) string {
	if _, isBase64 := types.Normal(service.Binary, file.Base64); !isBase64 {
		w.refuseValue(path, "must be base64, or a file in a multipart form")
	}
	if w.parts == nil {
		return file.Base64
	}
	return w.parts.Attach(name, file)
}

var booleanDigits = map[string]string{"true": "1", "false": "0"}

// spelling returns the normal form of a value, unless a pattern allows only another, such as 01234 or 1 for true.
func (w *writer) spelling(t *simple.Type, normal, given string) string {
	if !t.HasPatterns() || normal == given && t.Builtin != "boolean" {
		return normal
	}
	spellings := []string{normal, given}
	if t.Builtin == "boolean" {
		spellings = append(spellings, booleanDigits[normal])
	}
	reader := simple.Reader{Context: w.ctx}
	for _, spelling := range spellings {
		if _, err := reader.Read(t, spelling); err == nil {
			return spelling
		}
	}
	return normal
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
		w.refuseValue(path, "must be of type %s", t.Builtin)
	case len(t.Options) > 0 && !slices.ContainsFunc(t.Options, isGiven):
		w.refuseValue(path, "must be one of %s", strings.Join(t.Options, ", "))
	}
	return normal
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
	w.items(array.Item, items, sizes, path)
}

// items fills the open element, which is an array of those sizes.
func (w *writer) items(item *schema.Element, items []*xmltree.Node, sizes []string, path string) {
	switch name := item.Type.Name; {
	case !w.encoded || name.Local == "":
	case w.isEncoded12:
		w.QualifiedAttr(xmltree.Name{Prefix: "enc12", Local: "itemType", Namespace: envelope.Encoding12}, name, "")
		w.Attr(xmltree.Name{Prefix: "enc12", Local: "arraySize", Namespace: envelope.Encoding12}, strings.Join(sizes, " "))
	default:
		w.QualifiedAttr(soap.ArrayType, name, "["+strings.Join(sizes, ",")+"]")
	}
	for i := 0; i < len(items) && !w.stopped(); i++ {
		w.element(item, items[i], path)
	}
}

// itemsOf returns those of some lists, and how many each has.
func (w *writer) itemsOf(lists []*xmltree.Node, path string) (items []*xmltree.Node, size int) {
	for i, list := range lists {
		own := slices.Collect(xmltree.Elements(list))
		if len(own) == 0 && xmltree.TrimSpace(xmltree.Text(list)) != "" {
			w.refuseValue(path, "must be a list")
		}
		if i > 0 && len(own) != size {
			w.refuse("the lists in the %s %s must all be of one length", w.noun(), path)
		}
		size = len(own)
		items = append(items, own...)
	}
	return items, size
}
