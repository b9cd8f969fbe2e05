package table

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/service"
)

// path leads from the top of a signature to a field.
type path []*service.Field

func (p path) with(field *service.Field) path { return append(slices.Clip(p), field) }
func (p path) last() *service.Field           { return p[len(p)-1] }
func (p path) equal(other path) bool          { return slices.Equal(p, other) }
func (p path) leadsTo(other path) bool        { return len(p) <= len(other) && p.equal(other[:len(p)]) }

// recursAt reports whether a field has the type of one of its ancestors.
func (p path) recursAt(field *service.Field) bool {
	return slices.ContainsFunc(p, func(ancestor *service.Field) bool { return &ancestor.Fields[0] == &field.Fields[0] })
}

// maxVisits bounds the search, as shared types can unfold into millions of fields.
const maxVisits = 20_000

type search struct {
	lists          []path
	scalars, steps int
}

func (s *search) visit(fields []service.Field, at path) {
	for i := range fields {
		switch field := &fields[i]; {
		case s.steps > maxVisits:
			return
		case field.Repeated || field.Type == service.DataSet && len(field.Fields) == 0:
			s.lists = append(s.lists, at.with(field))
		case len(field.Fields) == 0:
			s.scalars++
		case len(at) < maxDepth && !at.recursAt(field):
			s.visit(field.Fields, at.with(field))
		}
		s.steps++
	}
}

var remarks = regexp.MustCompile(`(?i)(error|warning|fault|message|notification)s?(list)?$`)

// rowPaths returns the lists whose items are the rows. With none, a reply is one row.
func rowPaths(operation string, outputs []service.Field) []path {
	var s search
	if s.visit(outputs, nil); s.steps > maxVisits {
		return nil
	}
	operation = strings.ToLower(operation[strings.LastIndexByte(operation, '.')+1:])
	// A list of errors beside the data is usually empty, and must not take the rows with it.
	// For GetErrors it is the data.
	lists := slices.DeleteFunc(slices.Clone(s.lists), func(p path) bool {
		return slices.ContainsFunc(p[max(0, len(p)-2):], func(f *service.Field) bool {
			remark := remarks.FindStringSubmatch(f.Name)
			return remark != nil && !strings.Contains(operation, strings.ToLower(remark[1]))
		})
	})
	if len(lists) == 0 && s.scalars == 0 {
		lists = s.lists
	}
	records := slices.DeleteFunc(slices.Clone(lists), func(p path) bool { return !isRecord(p.last()) && p.last().Type != service.DataSet })
	switch {
	case len(records) == 1:
		return records
	case len(records) > 1:
		return nil
	case len(lists) == 1 && s.scalars == 0:
		return lists
	}
	// Simple lists inside a record are details of it. At the top they are WIDL's parallel lists.
	lists = slices.DeleteFunc(lists, func(p path) bool { return len(p) > 1 })
	if len(lists) > 1 && slices.ContainsFunc(lists, func(p path) bool { return isOpen(p.last()) }) {
		return nil
	}
	return lists
}
