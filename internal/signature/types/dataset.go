package types

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const (
	namespaceDiffgram = "urn:schemas-microsoft-com:xml-diffgram-v1"
	namespaceMSData   = "urn:schemas-microsoft-com:xml-msdata"
)

// IsDataSetMarkup reports whether an attribute is .NET's bookkeeping on a row.
func IsDataSetMarkup(a xmltree.Attr) bool {
	return a.NamespaceURI == namespaceDiffgram || a.NamespaceURI == namespaceMSData
}

// ReadDataSet returns the tables of a .NET DataSet, as lists of records, and the
// current rows of them all. What its schema leaves out is taken from the rows.
func ReadDataSet(dataSet *xmltree.Node) (tables []service.Field, rows []*xmltree.Node) {
	if set := xmltree.Child(xmltree.Child(dataSet, "schema"), "element"); set != nil {
		tables = declared(set)
	}
	for i := range tables {
		tables[i].Repeated = true
	}
	rows = currentRows(dataSet)
	return addUndeclared(tables, rows), rows
}

// currentRows returns the rows in a diffgram's first child. Its children in its own
// namespace hold errors and the rows as they were before a change.
func currentRows(dataSet *xmltree.Node) []*xmltree.Node {
	diffgram := xmltree.Child(dataSet, "diffgram")
	if diffgram == nil {
		return nil
	}
	current := xmltree.FirstElement(diffgram)
	if current == nil || current.NamespaceURI == namespaceDiffgram {
		return nil
	}
	return slices.Collect(xmltree.Elements(current))
}

// addUndeclared adds the tables and columns that only the rows show.
func addUndeclared(tables []service.Field, rows []*xmltree.Node) []service.Field {
	type columnName struct{ table, column string }
	known := map[columnName]bool{}
	index := map[string]int{}
	for i, table := range tables {
		index[table.Name] = i
		for _, column := range table.Fields {
			known[columnName{table: table.Name, column: column.Name}] = true
		}
	}

	for _, row := range rows {
		i, found := index[row.Data]
		if !found {
			i = len(tables)
			index[row.Data] = i
			tables = append(tables, service.Field{Name: row.Data, Type: service.Document, Repeated: true})
		}
		for cell := range xmltree.Elements(row) {
			name := columnName{table: row.Data, column: cell.Data}
			if !known[name] {
				known[name] = true
				tables[i].Fields = append(tables[i].Fields, service.Field{Name: cell.Data, Type: service.Any})
			}
		}
	}
	return tables
}

// declared returns the nearest elements and attributes that are declared under n.
func declared(n *xmltree.Node) (fields []service.Field) {
	for child := range xmltree.Elements(n) {
		name, named := xmltree.Attribute(child, "", "name")
		switch {
		case named && child.Data == "attribute":
			fields = append(fields, service.Field{Name: "@" + name, Type: declaredType(child)})
		case named && child.Data == "element":
			maxOccurs, _ := xmltree.Attribute(child, "", "maxOccurs")
			fields = append(fields, service.Field{
				Name:     name,
				Type:     declaredType(child),
				Repeated: maxOccurs == "unbounded",
				Fields:   declared(child),
			})
		default:
			fields = append(fields, declared(child)...)
		}
	}
	return fields
}

// declaredType returns the type that a declaration names, or the one that it restricts.
func declaredType(declaration *xmltree.Node) service.Type {
	name, _ := xmltree.Attribute(declaration, "", "type")
	if restriction := xmltree.Child(xmltree.Child(declaration, "simpleType"), "restriction"); restriction != nil {
		name, _ = xmltree.Attribute(restriction, "", "base")
	}
	if name == "" || LocalPart(name) == "anyType" {
		return service.Any
	}
	return typeNamed(name)
}
