package catalog

import (
	"cmp"

	"github.com/weft/weft/service"
)

// Listed is a service as the command line and the console show it.
type Listed struct {
	Name    string        `json:"name"`
	Kind    string        `json:"kind"`
	Safe    bool          `json:"safe"`
	Inputs  []ListedField `json:"inputs"`
	Outputs []ListedField `json:"outputs"`

	Description string `json:"description,omitempty"`
	// These are as in an [Entry].
	Implements    string `json:"implements,omitempty"`
	ImplementedBy string `json:"implementedBy,omitempty"`
	// PassesThrough marks an operation that has no script, in a WSDL of which others have.
	PassesThrough bool `json:"passesThrough,omitempty"`
}

// ListedField is an input or an output.
type ListedField struct {
	Name     string        `json:"name"`
	Type     service.Type  `json:"type"`
	Required bool          `json:"required"`
	Repeated bool          `json:"repeated,omitempty"`
	Secret   bool          `json:"secret,omitempty"`
	Default  string        `json:"default,omitempty"`
	Options  []string      `json:"options,omitempty"`
	Fields   []ListedField `json:"fields,omitempty"`

	Description string `json:"description,omitempty"`
}

// listedDepth bounds the nested fields, as types can be recursive.
const listedDepth = 3

func listFields(fields []service.Field, depth int) []ListedField {
	listed := []ListedField{} // which JSON writes as [], and not as null
	for _, f := range fields {
		entry := ListedField{
			Name:     f.Name,
			Type:     cmp.Or(f.Type, service.String),
			Required: !f.Optional,
			Repeated: f.Repeated,
			Secret:   f.Secret,
			Options:  f.Options,

			Description: f.Description,
		}
		if !f.Secret {
			entry.Default = f.Default
		}
		if len(f.Fields) > 0 {
			entry.Type = service.Document
		}
		if len(f.Fields) > 0 && depth > 1 {
			entry.Fields = listFields(f.Fields, depth-1)
		}
		listed = append(listed, entry)
	}
	return listed
}

// ListFields describes fields, and those in them to some depth.
func ListFields(fields []service.Field) []ListedField { return listFields(fields, listedDepth) }

// Listed describes the service.
func (e *Entry) Listed() Listed {
	s := e.Signature()
	return Listed{
		Name:          s.Name,
		Kind:          e.Kind,
		Safe:          s.Safe,
		Inputs:        ListFields(s.Inputs),
		Outputs:       ListFields(s.Outputs),
		Description:   s.Description,
		Implements:    e.Implements,
		ImplementedBy: e.ImplementedBy,
		PassesThrough: e.passesThrough,
	}
}
