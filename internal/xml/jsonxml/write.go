package jsonxml

import (
	"bytes"
	"cmp"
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

// Marshal writes contents as JSON, which in the plain style is an object. The fields decide what
// is a list, a number or a boolean, so that the shape does not depend on the data. Contents
// that contradict them are a fault.
func (s Style) Marshal(contents xmltree.Fragment, fields []service.Field, meter xmltree.Meter) ([]byte, error) {
	return s.marshal(contents, "", fields, meter)
}

// MarshalReply is Marshal for contents that have the signature's header blocks after them, and may be of a subtype.
func (s Style) MarshalReply(contents xmltree.Fragment, signature service.Signature, meter xmltree.Meter) ([]byte, error) {
	text, err := s.marshalReply(contents, signature, meter)
	if err == nil || len(signature.HeaderBlocks) == 0 {
		return text, err
	}
	// A block that does not fit its type is not worth the whole reply.
	signature.HeaderBlocks = slices.Clone(signature.HeaderBlocks)
	for i, block := range signature.HeaderBlocks {
		signature.HeaderBlocks[i] = service.Field{Name: block.Name, Type: service.Document}
	}
	return s.marshalReply(contents, signature, meter)
}

func (s Style) marshalReply(contents xmltree.Fragment, signature service.Signature, meter xmltree.Meter) ([]byte, error) {
	if subtype := types.NotedSubtype(contents, signature.Subtypes); subtype != nil {
		return s.marshal(contents, subtype.Name, slices.Concat(subtype.Fields, signature.HeaderBlocks), meter)
	}
	return s.marshal(contents, "", s.ReplyFields(signature), meter)
}

func (s Style) marshal(contents xmltree.Fragment, subtype string, fields []service.Field, meter xmltree.Meter) ([]byte, error) {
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
	c := content{nodes: nodes, notes: contents.Notes(), subtype: subtype}
	switch {
	case subtype != "":
		w.object(c, fields)
	case s.Keep && len(fields) == 0 && w.writeKept(c.notes, nodes):
	default:
		w.record(c, fields)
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
	charged int // how much of out's capacity the meter has been told of
	// open is the field of type Any that is being written, or nil. Inside it, each value gives its own type.
	open    *service.Field
	runtime types.Runtime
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
	// subtype is the name of one that the element has named, and fallback is its text if it has none.
	subtype, fallback string
	isNil             bool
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
	w.attributes(c, fields)
	if c.isNil {
		w.key(types.NilKey)
		w.out.WriteString("true}")
		return
	}
	all := members(c.nodes, fields)
	for _, m := range all {
		w.member(m)
	}
	if w.Keep {
		w.emptyLists(c.notes, all)
	}
	var joined strings.Builder
	for _, n := range c.nodes {
		if xmltree.IsText(n) {
			joined.WriteString(n.Data)
		}
	}
	if text := cmp.Or(joined.String(), c.fallback); xmltree.TrimSpace(text) != "" {
		w.key("#text")
		w.text(text, FieldNamed(fields, "#text"))
	}
	w.out.WriteByte('}')
}

// attributes also writes the defaults of those that are absent.
func (w *writer) attributes(c content, fields []service.Field) {
	if c.subtype != "" {
		w.key(types.TypeKey)
		w.string(c.subtype)
	}
	for _, a := range c.attributes {
		w.key("@" + xmltree.AttrName(a).String())
		w.text(a.Value, FieldNamed(fields, "@"+a.Name.Local))
	}
	for i := range fields {
		field := &fields[i]
		name, isAttribute := strings.CutPrefix(field.Name, "@")
		isGiven := func(a xmltree.Attr) bool { return a.Name.Local == name }
		if isAttribute && field.Default != "" && !slices.ContainsFunc(c.attributes, isGiven) {
			w.key(field.Name)
			w.scalar(field.Default, field)
		}
	}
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

// writesAsList is true of a declared list even if it is empty. Undeclared elements make
// a list only if there are several, or if the style keeps the one that they came from.
func (w *writer) writesAsList(m member) bool {
	if m.field == nil {
		return len(m.elements) > 1 || w.Keep && WasInList(m.elements[0])
	}
	return m.field.Repeated || len(m.elements) == 0 && w.isList(m.field)
}

// member writes a key and its value.
func (w *writer) member(m member) {
	switch {
	case w.writesAsList(m):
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
