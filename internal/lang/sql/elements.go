package sql

import (
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const rowName = "row"

// elements is the sink that makes a reply's contents: a row element for each row, with a
// child for each column.
type elements struct {
	*xmltree.Builder
	// declared is the columns in the signature, if it has any.
	declared []service.Field
	names    []xmltree.Name
}

func (e *elements) Begin(columns []table.Column) error {
	for _, column := range columns {
		e.names = append(e.names, xmltree.Name{Local: jsonxml.ElementName(column.Name)})
	}
	return nil
}

func (e *elements) Add(row table.Row) error {
	e.Start(xmltree.Name{Local: rowName})
	for i, v := range row {
		e.addCell(i, v)
	}
	e.End()
	return e.Err()
}

// addCell writes one column's element. A NULL is an element too, with xsi:nil.
func (e *elements) addCell(column int, v table.Value) {
	e.Start(e.names[column])
	isUntyped := e.declared == nil || e.declared[column].Type == service.Any
	switch {
	case v.IsNull():
		e.Nil()
	case isUntyped && v.Type != service.String:
		// A value says its own type where the signature does not.
		e.Declare("xsd", xmltree.NamespaceXSD)
		e.Attr(xmltree.Name{Prefix: "xsi", Local: "type", Namespace: xmltree.NamespaceXSI}, "xsd:"+string(v.Type))
	}
	e.Text(v.Text)
	e.End()
}

func (e *elements) Flush() error { return nil }
