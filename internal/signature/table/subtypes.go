package table

import (
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// typeColumn names the subtype of a record.
const typeColumn = "@xsi_type"

// extend adds columns for what the subtypes of a part's record add, and does the same for its own parts.
// They come after all others, and take no part in choosing the rows.
func (s *splitter) extend(p *part) {
	for _, child := range p.parts {
		s.extend(child)
	}
	field := p.field
	isOneRecord := field.Type != service.Any && (p.isRows || !field.Repeated)
	isWholeInColumn := p.parts == nil && len(field.Fields) > 0
	if len(field.Subtypes) == 0 || !isOneRecord || isWholeInColumn {
		return
	}
	added := types.Added(field.Fields, field.Subtypes)
	added[0] = service.Field{Name: typeColumn, Type: service.String}
	switch {
	case len(s.leaves)+len(added) <= maxColumns || p.parent == nil:
		p.extension = &part{field: &service.Field{Name: field.Name, Fields: added}, parent: p.parent}
		s.divide(p.extension, nil, 0)
	case p.parts != nil:
		// There is no room, so one column has the whole record as JSON.
		p.extension = &part{field: field, parent: p.parent, column: len(s.leaves), isRows: p.isRows}
		s.leaves = append(s.leaves, p.extension)
	}
}

// readExtension reads the columns that extend has added for a part.
func (r *reader) readExtension(p *part, n *xmltree.Node, row Row) {
	subtype := r.runtime.Subtype(n, p.field.Subtypes)
	if subtype == nil {
		return
	}
	r.fillDefaults(p.extension, subtype.Fields, row)
	r.readElement(p.extension, n, row)
	r.endExtension(p.extension, subtype, row)
}

// endExtension names the subtype, and takes away the empty lists of the others.
func (r *reader) endExtension(extension *part, subtype *service.Subtype, row Row) {
	for _, p := range extension.parts {
		if p.field.Repeated && jsonxml.FieldNamed(subtype.Fields, p.field.Name) == nil {
			row[p.column] = Value{}
		}
	}
	if p := extension.byName[typeColumn]; p != nil {
		row[p.column] = r.simpleValue(p, service.String, subtype.Name)
	}
}
