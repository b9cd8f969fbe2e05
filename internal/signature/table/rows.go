package table

import (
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

const valueSize, rowSize = 32, 24

type reader struct {
	Result
	meter xmltree.Meter
	items map[*part][]*xmltree.Node
	err   error
}

// Read returns the rows of a reply. One that contradicts the signature is a fault.
func (t *Table) Read(contents service.Contents, meter xmltree.Meter) (Result, error) {
	nodes, err := xmltree.Fragment(contents).Nodes(meter)
	r := &reader{meter: meter, items: map[*part][]*xmltree.Node{}, err: err}
	shared := make(Row, len(t.Outputs))
	r.children(t.outputs, slices.Values(nodes), shared)
	if t.Open {
		r.openRows(t, shared)
		return r.Result, r.err
	}
	count := 0
	if len(t.lists) == 0 {
		count = 1
	}
	for _, list := range t.lists {
		count = max(count, len(r.items[list]))
	}
	for i := 0; i < count && r.err == nil; i++ {
		row := r.newRow(shared)
		for _, list := range t.lists {
			if items := r.items[list]; i < len(items) {
				r.element(list, items[i], row)
			}
		}
	}
	return r.Result, r.err
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) charge(bytes int) {
	r.Size += bytes
	r.fail(r.meter.Spend(bytes))
}

func (r *reader) newRow(shared Row) Row {
	r.charge(rowSize + valueSize*len(shared))
	r.Rows = append(r.Rows, slices.Clone(shared))
	return r.Rows[len(r.Rows)-1]
}

func (r *reader) children(parent *part, nodes func(func(*xmltree.Node) bool), row Row) {
	found := map[*part][]*xmltree.Node{}
	for n := range nodes {
		p := parent.byName[n.Data]
		if len(parent.parts) == 1 && parent.parts[0].field.Inline {
			p = parent.parts[0]
		}
		if p != nil && xmltree.IsElement(n) {
			found[p] = append(found[p], n)
		}
	}
	for _, p := range parent.parts {
		switch elements := found[p]; {
		case p.isRows:
			r.items[p] = elements
		case p.field.Repeated:
			row[p.column] = r.json(p, elements)
		case len(elements) > 1:
			r.fail(fault.Backend("the output %s is declared once but came %d times", p.field.Name, len(elements)))
		case len(elements) == 1:
			r.element(p, elements[0], row)
		}
	}
}

func (r *reader) element(p *part, n *xmltree.Node, row Row) {
	hasChildren := xmltree.FirstElement(n) != nil
	switch t := p.field.Type; {
	case xmltree.IsNil(n):
	case p.parts != nil:
		r.children(p, xmltree.Children(n), row)
		for _, a := range n.Attr {
			if attribute := p.byName["@"+a.Name.Local]; attribute != nil && a.NamespaceURI != xmltree.NamespaceXSI && !types.IsDataSetMarkup(a) {
				row[attribute.column] = r.simple(attribute, attribute.field.Type, a.Value)
			}
		}
		if text := p.byName["#text"]; text != nil {
			row[text.column] = r.simple(text, text.field.Type, xmltree.Text(n))
		}
	case p.holdsJSON(), hasChildren && (t == service.Any || t == service.Document):
		row[p.column] = r.json(p, []*xmltree.Node{n})
	case hasChildren:
		r.fail(fault.Backend("the output %s is declared %s but holds elements", p.field.Name, t))
	case t == service.Any:
		row[p.column] = r.simple(p, types.TypeOf(n), xmltree.Text(n))
	default:
		row[p.column] = r.simple(p, t, xmltree.Text(n))
	}
}

func (r *reader) simple(p *part, t service.Type, text string) Value {
	if t == service.Document || t == service.Any || t == "" {
		t = service.String
	}
	normal, fits := types.Normal(t, text)
	if !fits {
		if xmltree.TrimSpace(text) != "" {
			r.fail(fault.Backend("the output %s is declared %s but holds %.40q", p.field.Name, t, text))
		}
		return Value{}
	}
	r.charge(len(normal))
	return Value{t, strings.Clone(normal)}
}

func (r *reader) json(p *part, elements []*xmltree.Node) Value {
	field := *p.field
	field.Repeated = field.Repeated && !p.isRows
	text, err := jsonxml.MarshalField(elements, &field, r.meter)
	r.fail(err)
	r.charge(len(text))
	return Value{service.String, string(text)}
}
