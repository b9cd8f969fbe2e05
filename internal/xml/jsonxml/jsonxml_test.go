package jsonxml

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func TestMarshal(t *testing.T) {
	one := func(t service.Type) []service.Field { return []service.Field{{Name: "v", Type: t}} }
	list := []service.Field{{Name: "v", Repeated: true, Fields: one(service.Int)}}
	for _, c := range []struct {
		xml    string
		fields []service.Field
		want   string
	}{
		{`<v>007</v>`, one(service.String), `{"v":"007"}`},
		{`<v>007</v>`, nil, `{"v":"007"}`},
		{`<v> +007 </v>`, one(service.Int), `{"v":7}`},
		{`<v>9223372036854775807</v>`, one(service.Long), `{"v":9223372036854775807}`},
		{`<v>-.100000000000000000010</v>`, one(service.Decimal), `{"v":-0.100000000000000000010}`},
		{`<v>INF</v>`, one(service.Double), `{"v":"INF"}`},
		{`<v>1</v>`, one(service.Boolean), `{"v":true}`},
		{`<v i:nil="1"/>`, one(service.String), `{"v":null}`},
		{`<v><v>1</v></v>`, list, `{"v":[{"v":1}]}`},
		{``, list, `{"v":[]}`},
		{`<b k="1" i:type="t">x<c/>y</b><a/><b/>`, nil, `{"b":[{"@k":"1","c":"","#text":"xy"},""],"a":""}`},
		{`<v>1.5</v>`, one(service.Int), `the output v is declared int but holds "1.5"`},
		{`<v/><v/>`, one(service.String), `the output v is declared once but came 2 times`},
	} {
		document, err := xmltree.ParseString(`<r xmlns:i="`+xmltree.NamespaceXSI+`">`+c.xml+`</r>`, xmltree.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := Style{}.Marshal(xmltree.Inside(document.Root), c.fields, xmltree.Unmetered)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.xml, got, c.want)
		}
	}
}

func TestMarshalRefusesReleasedContents(t *testing.T) {
	pool := new(xmltree.Pool)
	document, err := xmltree.ParseString("<v>mine</v>", xmltree.Limits{Pool: pool})
	if err != nil {
		t.Fatal(err)
	}
	pool.Release()
	if got, err := (Style{}).Marshal(document.Fragment(), nil, xmltree.Unmetered); got != nil || !errors.Is(err, xmltree.ErrReleased) {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": [1, {"": null}], "1 x": "\u00e9"}`, `[[]]`, `{"a": 1,}`, "_x0020_", "_x0020 ", "_x_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if name := ElementName(strings.ToValidUTF8(text, "")); !xmltree.IsName(name) || KeyOf(name) != strings.ToValidUTF8(text, "") {
			t.Errorf("the key %q became %q and then %q", text, name, KeyOf(name))
		}
		contents, err := Parse(text, xmltree.Limits{})
		if err != nil {
			return
		}
		again, err := Style{}.Marshal(contents, nil, xmltree.Unmetered)
		if !json.Valid([]byte(text)) || err != nil || !json.Valid(again) {
			t.Errorf("accepted, and written as %s: %v", again, err)
		}
	})
}
