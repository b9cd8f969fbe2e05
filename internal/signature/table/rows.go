package table

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Result is a reply as rows. It shares no memory with the reply.
type Result struct {
	// Further are the columns that follow the Outputs of an open table.
	Further []Column
	Rows    []Row
	// Size is the bytes that the rows take.
	Size int
}

// The bytes of a Value and of a Row themselves.
const (
	valueSize = 32
	rowSize   = 24
)

// reader makes the Result of one reply. It keeps its first error, so that its methods need return none.
type reader struct {
	Result
	meter xmltree.Meter
	// items are the elements of each list that gives rows.
	items   map[*part][]*xmltree.Node
	runtime types.Runtime
	err     error
}

// Read returns the rows of a reply. One that contradicts the signature is a fault.
func (t *Table) Read(contents service.Contents, meter xmltree.Meter) (Result, error) {
	nodes, err := xmltree.Fragment(contents).Nodes(meter)
	r := &reader{meter: meter, items: map[*part][]*xmltree.Node{}, err: err}

	// One walk finds the lists' items, and the values around them, which every row repeats.
	shared := make(Row, len(t.Outputs))
	r.readChildren(t.outputs, slices.Values(nodes), shared)
	if subtype := types.NotedSubtype(xmltree.Fragment(contents), t.outputs.field.Subtypes); subtype != nil {
		r.readChildren(t.outputs.extension, slices.Values(nodes), shared)
		r.endExtension(t.outputs.extension, subtype, shared)
	}
	if t.Open {
		r.readOpenRows(t, shared)
	} else {
		r.readRows(t.lists, shared)
	}
	return r.Result, r.err
}

// readRows lays the lists side by side. With no list there is one row.
func (r *reader) readRows(lists []*part, shared Row) {
	count := 0
	if len(lists) == 0 {
		count = 1
	}
	for _, list := range lists {
		count = max(count, len(r.items[list]))
	}
	for i := 0; i < count && r.err == nil; i++ {
		row := r.newRow(shared)
		for _, list := range lists {
			if items := r.items[list]; i < len(items) {
				r.readElement(list, items[i], row)
			}
		}
	}
}

// fail keeps err if it is the first. It may be nil.
func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// charge counts bytes towards the result's Size, and against the request's memory.
func (r *reader) charge(bytes int) {
	r.Size += bytes
	r.fail(r.meter.Spend(bytes))
}

// newRow adds a copy of the shared values to the result, for the caller to fill in.
func (r *reader) newRow(shared Row) Row {
	r.charge(rowSize + valueSize*len(shared))
	row := slices.Clone(shared)
	r.Rows = append(r.Rows, row)
	return row
}

// readChildren reads the elements of a part's own parts into the row, and ignores any others.
func (r *reader) readChildren(parent *part, nodes iter.Seq[*xmltree.Node], row Row) {
	found := map[*part][]*xmltree.Node{}
	for n := range nodes {
		p := parent.byName[n.Data]
		if len(parent.parts) == 1 && parent.parts[0].field.Inline { // whose elements may have any name
			p = parent.parts[0]
		}
		if p != nil && xmltree.IsElement(n) {
			found[p] = append(found[p], n)
		}
	}
	for _, p := range parent.parts {
		elements := found[p]
		switch {
		case p.isRows:
			r.items[p] = elements
		case p.field.Repeated, len(elements) > 1 && p.field.Type == service.Any:
			row[p.column] = r.jsonValue(p, elements)
		case len(elements) > 1:
			r.fail(fault.Backend("the output %s is declared once but came %d times", p.field.Name, len(elements)))
		case len(elements) == 1:
			r.readElement(p, elements[0], row)
		}
	}
}

// readElement reads one element into the columns of its part.
func (r *reader) readElement(p *part, n *xmltree.Node, row Row) {
	if p.extension != nil {
		r.readExtension(p, n, row)
	}
	hasChildren := xmltree.FirstElement(n) != nil
	t := p.field.Type
	text := func() string { return cmp.Or(xmltree.Text(n), p.field.Default) }
	switch {
	case xmltree.IsNil(n):
		r.readAttributes(p, n, row) // its other columns stay NULL
	case p.parts != nil:
		r.readChildren(p, xmltree.Children(n), row)
		r.readAttributes(p, n, row)
		if own := p.byName["#text"]; own != nil {
			row[own.column] = r.simpleValue(own, own.field.Type, text())
		}
	case p.holdsJSON(), hasChildren && (t == service.Any || t == service.Document):
		row[p.column] = r.jsonValue(p, []*xmltree.Node{n})
	case hasChildren:
		r.fail(fault.Backend("the output %s is declared %s but holds elements", p.field.Name, t))
	case t == service.Any:
		row[p.column] = r.anyValue(p, n, text())
	default:
		row[p.column] = r.simpleValue(p, t, text())
	}
}

// anyValue reads an element that has no children, by the type that it gives itself.
func (r *reader) anyValue(p *part, n *xmltree.Node, text string) Value {
	_, isArray := types.ItemType(n)
	subtype := r.runtime.Subtype(n, p.field.Subtypes)
	switch {
	case isArray, subtype != nil && subtype.Type == service.Document:
		return r.jsonValue(p, []*xmltree.Node{n})
	case subtype != nil:
		return r.simpleValue(p, subtype.Type, text)
	}
	return r.simpleValue(p, r.runtime.Builtin(n), text)
}

// fillDefaults gives the attributes among a record's fields the values that they have if they are absent.
func (r *reader) fillDefaults(record *part, fields []service.Field, row Row) {
	for i := range fields {
		field := &fields[i]
		if field.Default == "" || !strings.HasPrefix(field.Name, "@") {
			continue
		}
		if attribute := record.byName[field.Name]; attribute != nil {
			row[attribute.column] = r.simpleValue(attribute, field.Type, field.Default)
		}
	}
}

func (r *reader) readAttributes(p *part, n *xmltree.Node, row Row) {
	r.fillDefaults(p, p.field.Fields, row)
	for _, a := range n.Attr {
		attribute := p.byName["@"+a.Name.Local]
		// An xsi:type must not be taken for a declared attribute that is called type.
		if attribute == nil || a.NamespaceURI == xmltree.NamespaceXSI || types.IsDataSetMarkup(a) {
			continue
		}
		row[attribute.column] = r.simpleValue(attribute, attribute.field.Type, a.Value)
	}
}

// simpleValue returns a text as a value of a type. A blank that does not fit the type is NULL.
func (r *reader) simpleValue(p *part, t service.Type, text string) Value {
	if t == service.Document || t == service.Any || t == "" {
		t = service.String
	}
	normal, fits := types.Lenient(t, text)
	if !fits {
		if !types.IsBlank(text) {
			r.fail(fault.Backend("the output %s is declared %s but holds %.40q", p.field.Name, t, text))
		}
		return Value{}
	}
	r.charge(len(normal))
	return Value{Type: t, Text: strings.Clone(normal)}
}

// jsonValue returns a list or a record that is not split into columns, as JSON text.
func (r *reader) jsonValue(p *part, elements []*xmltree.Node) Value {
	field := *p.field
	if p.isRows {
		field.Repeated = false // a row has one item of the list
	}
	text, err := jsonxml.MarshalField(elements, &field, r.meter)
	r.fail(err)
	r.charge(len(text))
	return Value{Type: service.String, Text: string(text)}
}
