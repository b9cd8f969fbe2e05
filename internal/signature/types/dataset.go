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
	if diffgram := xmltree.Child(dataSet, "diffgram"); diffgram != nil {
		if current := xmltree.FirstElement(diffgram); current != nil && current.NamespaceURI != namespaceDiffgram {
			rows = slices.Collect(xmltree.Elements(current))
		}
	}
	known, index := map[[2]string]bool{}, map[string]int{}
	for i, table := range tables {
		tables[i].Repeated, index[table.Name] = true, i
		for _, column := range table.Fields {
			known[[2]string{table.Name, column.Name}] = true
		}
	}
	for _, row := range rows {
		i, found := index[row.Data]
		if !found {
			i, index[row.Data] = len(tables), len(tables)
			tables = append(tables, service.Field{Name: row.Data, Type: service.Document, Repeated: true})
		}
		for cell := range xmltree.Elements(row) {
			if key := [2]string{row.Data, cell.Data}; !known[key] {
				known[key], tables[i].Fields = true, append(tables[i].Fields, service.Field{Name: cell.Data, Type: service.Any})
			}
		}
	}
	return tables, rows
}

// declared returns the nearest elements and attributes that are declared under n.
func declared(n *xmltree.Node) (fields []service.Field) {
	for child := range xmltree.Elements(n) {
		name, named := xmltree.Attribute(child, "", "name")
		switch {
		case named && child.Data == "attribute":
			fields = append(fields, service.Field{Name: "@" + name, Type: declaredType(child)})
		case named && child.Data == "element":
			most, _ := xmltree.Attribute(child, "", "maxOccurs")
			fields = append(fields, service.Field{Name: name, Type: declaredType(child), Repeated: most == "unbounded", Fields: declared(child)})
		default:
			fields = append(fields, declared(child)...)
		}
	}
	return fields
}

func declaredType(declaration *xmltree.Node) service.Type {
	name, _ := xmltree.Attribute(declaration, "", "type")
	if restriction := xmltree.Child(xmltree.Child(declaration, "simpleType"), "restriction"); restriction != nil {
		name, _ = xmltree.Attribute(restriction, "", "base")
	}
	if name == "" || name == "xs:anyType" {
		return service.Any
	}
	return typeNamed(name)
}
