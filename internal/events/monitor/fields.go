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

// fieldReader finds the fields of one call's events. It gathers values in a fieldList, and
// then picks from those the ones that may be published.
type fieldReader struct {
	state     request.State
	signature service.Signature
	// fixed are the service's params.
	fixed map[string]string
	// secretNames are those of all services' secret inputs, in lower case.
	secretNames map[string]bool
}

// fieldSet is the fields of an event.
type fieldSet struct {
	fields []event.Field
	// withheld names the fields that are left out because they are too large or hold a secret.
	withheld []string
}

// ofRequest returns the fields of a Q event. It also adds the secret inputs to the request's
// secrets, since it runs before the service has had the chance.
func (r *fieldReader) ofRequest(message service.Message) fieldSet {
	given, _ := inputs.Read(message.Contents) // the service reports a bad request
	list := &fieldList{declared: r.signature.Inputs}
	for _, in := range given {
		field := jsonxml.FieldNamed(list.declared, in.Name)
		switch {
		case in.IsDocument:
		case field == nil && r.secretNames[strings.ToLower(in.Name)]:
			// It may be on its way to a service that knows it for a secret.
			r.state.Secrets.Add(in.Value)
		case in.Value == "" && field != nil && field.Type != service.String:
			// As for the service, a blank is no number.
		default:
			list.add(in.Name, in.Value)
		}
	}
	for _, field := range list.declared {
		_ = given.KeepSecret(r.state, field) // the service reports a passed limit too
		if field.Default != "" && !slices.Contains(list.names, field.Name) {
			list.add(field.Name, field.Default)
		}
	}
	return r.pick(list, true)
}

// ofReply returns the fields of an R event, given those of the request.
func (r *fieldReader) ofReply(given fieldSet, contents service.Contents, outcome string) fieldSet {
	list := &fieldList{declared: r.signature.Outputs}
	for n, text := range xmltree.Fragment(contents).Leaves() {
		field := jsonxml.FieldNamed(list.declared, n.Data)
		isRecord := field != nil && len(field.Fields) > 0
		if !isRecord && !xmltree.IsNil(n) && n.Data != "outcome" {
			list.add(n.Data, text)
		}
	}
	outputs := r.pick(list, false)
	outputs.fields = append(outputs.fields, event.Field{Name: "outcome", Text: outcome})
	// A client must not be able to supply an output that the reply lacks.
	return outputs.withInputs(given, r.isOnlyAnOutput)
}

// isOnlyAnOutput reports whether a name is declared as an output, and not as an input too.
func (r *fieldReader) isOnlyAnOutput(name string) bool {
	return jsonxml.FieldNamed(r.signature.Outputs, name) != nil && jsonxml.FieldNamed(r.signature.Inputs, name) == nil
}

// ofAssignment returns the fields of an AS event, given those of the request.
func (r *fieldReader) ofAssignment(given fieldSet, variable, value string) fieldSet {
	list := new(fieldList)
	list.add(variable, value)
	if variable != "value" && !r.isHidden(variable) {
		list.add("value", value)
	}
	isReserved := func(name string) bool { return name == "value" }
	return r.pick(list, false).withInputs(given, isReserved)
}

// pick returns the fields of the list that an event may have.
func (r *fieldReader) pick(list *fieldList, areInputs bool) fieldSet {
	var picked fieldSet
	total := 0
	for i, name := range list.names {
		values := list.values[i]
		declared := jsonxml.FieldNamed(list.declared, name)
		isList := len(values) > 1 || declared != nil && declared.Repeated
		// A repeated output is no scalar, so unlike a repeated input it is no field.
		if isList && !areInputs || r.isHidden(name) {
			continue
		}

		size := fieldSize(name, values)
		fits := size <= maxFieldSize && total+size <= maxFieldsSize && len(picked.fields) < maxFields
		// What a client gives openly is no secret, even if its password is the same.
		isOpen := areInputs && declared != nil && !r.state.IsNested()
		if !fits || !isOpen && slices.ContainsFunc(values, r.state.Secrets.AreIn) {
			picked.withheld = append(picked.withheld, name)
			continue
		}
		picked.fields = append(picked.fields, newField(name, values, isList))
		total += size
	}
	return picked
}

// fieldSize is what a field counts for against maxFieldSize and maxFieldsSize.
func fieldSize(name string, values []string) int {
	size := len(name)
	for _, text := range values {
		size += len(text) + 1
	}
	return size
}

// newField copies its texts, since they are parts of whole documents, and events wait in a buffer.
func newField(name string, values []string, isList bool) event.Field {
	name = strings.Clone(name)
	if !isList {
		return event.Field{Name: name, Text: strings.Clone(values[0])}
	}
	list, _ := json.Marshal(values) // strings cannot fail
	return event.Field{Name: name, Text: string(list), IsJSON: true}
}

// isHidden reports whether a name is that of a param or a secret input. It ignores letter
// case, as a client's slip must not publish a password.
func (r *fieldReader) isHidden(name string) bool {
	if hasName(r.fixed, name) {
		return true
	}
	// A route's params are inputs only of the service that the client has called.
	if !r.state.IsNested() && hasName(r.state.Params, name) {
		return true
	}
	return slices.ContainsFunc(r.signature.Inputs, func(f service.Field) bool {
		return f.Secret && strings.EqualFold(f.Name, name)
	})
}

// hasName ignores letter case.
func hasName(params map[string]string, name string) bool {
	for other := range params {
		if strings.EqualFold(name, other) {
			return true
		}
	}
	return false
}

// withInputs puts a request's fields before those of s. It leaves out an input whose name
// s has or withholds, or which is reserved.
func (s fieldSet) withInputs(given fieldSet, isReserved func(name string) bool) fieldSet {
	all := fieldSet{
		fields:   make([]event.Field, 0, len(given.fields)+len(s.fields)),
		withheld: slices.Concat(given.withheld, s.withheld),
	}
	for _, in := range given.fields {
		if !isReserved(in.Name) && !s.hasOrWithholds(in.Name) {
			all.fields = append(all.fields, in)
		}
	}
	all.fields = append(all.fields, s.fields...)
	return all
}

func (s fieldSet) hasOrWithholds(name string) bool {
	isNamed := func(f event.Field) bool { return f.Name == name }
	return slices.Contains(s.withheld, name) || slices.ContainsFunc(s.fields, isNamed)
}

// fieldList gathers values by name, in bounded room. Declared fields go to the front, so
// that no number of undeclared ones can crowd them out.
type fieldList struct {
	declared []service.Field
	names    []string
	values   [][]string // for each of names
}

// add takes one value, in its normal form if it is declared. It ignores what there is no room for.
func (l *fieldList) add(name, text string) {
	field := jsonxml.FieldNamed(l.declared, name)
	if field != nil {
		if normal, fits := types.Normal(field.Type, text); fits {
			text = normal
		}
	}

	i := slices.Index(l.names, name)
	switch {
	case i >= 0:
		// Each value takes a byte at least, so a longer list is too large already.
		if len(l.values[i]) <= maxFieldSize {
			l.values[i] = append(l.values[i], text)
		}
	case field != nil && len(l.names) < 2*maxFields:
		l.names = slices.Insert(l.names, 0, name)
		l.values = slices.Insert(l.values, 0, []string{text})
	case len(l.names) < maxFields:
		l.names = append(l.names, name)
		l.values = append(l.values, []string{text})
	}
}
