package wsdl

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// writer turns values, known by their local names alone and in any order, into
// elements with the schema's namespaces, order and types. A path names a value
// in messages.
type writer struct {
	*xmltree.Builder
	ctx context.Context
	set *schema.Set
	// parts is told of the binary values, and given the attachments. If it is nil, all bytes stay in the XML.
	parts   *soap.Package
	encoded bool // SOAP encoding, in which every element says its type
	// isValidated leaves a value that does not fit to the validator, which tells of all of them.
	isValidated bool
	// isAnswer means that the values are a script's, which is then to blame for them.
	isAnswer bool
	// isEncoded12 asks for SOAP 1.2's own encoding. Requests keep to that of 1.1, which servers have always had from Weft.
	isEncoded12 bool
	// latest is the local name of the element that was opened last.
	latest  string
	scopes  xmltree.Scopes
	problem error // the first value that did not fit
}

// newWriter returns one for a message of the operation. The parts may be nil.
func (op *operation) newWriter(ctx context.Context, m *message, parts *soap.Package) *writer {
	w := &writer{Builder: xmltree.NewBuilder(request.From(ctx).Budget), ctx: ctx, set: op.set, parts: parts, encoded: m.encoded}
	w.isAnswer = m != &op.input
	w.isEncoded12 = w.isAnswer && m.encoded && op.version == soap.V12
	return w
}

// result returns what was written, with the first refusal or passed limit as its error.
func (w *writer) result() (xmltree.Fragment, error) {
	built, err := w.Fragment()
	return built, cmp.Or(w.problem, err)
}

// refuse notes a value that does not fit the schema. Only the first is reported.
func (w *writer) refuse(format string, args ...any) {
	switch {
	case w.problem != nil:
	case w.isAnswer:
		w.problem = misfit(format, args...)
	default:
		w.problem = fault.Input(format, args...)
	}
}

// misfit blames a script.
func misfit(format string, args ...any) error {
	return fault.New(http.StatusInternalServerError, "the script's answer does not fit the contract: "+format, args...)
}

// refuseValue is refuse for a sentence that starts with the value's name.
func (w *writer) refuseValue(path, format string, args ...any) {
	w.refuse("the %s %s %s", w.noun(), path, fmt.Sprintf(format, args...))
}

func (w *writer) noun() string {
	if w.isAnswer {
		return "element"
	}
	return "input"
}

func (w *writer) subject() string {
	if w.isAnswer {
		return "it"
	}
	return "the request"
}

// stopped reports whether there is no point in writing more.
func (w *writer) stopped() bool { return w.problem != nil || w.Err() != nil }

// below returns the path of a part of the value at path.
func below(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

// JSON has no attributes or bare text, so they come as children of these names.
var (
	textChild = jsonxml.ElementName("#text")
	typeChild = jsonxml.ElementName(types.TypeKey)
	nilChild  = jsonxml.ElementName(types.NilKey)
)

// isNull allows for the way in which JSON gives a null that has attributes.
func isNull(value *xmltree.Node) bool {
	mark := xmltree.Text(xmltree.Child(value, nilChild))
	return xmltree.IsNil(value) || mark == "true" || mark == "1"
}

// body writes what goes into a Body: the message's wrapper with the children of values, or else those alone.
func (w *writer) body(m *message, v soap.Version, values *xmltree.Node) {
	if m.wrapper.Name.Local == "" {
		w.fill(m.wrapper.Type, values, "")
		return
	}
	w.Start(m.wrapper.Name)
	defer w.End()
	if w.encoded {
		w.Attr(v.Name("encodingStyle"), v.Encoding())
		w.Declare("xsi", xmltree.NamespaceXSI)
		w.Declare("xsd", xmltree.NamespaceXSD)
	}
	t := w.typeOf(m.wrapper.Type, values, "")
	if t != m.wrapper.Type {
		w.SetType(t.Name)
	}
	if parts := namesIn(t.Content); w.isEncoded12 && m.rpc && len(parts) > 0 {
		w.TextElement(xmltree.Name{Prefix: "rpc", Local: "result", Namespace: namespaceRPC}, parts[0])
	}
	w.fill(t, values, "")
}

// element writes a value as the element that the schema declares.
func (w *writer) element(e *schema.Element, value *xmltree.Node, path string) {
	w.Start(e.Name)
	defer w.End()
	w.fillElement(e, value, path)
}

// block is element for a header block, which keeps its mustUnderstand and its role.
func (w *writer) block(e *schema.Element, value *xmltree.Node, v soap.Version) {
	w.Start(e.Name)
	defer w.End()
	for _, a := range value.Attr {
		switch {
		case !envelope.IsNamespace(a.NamespaceURI):
		case a.Name.Local == "mustUnderstand":
			w.Attr(v.Name("mustUnderstand"), a.Value)
		case a.Name.Local == "actor", a.Name.Local == "role":
			w.Attr(v.RoleAttribute(), a.Value)
		}
	}
	w.fillElement(e, value, value.Data)
}

func (w *writer) fillElement(e *schema.Element, value *xmltree.Node, path string) {
	w.latest = e.Name.Local
	if e.Type == attached {
		w.Attr(xmltree.Name{Local: "href"}, xmltree.Text(value))
		return
	}
	value = withoutRepeatedElement(e, value)
	t := w.typeOf(e.Type, value, path)
	isNil := isNull(value)
	needsType := w.encoded && !isNil || t != e.Type
	if needsType && t.Name.Local != "" && !t.Open {
		w.SetType(t.Name)
	}
	if !isNil {
		w.fill(t, value, path)
		return
	}
	w.Nil()
	if !e.Nillable && !w.encoded {
		w.refuseValue(path, "cannot be null")
	}
	given := pendingIn(value)
	for _, a := range t.Attributes {
		w.attribute(a, t, given, path)
	}
}

// withoutRepeatedElement lets a caller give the element itself in place of its content,
// unless that content could really be an element of the same name.
func withoutRepeatedElement(e *schema.Element, value *xmltree.Node) *xmltree.Node {
	inner, isSole := xmltree.Inside(value).SoleElement()
	if !isSole || e.Type.Open || e.Type.Array != nil || e.Type.Content.Declared(e.Name.Local) != nil {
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
	written, isXML := xmltree.Attribute(value, xmltree.NamespaceXSI, "type")
	written = xmltree.TrimSpace(cmp.Or(written, xmltree.Text(xmltree.Child(value, typeChild))))
	if written == "" || declared.Array != nil {
		return declared
	}
	name, _ := w.scopes.At(value).Resolve(written) // JSON has no prefixes, so the local name may have to do
	exact := w.set.Type(name.Namespace, name.Local)
	if isXML && declared.Open {
		// The caller has said all that there is to say of any type but the schema's own.
		if slices.Contains(w.set.TypesCalled(name.Local), exact) {
			return exact
		}
		return declared
	}
	t := derivedCalled(w.set, declared, name.Local)
	if exact != nil && exact.IsDerivedFrom(declared) {
		t = exact
	}
	switch {
	case declared.Text != nil && declared.Name.Local != "anySimpleType" && (t == nil || !t.IsComplex):
		return declared // toolkits differ on what to call a number or a text
	case t == nil:
		w.refuseValue(cmp.Or(path, types.TypeKey), "cannot be of the type %.80s", name.Local)
		return declared
	}
	return t
}

// derivedCalled returns base, or a type that is derived from it, by its local name; or nil.
func derivedCalled(set *schema.Set, base *schema.Type, local string) *schema.Type {
	if base.Name.Local == local {
		return base
	}
	for _, t := range append(slices.Clip(set.TypesCalled(local)), set.Type(schema.NamespaceEncoding, local)) {
		if t != nil && (base.Open || t.IsDerivedFrom(base)) {
			return t
		}
	}
	return nil
}

// fill gives the open element its attributes and content.
func (w *writer) fill(t *schema.Type, value *xmltree.Node, path string) {
	switch {
	case t.Open || t.DataSet:
		w.untyped(value, path)
		return
	case t.Array != nil:
		w.array(t.Array, value, path)
		return
	}
	given := pendingIn(value)
	for _, a := range t.Attributes {
		if !w.attribute(a, t, given, path) && a.Required {
			w.refuseValue(below(path, a.Name.Local), "is missing")
		}
	}
	if t.Text != nil {
		w.text(t, given, path)
		return
	}
	switch text := given.text(); {
	case xmltree.TrimSpace(text) == "": // only the space between children
	case t.Mixed && given.left > 0:
		w.ShareChildren(value) // only the caller knows where the text belongs
		return
	case t.Mixed:
		w.Text(text)
	default:
		w.refuseValue(path, "must have parts, not text")
	}
	w.content(t.Content, given, path)
}

// attribute writes one that is given, or the default of a required one. It reports whether it has.
func (w *writer) attribute(a *schema.Attribute, owner *schema.Type, given *pending, path string) bool {
	path = below(path, a.Name.Local)
	text, isGiven := given.attribute(a.Name.Local)
	child := given.take(jsonxml.ElementName("@" + a.Name.Local))
	// A child of the attribute's name may stand for it, unless the type has such a child too.
	if !isGiven && child == nil && owner.Content.Declared(a.Name.Local) == nil {
		child = given.take(a.Name.Local)
	}
	if child != nil && !xmltree.IsNil(child) {
		text = w.textIn(a.Type, child, path)
		isGiven = true
	}
	switch {
	case isGiven:
		w.Attr(a.Name, w.simpleValue(a.Type, text, given.owner, path))
	case a.Required && a.Default.Value() != "":
		w.Attr(a.Name, a.Default.Text)
	default:
		return false
	}
	return true
}
