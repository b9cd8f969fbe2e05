package jsonxml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// element writes one element as a value. The field is nil if it is not declared.
func (w *writer) element(n *xmltree.Node, field *service.Field) {
	if w.err != nil {
		return
	}
	if field != nil && field.Type == service.Any {
		outer := w.open
		w.open = field
		defer func() { w.open = outer }()
	}
	var c content
	c.attributes = slices.DeleteFunc(slices.Clone(n.Attr), isMarkup)
	if field != nil {
		c.fallback = field.Default
	}
	if declared := cmp.Or(field, w.open); declared != nil {
		if subtype := w.runtime.Subtype(n, declared.Subtypes); subtype != nil {
			field = &subtype.Field
			c.subtype = subtype.Name
		}
	}
	switch {
	case !xmltree.IsNil(n):
		w.value(n, c, field)
	case w.isList(field):
		w.out.WriteString("[]")
	case field == nil && len(c.attributes) > 0:
		w.freeForm(n, c)
	case field != nil && hasDeclared(c.attributes, field.Fields):
		c.isNil = true
		w.object(c, field.Fields)
	default:
		w.out.WriteString("null")
	}
}

func hasDeclared(attributes []xmltree.Attr, fields []service.Field) bool {
	return slices.ContainsFunc(attributes, func(a xmltree.Attr) bool { return FieldNamed(fields, "@"+a.Name.Local) != nil })
}

// with adds what is inside an element.
func (c content) with(n *xmltree.Node) content {
	c.nodes = slices.Collect(xmltree.Children(n))
	c.notes = xmltree.NotesOf(n)
	return c
}

// value writes an element that is not nil.
func (w *writer) value(n *xmltree.Node, c content, field *service.Field) {
	hasElements := xmltree.FirstElement(n) != nil
	switch {
	case field == nil:
		w.freeForm(n, c)
	case len(field.Fields) == 1 && field.Fields[0].Inline:
		w.array(n, field)
	case c.subtype != "" && field.Type == service.Document:
		w.object(c.with(n), field.Fields) // never unwrapped, as it has its type to tell
	case len(field.Fields) > 0:
		w.record(c.with(n), field.Fields)
	case field.Type == service.DataSet:
		tables, rows := types.ReadDataSet(n)
		w.object(content{nodes: rows}, tables)
	case field.Type == service.Binary && len(c.attributes) > 0 && !hasElements:
		w.object(c.with(n), []service.Field{{Name: "#text", Type: service.Binary}})
	case field.Type == service.Document, field.Type == service.Any:
		w.freeForm(n, c)
	case hasElements:
		w.fail(fault.Backend("the output %s is declared %s but holds elements", field.Name, field.Type))
	default:
		w.scalar(cmp.Or(xmltree.Text(n), c.fallback), field)
	}
}

// array writes one of SOAP's encoding.
func (w *writer) array(n *xmltree.Node, field *service.Field) {
	item := &field.Fields[0]
	text, isLeaf := xmltree.LeafText(n)
	switch {
	case !isLeaf || xmltree.TrimSpace(text) == "":
		w.list(slices.Collect(xmltree.Elements(n)), item)
	case field.Inline && (len(item.Fields) == 0 || !item.Fields[0].Inline):
		w.element(n, item) // it is no row, as the server has not given the sizes that would make rows
	default:
		w.fail(fault.Backend("the output %s is declared as a list but holds text", field.Name))
	}
}

var mapFields = []service.Field{{Name: "item", Type: service.Document, Repeated: true}}

// freeForm writes an element whose shape no field gives.
func (w *writer) freeForm(n *xmltree.Node, c content) {
	_, isArray := types.ItemType(n)
	switch {
	case w.open != nil && isArray:
		w.list(slices.Collect(xmltree.Elements(n)), nil)
	case w.open != nil && types.IsMap(n):
		w.object(c.with(n), mapFields)
	case w.Keep && len(c.attributes) == 0 && w.writeKept(xmltree.NotesOf(n), slices.Collect(xmltree.Children(n))):
	case xmltree.FirstElement(n) != nil || len(c.attributes) > 0, w.Keep && xmltree.NotesOf(n).Has(noteObject):
		w.object(c.with(n), nil)
	case w.open != nil:
		w.scalar(cmp.Or(xmltree.Text(n), c.fallback), &service.Field{Name: n.Data, Type: w.runtime.Builtin(n)})
	default:
		w.string(xmltree.Text(n))
	}
}

// isMarkup reports whether an attribute is about the XML and not the data.
func isMarkup(a xmltree.Attr) bool {
	_, declares := xmltree.Declares(a)
	return declares || a.NamespaceURI == xmltree.NamespaceXSI || types.IsDataSetMarkup(a) ||
		strings.HasPrefix(a.NamespaceURI, "http://schemas.xmlsoap.org/soap/") ||
		strings.HasPrefix(a.NamespaceURI, "http://www.w3.org/2003/05/soap-")
}

// scalar writes text as the field's type. Blank text that does not fit the type is null.
func (w *writer) scalar(text string, field *service.Field) {
	normal, fits := types.Lenient(field.Type, text)
	switch {
	case !fits && types.IsBlank(text):
		w.out.WriteString("null")
	case !fits:
		w.fail(fault.Backend("the output %s is declared %s but holds %.40q", field.Name, field.Type, text))
	case types.IsLiteral(field.Type) && !types.IsNotFinite(normal):
		w.out.WriteString(normal)
	default:
		w.string(normal)
	}
}
