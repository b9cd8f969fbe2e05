package wsdl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// writer turns values, known by their local names alone and in any order, into
// elements with the schema's namespaces, order and types. A path names a value
// in messages.
type writer struct {
	*xmltree.Builder
	encoded bool  // SOAP encoding, in which every element says its type
	problem error // the first value that did not fit
}

// result returns what was written, with the first refusal or passed limit as its error.
func (w *writer) result() (xmltree.Fragment, error) {
	built, err := w.Fragment()
	return built, cmp.Or(w.problem, err)
}

// refuse notes a value that does not fit the schema. Only the first is reported.
func (w *writer) refuse(format string, args ...any) {
	if w.problem == nil {
		w.problem = fault.Input(format, args...)
	}
}

// stopped reports whether there is no point in writing more.
func (w *writer) stopped() bool { return w.problem != nil || w.Err() != nil }

// below returns the path of a part of the value at path.
func below(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

// JSON has no attributes or bare text, so they come as children of these names.
var (
	textChild = jsonxml.ElementName("#text")
	typeChild = jsonxml.ElementName("@xsi:type")
	xsiType   = xmltree.Name{Prefix: "xsi", Local: "type", Namespace: xmltree.NamespaceXSI}
)

// element writes a value as the element that the schema declares.
func (w *writer) element(e *schema.Element, value *xmltree.Node, path string) {
	w.Start(e.Name)
	defer w.End()
	if xmltree.IsNil(value) {
		w.Nil()
		if !e.Nillable && !w.encoded {
			w.refuse("the input %s cannot be null", path)
		}
		return
	}
	value = withoutRepeatedElement(e, value)
	t := w.typeOf(e.Type, value, path)
	needsType := w.encoded || t != e.Type
	if needsType && t.Name.Local != "" && !t.Open {
		w.qualified(xsiType, t.Name, "")
	}
	w.fill(t, value, path)
}

// withoutRepeatedElement lets a caller give the element itself in place of its content,
// unless that content could really be an element of the same name.
func withoutRepeatedElement(e *schema.Element, value *xmltree.Node) *xmltree.Node {
	inner, isSole := xmltree.Inside(value).SoleElement()
	if !isSole || e.Type.Open || e.Type.Item != nil || declares(e.Type.Content, e.Name.Local) {
		return value
	}
	nodes, _ := inner.Nodes(xmltree.Unmetered) // it has no links to copy
	if nodes[0].Data != e.Name.Local {
		return value
	}
	return nodes[0]
}

// typeOf lets a value name a type that is derived from the declared one.
func (w *writer) typeOf(declared *schema.Type, value *xmltree.Node, path string) *schema.Type {
	written, _ := xmltree.Attribute(value, xmltree.NamespaceXSI, "type")
	name := localPart(cmp.Or(written, xmltree.Text(xmltree.Child(value, typeChild))))
	if name == "" || declared.Open || declared.Builtin != "" || declared.Item != nil {
		return declared
	}
	if derived := declared.Subtype(name); derived != nil {
		return derived
	}
	w.refuse("the input %s cannot be of the type %.80s", path, name)
	return declared
}

// qualified writes an attribute whose value is a name, and declares that name's prefix.
func (w *writer) qualified(attribute, value xmltree.Name, suffix string) {
	if value.Prefix != "" {
		w.Declare(value.Prefix, value.Namespace)
	}
	w.Attr(attribute, value.String()+suffix)
}

// fill gives the open element its attributes and content.
func (w *writer) fill(t *schema.Type, value *xmltree.Node, path string) {
	if t.Open || t.DataSet {
		w.verbatim(value)
		return
	}
	if t.Item != nil {
		w.array(t.Item, value, path)
		return
	}
	given := pendingIn(value)
	w.attributes(t, given, path)

	text := given.text()
	switch {
	case t.Builtin != "" && given.left > 0:
		w.refuse("the input %s must be a simple value", path)
	case t.Builtin != "":
		w.Text(w.checked(t, text, path))
	case xmltree.TrimSpace(text) == "": // only the space between children
	case t.Mixed && given.left > 0:
		w.ShareChildren(value) // only the caller knows where the text belongs
		return
	case t.Mixed:
		w.Text(text)
	default:
		w.refuse("the input %s must have parts, not text", path)
	}
	w.content(t.Content, given, path)
}

// attributes writes those that are given, and the defaults of required ones that are not.
func (w *writer) attributes(t *schema.Type, given *pending, path string) {
	for _, a := range t.Attributes {
		// A child of the attribute's name may stand for it, unless the type has such a child too.
		text, has := given.attribute(a.Name.Local, !declares(t.Content, a.Name.Local))
		switch {
		case has:
			w.Attr(a.Name, w.checked(a.Type, text, below(path, a.Name.Local)))
		case a.Required && a.Default != "":
			w.Attr(a.Name, a.Default)
		case a.Required:
			w.refuse("the input %s is missing", below(path, a.Name.Local))
		}
	}
}

// verbatim copies a value that the schema says nothing of. SOAP encoding still needs a
// type, so bare text is called a string.
func (w *writer) verbatim(value *xmltree.Node) {
	for _, a := range value.Attr {
		w.CopyAttr(value, a)
	}
	_, typed := xmltree.Attribute(value, xmltree.NamespaceXSI, "type")
	if w.encoded && !typed && xmltree.FirstElement(value) == nil {
		w.qualified(xsiType, xmltree.Name{Prefix: "xsd", Local: "string", Namespace: xmltree.NamespaceXSD}, "")
	}
	w.ShareChildren(value)
}

// array writes each child of a value as an item of a SOAP array, whatever its name.
func (w *writer) array(item *schema.Element, value *xmltree.Node, path string) {
	items := slices.Collect(xmltree.Elements(value))
	if len(items) == 0 && xmltree.TrimSpace(xmltree.Text(value)) != "" {
		w.refuse("the input %s must be a list", path)
	}
	if name := item.Type.Name; w.encoded && name.Local != "" {
		arrayType := xmltree.Name{Prefix: "enc", Local: "arrayType", Namespace: schema.NamespaceEncoding}
		w.qualified(arrayType, name, fmt.Sprintf("[%d]", len(items)))
	}
	for i := 0; i < len(items) && !w.stopped(); i++ {
		w.element(item, items[i], path+"[]")
	}
}

// checked returns text in the normal form of a simple type.
func (w *writer) checked(t *schema.Type, text, path string) string {
	kind, _ := types.Builtin(t.Builtin)
	normal, fits := types.Normal(kind, text)
	// These integer types are too wide for a long, so they are read as decimals.
	mustBeWhole := strings.HasSuffix(t.Builtin, "nteger") || t.Builtin == "unsignedLong"
	if !fits || mustBeWhole && strings.Contains(normal, ".") {
		w.refuse("the input %s must be of type %s", path, t.Builtin)
	}
	isGiven := func(option string) bool {
		option, _ = types.Normal(kind, option)
		return option == normal
	}
	if len(t.Options) > 0 && !slices.ContainsFunc(t.Options, isGiven) {
		w.refuse("the input %s must be one of %s", path, strings.Join(t.Options, ", "))
	}
	return normal
}
