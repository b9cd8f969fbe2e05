package wsipl_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

// BenchmarkRun measures the interpreter alone: the script calls no backend.
func BenchmarkRun(b *testing.B) {
	rows := task("Rows", `<w:compose>`+strings.Repeat(`<n k="b">10</n><n k="a">9</n>`, 10)+`</w:compose>`)
	sorted := task("T", including("Rows")+`<w:variable name="least" select="9"/><w:compose>
		<w:for-each select="/n"><w:sort select="@k"/><w:sort data-type="number" order="descending"/>
		  <w:if test=". > $least"><w:element name="{@k}"><w:value-of select="."/></w:element></w:if>
		  <row at="{position()}"><w:copy-of select="."/></row>
		</w:for-each></w:compose>`)
	parsed, err := wsipl.Parse("s.wsipl", []byte(script(rows+sorted+`<w:response name="T"/>`)))
	if err != nil {
		b.Fatal(err)
	}
	bound, err := parsed.Bind(service.Environment{})
	if err != nil {
		b.Fatal(err)
	}
	message := service.Request(url.Values{"q": {"x"}})
	for b.Loop() {
		if _, err := bound.Call(b.Context(), message); err != nil {
			b.Fatal(err)
		}
	}
}
