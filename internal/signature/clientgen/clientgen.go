// Package clientgen writes a typed Go client for some services. The client needs only the
// standard library.
//
// [Go] gives each signature a method, and each record in its inputs and outputs a struct
// with the JSON shape that package jsonxml uses. It then fills in client.go.tmpl, which
// holds the code that every client shares. Start reading at Go.
package clientgen

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"fmt"
	"go/format"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

//go:embed client.go.tmpl
var clientTemplate string

// file is the client being made. Its exported fields are what the template reads.
type file struct {
	Package string
	Types   []*namedType
	Methods []method
	// These name helper types, and are empty unless a service needs them.
	ReplyType, FileType, NullableType string

	typeNames   names
	methodNames names
	records     map[record]string // the name of each record's type
	// isPlain is that of the service whose types are being declared.
	isPlain bool
	err     error
}

// Service is one that the client gets a method for.
type Service struct {
	service.Signature
	// IsPlain gives a nillable input the same Go type as any other, which cannot send a null.
	IsPlain bool
}

// namedType is a type declaration. About ends the comment "Name is ...".
type namedType struct{ Name, About, Definition string }

// method calls one service. Input and Output are Go types; Input is empty if there are no inputs.
type method struct{ Name, Service, Input, Output string }

// record tells a type by its first field, which all fields of that type share.
type record struct {
	first   *service.Field
	isInput bool
}

// Go returns the client's source.
func Go(packageName string, services []Service) ([]byte, error) {
	if !token.IsIdentifier(packageName) {
		return nil, fmt.Errorf("%q cannot name a package; give another with --package", packageName)
	}
	f := &file{
		Package: packageName,
		// The template has declared these names already.
		typeNames:   names{"Client": true, "Fault": true, "Double": true},
		methodNames: names{"URL": true, "HTTP": true},
		records:     map[record]string{},
	}
	for _, s := range services {
		f.isPlain = s.IsPlain
		f.addMethod(s.Signature)
	}
	if f.err != nil {
		return nil, f.err
	}

	var out bytes.Buffer
	client := template.Must(template.New("client").Parse(clientTemplate))
	if err := client.Execute(&out, f); err != nil {
		return nil, err
	}
	return format.Source(out.Bytes())
}

// addMethod adds a method that is named after the last part of the service's name.
func (f *file) addMethod(s service.Signature) {
	lastPart := s.Name[strings.LastIndexByte(s.Name, '.')+1:]
	m := method{Name: f.methodNames.add(lastPart), Service: s.Name, Output: "map[string]any"}
	if s.KeepsJSON {
		m.Output = "any" // it may be a list
	}
	if s.ComputesStatus || len(s.ReplyHeaders) > 0 {
		f.helper(&f.ReplyType, "Reply")
	}
	if s.Generic {
		m.Input = "map[string]any"
	} else if len(s.Inputs) > 0 {
		m.Input = f.record(m.Name+"Input", "the inputs of "+m.Name, service.Field{Fields: s.Inputs}, true)
	}
	if len(s.Outputs) > 0 {
		reply := service.Field{Fields: jsonxml.Style{}.ReplyFields(s), Subtypes: s.Subtypes}
		m.Output = f.record(m.Name+"Output", "the reply of "+m.Name, reply, false)
	}
	f.Methods = append(f.Methods, m)
}

// helper returns the name of a helper type, and gives it one the first time.
func (f *file) helper(name *string, wanted string) string {
	if *name == "" {
		*name = f.typeNames.add(wanted)
	}
	return *name
}

// names are the identifiers of one scope.
type names map[string]bool

// add returns an exported identifier, made from text, that is not yet taken.
func (taken names) add(text string) string {
	var base string
	for word := range strings.FieldsFuncSeq(text, separatesWords) {
		runes := []rune(word)
		base += string(unicode.ToUpper(runes[0])) + string(runes[1:])
	}
	if !token.IsExported(base) {
		base = "X" + base
	}

	name := base
	for n := 2; taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

func separatesWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// record returns the name of the type for a field's parts, and declares it if it is new. It has those of the subtypes too.
func (f *file) record(name, about string, of service.Field, isInput bool) string {
	fields := of.Fields
	key := record{first: &fields[0], isInput: isInput}
	if known := f.records[key]; known != "" {
		return known
	}
	// The type is named before it is defined, as its fields may lead back to it.
	t := &namedType{Name: f.typeNames.add(name), About: about}
	f.records[key] = t.Name
	f.Types = append(f.Types, t)

	if isBareList(fields, isInput) {
		t.Definition = "[]" + f.typeOf(fields[0], false, true)
		return t.Name
	}
	members := names{}
	t.Definition = "struct {\n"
	for _, field := range slices.Concat(fields, types.Added(fields, of.Subtypes)) {
		t.Definition += f.member(field, isInput, members)
	}
	t.Definition += "}"
	return t.Name
}

// isBareList reports whether JSON has a record as its only field's list, with no object around it.
func isBareList(fields []service.Field, isInput bool) bool { return fields[0].Inline && !isInput }

// member returns the line that declares a field in a struct.
func (f *file) member(field service.Field, isInput bool, members names) string {
	goType := f.typeOf(field, isInput, field.Repeated)
	if field.Repeated {
		goType = "[]" + goType
	}

	if isInput && field.Nillable && !f.isPlain {
		goType = "*" + f.helper(&f.NullableType, "Nullable") + "[" + strings.TrimPrefix(goType, "*") + "]"
	}
	key := field.Name
	if !isInput {
		key = jsonxml.KeyOf(key)
	}
	if key == "" || strings.ContainsFunc(key, isNotInTags) {
		f.err = fmt.Errorf("package json cannot read a field named %q; give it a plainer name", key)
	}
	tag := key
	if isInput && field.Optional {
		tag += ",omitempty"
	} else if key == "-" {
		tag += "," // or package json would skip the field
	}
	return fmt.Sprintf("%s %s `json:%q`\n", members.add(key), goType, tag)
}

// isNotInTags reports whether package json refuses r in the name of a struct tag.
func isNotInTags(r rune) bool {
	return separatesWords(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

// scalars gives the Go type for each simple type.
var scalars = map[service.Type]string{
	service.String:   "string",
	service.Date:     "string",
	service.DateTime: "string",
	service.Decimal:  "json.Number",
	service.Int:      "int32",
	service.Long:     "int64",
	service.Double:   "Double",
	service.Boolean:  "bool",
}

// typeOf returns the Go type of one value of a field. That is a pointer wherever
// a zero would pass for a value that is not there.
func (f *file) typeOf(field service.Field, isInput, inList bool) string {
	if len(field.Fields) > 0 {
		name := f.record(field.Name, "a part of a message", field, isInput)
		if inList || isBareList(field.Fields, isInput) {
			return name
		}
		return "*" + name
	}

	goType, isScalar := scalars[cmp.Or(field.Type, service.String)]
	if field.Type == service.Binary {
		goType = f.helper(&f.FileType, "File")
		isScalar = true
	}
	alwaysGiven := isInput && (inList || !field.Optional)
	switch {
	case !isScalar:
		return "json.RawMessage"
	case goType == "string", goType == "json.Number", alwaysGiven:
		return goType
	}
	return "*" + goType
}
