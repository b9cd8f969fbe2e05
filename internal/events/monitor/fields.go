package monitor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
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
	state     request.State
	signature service.Signature
	// fixed are the service's params.
	fixed       map[string]string
	secretNames map[string]bool
}

// hides goes by name in any letter case, as a client's slip must not publish a password.
func (r *fieldReader) hides(name string) bool {
	// A route's params are inputs only of the service that the client has called.
	if hasName(r.fixed, name) || !r.state.IsNested() && hasName(r.state.Params, name) {
		return true
	}
	return slices.ContainsFunc(r.signature.Inputs, func(f service.Field) bool { return f.Secret && strings.EqualFold(f.Name, name) })
}

func hasName(params map[string]string, name string) bool {
	for other := range params {
		if strings.EqualFold(name, other) {
			return true
		}
	}
	return false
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
		if normal, fits := types.Normal(field.Type, text); fits {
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

// found is the fields of an event, and the names of those that it may not have for their values.
type found struct {
	fields   []event.Field
	withheld []string
}

func (r *fieldReader) pick(l *fieldList, areInputs bool) (f found) {
	size := 0
	for i, name := range l.names {
		declared := jsonxml.FieldNamed(l.declared, name)
		isList, length := len(l.values[i]) > 1 || declared != nil && declared.Repeated, len(name)
		for _, text := range l.values[i] {
			length += len(text) + 1
		}
		if isList && !areInputs || r.hides(name) {
			continue
		}
		// What a client gives openly is no secret, even if its password is the same.
		isOpen := areInputs && declared != nil && !r.state.IsNested()
		if length > maxFieldSize || size+length > maxFieldsSize || len(f.fields) == maxFields ||
			!isOpen && slices.ContainsFunc(l.values[i], r.state.Secrets.AreIn) {
			f.withheld = append(f.withheld, name)
			continue
		}
		// Cloned, since the texts are parts of whole documents, and events wait in a buffer.
		field := event.Field{Name: strings.Clone(name), Text: strings.Clone(l.values[i][0]), IsJSON: isList}
		if isList {
			list, _ := json.Marshal(l.values[i]) // strings cannot fail
			field.Text = string(list)
		}
		f.fields, size = append(f.fields, field), size+length
	}
	return f
}

func (r *fieldReader) inputs(message service.Message) found {
	given, _ := inputs.Read(message.Contents, r.state.Budget) // the service reports a bad request
	l := &fieldList{declared: r.signature.Inputs}
	for _, in := range given {
		switch field := jsonxml.FieldNamed(l.declared, in.Name); {
		case in.IsDocument:
		case field == nil && r.secretNames[strings.ToLower(in.Name)]: // it may be on its way to a service that knows
			r.state.Secrets.Add(in.Value)
		case in.Value != "" || field == nil || field.Type == service.String: // as for the service, a blank is no number
			l.add(in.Name, in.Value)
		}
	}
	for _, field := range l.declared {
		given.KeepSecret(r.state.Secrets, field)
		if field.Default != "" && !slices.Contains(l.names, field.Name) {
			l.add(field.Name, field.Default)
		}
	}
	return r.pick(l, true)
}

func (r *fieldReader) reply(inputs found, contents service.Contents, outcome string) found {
	l := &fieldList{declared: r.signature.Outputs}
	for n, text := range xmltree.Fragment(contents).Leaves() {
		if field := jsonxml.FieldNamed(l.declared, n.Data); !xmltree.IsNil(n) && n.Data != "outcome" && (field == nil || len(field.Fields) == 0) {
			l.add(n.Data, text)
		}
	}
	outputs := r.pick(l, false)
	outputs.fields = append(outputs.fields, event.Field{Name: "outcome", Text: outcome})
	// A client must not be able to supply an output that the reply lacks.
	return outputs.over(inputs, func(name string) bool {
		return jsonxml.FieldNamed(r.signature.Outputs, name) != nil && jsonxml.FieldNamed(r.signature.Inputs, name) == nil
	})
}

func (r *fieldReader) assignment(inputs found, variable, value string) found {
	l := new(fieldList)
	if l.add(variable, value); variable != "value" && !r.hides(variable) {
		l.add("value", value)
	}
	return r.pick(l, false).over(inputs, func(name string) bool { return name == "value" })
}

// over returns f after those inputs whose names it neither has, withholds nor reserves.
func (f found) over(inputs found, reserves func(name string) bool) found {
	all := found{make([]event.Field, 0, len(inputs.fields)+len(f.fields)), slices.Concat(inputs.withheld, f.withheld)}
	for _, in := range inputs.fields {
		if !reserves(in.Name) && !slices.Contains(f.withheld, in.Name) && !slices.ContainsFunc(f.fields, func(own event.Field) bool { return own.Name == in.Name }) {
			all.fields = append(all.fields, in)
		}
	}
	all.fields = append(all.fields, f.fields...)
	return all
}
