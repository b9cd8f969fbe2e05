package types

import (
	"strconv"

	"github.com/weft/weft/service"
)

// Records finds the record types in signatures, each once, so that whoever
// describes them need not follow a recursive one for ever.
type Records struct {
	List    []*Record
	byFirst map[*service.Field]*Record
	names   map[string]int
}

// Record is the Fields of one or more fields.
type Record struct {
	// Name is unique, and comes from the first such field.
	Name   string
	Fields []service.Field
	// Shared means that several fields have this type.
	Shared bool
}

// Add finds the records under fields.
func (r *Records) Add(fields []service.Field) {
	for _, field := range fields {
		if known := r.Of(field.Fields); known != nil {
			known.Shared = true
		} else if len(field.Fields) > 0 {
			r.add(field)
		}
	}
}

func (r *Records) add(field service.Field) {
	if r.byFirst == nil {
		r.byFirst, r.names = map[*service.Field]*Record{}, map[string]int{}
	}
	record := &Record{Name: field.Name + "Type", Fields: field.Fields}
	if r.names[field.Name]++; r.names[field.Name] > 1 {
		record.Name += strconv.Itoa(r.names[field.Name])
	}
	r.List, r.byFirst[&field.Fields[0]] = append(r.List, record), record
	r.Add(field.Fields)
}

// Of returns the record with those fields, or nil.
func (r *Records) Of(fields []service.Field) *Record {
	if len(fields) == 0 {
		return nil
	}
	return r.byFirst[&fields[0]]
}
