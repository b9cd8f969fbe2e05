package clientgen

import (
	"strings"
	"testing"

	"github.com/weft/weft/service"
)

func TestGo(t *testing.T) {
	tree := []service.Field{{Name: "node"}}
	tree[0].Fields = tree
	code, err := Go("shop", []Service{
		{Signature: service.Signature{
			Name: "shop.get-price",
			Inputs: []service.Field{
				{Name: "count", Type: service.Int},
				{Name: "rush", Type: service.Boolean, Optional: true},
			},
			Outputs: []service.Field{
				{Name: "total", Type: service.Long},
				{Name: "_x0031_st", Repeated: true},
				{Name: "_x002D_", Type: service.Document},
				{Name: "row", Fields: []service.Field{{Name: "item", Repeated: true, Inline: true}}},
				tree[0],
			},
		}},
		{Signature: service.Signature{Name: "URL", Generic: true}},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(string(code)), " ")
	for _, want := range []string{
		"GetPrice(ctx context.Context, in GetPriceInput) (out GetPriceOutput, err error)",
		"URL2(ctx context.Context, in map[string]any) (out map[string]any, err error)",
		"Count int32 `json:\"count\"`",
		"Rush *bool `json:\"rush,omitempty\"`",
		"Total *int64 `json:\"total\"`",
		"X1st []string `json:\"1st\"`",
		"X json.RawMessage `json:\"-,\"`",
		"type Row []string",
		"type Node struct { Node *Node `json:\"node\"` }",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the client lacks %s", want)
		}
	}
}

func TestGoRefusesNamesThatGoCannotUse(t *testing.T) {
	for _, c := range []struct{ packageName, input, want string }{
		{"my-shop", "a", `"my-shop" cannot name a package`},
		{"shop", "a,b", `cannot read a field named "a,b"`},
	} {
		_, err := Go(c.packageName, []Service{{Signature: service.Signature{Name: "s", Inputs: []service.Field{{Name: c.input}}}}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
