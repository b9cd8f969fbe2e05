package jsonxml

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Style is how JSON departs from the plain mapping. The zero value does not.
type Style struct {
	// Unwrap writes a record whose declared content is one list or one record as that value.
	Unwrap bool
	// Keep writes undeclared values that came from JSON with the types and lists that they had.
	Keep bool
}

// Marshal writes contents as a JSON object. The fields decide what is a list, a
// number or a boolean, so that the shape does not depend on the data. Contents
// that contradict them are a fault.
func Marshal(contents xmltree.Fragment, fields []service.Field, meter xmltree.Meter) ([]byte, error) {
	return Style{}.Marshal(contents, fields, meter)
}

// Marshal is the function of that name in this style, in which the value need not be an object.
func (s Style) Marshal(contents xmltree.Fragment, fields []service.Field, meter xmltree.Meter) ([]byte, error) {
	if err := contents.Pin(); err != nil {
		return nil, err
	}
	defer contents.Unpin()
	nodes, err := contents.Nodes(meter)
	if err != nil {
		return nil, err
	}
	w := newWriter(meter)
	w.Style = s
	isKept := s.Keep && len(fields) == 0 && w.kept(contents.Notes(), nodes)
	if !isKept {
		w.record(content{nodes: nodes, notes: contents.Notes()}, fields)
	}
	return w.out.Bytes(), w.err
}

// MarshalField writes the elements of one field as the value that Marshal would
// give it.
func MarshalField(elements []*xmltree.Node, field *service.Field, meter xmltree.Meter) ([]byte, error) {
	w := newWriter(meter)
	if field.Repeated || len(elements) != 1 {
		w.list(elements, field)
	} else {
		w.element(elements[0], field)
	}
	return w.out.Bytes(), w.err
}

func newWriter(meter xmltree.Meter) *writer {
	w := &writer{meter: meter}
	w.strings = json.NewEncoder(&w.out)
	w.strings.SetEscapeHTML(false)
	return w
}

// writer writes elements as JSON. It keeps its first error, after which out means nothing.
type writer struct {
	Style
	out     bytes.Buffer
	strings *json.Encoder // quotes strings into out
	meter   xmltree.Meter
	charged int  // how much of out's capacity the meter has been told of
	typed   bool // inside a field of type Any, where xsi:type gives each value's type
	err     error
}

// member is the elements that share a key.
type member struct {
	name     string
	field    *service.Field // nil if it is not declared
	elements []*xmltree.Node
}

// members groups elements by local name: the declared first, then the rest in
// the order in which they appear.
func members(nodes []*xmltree.Node, fields []service.Field) []member {
	all := make([]member, len(fields))
	index := make(map[string]int, len(fields))
	for i := range fields {
		field := &fields[i]
		all[i] = member{name: field.Name, field: field}
		index[field.Name] = i
	}
	for _, n := range nodes {
		if !xmltree.IsElement(n) {
			continue
		}
		i, seen := index[n.Data]
		if !seen {
			i = len(all)
			index[n.Data] = i
			all = append(all, member{name: n.Data})
		}
		all[i].elements = append(all[i].elements, n)
	}
	return all
}

// content is what a JSON object is made from.
type content struct {
	attributes []xmltree.Attr
	nodes      []*xmltree.Node
	notes      xmltree.Notes
}

func contentOf(n *xmltree.Node, attributes []xmltree.Attr) content {
	return content{attributes: attributes, nodes: slices.Collect(xmltree.Children(n)), notes: xmltree.NotesOf(n)}
}

// record writes an object, unless the style has it unwrapped.
func (w *writer) record(c content, fields []service.Field) {
	if w.Unwrap && Wrapped(fields) != nil {
		w.unwrapped(c.nodes, Wrapped(fields))
	} else {
		w.object(c, fields)
	}
}

// object writes attributes as "@name", elements by their names, and any text as "#text".
func (w *writer) object(c content, fields []service.Field) {
	w.out.WriteByte('{')
	for _, a := range c.attributes {
		w.key("@" + xmltree.AttrName(a).String())
		w.text(a.Value, FieldNamed(fields, "@"+a.Name.Local))
	}
	all := members(c.nodes, fields)
	for _, m := range all {
		w.member(m)
	}
	if w.Keep {
		w.emptyLists(c.notes, all)
	}
	var text strings.Builder
	for _, n := range c.nodes {
		if xmltree.IsText(n) {
			text.WriteString(n.Data)
		}
	}
	if xmltree.TrimSpace(text.String()) != "" {
		w.key("#text")
		w.text(text.String(), FieldNamed(fields, "#text"))
	}
	w.out.WriteByte('}')
}

// FieldNamed returns the field of that name, or nil.
func FieldNamed(fields []service.Field, name string) *service.Field {
	for i := range fields {
		if fields[i].Name == name {
			return &fields[i]
		}
	}
	return nil
}

// text writes an attribute's value or an element's text. The field may be nil.
func (w *writer) text(text string, field *service.Field) {
	if field == nil {
		w.string(text)
	} else {
		w.scalar(text, field)
	}
}

// member writes a key and its value. A declared list is written even if it is empty,
// and undeclared elements make a list only if there are several.
func (w *writer) member(m member) {
	wasList := w.Keep && m.field == nil && xmltree.NotesOf(m.elements[0]).Has(noteInList)
	switch {
	case m.field != nil && m.field.Repeated, m.field == nil && len(m.elements) > 1, wasList, len(m.elements) == 0 && w.isList(m.field):
		w.key(KeyOf(m.name))
		w.list(m.elements, m.field)
	case len(m.elements) > 1:
		w.failRepeat(m.name, len(m.elements))
	case len(m.elements) == 1:
		w.key(KeyOf(m.name))
		w.element(m.elements[0], m.field)
	}
}

func (w *writer) failRepeat(name string, times int) {
	w.fail(fault.Backend("the output %s is declared once but came %d times", name, times))
}

func (w *writer) list(elements []*xmltree.Node, field *service.Field) {
	w.out.WriteByte('[')
	for _, element := range elements {
		w.separate()
		w.element(element, field)
	}
	w.out.WriteByte(']')
}

// element writes one element as a value. The field is nil if it is not declared.
func (w *writer) element(n *xmltree.Node, field *service.Field) {
	if w.err != nil {
		return
	}
	attributes := slices.DeleteFunc(slices.Clone(n.Attr), isMarkup)
	if field != nil && field.Type == service.Any && !w.typed {
		w.typed = true
		defer func() { w.typed = false }()
	}
	switch {
	case xmltree.IsNil(n) && w.isList(field):
		w.out.WriteString("[]")
	case xmltree.IsNil(n) && (field != nil || len(attributes) == 0):
		w.out.WriteString("null")
	case field == nil:
		w.freeForm(n, attributes)
	case len(field.Fields) == 1 && field.Fields[0].Inline:
		w.list(slices.Collect(xmltree.Elements(n)), &field.Fields[0])
	case len(field.Fields) > 0:
		w.record(contentOf(n, attributes), field.Fields)
	case field.Type == service.DataSet:
		tables, rows := types.ReadDataSet(n)
		w.object(content{nodes: rows}, tables)
	case field.Type == service.Binary && len(attributes) > 0 && xmltree.FirstElement(n) == nil:
		w.object(contentOf(n, attributes), []service.Field{{Name: "#text", Type: service.Binary}})
	case field.Type == service.Document, field.Type == service.Any:
		w.freeForm(n, attributes)
	default:
		if xmltree.FirstElement(n) != nil {
			w.fail(fault.Backend("the output %s is declared %s but holds elements", field.Name, field.Type))
		}
		w.scalar(xmltree.Text(n), field)
	}
}

// freeForm writes an element whose shape no field gives.
func (w *writer) freeForm(n *xmltree.Node, attributes []xmltree.Attr) {
	switch {
	case w.Keep && len(attributes) == 0 && w.kept(xmltree.NotesOf(n), slices.Collect(xmltree.Children(n))):
	case xmltree.FirstElement(n) != nil || len(attributes) > 0, w.Keep && xmltree.NotesOf(n).Has(noteObject):
		w.object(contentOf(n, attributes), nil)
	case w.typed:
		w.scalar(xmltree.Text(n), &service.Field{Name: n.Data, Type: types.TypeOf(n)})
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
	normal, fits := types.Normal(field.Type, text)
	switch {
	case !fits && xmltree.TrimSpace(text) == "":
		w.out.WriteString("null")
	case !fits:
		w.fail(fault.Backend("the output %s is declared %s but holds %.40q", field.Name, field.Type, text))
	case types.IsLiteral(field.Type) && !types.IsNotFinite(normal):
		w.out.WriteString(normal)
	default:
		w.string(normal)
	}
}

// separate writes a comma, unless an object or a list has only just begun.
func (w *writer) separate() {
	last := w.out.Bytes()[w.out.Len()-1]
	if last != '{' && last != '[' {
		w.out.WriteByte(',')
	}
}

func (w *writer) key(key string) {
	w.separate()
	w.string(key)
	w.out.WriteByte(':')
}

// string writes s in quotes. Every key passes through here, so it also charges the meter.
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
