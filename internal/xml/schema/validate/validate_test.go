package validate

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// schemaOf puts declarations in a schema with no namespace. The prefix x is XML Schema's.
func schemaOf(declarations string) string {
	return `<x:schema xmlns:x="` + xmltree.NamespaceXSD + `">` + declarations + `</x:schema>`
}

func load(t testing.TB, declarations string) Schema {
	t.Helper()
	file, err := source.Open("s.xsd", []byte(schemaOf(declarations)))
	if err != nil {
		t.Fatal(err)
	}
	reader := schema.NewReader(nil)
	reader.Add(file, file.Root)
	set := reader.Finish()
	if err := set.Err(); err != nil {
		t.Fatal(err, "\n", declarations)
	}
	return Schema{Set: set}
}

// withPrefixes declares x and xsi on the root, which must be r.
func withPrefixes(document string) string {
	return strings.Replace(document, "<r", `<r xmlns:x="`+xmltree.NamespaceXSD+`" xmlns:xsi="`+xmltree.NamespaceXSI+`"`, 1)
}

func parse(t testing.TB, document string) xmltree.Fragment {
	t.Helper()
	parsed, err := xmltree.Skim([]byte(withPrefixes(document)), "", xmltree.Limits{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Fragment()
}

// findingsIn gives a line for each.
func findingsIn(t *testing.T, s Schema, document string) string {
	t.Helper()
	findings, err := s.Check(t.Context(), parse(t, document), xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, "\n")
}

// verdicts has the findings for each document, and "" for one that is valid.
type verdicts map[string]string

func (all verdicts) check(t *testing.T, s Schema) {
	t.Helper()
	for document, want := range all {
		if got := findingsIn(t, s, document); got != want {
			t.Errorf("%s:\n got %s\nwant %s", document, got, want)
		}
	}
}

// root declares r. The identities go after its type.
func root(content string, identities ...string) string {
	return `<x:element name="r"><x:complexType>` + content + `</x:complexType>` + strings.Join(identities, "") + `</x:element>`
}

func anyOf(elements string) string {
	return `<x:choice minOccurs="0" maxOccurs="unbounded">` + elements + `</x:choice>`
}

func TestChildrenAndAttributes(t *testing.T) {
	verdicts{
		`<r id="1"><a>1</a><a>2</a><b/></r>`:                                "",
		`<r id="1"><a>1<!-- -->2<![CDATA[3]]></a></r>`:                      "",
		`<r id="1" xsi:noNamespaceSchemaLocation="gone.xsd"> <a>1</a> </r>`: "",
		`<r id="1"/>`:                            "/r is incomplete; expected a",
		`<r id="1"><b/><a>x</a></r>`:             "/r/b is not expected here; expected a\n" + `/r/a: "x" must be of type byte`,
		`<r id="1"><a>1</a><a>1</a><a>1</a></r>`: "/r/a[3] is not expected here; expected b",
		`<r id="1"><a xmlns="urn:o">1</a></r>`:   "/r/a must be in no namespace, and is in the namespace urn:o",
		`<r id="1"><a><i/></a></r>`:              "/r/a/i is not expected here, where no element may stand",
		`<r id="1">oh<a>1</a></r>`:               `/r: "oh" is text, where none may stand`,
		`<r id="1"><a>1</a><b> </b></r>`:         "/r/b must be empty, without even white space",
		`<r other=""><a>1</a></r>`:               "/r/@other is not allowed in no namespace\n/r/@id is missing",
		`<r id="one"><a>1</a><a>300</a></r>`:     `/r/@id: "one" must be of type int` + "\n" + `/r/a[2]: "300" must be at most 127`,
		`<r xmlns="urn:o"/>`:                     "/r is not declared in the namespace urn:o",
	}.check(t, load(t, root(`<x:sequence><x:element name="a" type="x:byte" maxOccurs="2"/>
		<x:element name="b" minOccurs="0"><x:complexType/></x:element></x:sequence><x:attribute name="id" type="x:int" use="required"/>`)))
}

func TestDefaultsFixedValuesAndNil(t *testing.T) {
	verdicts{
		`<r unit="1.0"><d/><f/><f>01</f><n xsi:nil="true"/><n xsi:nil="0">1</n></r>`: "",
		`<r unit="2"/>`:                  `/r/@unit: "2" must be "1"`,
		`<r><f>2</f></r>`:                `/r/f: "2" must be "1"`,
		`<r><d> </d></r>`:                `/r/d: " " must be of type int`,
		`<r><d xsi:nil="true"/></r>`:     "/r/d is not nillable, so it cannot have xsi:nil",
		`<r><n xsi:nil="true">1</n></r>`: "/r/n is nil, so it must be empty",
		`<r><f xsi:nil="true"/></r>`:     "/r/f has a fixed value, so it cannot be nil",
	}.check(t, load(t, root(anyOf(`<x:element name="d" type="x:int" default="5"/><x:element name="f" type="x:int" fixed="1" nillable="true"/>
		<x:element name="n" type="x:int" nillable="true"/>`)+`<x:attribute name="unit" type="x:decimal" fixed="1"/>`)))
}

const parts = `<x:complexType name="Part" abstract="true"/>
	<x:complexType name="Bolt"><x:complexContent><x:extension base="Part"><x:attribute name="size" type="x:int"/></x:extension></x:complexContent></x:complexType>
	<x:element name="head" type="x:decimal" abstract="true"/><x:element name="member" type="x:int" substitutionGroup="head"/>
	<x:element name="closed" block="substitution"/><x:element name="barred" substitutionGroup="closed"/>`

func TestRunTimeTypesAndSubstitution(t *testing.T) {
	verdicts{
		`<r><p xsi:type="Bolt" size="8"/><v xsi:type="x:date">2027-01-01</v><v><odd/></v><member>1</member></r>`: "",
		`<r><p/></r>`:                          "/r/p has the abstract type Part, so it needs an xsi:type that is derived from that",
		`<r><p xsi:type="Bolt" size="M"/></r>`: `/r/p/@size: "M" must be of type int`,
		`<r><v xsi:type="x:int">a</v></r>`:     `/r/v: "a" must be of type int`,
		`<r><v xsi:type="Nut"/></r>`:           `/r/v/@xsi:type: "Nut" must name a type that the schema has`,
		`<r><b xsi:type="x:int">1</b></r>`:     `/r/b/@xsi:type: "x:int" must name a type that may stand for long`,
		`<r><member>1.5</member></r>`:          `/r/member: "1.5" must be of type int`,
		`<r><head>1</head></r>`:                "/r/head is abstract, so a member of its substitution group must stand in its place",
		`<r><barred/></r>`:                     "/r/barred is not expected here; expected p or v or b or head or member or closed",
	}.check(t, load(t, parts+root(anyOf(`<x:element name="p" type="Part"/><x:element name="v"/>
		<x:element name="b" type="x:long" block="restriction"/><x:element ref="head"/><x:element ref="closed"/>`))))
}

func TestWildcards(t *testing.T) {
	const declared = `<x:element name="n" type="x:int"/><x:attribute name="m" type="x:int"/>`
	const unknown, bad = `<r u=""><u/></r>`, `<r m="a"><n>b</n></r>`
	const badValues = `/r/@m: "a" must be of type int` + "\n" + `/r/n: "b" must be of type int`
	for attributes, want := range map[string]verdicts{
		`processContents="skip"`:   {unknown: "", bad: ""},
		`processContents="lax"`:    {unknown: "", bad: badValues},
		`processContents="strict"`: {unknown: "/r/@u is not declared in no namespace\n/r/u is not declared in no namespace", bad: badValues},
		`processContents="skip" namespace="##other"`: {
			`<r xmlns:o="urn:o" o:u=""><o:u/></r>`: "",
			unknown:                                "/r/@u is not allowed in no namespace\n/r/u is not expected here; expected an element of another namespace",
		},
	} {
		want.check(t, load(t, declared+root(`<x:sequence><x:any `+attributes+`/></x:sequence><x:anyAttribute `+attributes+`/>`)))
	}
}

func TestAnEncodedMessageIsGivenItsLiberties(t *testing.T) {
	s := load(t, root(anyOf(`<x:element name="a" type="x:int"/>`)))
	s.IsEncoded = true
	verdicts{
		`<r><a xsi:nil="true"/><a xmlns="urn:o" xsi:type="Own" id="i">1</a></r>`: "",
		`<r><a xsi:type="x:string">one</a></r>`:                                  `/r/a: "one" must be of type int`,
	}.check(t, s)
}

func TestAnEncodedArrayMayHaveRowsOrSeveralSizes(t *testing.T) {
	const encoding = `xmlns:e="` + schema.NamespaceEncoding + `"`
	s := load(t, `<x:element name="r" `+encoding+`><x:complexType><x:complexContent><x:restriction base="e:Array">
		<x:attribute ref="e:arrayType" xmlns:w="urn:w" w:arrayType="x:int[,]"/></x:restriction></x:complexContent></x:complexType></x:element>`)
	s.IsEncoded = true
	verdicts{
		`<r ` + encoding + ` e:arrayType="x:int[1,2]"><i>1</i><i>b</i></r>`:            `/r/i[2]: "b" must be of type int`,
		`<r ` + encoding + ` e:arrayType="x:int[][1]"><row><i>1</i><i>b</i></row></r>`: `/r/row/i[2]: "b" must be of type int`,
		`<r ` + encoding + ` e:arrayType="x:byte[1,1]"><i>300</i></r>`:                 `/r/i: "300" must be at most 127`,
	}.check(t, s)
}

func TestFindingsStopAtTwentyAndCutLongValues(t *testing.T) {
	s := load(t, root(anyOf(`<x:element name="a" type="x:int"/>`)))
	// It is large enough to be skimmed.
	document := `<r>` + strings.Repeat(`<a>1</a>`, 50_000) + strings.Repeat(`<a>`+strings.Repeat("é", 81)+`</a>`, 30) + `</r>`
	lines := strings.Split(findingsIn(t, s, document), "\n")
	if want := `/r/a[50020]: "` + strings.Repeat("é", 80) + `…" must be of type int`; len(lines) != 20 || lines[19] != want {
		t.Errorf("got %d, ending with %s", len(lines), lines[len(lines)-1])
	}
}
