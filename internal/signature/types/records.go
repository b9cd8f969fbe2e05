package types

import (
	"slices"
	"strconv"

	"github.com/weft/weft/service"
)

// Records finds the record types in signatures, each once, so that whoever
// describes them need not follow a recursive one for ever.
type Records struct {
	// List holds the records in the order in which they were found.
	List []*Record
	// byFirst knows a record by the address of its first field, since all fields
	// of one record type share one slice.
	byFirst map[*service.Field]*Record
	names   map[string]int // how many records have been named after each field name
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
		r.byFirst = map[*service.Field]*Record{}
		r.names = map[string]int{}
	}
	record := &Record{Name: field.Name + "Type", Fields: field.Fields}
	r.names[field.Name]++
	if count := r.names[field.Name]; count > 1 {
		record.Name += strconv.Itoa(count)
	}

	// It is noted before its own fields are added, as they may lead back to it.
	r.List = append(r.List, record)
	r.byFirst[&field.Fields[0]] = record
	r.Add(field.Fields)
}

// Of returns the record with those fields, or nil.
func (r *Records) Of(fields []service.Field) *Record {
	if len(fields) == 0 {
		return nil
	}
	return r.byFirst[&fields[0]]
}

// Undescribed returns a field without its descriptions, so that it can be compared. Its type must not be recursive.
func Undescribed(field service.Field) service.Field {
	field.Description = ""
	field.Fields = slices.Clone(field.Fields)
	for i, part := range field.Fields {
		field.Fields[i] = Undescribed(part)
	}
	return field
}
