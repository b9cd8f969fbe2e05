package wsdl

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/service"
)

// fieldsOfT returns the fields of the type t:T in a schema, or the problem that makes it unusable.
func fieldsOfT(t *testing.T, declarations string) ([]service.Field, *source.Problem) {
	t.Helper()
	file, err := source.Open("s.xsd", []byte(`<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t"
		xmlns:enc="`+schema.NamespaceEncoding+`" xmlns:w="urn:w" targetNamespace="urn:t">`+declarations+`</schema>`))
	if err != nil {
		t.Fatal(err)
	}
	reader := newReader(file, noImports).schemas
	part := reader.Part(file, file.Root, "part", "t:T")
	set := reader.Finish()
	return newDescriber(set, true).fieldsOf(part.Type), part.Unusable()
}

func readT(t *testing.T, declarations string) string {
	t.Helper()
	fields, problem := fieldsOfT(t, declarations)
	if problem != nil {
		return problem.Message
	}
	return summary(fields, 2)
}

// summary writes each field as name:type, with "?" if it is optional and "*" if it repeats.
func summary(fields []service.Field, depth int) string {
	var all []string
	for _, f := range fields {
		text := f.Name + ":" + string(f.Type)
		if f.Optional {
			text += "?"
		}
		if f.Repeated {
			text += "*"
		}
		if f.Options != nil {
			text += "=" + strings.Join(f.Options, "|")
		}
		if f.Fields != nil && depth > 1 {
			text += "{" + summary(f.Fields, depth-1) + "}"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestFields(t *testing.T) {
	const a, b = `<element name="a" type="int"/>`, `<element name="b" type="date"/>`
	typeT := func(body string) string { return `<complexType name="T">` + body + `</complexType>` }
	sequence := func(body string) string { return typeT(`<sequence>` + body + `</sequence>`) }
	for _, c := range []struct{ name, schema, want string }{
		{"sequence", sequence(a + b), "a:int b:date"},
		{"choice", typeT(`<choice maxOccurs="2">` + a + b + `</choice>`), "a:int?* b:date?*"},
		{"never occurs", sequence(a + `<element name="b" maxOccurs="0"/>`), "a:int"},
		{"twice", sequence(a + a), "a:int*"},
		{"in both branches", typeT(`<choice>` + a + a + `</choice>`), "a:int?"},
		{"no type", sequence(`<element name="a"/>`), "a:anyType"},
		{"recursive", sequence(`<element name="next" type="t:T" minOccurs="0"/>`), "next:document?{next:document?}"},
		{"group", typeT(`<group ref="t:g"/>`) + `<group name="g"><all>` + a + `</all></group>`, "a:int"},
		{
			"substitution group",
			sequence(`<element ref="t:a"/>`) + a + `<element name="c" substitutionGroup="t:a"/>`,
			"a:int? c:int?",
		},
		{
			"extension",
			typeT(`<complexContent><extension base="t:B"><sequence>`+b+`</sequence></extension></complexContent>`) +
				`<complexType name="B"><sequence>` + a + `</sequence><attribute name="id" use="required"/></complexType>`,
			"@id:string a:int b:date",
		},
		{
			"text with attributes",
			typeT(`<simpleContent><extension base="decimal"><attribute ref="xml:lang"/></extension></simpleContent>`),
			"@lang:string? #text:decimal",
		},
		{
			"enumeration",
			sequence(`<element name="a"><simpleType><restriction base="int">
				<enumeration value="01"/><enumeration value="2"/></restriction></simpleType></element>`),
			"a:int=1|2",
		},
		{
			"encoded array",
			typeT(`<complexContent><restriction base="enc:Array">
				<attribute ref="enc:arrayType" w:arrayType="long[][]"/></restriction></complexContent>`),
			"item:document?*{item:long?*}",
		},
		{
			"DataSet",
			sequence(`<element name="d"><complexType><sequence><element ref="schema"/><any/></sequence></complexType></element>`),
			"d:dataSet",
		},
		{"unused mistake", sequence(a) + `<element name="x" type="t:Missing"/>`, "a:int"},
		{
			"group cycle",
			typeT(`<group ref="t:g"/>`) + `<group name="g"><sequence><group ref="t:g"/></sequence></group>`,
			"the group t:g contains itself",
		},
		{
			"attribute group cycle",
			typeT(`<attributeGroup ref="t:g"/>`) + `<attributeGroup name="g"><attributeGroup ref="t:g"/></attributeGroup>`,
			"the attributeGroup t:g contains itself",
		},
		{"base cycle", typeT(`<complexContent><extension base="t:T"/></complexContent>`), "the type t:T is derived from itself"},
		{"no base", typeT(`<complexContent><extension/></complexContent>`), "the extension has no base"},
		{"bad name", sequence(`<element name="1"/>`), `the element needs a name that XML allows, not "1"`},
	} {
		if got := readT(t, c.schema); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Package openapi knows an enumeration by its slice, and so writes a long one only once.
func TestFieldsShareTheirTypesOptions(t *testing.T) {
	fields, _ := fieldsOfT(t, `<simpleType name="Code"><restriction base="int"><enumeration value="01"/></restriction></simpleType>
		<complexType name="T"><sequence><element name="a" type="t:Code"/><element name="b" type="t:Code"/></sequence></complexType>`)
	if got := summary(fields, 1); got != "a:int=1 b:int=1" || &fields[0].Options[0] != &fields[1].Options[0] {
		t.Errorf("got %s, with options at %p and %p", got, fields[0].Options, fields[1].Options)
	}
}
