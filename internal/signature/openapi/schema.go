package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// schema is JSON Schema. The zero value allows anything.
type schema struct {
	Ref        string             `json:"$ref,omitempty"`
	Type       typeNames          `json:"type,omitempty"`
	Format     string             `json:"format,omitempty"`
	Enum       []json.RawMessage  `json:"enum,omitempty"`
	Default    json.RawMessage    `json:"default,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
}

type typeNames []string

func (t typeNames) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

const (
	schemaPath  = "#/components/schemas/"
	problemName = "Problem"
)

// schemas names each record type once, as they may be recursive.
type schemas struct {
	named  map[string]*schema
	nameOf map[record]string
}

type record struct {
	fields  *service.Field // the first
	isInput bool
}

func newSchemas() *schemas {
	text := &schema{Type: typeNames{"string"}}
	return &schemas{nameOf: map[record]string{}, named: map[string]*schema{problemName: {
		Type: typeNames{"object"}, Required: []string{"status", "detail", "code"},
		Properties: map[string]*schema{"status": {Type: typeNames{"integer"}}, "title": text, "detail": text, "code": text, "service": text, "task": text, "traceId": text},
	}}}
}

// object follows jsonxml: in a reply a list is always there, and anything else may be absent or null.
func (s *schemas) object(fields []service.Field, isInput bool) *schema {
	o := &schema{Type: typeNames{"object"}, Properties: map[string]*schema{}}
	for _, f := range fields {
		key := f.Name
		if !isInput {
			key = jsonxml.KeyOf(key)
		}
		if o.Properties[key] = s.field(f, isInput); isInput && !f.Optional || !isInput && f.Repeated {
			o.Required = append(o.Required, key)
		}
	}
	return o
}

func (s *schemas) field(f service.Field, isInput bool) *schema {
	one := s.value(f, isInput)
	if f.Repeated {
		return &schema{Type: typeNames{"array"}, Items: one}
	}
	return one
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9._-]`)

func (s *schemas) value(f service.Field, isInput bool) *schema {
	if len(f.Fields) == 0 {
		return scalar(f, isInput)
	}
	key := record{&f.Fields[0], isInput}
	if s.nameOf[key] == "" {
		name := notInNames.ReplaceAllString(f.Name, "_")
		for base, n := name, 2; s.named[name] != nil; n++ {
			name = fmt.Sprint(base, n)
		}
		made := new(schema)
		if s.nameOf[key], s.named[name] = name, made; f.Fields[0].Inline && !isInput {
			*made = schema{Type: typeNames{"array"}, Items: s.value(f.Fields[0], isInput)}
		} else {
			*made = *s.object(f.Fields, isInput)
		}
		if !isInput {
			made.Type = append(made.Type, "null")
		}
	}
	return &schema{Ref: schemaPath + s.nameOf[key]}
}

var scalars = map[service.Type][2]string{
	service.String: {"string"}, service.Boolean: {"boolean"}, service.Int: {"integer", "int32"}, service.Long: {"integer", "int64"},
	service.Decimal: {"number"}, service.Double: {"number", "double"},
	// With no format, because XML Schema's dates may have a zone, and its times need not.
	service.Date: {"string"}, service.DateTime: {"string"},
}

func scalar(f service.Field, isInput bool) *schema {
	kind, isScalar := scalars[cmp.Or(f.Type, service.String)]
	switch {
	case !isScalar:
		return &schema{}
	case !isInput && f.Type == service.Double:
		return &schema{Type: typeNames{"number", "string", "null"}, Format: kind[1]} // INF and NaN are strings
	case !isInput:
		return &schema{Type: typeNames{kind[0], "null"}, Format: kind[1]}
	}
	literal := func(text string) json.RawMessage {
		if normal, fits := types.Normal(f.Type, text); fits && types.IsLiteral(f.Type) && !types.IsNotFinite(normal) {
			return json.RawMessage(normal)
		}
		quoted, _ := json.Marshal(text) // a string cannot fail
		return quoted
	}
	s := &schema{Type: typeNames{kind[0]}, Format: kind[1]}
	for _, option := range f.Options {
		s.Enum = append(s.Enum, literal(option))
	}
	if f.Secret {
		s.Format = "password"
	} else if f.Default != "" {
		s.Default = literal(f.Default)
	}
	return s
}
