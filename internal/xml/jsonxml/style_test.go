package jsonxml

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func fragmentOf(t *testing.T, text string) xmltree.Fragment {
	t.Helper()
	document, err := xmltree.ParseString(`<r xmlns:xsi="`+xmltree.NamespaceXSI+`">`+text+`</r>`, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return xmltree.Inside(document.Root)
}

func written(s Style, contents xmltree.Fragment, fields []service.Field) string {
	text, err := s.Marshal(contents, fields, xmltree.Unmetered)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func record(name string, parts ...service.Field) service.Field {
	return service.Field{Name: name, Type: service.Document, Fields: parts}
}

func listOf(f service.Field) service.Field {
	f.Repeated = true
	return f
}

var (
	idField  = service.Field{Name: "id", Type: service.Int}
	tags     = record("tags", listOf(service.Field{Name: "string"}))
	customer = record("customer", idField, tags)
	wrapped  = []service.Field{record("result", record("all", listOf(customer)))}
)

func TestUnwrapGoesByTheSignatureAlone(t *testing.T) {
	loop := make([]service.Field, 1)
	loop[0] = record("next", loop...)
	for _, c := range []struct {
		fields    []service.Field
		xml, want string
	}{
		{wrapped, `<result><all><customer><id>1</id><tags><string>a</string></tags></customer></all></result>`, `[{"id":1,"tags":["a"]}]`},
		{wrapped, `<result><all><customer/><customer><tags xsi:nil="true"/></customer></all><stray/></result>`, `[{"tags":[]},{"tags":[]}]`},
		{wrapped, `<result xsi:nil="true"/>`, `[]`},
		{wrapped, ``, `[]`},
		{wrapped, `<result/><result/>`, `the output result is declared once but came 2 times`},
		{[]service.Field{customer}, `<customer><id>1</id><more>x</more></customer>`, `{"id":1,"tags":[],"more":"x"}`},
		{[]service.Field{customer}, ``, `null`},
		{[]service.Field{idField}, `<id>1</id>`, `{"id":1}`},
		{nil, `<a><b>1</b><b>2</b></a>`, `{"a":{"b":["1","2"]}}`},
		{loop, `<next><next/></next>`, `{"next":{"next":{}}}`},
	} {
		if got := written(Style{Unwrap: true}, fragmentOf(t, c.xml), c.fields); got != c.want {
			t.Errorf("%s: got %s, want %s", c.xml, got, c.want)
		}
	}
}

func TestRewrap(t *testing.T) {
	tree := make([]service.Field, 1)
	tree[0] = listOf(record("child", tree...))
	const one = `<customer><id>1</id><tags><string>a</string></tags></customer>`
	for _, c := range []struct {
		fields     []service.Field
		json, want string
	}{
		{wrapped, `[{"id":1,"tags":["a"]}]`, `<result><all>` + one + `</all></result>`},
		{wrapped, `{"result":{"all":{"customer":[{"id":1,"tags":{"string":["a"]}}]}}}`, `<result><all>` + one + `</all></result>`},
		{[]service.Field{customer}, `{"id":1,"tags":["a"]}`, one},
		{[]service.Field{customer}, `{"customer":{"id":1,"tags":["a"]}}`, one},
		{[]service.Field{record("id", idField, tags)}, `{"id":1}`, `<id><id>1</id></id>`},
		{tree, `[[[]],{"x":1}]`, `<child><child/></child><child><x>1</x></child>`},
	} {
		v, err := Decode(c.json, xmltree.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		b := xmltree.NewBuilder(xmltree.Unmetered)
		Rewrap(v, c.fields).Build(b)
		if got, _ := b.Fragment(); got.String() != c.want {
			t.Errorf("%s: got %s, want %s", c.json, got, c.want)
		}
	}
}

var keptDocuments = []string{
	`{"total":59.970,"tags":["a"],"paid":true,"zip":"007","yes":"true","gone":null,"blank":"","object":{},"none":[]}`,
	`[1,[2,[]],{"a":[null]},"3"]`, `[]`, `{}`, `{"items":[]}`, `{"a":{"b":[]}}`, `{"item":[1],"@x":1,"#text":2}`, `12`,
}

func TestKeptJSONSurvivesSharingAndCopying(t *testing.T) {
	for _, text := range keptDocuments {
		parsed, err := Parse(text, xmltree.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		inside, _ := xmltree.Wrap(xmltree.Name{Local: "in"}, parsed, xmltree.Unmetered)
		copied, _ := parsed.Detached(xmltree.Unmetered)
		for contents, want := range map[xmltree.Fragment]string{parsed: text, xmltree.Inside(copied): text, inside: `{"in":` + text + `}`} {
			if got := written(Style{Keep: true}, contents, nil); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if xml := inside.String(); strings.Contains(xml, "xmlns:xmlns") {
			t.Errorf("the notes show in %s", xml)
		}
	}
}

func TestOnlyUndeclaredValuesAreKeptAndOnlyWhenAsked(t *testing.T) {
	parsed, _ := Parse(`{"a":1,"b":[2],"c":[]}`, xmltree.Limits{})
	if got := written(Style{}, parsed, nil); got != `{"a":"1","b":"2"}` {
		t.Error(got)
	}
	if got := written(Style{Keep: true}, parsed, []service.Field{{Name: "a"}, {Name: "c"}}); got != `{"a":"1","b":[2]}` {
		t.Error(got)
	}
}

// Each note is one more step for whatever looks for an attribute.
func TestAnElementHasFewNotesHoweverManyListsAreEmpty(t *testing.T) {
	parsed, _ := Parse(`{`+strings.Repeat(`"a":[],`, 100)+`"b":[]}`, xmltree.Limits{})
	b := xmltree.NewBuilder(xmltree.Unmetered)
	for range 100 {
		b.Append(parsed)
	}
	merged, _ := b.Fragment()
	if notes := slices.Collect(merged.Notes().All()); len(notes) != 2 || written(Style{Keep: true}, merged, nil) != `{"a":[],"b":[]}` {
		t.Errorf("got %d notes", len(notes))
	}
}

func FuzzKeep(f *testing.F) {
	for _, text := range keptDocuments {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = `{"v":` + text + `}`
		v, err := Decode(text, xmltree.Limits{})
		var want, got any
		if err != nil || hasRepeatedKey(v) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		parsed, _ := Parse(text, xmltree.Limits{})
		again := written(Style{Keep: true}, parsed, nil)
		if err := json.Unmarshal([]byte(again), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s", text, again)
		}
	})
}

func hasRepeatedKey(v Value) bool {
	seen := map[string]bool{}
	for _, part := range v.Parts {
		if v.Kind == Object && seen[part.Key] || hasRepeatedKey(part) {
			return true
		}
		seen[part.Key] = true
	}
	return false
}
