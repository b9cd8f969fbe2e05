package monitor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/internal/event"
	"github.com/weft/weft/internal/generic"
	"github.com/weft/weft/internal/jsonxml"
	"github.com/weft/weft/internal/limits"
	"github.com/weft/weft/internal/secrets"
	"github.com/weft/weft/internal/xmltree"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/service"
)

// Inputs and outputs each get so many fields, and so many bytes, in an event.
const (
	maxFields     = 64
	maxFieldSize  = 1 << 10
	maxFieldsSize = 16 << 10
)

// fieldReader finds the fields of one call's events.
type fieldReader struct {
	ctx       context.Context
	signature service.Signature
	// fixed are the params of the service and of the route.
	fixed [2]map[string]string
}

// hides goes by name in any letter case, as a client's slip must not publish a password.
func (r fieldReader) hides(name string) bool {
	for _, fixed := range r.fixed {
		for other := range fixed {
			if strings.EqualFold(name, other) {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.signature.Inputs, func(f service.Field) bool { return f.Secret && strings.EqualFold(f.Name, name) })
}

// fieldList gathers values by name. Declared fields are sure of their room.
type fieldList struct {
	declared []service.Field
	names    []string
	values   [][]string
}

func (l *fieldList) add(name, text string) {
	i, field := slices.Index(l.names, name), jsonxml.FieldNamed(l.declared, name)
	if field != nil {
		if normal, fits := xsd.Normal(field.Type, text); fits {
			text = normal
		}
	}
	switch {
	case i >= 0 && len(l.values[i]) <= maxFieldSize:
		l.values[i] = append(l.values[i], text)
	case i < 0 && field != nil && len(l.names) < 2*maxFields:
		l.names, l.values = slices.Insert(l.names, 0, name), slices.Insert(l.values, 0, []string{text})
	case i < 0 && len(l.names) < maxFields:
		l.names, l.values = append(l.names, name), append(l.values, []string{text})
	}
}

func (r fieldReader) fields(l *fieldList, withLists bool) (fields []event.Field) {
	size := 0
	for i, name := range l.names {
		declared := jsonxml.FieldNamed(l.declared, name)
		isList, length := len(l.values[i]) > 1 || declared != nil && declared.Repeated, len(name)
		for _, text := range l.values[i] {
			length += len(text) + 1
		}
		holdsSecret := func(text string) bool { return secrets.AreIn(r.ctx, text) }
		if isList && !withLists || length > maxFieldSize || size+length > maxFieldsSize || len(fields) == maxFields ||
			r.hides(name) || slices.ContainsFunc(l.values[i], holdsSecret) {
			continue
		}
		// Cloned, since the texts are parts of whole documents, and events wait in a buffer.
		field := event.Field{Name: strings.Clone(name), Text: strings.Clone(l.values[i][0]), IsJSON: isList}
		if isList {
			list, _ := json.Marshal(l.values[i]) // strings cannot fail
			field.Text = string(list)
		}
		fields, size = append(fields, field), size+length
	}
	return fields
}

func (r fieldReader) inputs(request service.Message) []event.Field {
	inputs, _ := generic.Read(request.Contents, limits.From(r.ctx)) // the service reports a bad request
	l := &fieldList{declared: r.signature.Inputs}
	for _, in := range inputs {
		// As for the service itself, a blank is a value only of a string.
		if field := jsonxml.FieldNamed(l.declared, in.Name); !in.IsDocument && (in.Value != "" || field == nil || field.Type == service.String) {
			l.add(in.Name, in.Value)
		}
	}
	for _, field := range l.declared {
		if inputs.KeepSecret(r.ctx, field); field.Default != "" && !slices.Contains(l.names, field.Name) {
			l.add(field.Name, field.Default)
		}
	}
	return r.fields(l, true)
}

func (r fieldReader) reply(inputs []event.Field, contents service.Contents, outcome string) []event.Field {
	l := &fieldList{declared: r.signature.Outputs}
	for n, text := range xmltree.Fragment(contents).Leaves() {
		if field := jsonxml.FieldNamed(l.declared, n.Data); !xmltree.IsNil(n) && (field == nil || len(field.Fields) == 0) {
			l.add(n.Data, text)
		}
	}
	return overlay(overlay(inputs, r.fields(l, false)), []event.Field{{Name: "outcome", Text: outcome}})
}

func (r fieldReader) assignment(inputs []event.Field, variable, value string) []event.Field {
	l := new(fieldList)
	if l.add(variable, value); variable != "value" && !r.hides(variable) {
		l.add("value", value)
	}
	// If the value is left out, an input of its name must not pass for it.
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(f event.Field) bool { return f.Name == variable || f.Name == "value" })
	return append(inputs, r.fields(l, false)...)
}

// overlay returns a new list, in which those on top win a clash.
func overlay(below, top []event.Field) []event.Field {
	all := make([]event.Field, 0, len(below)+len(top))
	for _, f := range below {
		if !slices.ContainsFunc(top, func(other event.Field) bool { return other.Name == f.Name }) {
			all = append(all, f)
		}
	}
	return append(all, top...)
}
