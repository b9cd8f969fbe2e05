package widl

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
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
	const cell = `<td class="num" align="right" nowrap><font face="Arial" size="2">`
	pages := []struct{ name, row string }{
		{name: "legacy", row: `<tr bgcolor="#eeeeee">` + cell + `<a href="part?id=%d">Part %[1]d</a></font></td>` +
			cell + "%[1]d.50</font></td>" + strings.Repeat(cell+"Tom's Tools</font></td>", 6) + "</tr>\n"},
		{name: "bare", row: "<tr><td>Part %d<td>%[1]d.50<td>12<td>Tom's Tools<td>2025-12-01\n"},
	}
	for _, kind := range pages {
		for _, rows := range []int{1000, 10_000} {
			var source strings.Builder
			source.WriteString("<table><tr><th>Name<th>Price")
			for n := range rows {
				fmt.Fprintf(&source, kind.row, n)
			}
			reply := &backend.Reply{Body: []byte(source.String()), URL: &url.URL{}}
			b.Run(fmt.Sprint(kind.name, "/", rows), func(b *testing.B) {
				benchmarkReading(b, definition.operations[0].output, reply)
			})
		}
	}
}

func benchmarkReading(b *testing.B, output *binding, reply *backend.Reply) {
	var parsing, extracting time.Duration
	for b.Loop() {
		start := time.Now()
		ctx, cancel := request.Ensure(b.Context())
		parsed, err := page.Parse(ctx, reply, page.Options{Charset: "utf-8"})
		if err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		if _, err := output.read(parsed, nil, false, xmltree.Unmetered); err != nil {
			b.Fatal(err)
		}
		parsing += between.Sub(start)
		extracting += time.Since(between)
		cancel()
	}
	b.ReportMetric(float64(extracting.Nanoseconds())/float64(b.N), "extract-ns/op")
	b.ReportMetric(100*extracting.Seconds()/parsing.Seconds(), "%-of-parsing")
}
