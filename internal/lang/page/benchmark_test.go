package page

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// BenchmarkSelectors parses a table and searches it. A field is searched for in each row.
func BenchmarkSelectors(b *testing.B) {
	for _, c := range []struct{ name, query, field string }{
		{name: "path", query: "//td[@class='name']"},
		{name: "first", query: "//td[1]"},
		{name: "next", query: "//tr", field: "following-sibling::tr[1]/td[2]"},
		{name: "nth", query: "css tr:nth-child(even) td"},
	} {
		query := mustParse(b, c.query, false)
		var field Query
		if c.field != "" {
			field = mustParse(b, c.field, true)
		}
		for _, rows := range []int{10, 1000, 10_000} {
			reply := &backend.Reply{Body: []byte(longTable(rows)), URL: &url.URL{}}
			b.Run(fmt.Sprint(c.name, "/", rows), func(b *testing.B) {
				for b.Loop() {
					ctx, cancel := request.Ensure(b.Context())
					p, err := Parse(ctx, reply, Options{Charset: "utf-8"})
					if err != nil {
						b.Fatal(err)
					}
					workOf(b, p, query, field)
					cancel()
				}
			})
		}
	}
}
