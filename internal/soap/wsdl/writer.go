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
	encoded bool
	problem error
}

func (w *writer) result(earlier error) (xmltree.Fragment, error) {
	built, err := w.Fragment()
	return built, cmp.Or(earlier, w.problem, err)
}

func (w *writer) refuse(format string, args ...any) {
	if w.problem == nil {
		w.problem = fault.Input(format, args...)
	}
}

func (w *writer) stopped() bool { return w.problem != nil || w.Err() != nil }

func below(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

// JSON has no attributes or bare text, so they come as children of these names.
var (
	textChild = jsonxml.ElementName("#text")
	typeChild = jsonxml.ElementName("@xsi:type")
	xsiType   = xmltree.Name{Prefix: "xsi", Local: "type", Namespace: xmltree.NamespaceXSI}
)

func (w *writer) element(e *schema.Element, value *xmltree.Node, path string) {
	w.Start(e.Name)
	defer w.End()
	if xmltree.IsNil(value) {
		if w.Nil(); !e.Nillable && !w.encoded {
			w.refuse("the input %s cannot be null", path)
		}
		return
	}
	// A caller may give the element itself, in place of its content.
	if inner, sole := xmltree.Inside(value).SoleElement(); sole && !e.Type.Open && e.Type.Item == nil && !declares(e.Type.Content, e.Name.Local) {
		if nodes, _ := inner.Nodes(xmltree.Unmetered); nodes[0].Data == e.Name.Local { // it has no links to copy
			value = nodes[0]
		}
	}
	t := w.typeOf(e.Type, value, path)
	if name := t.Name; name.Local != "" && !t.Open && (w.encoded || t != e.Type) {
		w.qualified(xsiType, name, "")
	}
	w.fill(t, value, path)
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
	given := gather(value)
	for _, a := range t.Attributes {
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
	switch text := given.text(); {
	case t.Builtin != "" && given.left > 0:
		w.refuse("the input %s must be a simple value", path)
	case t.Builtin != "":
		w.Text(w.checked(t, text, path))
	case xmltree.TrimSpace(text) == "":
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

func (w *writer) verbatim(value *xmltree.Node) {
	for _, a := range value.Attr {
		w.CopyAttr(value, a)
	}
	if _, typed := xmltree.Attribute(value, xmltree.NamespaceXSI, "type"); w.encoded && !typed && xmltree.FirstElement(value) == nil {
		w.qualified(xsiType, xmltree.Name{Prefix: "xsd", Local: "string", Namespace: xmltree.NamespaceXSD}, "")
	}
	w.ShareChildren(value)
}

func (w *writer) array(item *schema.Element, value *xmltree.Node, path string) {
	items := slices.Collect(xmltree.Elements(value))
	if len(items) == 0 && xmltree.TrimSpace(xmltree.Text(value)) != "" {
		w.refuse("the input %s must be a list", path)
	}
	if name := item.Type.Name; w.encoded && name.Local != "" {
		w.qualified(xmltree.Name{Prefix: "enc", Local: "arrayType", Namespace: schema.NamespaceEncoding}, name, fmt.Sprintf("[%d]", len(items)))
	}
	for i := 0; i < len(items) && !w.stopped(); i++ {
		w.element(item, items[i], path+"[]")
	}
}

// checked returns text in the normal form of a simple type.
func (w *writer) checked(t *schema.Type, text, path string) string {
	kind, _ := types.Builtin(t.Builtin)
	normal, fits := types.Normal(kind, text)
	if whole := strings.HasSuffix(t.Builtin, "nteger") || t.Builtin == "unsignedLong"; !fits || whole && strings.Contains(normal, ".") {
		w.refuse("the input %s must be of type %s", path, t.Builtin)
	}
	if len(t.Options) > 0 && !slices.ContainsFunc(t.Options, func(option string) bool {
		option, _ = types.Normal(kind, option)
		return option == normal
	}) {
		w.refuse("the input %s must be one of %s", path, strings.Join(t.Options, ", "))
	}
	return normal
}
