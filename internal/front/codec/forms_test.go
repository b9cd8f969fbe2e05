package codec

import (
	"net/url"
	"slices"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func FuzzPairsAgreeWithNetURL(f *testing.F) {
	f.Add("a=1&&a=%C3%A9+x&b&=c")
	f.Fuzz(func(t *testing.T, query string) {
		want, err := url.ParseQuery(query)
		if err != nil {
			return
		}
		got, err := pairs(query, "", xmltree.Unmetered)
		for name, values := range want {
			if err != nil || !slices.Equal(got.Values(name), values) {
				t.Errorf("%q: got %q, %v, want %q", name, got.Values(name), err, values)
			}
		}
	})
}
