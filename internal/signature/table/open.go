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

// openRows reads rows whose columns only the reply knows.
func (r *reader) openRows(t *Table, shared Row) {
	list := t.lists[0]
	fields, items, severalTables := describe(list.field, r.items[list])
	if len(fields) > 2*maxColumns {
		r.fail(fault.Backend("the reply has more than %d columns", 2*maxColumns))
		return
	}
	item, s := &part{field: &service.Field{Fields: fields}}, splitter{leaves: make([]*part, len(shared))}
	s.divide(item, nil, 0)
	taken := Names{}
	for _, c := range slices.Concat(t.Inputs, t.Outputs) {
		taken.Claim(c.Name)
	}
	r.Further = columnsOf(s.leaves[len(shared):], taken, t.Inputs)
	shared = append(shared, make(Row, len(fields))...)
	for _, n := range items {
		row := r.newRow(shared)
		if r.err != nil {
			return
		}
		if own := item.byName[list.field.Name]; own != nil && xmltree.FirstElement(n) == nil {
			r.element(own, n, row)
		} else if len(fields) > 0 {
			r.element(item, n, row)
		}
		if severalTables {
			row[item.byName[tableColumn].column] = r.simple(item, service.String, n.Data)
		}
	}
	r.narrow(len(t.Outputs))
}

// narrow calls an untyped column a string if it holds nothing else. SQL would
// otherwise never find its '1' equal to 1.
func (r *reader) narrow(first int) {
	for i := range r.Further {
		isTyped := func(row Row) bool { return !row[first+i].IsNull() && row[first+i].Type != service.String }
		if r.Further[i].Type == service.Any && !slices.ContainsFunc(r.Rows, isTyped) {
			r.Further[i].Type = service.String
		}
	}
}

// describe returns the columns of a DataSet or of a list of untyped items, and the rows.
func describe(list *service.Field, elements []*xmltree.Node) (fields []service.Field, items []*xmltree.Node, severalTables bool) {
	index := map[string]int{}
	add := func(field service.Field) {
		if i, known := index[field.Name]; !known {
			index[field.Name], fields = len(fields), append(fields, field)
		} else if fields[i].Type != field.Type {
			fields[i].Type = service.String
		}
	}
	for _, n := range elements {
		if list.Type == service.DataSet {
			tables, rows := types.ReadDataSet(n)
			if len(tables) > 1 {
				severalTables = true
				add(service.Field{Name: tableColumn, Type: service.String})
			}
			for _, table := range tables {
				for _, field := range table.Fields {
					add(field)
				}
			}
			items = append(items, rows...)
			continue
		}
		if items = append(items, n); xmltree.FirstElement(n) == nil {
			add(service.Field{Name: list.Name, Type: service.Any})
		}
		for cell := range xmltree.Elements(n) {
			add(service.Field{Name: cell.Data, Type: service.Any})
		}
	}
	return fields, items, severalTables
}
