package wsdl

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Origin is the imported operation that a service's replies come from. They keep the namespaces and types of
// that operation's schema, so a route's WSDL must describe them by it.
type Origin struct {
	op *operation
	// isModel means that the service is a script, which has only taken the operation's outputs.
	isModel bool
}

// OriginOf returns nil for any service but an imported operation.
func OriginOf(kind guard.Kind) *Origin {
	if b, is := kind.(*bound); is {
		return &Origin{op: b.operation}
	}
	return nil
}

// AsModel returns the origin of a script that is like the service. It is nil for nil.
func (o *Origin) AsModel() *Origin {
	if o == nil {
		return nil
	}
	return &Origin{op: o.op, isModel: true}
}

func (o *Origin) hasInputs() bool { return o != nil && !o.isModel }

// otherOutputs returns those of a service's outputs that the origin's schema does not describe.
func (o *Origin) otherOutputs(outputs []service.Field) []service.Field {
	if o == nil {
		return outputs
	}
	return slices.DeleteFunc(slices.Clone(outputs), func(f service.Field) bool {
		return f.Type != service.Binary && jsonxml.FieldNamed(o.op.signature.Outputs, f.Name) != nil
	})
}

// Literal returns contents as a route's WSDL describes them. That is as they are, unless they are in SOAP's
// encoding, which no schema can describe, or a script has written them. The origin may be nil.
func (o *Origin) Literal(contents xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	if o == nil || !o.isModel && !o.op.output.encoded {
		return contents, nil
	}
	nodes, err := contents.Nodes(meter)
	if err != nil {
		return contents, err
	}
	w := &literalWriter{Builder: xmltree.NewBuilder(meter), set: o.op.set, encoded: o.op.output.encoded}
	w.children(slices.Values(nodes), o.op.output.wrapper.Type)
	return w.Fragment()
}

// literalWriter copies elements under the names that their schema has for them. It refuses nothing.
type literalWriter struct {
	*xmltree.Builder
	set     *schema.Set
	encoded bool
	scopes  xmltree.Scopes
}

func (w *literalWriter) children(nodes iter.Seq[*xmltree.Node], parent *schema.Type) {
	for n := range nodes {
		declared := parent.Content.Declared(n.Data)
		if parent.Array != nil {
			declared = parent.Array.Item
		}
		switch {
		case w.Err() != nil:
			return
		case !xmltree.IsElement(n), declared == nil && !w.encoded:
			w.Share(n)
		case declared == nil:
			w.element(xmltree.NameOf(n), schema.AnyType, n)
		case w.encoded:
			w.element(xmltree.Name{Local: declared.Name.Local}, declared.Type, n)
		default:
			w.element(declared.Name, declared.Type, n)
		}
	}
}

func (w *literalWriter) element(name xmltree.Name, declared *schema.Type, n *xmltree.Node) {
	w.Start(name)
	defer w.End()
	t := w.typeOf(n, declared)
	if t != declared {
		w.SetType(t.Name)
	}
	for _, a := range n.Attr {
		isType := a.NamespaceURI == xmltree.NamespaceXSI && a.Name.Local == "type"
		isID := w.encoded && a.NamespaceURI == "" && a.Name.Local == "id" && len(t.Attributes) == 0
		if !isType && !isID && !schema.IsEncoding(a.NamespaceURI) && a.Name.Local != "encodingStyle" {
			w.CopyAttr(n, a)
		}
	}
	if t.Text != nil && t.Text.Builtin == "QName" {
		w.DeclareMentioned(xmltree.Text(n), w.scopes.At(n))
	}
	w.children(xmltree.Children(n), t)
}

// typeOf returns the declared type, unless the element names one that tells a client more.
func (w *literalWriter) typeOf(n *xmltree.Node, declared *schema.Type) *schema.Type {
	written, isGiven := xmltree.Attribute(n, xmltree.NamespaceXSI, "type")
	if !isGiven {
		return declared
	}
	name, _ := w.scopes.At(n).Resolve(xmltree.TrimSpace(written))
	t := w.set.Type(name.Namespace, name.Local)
	switch {
	case t == nil || t.Open || schema.IsEncoding(t.Name.Namespace):
	case declared.Open, t.IsComplex && t.IsDerivedFrom(declared):
		return t
	}
	return declared
}
