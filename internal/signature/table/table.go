// Package table sees a service as a table: its inputs and outputs are columns,
// and a reply is rows. SQL views and CSV replies share this one reading.
package table

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// Value is a cell, with its text in normal form. The zero Value is NULL.
type Value struct {
	Type service.Type
	Text string
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.Type == "" }

// Row has a value for each column.
type Row []Value

// Column is a simple field. Optional, for an input, takes its ancestors into account.
type Column = service.Field

// Table is the columns of a service. It never changes once made.
type Table struct {
	Inputs, Outputs []Column
	// Open means that each reply brings further columns, as a .NET DataSet does.
	Open bool

	inputs, outputs *part
	lists           []*part // whose items are the rows
}

// part is a field that is either one column or split into further parts.
type part struct {
	field  *service.Field
	parent *part
	parts  []*part
	byName map[string]*part
	column int // unless it has parts
	isRows bool
}

const (
	maxDepth = 6
	// maxColumns is where deeper records stop being split. SQLite takes 2,000.
	maxColumns = 500
)

// Of returns the table of a service.
func Of(signature service.Signature) *Table {
	t, taken := &Table{}, Names{}
	var leaves []*part
	t.inputs, leaves, _ = split(signature.Inputs, nil)
	t.Inputs = columnsOf(leaves, taken, nil)
	t.outputs, leaves, t.lists = split(signature.Outputs, rowPaths(signature.Name, signature.Outputs))
	t.Outputs = columnsOf(leaves, taken, t.Inputs)
	t.Open = len(t.lists) == 1 && isOpen(t.lists[0].field)
	return t
}

// OfReplies is Of without the inputs, so that no output is renamed for their sake.
func OfReplies(signature service.Signature) *Table {
	signature.Inputs = nil
	return Of(signature)
}

// split makes the tree of parts, as deep as the number of columns allows.
func split(fields []service.Field, rows []path) (root *part, leaves, lists []*part) {
	for depth := maxDepth; ; depth-- {
		s := splitter{rows: rows}
		root = &part{field: &service.Field{Fields: fields}}
		if s.divide(root, nil, depth); len(s.leaves) <= maxColumns || depth == 0 {
			return root, s.leaves, s.lists
		}
	}
}

type splitter struct {
	rows          []path
	leaves, lists []*part
}

func (s *splitter) divide(parent *part, at path, depth int) {
	parent.byName = map[string]*part{}
	for i := range parent.field.Fields {
		field := &parent.field.Fields[i]
		p, here := &part{field: field, parent: parent, column: len(s.leaves)}, at.with(field)
		parent.parts, parent.byName[field.Name] = append(parent.parts, p), p
		leadsToRows := slices.ContainsFunc(s.rows, here.leadsTo)
		if p.isRows = slices.ContainsFunc(s.rows, here.equal); p.isRows {
			s.lists = append(s.lists, p)
		}
		switch {
		case p.isRows && isOpen(field):
		case leadsToRows && (!p.isRows || isRecord(field)):
			s.divide(p, here, depth)
		case isRecord(field) && !field.Repeated && depth > 0 && len(s.leaves) <= maxColumns && !at.recursAt(field):
			s.divide(p, here, depth-1)
		default:
			s.leaves = append(s.leaves, p)
		}
	}
}

// isRecord is false for the mere wrapper of a list.
func isRecord(field *service.Field) bool {
	return len(field.Fields) > 1 || len(field.Fields) == 1 && !field.Fields[0].Repeated
}

func isOpen(field *service.Field) bool {
	return len(field.Fields) == 0 && (field.Type == service.DataSet || field.Type == service.Any && field.Repeated)
}

// holdsJSON reports whether a column's value is JSON text.
func (p *part) holdsJSON() bool {
	return len(p.field.Fields) > 0 || p.field.Repeated && !p.isRows || p.field.Type == service.DataSet
}

// name joins the part's own name with those of some ancestors.
func (p *part) name(ancestors int) string {
	if p.field.Name == "#text" {
		return p.parent.name(ancestors)
	}
	name := jsonxml.KeyOf(strings.TrimPrefix(p.field.Name, "@"))
	if ancestors > 0 && p.parent.parent != nil {
		return p.parent.name(ancestors-1) + "_" + name
	}
	return name
}

func columnsOf(leaves []*part, taken Names, inputs []Column) []Column {
	columns := make([]Column, len(leaves))
	for ancestors := range 2*maxDepth + 2 {
		uses := map[string]int{}
		for _, c := range columns {
			uses[strings.ToLower(c.Name)]++
		}
		for i, c := range columns {
			if c.Name == "" || uses[strings.ToLower(c.Name)] > 1 {
				columns[i].Name = leaves[i].name(ancestors)
			}
		}
	}
	for i, p := range leaves {
		c := &columns[i]
		if Index(inputs, c.Name) >= 0 {
			c.Name += "_out"
		}
		c.Name, c.Type, c.Default, c.Options = taken.Claim(c.Name), p.field.Type, p.field.Default, p.field.Options
		if p.holdsJSON() || c.Type == service.Document || c.Type == "" {
			c.Type = service.String
		}
		for ; p != nil; p = p.parent {
			c.Optional, c.Secret = c.Optional || p.field.Optional, c.Secret || p.field.Secret
		}
	}
	return columns
}

// Index finds a column by its name in any letter case, or returns -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Names are the column names in use, in lower case.
type Names map[string]bool

// Claim returns name, with a number after it if it is in use.
func (n Names) Claim(name string) string {
	free := name
	for i := 2; n[strings.ToLower(free)]; i++ {
		free = name + "_" + strconv.Itoa(i)
	}
	n[strings.ToLower(free)] = true
	return free
}
