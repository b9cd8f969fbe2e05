package openapi

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/weft/weft/service"
)

func describerOf(t *testing.T, r Route) describer {
	return describer{Route: r, schemas: newSchemas(t.Context(), componentsPath), paths: map[string]pathItem{}, ids: map[string]int{}}
}

func TestStatusesAndMethodsAreThoseThatCanBeHad(t *testing.T) {
	for want, op := range map[string]Operation{
		"[get post] [200 404 default]": {Signature: service.Signature{Safe: true, Statuses: []int{404}}},
		"[post] [201 402 default]":     {Signature: service.Signature{Statuses: []int{402, 201, 402}}},
		"[post] [2XX 3XX default]":     {Signature: service.Signature{ComputesStatus: true}},
		"[delete] [204 default]":       {Signature: service.Signature{Statuses: []int{204}}, Method: "DELETE"},
	} {
		d := describerOf(t, Route{})
		d.addAll(op)
		methods := slices.Sorted(maps.Keys(d.paths[""]))
		responses := d.paths[""][methods[0]].Responses
		if got := fmt.Sprint(methods, slices.Sorted(maps.Keys(responses))); got != want || responses["204"].Content != nil {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnwrappedSchemasOfAListOfItself(t *testing.T) {
	tree := make([]service.Field, 1)
	tree[0] = service.Field{Name: "child", Type: service.Document, Repeated: true, Fields: tree}
	s := newSchemas(t.Context(), componentsPath)
	s.unwraps = true
	top := compact(t, s.record([]service.Field{{Name: "result", Fields: []service.Field{{Name: "all", Fields: tree}}}}, false))
	if top != `{"$ref":"#/components/schemas/all"}` || compact(t, s.named["all"]) != `{"type":"array","items":{"$ref":"#/components/schemas/all"}}` {
		t.Errorf("got %s and %s", top, compact(t, s.named["all"]))
	}
}
