package wsdl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/service"
)

// describeOperations gives each operation its signature, and leaves out those whose schemas are broken.
func (r *reader) describeOperations() {
	set := r.schemas.Finish()
	asInputs := newDescriber(set, true)
	asOutputs := newDescriber(set, false)
	r.operations = slices.DeleteFunc(r.operations, func(op *operation) bool {
		r.flaw = op.unusable()
		return r.leaveOutIfFlawed("operation", op.signature.Name)
	})
	for _, first := range r.operations {
		first.variants = slices.DeleteFunc(first.variants, func(op *operation) bool { return op.unusable() != nil })
		for _, op := range first.atEveryPort() {
			op.set = set
			op.describeInputs(asInputs)
			op.describeOutputs(asOutputs)
			op.typedFaults = r.readFaults(op)
		}
	}
}

func (op *operation) unusable() (flaw *source.Problem) {
	for _, e := range slices.Concat(op.input.elements(), op.output.elements()) {
		flaw = cmp.Or(flaw, e.Unusable())
	}
	return flaw
}

func (op *operation) atEveryPort() []*operation { return append([]*operation{op}, op.variants...) }

// describeInputs lists the wrapper's fields, then the attachments, and then the declared headers.
func (op *operation) describeInputs(d *describer) {
	fields := op.input.topLevel(d.fieldsOf(op.input.wrapper.Type))
	for i := range fields {
		field := &fields[i]
		field.Secret = secrets.IsNamedLikeOne(field.Name)
		field.Nillable = field.Nillable || op.input.encoded && field.Type != service.Binary
	}
	for _, field := range d.fieldsOf(&schema.Type{Content: sequenceOf(op.input.headers, 0)}) {
		field.Secret = true // headers mostly carry credentials
		field.Nillable = false
		if jsonxml.FieldNamed(fields, field.Name) == nil {
			fields = append(fields, field)
		}
	}
	// A DataSet is sent as it is given, like any document.
	for i := range fields {
		if fields[i].Type == service.DataSet {
			fields[i].Type = service.Document
		}
	}
	op.signature.Inputs = fields
}

func (op *operation) describeOutputs(d *describer) {
	s := &op.signature
	wrapper := op.output.wrapper.Type
	s.Outputs = op.output.topLevel(d.fieldsOf(wrapper))
	if !wrapper.Open {
		s.Subtypes = slices.Clone(d.subtypesOf(wrapper))
	}
	for i := range s.Subtypes {
		s.Subtypes[i].Fields = op.output.topLevel(s.Subtypes[i].Fields)
	}
	for _, field := range d.fieldsOf(&schema.Type{Content: sequenceOf(op.output.headers, 0)}) {
		if !soap.IsForOneHop(op.output.header(field.Name).Name) && jsonxml.FieldNamed(s.Outputs, field.Name) == nil {
			s.HeaderBlocks = append(s.HeaderBlocks, field)
		}
	}
}

// topLevel returns the fields of a wrapper, with the message's attachments. Its attributes count as children,
// because contents have nowhere else to keep them.
func (m *message) topLevel(all []service.Field) (fields []service.Field) {
	for _, field := range all {
		name, isAttribute := strings.CutPrefix(field.Name, "@")
		field.Name = name
		if m.attachment(name) != nil {
			field = service.Field{Name: name, Description: field.Description, Type: service.Binary}
		}
		if !isAttribute || jsonxml.FieldNamed(all, name) == nil {
			fields = append(fields, field)
		}
	}
	for _, a := range m.attachments {
		if jsonxml.FieldNamed(fields, a.name) == nil {
			fields = append(fields, service.Field{Name: a.name, Type: service.Binary})
		}
	}
	return fields
}
