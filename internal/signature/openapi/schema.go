package openapi

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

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
	AnyOf      []*schema          `json:"anyOf,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`

	Description string `json:"description,omitempty"`
	// Definitions are the named schemas, in one that stands alone.
	Definitions map[string]*schema `json:"$defs,omitempty"`
}

// typeNames are the JSON types that a value may have. A single one is written without a list.
type typeNames []string

func (t typeNames) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

const (
	componentsPath = "#/components/schemas/"
	problemName    = "Problem"
)

// schemas names each record type once, as they may be recursive.
type schemas struct {
	ctx       context.Context // once it is done, records are left empty
	unwraps   bool
	path      string // of the named schemas, as references give it
	named     map[string]*schema
	nameOf    map[record]string
	enumNames map[enumeration]string
	// suffixes holds the last number put after each name, so that the next need not try them all.
	suffixes map[string]int
}

// record identifies a record type. It has one schema as an input and another as an output.
type record struct {
	first   *service.Field // all fields of one record type share one slice
	isInput bool
}

// enumeration identifies a list of options. All fields of one simple type share one slice.
type enumeration struct {
	first *string
	count int
	of    service.Type
}

// longEnumeration is the length from which a list of options gets a name. Writing out a list
// of countries at each field that takes one would cost their product.
const longEnumeration = 100

func newSchemas(ctx context.Context, path string) *schemas {
	return &schemas{
		ctx:       ctx,
		path:      path,
		enumNames: map[enumeration]string{},
		suffixes:  map[string]int{},
		named:     map[string]*schema{},
		nameOf:    map[record]string{},
	}
}

// problemSchema describes a fault in the form of RFC 9457.
func problemSchema() *schema {
	text := &schema{Type: typeNames{"string"}}
	return &schema{
		Type:     typeNames{"object"},
		Required: []string{"status", "detail", "code"},
		Properties: map[string]*schema{
			"status":  {Type: typeNames{"integer"}},
			"title":   text,
			"detail":  text,
			"code":    text,
			"service": text,
			"task":    text,
			"traceId": text,
			"data":    {},
		},
	}
}

// reply describes the JSON of a service's reply.
func (s *schemas) reply(signature service.Signature) *schema {
	o := s.record(jsonxml.Style{Unwrap: s.unwraps}.ReplyFields(signature), false)
	s.addSubtypes(o, signature.Outputs, signature.Subtypes, false)
	return o
}

// record describes a record as the route writes it, which may be as the one value in it.
func (s *schemas) record(fields []service.Field, isInput bool) *schema {
	if inner := jsonxml.Wrapped(fields); s.unwraps && inner != nil {
		return s.field(*inner, isInput)
	}
	return s.object(fields, isInput)
}

// object describes a record. It follows jsonxml: in a reply a list is always there,
// and anything else may be absent or null.
func (s *schemas) object(fields []service.Field, isInput bool) *schema {
	o := &schema{Type: typeNames{"object"}, Properties: map[string]*schema{}}
	if s.ctx.Err() != nil {
		return o
	}
	for _, f := range fields {
		key := f.Name
		required := !f.Optional
		if !isInput {
			key = jsonxml.KeyOf(f.Name)
			isList := f.Repeated || s.unwraps && jsonxml.WrapsList(f.Fields)
			// A nil record that has attributes is an object with nothing else. Attributes are listed first.
			hasAttributes := strings.HasPrefix(fields[0].Name, "@")
			required = isList && !hasAttributes
		}
		o.Properties[key] = s.field(f, isInput)
		if required {
			o.Required = append(o.Required, key)
		}
	}
	return o
}

// addSubtypes gives the schema of a record the members that a value of a subtype may have too.
func (s *schemas) addSubtypes(o *schema, own []service.Field, subtypes []service.Subtype, isInput bool) {
	if o.Properties == nil {
		return
	}
	for _, f := range types.Added(own, subtypes) {
		o.Properties[f.Name] = s.field(f, isInput)
	}
}

func (s *schemas) field(f service.Field, isInput bool) *schema {
	one := s.value(f, isInput)
	if isInput && f.List {
		one = &schema{AnyOf: []*schema{one, {Type: typeNames{"array"}}}}
	}
	if isInput && f.Nillable && f.Repeated {
		one = &schema{AnyOf: []*schema{one, {Type: typeNames{"null"}}}}
	}
	all := listOf(f, one)
	if isInput && f.Nillable {
		all = &schema{AnyOf: []*schema{all, {Type: typeNames{"null"}}}}
	}
	all.Description = f.Description
	return all
}

// listOf returns the schema of a field, given that of one of its values.
func listOf(f service.Field, one *schema) *schema {
	if f.Repeated {
		return &schema{Type: typeNames{"array"}, Items: one}
	}
	return one
}

// text describes one value of an input that is given in a URL or a form.
func (s *schemas) text(f service.Field) *schema {
	if _, isScalar := scalars[cmp.Or(f.Type, service.String)]; !isScalar || len(f.Fields) > 0 {
		return &schema{Type: typeNames{"string"}}
	}
	return s.scalar(f, true)
}

var fileSchema = &schema{Type: typeNames{"string"}, Format: "binary"}

// form describes inputs as the parts of a multipart form.
func (s *schemas) form(inputs []service.Field) *schema {
	o := &schema{Type: typeNames{"object"}, Properties: map[string]*schema{}}
	for _, f := range inputs {
		one := s.text(f)
		if types.HoldsBytes(&f) {
			one = fileSchema
		}
		o.Properties[f.Name] = listOf(f, one)
		if !f.Optional {
			o.Required = append(o.Required, f.Name)
		}
	}
	return o
}

// binarySchema is base64, in an object if it has a name or a type.
func binarySchema(isInput bool) *schema {
	text := &schema{Type: typeNames{"string"}}
	bytes := &schema{Type: typeNames{"string"}, Format: "byte"}
	labelled := &schema{
		Type:       typeNames{"object"},
		Properties: map[string]*schema{"#text": bytes, "@filename": text, "@content-type": text},
	}
	if !isInput {
		labelled.Type = append(labelled.Type, "null")
	}
	return &schema{AnyOf: []*schema{bytes, labelled}}
}

// notInNames matches what OpenAPI does not allow in the name of a component.
var notInNames = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// value describes one value of a field, whether or not the field repeats.
func (s *schemas) value(f service.Field, isInput bool) *schema {
	if len(f.Fields) == 0 {
		return s.scalar(f, isInput)
	}
	// A wrapper around a list keeps its name, as the list's items may lead back to it.
	if inner := jsonxml.Wrapped(f.Fields); s.unwraps && inner != nil && !inner.Repeated {
		return s.value(*inner, isInput)
	}
	key := record{first: &f.Fields[0], isInput: isInput}
	if s.nameOf[key] == "" {
		s.define(key, f)
	}
	return &schema{Ref: s.path + s.nameOf[key]}
}

// define adds a named schema for the record type of f.
func (s *schemas) define(key record, f service.Field) {
	// The name is taken before the fields are described, as they may lead back here.
	name := s.unusedName(f.Name)
	defined := new(schema)
	s.nameOf[key] = name
	s.named[name] = defined

	if f.Fields[0].Inline && !key.isInput {
		*defined = schema{Type: typeNames{"array"}, Items: s.value(f.Fields[0], key.isInput)}
	} else {
		*defined = *s.record(f.Fields, key.isInput)
		s.addSubtypes(defined, f.Fields, f.Subtypes, key.isInput)
	}
	isList := s.unwraps && jsonxml.WrapsList(f.Fields)
	if !key.isInput && !isList {
		defined.Type = append(defined.Type, "null")
	}
}

func (s *schemas) unusedName(wanted string) string {
	base := notInNames.ReplaceAllString(wanted, "_")
	name := base
	for s.named[name] != nil {
		s.suffixes[base] = max(2, s.suffixes[base]+1)
		name = base + strconv.Itoa(s.suffixes[base])
	}
	return name
}

// scalars gives the JSON type and format for each simple type.
var scalars = map[service.Type]struct{ name, format string }{
	service.String:  {name: "string"},
	service.Boolean: {name: "boolean"},
	service.Int:     {name: "integer", format: "int32"},
	service.Long:    {name: "integer", format: "int64"},
	service.Decimal: {name: "number"},
	service.Double:  {name: "number", format: "double"},
	// With no format, because XML Schema's dates may have a zone, and its times need not.
	service.Date:     {name: "string"},
	service.DateTime: {name: "string"},
}

// scalar describes a field that has no fields of its own.
func (s *schemas) scalar(f service.Field, isInput bool) *schema {
	kind, isScalar := scalars[cmp.Or(f.Type, service.String)]
	switch {
	case f.Type == service.Binary:
		return binarySchema(isInput)
	case !isScalar:
		return &schema{}
	case !isInput && f.Type == service.Double:
		return &schema{Type: typeNames{"number", "string", "null"}, Format: kind.format} // INF and NaN are strings
	case !isInput:
		return &schema{Type: typeNames{kind.name, "null"}, Format: kind.format}
	}

	input := &schema{Type: typeNames{kind.name}, Format: kind.format}
	if len(f.Options) >= longEnumeration {
		input.Ref = s.path + s.enumName(f)
	} else {
		input.Enum = literals(f)
	}
	if f.Secret {
		input.Format = "password" // and its default, which is a secret too, is left out
	} else if f.Default != "" {
		input.Default = literal(f.Type, f.Default)
	}
	return input
}

// enumName returns the name of the schema that lists f's options, and adds that the first time.
func (s *schemas) enumName(f service.Field) string {
	key := enumeration{first: &f.Options[0], count: len(f.Options), of: f.Type}
	if s.enumNames[key] == "" {
		// The ending keeps it from taking the name that a record would have.
		name := s.unusedName(f.Name + ".options")
		s.named[name] = &schema{Type: typeNames{scalars[cmp.Or(f.Type, service.String)].name}, Enum: literals(f)}
		s.enumNames[key] = name
	}
	return s.enumNames[key]
}

func literals(f service.Field) (options []json.RawMessage) {
	for _, option := range f.Options {
		options = append(options, literal(f.Type, option))
	}
	return options
}

// literal returns text as a JSON value of type t.
func literal(t service.Type, text string) json.RawMessage {
	normal, fits := types.Normal(t, text)
	if fits && types.IsLiteral(t) && !types.IsNotFinite(normal) {
		return json.RawMessage(normal)
	}
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}
