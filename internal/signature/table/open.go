package table

import (
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// tableColumn tells apart the rows of a DataSet that has several tables.
const tableColumn = "DataTable"

// readOpenRows reads rows whose columns only the reply knows. Each starts with the shared values.
func (r *reader) readOpenRows(t *Table, shared Row) {
	list := t.lists[0]
	found := discover(list.field, r.items[list])
	if len(found.fields) > 2*maxColumns {
		r.fail(fault.Backend("the reply has more than %d columns", 2*maxColumns))
		return
	}
	item := r.addFurther(t, found.fields)
	shared = append(shared, make(Row, len(found.fields))...)

	for _, n := range found.items {
		row := r.newRow(shared)
		if r.err != nil {
			return
		}
		// An item with no elements is one value, in a column named after the list.
		own := item.byName[list.field.Name]
		if own != nil && xmltree.FirstElement(n) == nil {
			r.readElement(own, n, row)
		} else if len(found.fields) > 0 {
			r.readElement(item, n, row)
		}
		if found.severalTables {
			row[item.byName[tableColumn].column] = r.simpleValue(item, service.String, n.Data)
		}
	}
	r.narrowTypes(len(t.Outputs))
}

// addFurther makes a column of each field, and returns the part that reads an item into them.
func (r *reader) addFurther(t *Table, fields []service.Field) *part {
	item := newRoot(fields)
	// The empty leaves hold the places of the outputs, so that the numbers go on from theirs.
	s := splitter{leaves: make([]*part, len(t.Outputs))}
	s.divide(item, nil, 0)

	taken := Names{}
	for _, c := range slices.Concat(t.Inputs, t.Outputs) {
		taken.Claim(c.Name)
	}
	r.Further = columnsOf(s.leaves[len(t.Outputs):], 0, taken, t.Inputs)
	return item
}

// narrowTypes calls an untyped further column a string if it holds nothing else. SQL would
// otherwise never find its '1' equal to 1. First is where those columns start in a row.
func (r *reader) narrowTypes(first int) {
	for i := range r.Further {
		isTyped := func(row Row) bool {
			v := row[first+i]
			return !v.IsNull() && v.Type != service.String
		}
		if r.Further[i].Type == service.Any && !slices.ContainsFunc(r.Rows, isTyped) {
			r.Further[i].Type = service.String
		}
	}
}

// openList is what one reply has in a DataSet, or in a list of untyped items.
type openList struct {
	fields []service.Field
	index  map[string]int // of fields, by name
	// items are the elements that become rows.
	items         []*xmltree.Node
	severalTables bool
}

// discover finds the columns and the rows in the elements of a list.
func discover(list *service.Field, elements []*xmltree.Node) *openList {
	found := &openList{index: map[string]int{}}
	for _, n := range elements {
		if list.Type == service.DataSet {
			found.addDataSet(n)
		} else {
			found.addItem(list.Name, n)
		}
	}
	return found
}

// addDataSet takes the columns of all a DataSet's tables, and all their rows.
func (l *openList) addDataSet(n *xmltree.Node) {
	tables, rows := types.ReadDataSet(n)
	if len(tables) > 1 {
		l.severalTables = true
		l.addField(service.Field{Name: tableColumn, Type: service.String})
	}
	for _, table := range tables {
		for _, field := range table.Fields {
			l.addField(field)
		}
	}
	l.items = append(l.items, rows...)
}

// addItem takes an untyped item as a row, and each of its children as a column.
func (l *openList) addItem(listName string, n *xmltree.Node) {
	l.items = append(l.items, n)
	if xmltree.FirstElement(n) == nil {
		l.addField(service.Field{Name: listName, Type: service.Any})
	}
	for cell := range xmltree.Elements(n) {
		l.addField(service.Field{Name: cell.Data, Type: service.Any})
	}
}

// addField makes one column of all the fields with a name. It is a string if their types differ.
func (l *openList) addField(field service.Field) {
	i, known := l.index[field.Name]
	if !known {
		l.index[field.Name] = len(l.fields)
		l.fields = append(l.fields, field)
		return
	}
	if l.fields[i].Type != field.Type {
		l.fields[i].Type = service.String
	}
}
