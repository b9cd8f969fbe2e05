package jsonxml

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ json, want string }{
		{`{"b": 1, "a": true, "b": "x"}`, `<b>1</b><a>true</a><b>x</b>`},
		{`{"a": [1, [2, 3]]}`, `<a>1</a><a><item>2</item><item>3</item></a>`},
		{`[1.5e3, 1e-2, 1e9999]`, `<item>1500</item><item>0.01</item><item>1e9999</item>`},
		{`{"1 x": 1, "": 2, "_x0020_": 3}`, `<_x0031__x0020_x>1</_x0031__x0020_x><_x_>2</_x_><_x005F_x0020_>3</_x005F_x0020_>`},
		{`{"a": null}`, `<a xmlns:xsi="` + xmltree.NamespaceXSI + `" xsi:nil="true"/>`},
		{`"\u0000"`, "a string holds U+0000, which XML cannot carry"},
		{`{"a": `, "unexpected EOF"},
		{`1 2`, "text follows the JSON value"},
		{strings.Repeat("[", 257), "values nest deeper than the depth limit of 256"},
	} {
		contents, err := Parse(c.json, xmltree.Limits{})
		got := contents.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.40s: got %s, want %s", c.json, got, c.want)
		}
	}
}
