package widl

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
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

// oneReply answers every request alike.
type oneReply struct{ contentType, body string }

func (r oneReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {r.contentType}}, Body: io.NopCloser(strings.NewReader(r.body))}, nil
}

// BenchmarkCall makes whole calls on replies of two sizes, to show that their cost is linear.
func BenchmarkCall(b *testing.B) {
	const records = `<RECORD NAME="r" REF="table.tr[1-end]"><VARIABLE NAME="a" REF="column['A']" TYPE="Integer"/></RECORD>`
	for _, c := range []struct{ name, contentType, start, part, end, service, outputs string }{
		{name: "csv", contentType: "text/csv", start: "A,B\n", part: "%d,\"x, y\"\n", outputs: records},
		{name: "json", contentType: "application/json", start: "[0", part: `,{"a": %d}`, end: "]", outputs: `<VARIABLE NAME="a" REF="a[]" TYPE="Integer[]"/>`},
		{name: "xhtml", contentType: "application/xhtml+xml", start: "<table><tr><th>A</th></tr>", part: "<tr><td>%d</td></tr>", end: "</table>", outputs: records},
		{name: "groups", start: "<table><tr><th>A<th>B", part: "<tr><td colspan=2>g<tr><td><i style=display:none>0</i><b>1</b>%d<td>", outputs: records},
		{name: "links", part: "<a href='../é?q=%d'></a>", outputs: `<VARIABLE NAME="a" REF="a[].href" TYPE="String[]"/>`},
		{name: "times", part: "<p>4.7.2026 18:30<!--%d-->", outputs: `<VARIABLE NAME="a" REF="p[]" TYPE="DateTime[]" FORMAT="d.m.yyyy hh:nn" ZONE="Europe/Berlin"/>`},
		{name: "form", start: "<form method=post>", part: "<input type=radio checked name=r%d><input type=checkbox name=box value=%[1]d>", service: `FORM="form" INPUT="i"`},
	} {
		definition, err := Parse("b.widl", []byte(`<WIDL MODE="browser"><SERVICE NAME="s" URL="http://h" OUTPUT="o" `+c.service+`/>
			<INPUT NAME="i"><VARIABLE NAME="box" VALUE="7"/></INPUT><OUTPUT NAME="o">`+c.outputs+`</OUTPUT></WIDL>`))
		if err != nil {
			b.Fatal(err)
		}
		for _, parts := range []int{1000, 10_000} {
			body := []byte(c.start)
			for n := range parts {
				body = fmt.Appendf(body, c.part, n)
			}
			s := definition.Bind(service.Environment{Transport: oneReply{cmp.Or(c.contentType, "text/html"), string(body) + c.end}})[0]
			b.Run(fmt.Sprint(c.name, "/", parts), func(b *testing.B) {
				for b.Loop() {
					if _, err := s.Call(b.Context(), service.Message{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
