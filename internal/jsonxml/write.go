package jsonxml

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/xmltree"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/service"
)

// Marshal writes contents as a JSON object. The fields decide what is a list, a
// number or a boolean, so that the shape does not depend on the data. Contents
// that contradict them are a fault.
func Marshal(contents xmltree.Fragment, fields []service.Field, meter xmltree.Meter) ([]byte, error) {
	nodes, err := contents.Nodes(meter)
	if err != nil {
		return nil, err
	}
	w := &writer{meter: meter}
	w.strings = json.NewEncoder(&w.out)
	w.strings.SetEscapeHTML(false)
	w.object(nil, nodes, fields)
	return w.out.Bytes(), w.err
}

type writer struct {
	out     bytes.Buffer
	strings *json.Encoder
	meter   xmltree.Meter
	charged int
	err     error
}

// member is the elements that share a key.
type member struct {
	name     string
	field    *service.Field
	elements []*xmltree.Node
}

// members groups elements by local name: the declared first, then the rest in
// the order in which they appear.
func members(nodes []*xmltree.Node, fields []service.Field) []member {
	all := make([]member, len(fields))
	index := make(map[string]int, len(fields))
	for i := range fields {
		all[i], index[fields[i].Name] = member{name: fields[i].Name, field: &fields[i]}, i
	}
	for _, n := range nodes {
		if !xmltree.IsElement(n) {
			continue
		}
		i, seen := index[n.Data]
		if !seen {
			i, index[n.Data] = len(all), len(all)
			all = append(all, member{name: n.Data})
		}
		all[i].elements = append(all[i].elements, n)
	}
	return all
}

func (w *writer) object(attributes []xmltree.Attr, nodes []*xmltree.Node, fields []service.Field) {
	w.out.WriteByte('{')
	for _, a := range attributes {
		w.key("@" + xmltree.AttrName(a).String())
		w.string(a.Value)
	}
	for _, m := range members(nodes, fields) {
		w.member(m)
	}
	var text strings.Builder
	for _, n := range nodes {
		if xmltree.IsText(n) {
			text.WriteString(n.Data)
		}
	}
	if xmltree.TrimSpace(text.String()) != "" {
		w.key("#text")
		w.string(text.String())
	}
	w.out.WriteByte('}')
}

func (w *writer) member(m member) {
	switch {
	case m.field != nil && m.field.Repeated, m.field == nil && len(m.elements) > 1:
		w.key(keyOf(m.name))
		w.list(m.elements, m.field)
	case len(m.elements) > 1:
		w.fail(fault.Backend("the output %s is declared once but came %d times", m.name, len(m.elements)))
	case len(m.elements) == 1:
		w.key(keyOf(m.name))
		w.element(m.elements[0], m.field)
	}
}

func (w *writer) list(elements []*xmltree.Node, field *service.Field) {
	w.out.WriteByte('[')
	for _, element := range elements {
		w.separate()
		w.element(element, field)
	}
	w.out.WriteByte(']')
}

func (w *writer) element(n *xmltree.Node, field *service.Field) {
	if w.err != nil {
		return
	}
	attributes := slices.DeleteFunc(slices.Clone(n.Attr), isMarkup)
	hasChildren := xmltree.FirstElement(n) != nil
	switch {
	case xmltree.IsNil(n) && (field != nil || len(attributes) == 0):
		w.out.WriteString("null")
	case field != nil && len(field.Fields) == 1 && field.Fields[0].Inline:
		w.list(slices.Collect(xmltree.Elements(n)), &field.Fields[0])
	case field != nil && len(field.Fields) > 0:
		w.object(attributes, slices.Collect(xmltree.Children(n)), field.Fields)
	case field != nil && field.Type != service.Document:
		if hasChildren {
			w.fail(fault.Backend("the output %s is declared %s but holds elements", field.Name, field.Type))
		}
		w.scalar(xmltree.Text(n), field)
	case hasChildren || len(attributes) > 0:
		w.object(attributes, slices.Collect(xmltree.Children(n)), nil)
	default:
		w.string(xmltree.Text(n))
	}
}

// isMarkup reports whether an attribute is about the XML and not the data.
func isMarkup(a xmltree.Attr) bool {
	_, declares := xmltree.Declares(a)
	return declares || a.NamespaceURI == xmltree.NamespaceXSI ||
		strings.HasPrefix(a.NamespaceURI, "http://schemas.xmlsoap.org/soap/") ||
		strings.HasPrefix(a.NamespaceURI, "http://www.w3.org/2003/05/soap-")
}

func (w *writer) scalar(text string, field *service.Field) {
	normal, fits := xsd.Normal(field.Type, text)
	switch {
	case !fits && xmltree.TrimSpace(text) == "":
		w.out.WriteString("null")
	case !fits:
		w.fail(fault.Backend("the output %s is declared %s but holds %.40q", field.Name, field.Type, text))
	case isLiteral(field.Type) && !xsd.IsNotFinite(normal):
		w.out.WriteString(normal)
	default:
		w.string(normal)
	}
}

func isLiteral(t service.Type) bool {
	return t == service.Int || t == service.Long || t == service.Decimal || t == service.Double || t == service.Boolean
}

func (w *writer) separate() {
	if last := w.out.Bytes()[w.out.Len()-1]; last != '{' && last != '[' {
		w.out.WriteByte(',')
	}
}

func (w *writer) key(key string) {
	w.separate()
	w.string(key)
	w.out.WriteByte(':')
}

func (w *writer) string(s string) {
	w.fail(w.strings.Encode(s))
	w.out.Truncate(w.out.Len() - 1) // Encode ends with a newline
	if size := w.out.Cap(); size > w.charged {
		w.fail(w.meter.Spend(size - w.charged))
		w.charged = size
	}
}

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}
