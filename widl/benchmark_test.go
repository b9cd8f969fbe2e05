package widl

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/page"
	"github.com/weft/weft/internal/xmltree"
)

// BenchmarkTable sets extracting three columns beside parsing their page.
func BenchmarkTable(b *testing.B) {
	definition, err := Parse("b.widl", []byte(`<WIDL><SERVICE NAME="s" URL="http://h" OUTPUT="o"/><OUTPUT NAME="o">
		<VARIABLE NAME="name" TYPE="String[]" REF="table.tr[1-end].td[0]"/>
		<VARIABLE NAME="price" TYPE="Decimal[]" REF="table.tr[1-end].column['Price']"/>
		<VARIABLE NAME="vendor" TYPE="String[]" REF="table.tr[1-end].td[3]"/></OUTPUT></WIDL>`))
	if err != nil {
		b.Fatal(err)
	}
	for _, rows := range []int{1000, 10_000} {
		var source strings.Builder
		source.WriteString("<table><tr><th>Name<th>Price<th>Stock<th>Vendor<th>Added")
		for i := range rows {
			fmt.Fprintf(&source, "\n<tr><td><a href='part?id=%d'>Part %[1]d</a><td align=right>%[1]d.50<td align=right>12<td>Tom's Tools<td>2025-12-01", i)
		}
		reply := &backend.Reply{Body: []byte(source.String()), URL: &url.URL{}}
		parsed, err := page.Parse(b.Context(), reply, "utf-8")
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint("parse/", rows), func(b *testing.B) {
			for b.Loop() {
				if _, err := page.Parse(b.Context(), reply, "utf-8"); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("extract/", rows), func(b *testing.B) {
			for b.Loop() {
				fresh := *parsed // without what an earlier round worked out
				if _, err := definition.operations[0].output.read(&fresh, nil, false, xmltree.Unmetered); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
