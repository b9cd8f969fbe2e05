package openapi

import (
	"encoding/json"
	"testing"

	"github.com/weft/weft/service"
)

func compact(t *testing.T, s *schema) string {
	t.Helper()
	text, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFieldSchemas(t *testing.T) {
	for _, c := range []struct {
		field   service.Field
		isInput bool
		want    string
	}{
		{service.Field{}, true, `{"type":"string"}`},
		{service.Field{}, false, `{"type":["string","null"]}`},
		{service.Field{Type: service.Document}, true, `{}`},
		{service.Field{Type: service.Double}, false, `{"type":["number","string","null"],"format":"double"}`},
		{service.Field{Type: service.Boolean, Repeated: true}, true, `{"type":"array","items":{"type":"boolean"}}`},
		{service.Field{Secret: true, Default: "hunter2"}, true, `{"type":"string","format":"password"}`},
		{
			service.Field{Type: service.Int, Options: []string{"01", "2"}, Default: "2"}, true,
			`{"type":"integer","format":"int32","enum":[1,2],"default":2}`,
		},
	} {
		if got := compact(t, newSchemas().field(c.field, c.isInput)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.field, got, c.want)
		}
	}
}

func TestARecursiveRecordIsNamedOnceInEachDirection(t *testing.T) {
	tree := []service.Field{{Name: "a tree"}}
	tree[0].Fields = tree
	s := newSchemas()
	s.object(tree, true)
	s.object(tree, false)
	for name, want := range map[string]string{
		"a_tree":  `{"type":"object","properties":{"a tree":{"$ref":"#/components/schemas/a_tree"}},"required":["a tree"]}`,
		"a_tree2": `{"type":["object","null"],"properties":{"a tree":{"$ref":"#/components/schemas/a_tree2"}}}`,
	} {
		if got := compact(t, s.named[name]); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestGetIsOfferedOnlyForInputsThatFitInAURL(t *testing.T) {
	for _, c := range []struct {
		input  service.Field
		hasGet bool
	}{
		{service.Field{Name: "plain"}, true},
		{service.Field{Name: "secret", Secret: true}, false},
		{service.Field{Name: "document", Type: service.Document}, false},
	} {
		op := Operation{Name: "op", Path: "/op", Signature: service.Signature{Inputs: []service.Field{c.input}}}
		text, err := Route{Operations: []Operation{op}}.JSON()
		if err != nil {
			t.Fatal(err)
		}
		var d struct {
			Paths map[string]map[string]json.RawMessage
		}
		if err := json.Unmarshal(text, &d); err != nil {
			t.Fatal(err)
		}
		if methods := d.Paths["/op"]; methods["post"] == nil || (methods["get"] != nil) != c.hasGet {
			t.Errorf("%s: got %s", c.input.Name, text)
		}
	}
}
