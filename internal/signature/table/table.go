// Package table sees a service as a table: its inputs and outputs are columns,
// and a reply is rows. SQL views and CSV replies share this one reading.
//
// [Of] does the work once for a signature. It picks the list whose items are the rows (lists.go),
// splits nested records into a tree of parts whose leaves are the columns (parts.go), and names
// those. [Table.Read] then walks a reply along that tree, and [Table.Request] puts a request
// together from a row of inputs. An open table, such as a .NET DataSet, has further columns
// that only a reply tells (open.go). Start reading at [Of].
package table

import (
	"slices"
	"strconv"
	"strings"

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

	// inputs and outputs are the roots of the two trees of parts.
	inputs, outputs *part
	lists           []*part // whose items are the rows
}

// IsView reports whether SQL can read a service.
func IsView(signature service.Signature) bool { return signature.Safe && len(signature.Outputs) > 0 }

// Of returns the table of a service.
func Of(signature service.Signature) *Table {
	in := split(signature.Inputs, nil)
	out := split(signature.Outputs, rowPaths(signature.Name, signature.Outputs))
	declared := len(out.leaves)
	out.root.field.Subtypes = signature.Subtypes
	out.extend(out.root)
	t := &Table{inputs: in.root, outputs: out.root, lists: out.lists}

	taken := Names{}
	t.Inputs = columnsOf(in.leaves, 0, taken, nil)
	// Two steps, so that a field of a subtype renames none of its base.
	t.Outputs = columnsOf(out.leaves[:declared], 0, taken, t.Inputs)
	t.Outputs = append(t.Outputs, columnsOf(out.leaves, declared, taken, t.Inputs)...)
	t.Open = len(t.lists) == 1 && isOpen(t.lists[0].field)
	return t
}

// OfReplies is Of without the inputs, so that no output is renamed for their sake.
func OfReplies(signature service.Signature) *Table {
	signature.Inputs = nil
	return Of(signature)
}

// columnsOf returns a column for each leaf from the first on, with a name that is not taken yet. One that is
// named like an input gets _out.
func columnsOf(leaves []*part, first int, taken Names, inputs []Column) []Column {
	columns := make([]Column, 0, len(leaves)-first)
	for i, name := range namesOf(leaves)[first:] {
		if Index(inputs, name) >= 0 {
			name += "_out"
		}
		columns = append(columns, leaves[first+i].asColumn(taken.Claim(name)))
	}
	return columns
}

// namesOf gives each leaf its own name. While names clash, each takes in one more ancestor's.
func namesOf(leaves []*part) []string {
	names := make([]string, len(leaves))
	// The rows may lie maxDepth deep, and their records be split as deep again.
	for ancestors := range 2*maxDepth + 2 {
		uses := map[string]int{}
		for _, name := range names {
			uses[strings.ToLower(name)]++
		}
		for i, name := range names {
			if name == "" || uses[strings.ToLower(name)] > 1 {
				names[i] = leaves[i].name(ancestors)
			}
		}
	}
	return names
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
