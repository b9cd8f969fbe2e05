package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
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
		if got := compact(t, newSchemas(t.Context(), componentsPath).field(c.field, c.isInput)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.field, got, c.want)
		}
	}
}

func TestARecursiveRecordIsNamedOnceInEachDirection(t *testing.T) {
	tree := []service.Field{{Name: "a tree"}}
	tree[0].Fields = tree
	s := newSchemas(t.Context(), componentsPath)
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
		op := Operation{Name: "op", Path: "/op", Signature: service.Signature{Safe: true, Inputs: []service.Field{c.input}}}
		text, err := Route{Operations: []Operation{op}}.JSON(t.Context())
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

// manyTypes has records that all want one name, and share a list of as many options.
func manyTypes(count int) Route {
	options := make([]string, count)
	for i := range options {
		options[i] = strconv.Itoa(i)
	}
	var inputs []service.Field
	for i := range count {
		item := service.Field{Name: "item", Fields: []service.Field{{Name: "code", Options: options}}}
		inputs = append(inputs, service.Field{Name: "part" + strconv.Itoa(i), Fields: []service.Field{item}})
	}
	return Route{Operations: []Operation{{Name: "op", Path: "/op", Signature: service.Signature{Inputs: inputs}}}}
}

// Each name that is tried, and each option that is written, is an allocation.
func TestWorkIsLinearInTheTypes(t *testing.T) {
	work := func(count int) float64 {
		route := manyTypes(count)
		return testing.AllocsPerRun(1, func() {
			text, err := route.JSON(t.Context())
			if err != nil || !strings.Contains(string(text), `"item`+strconv.Itoa(count)+`": {`) {
				t.Errorf("the last of %d types is not described: %v", count, err)
			}
		})
	}
	if small, large := work(200), work(2000); large > 12*small {
		t.Errorf("ten times the types took %.0f allocations against %.0f", large, small)
	}
}

func TestALongEnumerationIsNamed(t *testing.T) {
	s := newSchemas(t.Context(), componentsPath)
	s.object(manyTypes(longEnumeration).Operations[0].Signature.Inputs, true)
	const want = `{"$ref":"#/components/schemas/code.options","type":"string"}`
	if got := compact(t, s.named["item7"].Properties["code"]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := len(s.named["code.options"].Enum); got != longEnumeration {
		t.Errorf("%d options are listed", got)
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	route := manyTypes(200)
	if _, err := route.JSON(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s := newSchemas(ctx, componentsPath)
	s.record(route.Operations[0].Signature.Inputs, true)
	if len(s.nameOf) > 0 {
		t.Errorf("%d records of one operation were described all the same", len(s.nameOf))
	}
}
