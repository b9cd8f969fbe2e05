package table

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

const (
	// maxDepth is how many levels of records are split into columns.
	maxDepth = 6
	// maxColumns is where deeper records stop being split. SQLite takes 2,000.
	maxColumns = 500
)

// part is a field that is either one column or split into further parts.
type part struct {
	field  *service.Field
	parent *part
	parts  []*part
	byName map[string]*part
	column int // unless it has parts
	// isRows marks a list whose items are the rows.
	isRows bool
	// extension is nil unless the field has subtypes. It is a second reading of the same element.
	extension *part
}

// splitter makes a tree of parts.
type splitter struct {
	rows []path
	root *part
	// leaves are the parts that are columns, in their order, and lists those that rows leads to.
	leaves, lists []*part
}

// split makes the tree of parts, as deep as the number of columns allows.
func split(fields []service.Field, rows []path) *splitter {
	for depth := maxDepth; ; depth-- {
		s := &splitter{rows: rows, root: newRoot(fields)}
		s.divide(s.root, nil, depth)
		if len(s.leaves) <= maxColumns || depth == 0 {
			return s
		}
	}
}

// newRoot returns the part that stands for a whole request, reply or item. It has no name.
func newRoot(fields []service.Field) *part { return &part{field: &service.Field{Fields: fields}} }

// divide gives the part at a path a part for each of its fields, and splits those up to depth more levels.
func (s *splitter) divide(parent *part, at path, depth int) {
	parent.byName = map[string]*part{}
	for i := range parent.field.Fields {
		field := &parent.field.Fields[i]
		here := at.with(field)
		p := &part{field: field, parent: parent, column: len(s.leaves), isRows: slices.ContainsFunc(s.rows, here.equal)}
		parent.parts = append(parent.parts, p)
		parent.byName[field.Name] = p
		if p.isRows {
			s.lists = append(s.lists, p)
		}

		leadsToRows := slices.ContainsFunc(s.rows, here.leadsTo)
		hasRoom := depth > 0 && len(s.leaves) <= maxColumns
		switch {
		case p.isRows && isOpen(field):
			// Its columns come with each reply.
		case leadsToRows && (!p.isRows || isRecord(field)):
			s.divide(p, here, depth) // the way to the rows costs no depth
		case hasRoom && isRecord(field) && !field.Repeated && !at.recursAt(field):
			s.divide(p, here, depth-1)
		default:
			s.leaves = append(s.leaves, p)
		}
	}
}

// isRecord reports whether a field has fields of its own, and is not the mere wrapper of a list.
func isRecord(field *service.Field) bool {
	return len(field.Fields) > 1 || len(field.Fields) == 1 && !field.Fields[0].Repeated
}

// isOpen reports whether a field is a list whose columns the signature does not give.
func isOpen(field *service.Field) bool {
	return len(field.Fields) == 0 && (field.Type == service.DataSet || field.Type == service.Any && field.Repeated)
}

// holdsJSON reports whether a column's value is JSON text.
func (p *part) holdsJSON() bool {
	return len(p.field.Fields) > 0 || p.field.Repeated && !p.isRows || p.field.Type == service.DataSet
}

// isRequired reports whether neither the part nor any ancestor is optional.
func (p *part) isRequired() bool { return p == nil || !p.field.Optional && p.parent.isRequired() }

// isSecret reports whether the part or any ancestor is secret.
func (p *part) isSecret() bool { return p != nil && (p.field.Secret || p.parent.isSecret()) }

// name joins the part's own name with those of some ancestors.
func (p *part) name(ancestors int) string {
	if p.field.Name == "#text" { // the text beside attributes goes by its element's name
		return p.parent.name(ancestors)
	}
	name := jsonxml.KeyOf(strings.TrimPrefix(p.field.Name, "@"))
	if ancestors > 0 && p.parent.parent != nil {
		return p.parent.name(ancestors-1) + "_" + name
	}
	return name
}

// asColumn describes a leaf. What is not a simple value is a string.
func (p *part) asColumn(name string) Column {
	c := Column{
		Name:     name,
		Type:     p.field.Type,
		Default:  p.field.Default,
		Options:  p.field.Options,
		Optional: !p.isRequired(),
		Secret:   p.isSecret(),

		Description: p.field.Description,
	}
	if p.holdsJSON() || c.Type == service.Document || c.Type == "" {
		c.Type = service.String
	}
	return c
}
