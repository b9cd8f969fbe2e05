package sql

import (
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const rowName = "row"

// elements is the sink that makes contents.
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
		// A value says its own type where the signature does not.
		if e.Start(e.names[i]); v.IsNull() {
			e.Nil()
		} else if v.Type != service.String && (e.declared == nil || e.declared[i].Type == service.Any) {
			e.Declare("xsd", xmltree.NamespaceXSD)
			e.Attr(xmltree.Name{Prefix: "xsi", Local: "type", Namespace: xmltree.NamespaceXSI}, "xsd:"+string(v.Type))
		}
		e.Text(v.Text)
		e.End()
	}
	e.End()
	return e.Err()
}

func (e *elements) Flush() error { return nil }
