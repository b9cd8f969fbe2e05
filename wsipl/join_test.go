package wsipl_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

// tables returns two replies of that many rows. Each order is for one of the parts, and the
// parts are in groups of ten.
func tables(rows int) (parts, orders string) {
	var p, o strings.Builder
	for i := range rows {
		fmt.Fprintf(&p, `<part id="k%d"><name>n%[1]d</name><group>g%d</group><stock>%d</stock></part>`, i, i/10, i%7)
		fmt.Fprintf(&o, `<order part="k%d" line="%d"/>`, i*31%rows, i+1)
	}
	return "<parts><currency>EUR</currency>" + p.String() + "</parts>", "<orders>" + o.String() + "</orders>"
}

// loop is an expression that is evaluated at each selected node, once $parts and $orders are set.
type loop struct{ selection, value string }

var join = loop{selection: "$orders/order", value: "$parts/part[@id = current()/@part]/name"}

// template writes l as WSIPL and XSLT both spell it, with more attributes for the for-each.
func (l loop) template(attributes string) string {
	escape := strings.NewReplacer("<", "&lt;").Replace
	return `<out><w:for-each select="` + escape(l.selection) + `" ` + attributes + `><w:variable name="i" select="position()"/>` +
		`<o><w:value-of select="` + escape(l.value) + `"/></o></w:for-each></out>`
}

// joiner returns a script that fetches the tables from a backend, and gives them to a template.
func joiner(t testing.TB, rows int, template string) service.Service {
	t.Helper()
	parts, orders := tables(rows)
	replies := map[string]string{"/parts": parts, "/orders": orders}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/xml")
		_, _ = io.WriteString(w, replies[r.URL.Path])
	}))
	t.Cleanup(backend.Close)

	fetch := func(name string) string { return task(name, `<w:call url="`+backend.URL+`/`+name+`" style="HTTP"/>`) }
	joined := task("T", including("parts", "orders")+
		`<w:variable name="parts" select="/parts"/><w:variable name="orders" select="/orders"/><w:compose>`+template+`</w:compose>`)
	parsed, err := wsipl.Parse("join.wsipl", []byte(script(fetch("parts")+fetch("orders")+joined+`<w:response name="T"/>`)))
	if err != nil {
		t.Fatal(err)
	}
	bound, err := parsed.Bind(service.Environment{})
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

func replyOf(t testing.TB, s service.Service) string {
	t.Helper()
	reply, err := s.Call(t.Context(), service.Request(nil))
	if err != nil {
		t.Fatal(err)
	}
	return reply.Contents.String()
}

func joinedRows(rows int) string {
	var want strings.Builder
	for i := range rows {
		fmt.Fprintf(&want, "<o>n%d</o>", i*31%rows)
	}
	return "<out>" + want.String() + "</out>"
}

func TestJoin(t *testing.T) {
	for _, attributes := range []string{"", `parallel="16"`} {
		if got := replyOf(t, joiner(t, 500, join.template(attributes))); got != joinedRows(500) {
			t.Errorf("with %q, got %.200s", attributes, got)
		}
	}
}

// BenchmarkJoin fetches two replies, parses them, joins them and writes the result.
func BenchmarkJoin(b *testing.B) {
	for _, rows := range []int{500, 5000, 50_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			s := joiner(b, rows, join.template(""))
			want := joinedRows(rows)
			for b.Loop() {
				if got := replyOf(b, s); got != want {
					b.Fatalf("got %.200s", got)
				}
			}
		})
	}
}
