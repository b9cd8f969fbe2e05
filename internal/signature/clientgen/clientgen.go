// Package clientgen writes a typed Go client for some services. The client needs only the
// standard library.
package clientgen

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"fmt"
	"go/format"
	"go/token"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

//go:embed client.go.tmpl
var source string

type file struct {
	Package string
	Types   []*namedType
	Methods []method

	taken   names
	records map[record]string
	err     error
}

type namedType struct{ Name, About, Definition string }

type method struct{ Name, Service, Input, Output string }

// record tells a type by its first field, which all fields of that type share.
type record struct {
	first   *service.Field
	isInput bool
}

// Go returns the client's source.
func Go(packageName string, signatures []service.Signature) ([]byte, error) {
	if !token.IsIdentifier(packageName) {
		return nil, fmt.Errorf("%q cannot name a package; give another with --package", packageName)
	}
	f := &file{Package: packageName, taken: names{"Client": true, "Fault": true, "Double": true}, records: map[record]string{}}
	methods := names{"URL": true, "HTTP": true}
	for _, s := range signatures {
		m := method{Name: methods.add(s.Name[strings.LastIndexByte(s.Name, '.')+1:]), Service: s.Name, Output: "map[string]any"}
		if s.Generic {
			m.Input = "map[string]any"
		} else if len(s.Inputs) > 0 {
			m.Input = f.record(m.Name+"Input", "the inputs of "+m.Name, s.Inputs, true)
		}
		if len(s.Outputs) > 0 {
			m.Output = f.record(m.Name+"Output", "the reply of "+m.Name, s.Outputs, false)
		}
		f.Methods = append(f.Methods, m)
	}
	var out bytes.Buffer
	if err := cmp.Or(f.err, template.Must(template.New("client").Parse(source)).Execute(&out, f)); err != nil {
		return nil, err
	}
	return format.Source(out.Bytes())
}

// names are the identifiers of one scope.
type names map[string]bool

func (taken names) add(text string) string {
	var name string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		name += string(unicode.ToUpper(runes[0])) + string(runes[1:])
	}
	if !token.IsExported(name) {
		name = "X" + name
	}
	for base, n := name, 2; taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

func (f *file) record(name, about string, fields []service.Field, isInput bool) string {
	key := record{&fields[0], isInput}
	if f.records[key] != "" {
		return f.records[key]
	}
	t := &namedType{Name: f.taken.add(name), About: about}
	if f.records[key], f.Types = t.Name, append(f.Types, t); fields[0].Inline && !isInput {
		t.Definition = "[]" + f.typeOf(fields[0], false, true)
		return t.Name
	}
	members := names{}
	t.Definition = "struct {\n"
	for _, field := range fields {
		key, kind := field.Name, f.typeOf(field, isInput, field.Repeated)
		if !isInput {
			key = jsonxml.KeyOf(key)
		}
		if key == "" || strings.ContainsFunc(key, isNotInTags) {
			f.err = fmt.Errorf("package json cannot read a field named %q; give it a plainer name", key)
		}
		member := members.add(key)
		if field.Repeated {
			kind = "[]" + kind
		}
		if isInput && field.Optional {
			key += ",omitempty"
		} else if key == "-" {
			key += ","
		}
		t.Definition += fmt.Sprintf("%s %s `json:%q`\n", member, kind, key)
	}
	t.Definition += "}"
	return t.Name
}

func isNotInTags(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

var scalars = map[service.Type]string{
	service.String: "string", service.Date: "string", service.DateTime: "string", service.Decimal: "json.Number",
	service.Int: "int32", service.Long: "int64", service.Double: "Double", service.Boolean: "bool",
}

// typeOf gives a pointer wherever a zero would pass for a value that is not there.
func (f *file) typeOf(field service.Field, isInput, inList bool) string {
	kind := scalars[cmp.Or(field.Type, service.String)]
	switch {
	case len(field.Fields) > 0:
		if kind = f.record(field.Name, "a part of a message", field.Fields, isInput); inList || field.Fields[0].Inline && !isInput {
			return kind
		}
	case kind == "":
		return "json.RawMessage"
	case kind == "string", kind == "json.Number", isInput && (inList || !field.Optional):
		return kind
	}
	return "*" + kind
}
