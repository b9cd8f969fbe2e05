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

// recursAt reports whether a field has the type of one of its ancestors. Fields of one
// record type share one slice.
func (p path) recursAt(field *service.Field) bool {
	return slices.ContainsFunc(p, func(ancestor *service.Field) bool { return &ancestor.Fields[0] == &field.Fields[0] })
}

// maxVisits bounds the search, as shared types can unfold into millions of fields.
const maxVisits = 20_000

// search finds the lists that are not inside another, and counts the scalars beside them.
type search struct {
	lists           []path
	scalars, visits int
}

// visit walks the fields at a path. It does not look inside a list, as rows cannot nest.
func (s *search) visit(fields []service.Field, at path) {
	for i := range fields {
		if s.visits > maxVisits {
			return
		}
		field := &fields[i]
		switch {
		case field.Repeated || field.Type == service.DataSet && len(field.Fields) == 0:
			s.lists = append(s.lists, at.with(field))
		case len(field.Fields) == 0:
			s.scalars++
		case len(at) < maxDepth && !at.recursAt(field):
			s.visit(field.Fields, at.with(field))
		}
		s.visits++
	}
}

// rowPaths returns the lists whose items are the rows. With none, a reply is one row.
func rowPaths(operation string, outputs []service.Field) []path {
	var s search
	s.visit(outputs, nil)
	if s.visits > maxVisits {
		return nil
	}

	// A list of errors beside the data is usually empty, and must not take the rows with it.
	lists := filter(s.lists, func(p path) bool { return !p.isDiagnostics(operation) })
	if len(lists) == 0 && s.scalars == 0 {
		lists = s.lists
	}
	records := filter(lists, path.holdsRecords)
	switch {
	case len(records) == 1:
		return records
	case len(records) > 1:
		// No one of them is the rows, so each becomes a column of JSON.
		return nil
	case len(lists) == 1 && s.scalars == 0:
		return lists
	}

	// Simple lists inside a record are details of it. At the top they are WIDL's parallel lists.
	parallel := filter(lists, func(p path) bool { return len(p) == 1 })
	hasOpen := slices.ContainsFunc(parallel, func(p path) bool { return isOpen(p.last()) })
	if hasOpen && len(parallel) > 1 {
		return nil
	}
	return parallel
}

func filter(paths []path, keep func(path) bool) []path {
	var kept []path
	for _, p := range paths {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

// holdsRecords reports whether a list's items have columns of their own.
func (p path) holdsRecords() bool { return isRecord(p.last()) || p.last().Type == service.DataSet }

var diagnosticsName = regexp.MustCompile(`(?i)(error|warning|fault|message|notification)s?(list)?$`)

// isDiagnostics reports whether a list, or its wrapper, is named like one of errors or warnings.
// For an operation such as GetErrors, that list is the data.
func (p path) isDiagnostics(operation string) bool {
	operation = strings.ToLower(operation[strings.LastIndexByte(operation, '.')+1:])
	for _, field := range p[max(0, len(p)-2):] {
		match := diagnosticsName.FindStringSubmatch(field.Name)
		if match != nil && !strings.Contains(operation, strings.ToLower(match[1])) {
			return true
		}
	}
	return false
}
