package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// kinds has a route for every kind of service. Each takes a number, has a backend send it back,
// and answers with it. The tests of limits and the soak share them.
var kinds = []string{"script", "soap", "site.get", "either.get", "total.GetTotal", "saved", "query", "handled", "filtered"}

const kindRoutes = `route {
	weft /query weft.query {
		views relay
	}
	weft /wsmed/* weft.wsmed {
		views script
	}
	weft_filter /filtered {
		request handled
	}
	respond /filtered {http.request.body}
	weft /* *
}`

// padding gives a reply enough nodes to take several slabs of a pool.
var padding = strings.Repeat(`<p a="b">c</p>`, 150)

func kindFiles(t testing.TB) files {
	const input, output = `<w:input name="n"/>`, `<w:output name="total"/>`
	const param = `<w:param name="n" select="string(/data/*[@name = 'n'])"/>`
	site := func(template string) string {
		return `<WIDL ` + template + `><SERVICE NAME="get" URL="http://backend.test/page" INPUT="i" OUTPUT="o"/>` +
			`<INPUT NAME="i"><VARIABLE NAME="n"/></INPUT><OUTPUT NAME="o"><VARIABLE NAME="total" REF="total"/></OUTPUT></WIDL>`
	}
	return files{
		"script.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/xml">`+param+`</w:call><w:compose><w:copy-of select="/r/total"/></w:compose>`, input, output),
		"soap.wsipl":   oneTask(`<w:call style="RPC" url="http://backend.test/doc" urn="urn:php" operation="GetTotal">`+param+`</w:call>`, input, output),
		"relay.wsipl":  oneTask(`<w:call service="script">`+param+`</w:call>`, input, output),
		"unwrap.wsipl": oneTask(`<w:call service="script"><w:param name="n" select="string(//n)"/></w:call>`),
		"site.widl":    site(""), "one.widl": site(`TEMPLATE="either"`), "other.widl": site(`TEMPLATE="either"`),
		"total.wsdl":    strings.Replace(read(t, "testdata/total.wsdl"), "php.test", "backend.test", 1),
		"saved.sql":     "select total from relay where n = :n",
		"handled.chain": chainOf("sequential", handlerAt("/handler"), handlerAt("service:unwrap")),
	}
}

// ask sends a number, and any more markup, to a kind of service.
func (g *gateway) ask(ctx context.Context, kind string, n int, more string) reply {
	body := fmt.Sprintf(`<data><namevaluepair name="n">%d</namevaluepair>%s</data>`, n, more)
	path := "/" + kind
	switch kind {
	case "query":
		path += "?sql=" + url.QueryEscape("select total from relay where n = :n")
	case "handled", "filtered", "told":
		body = fmt.Sprintf("<order><n>%d</n>%s</order>", n, more)
	}
	// The key lets the client send it again if a reload has closed an idle connection.
	return g.send(ctx, http.MethodPost, path, body, "Content-Type: text/xml", "Idempotency-Key: k")
}

var (
	askedNumber = regexp.MustCompile(`(?:[:<]n\b[^>]*>|^n=)(\d+)`)
	tags        = regexp.MustCompile(`<[^>]*>`)
)

// says reports whether a reply is a success that holds just that number.
func (r reply) says(n int) bool {
	return r.status == http.StatusOK && tags.ReplaceAllString(r.body, "") == fmt.Sprint(n)
}

// kindBackend returns the number that a request carries, and its answer with more markup inside.
func kindBackend(r *http.Request) (n int, answer func(more string) string) {
	body, _ := io.ReadAll(r.Body)
	if found := askedNumber.FindStringSubmatch(r.URL.RawQuery + string(body)); found != nil {
		_, _ = fmt.Sscan(found[1], &n) // they are digits
	}
	return n, func(more string) string {
		switch r.URL.Path {
		case "/doc":
			return strings.Replace(envelope(soap11, fmt.Sprintf("<GetTotalResponse><total>%d</total></GetTotalResponse>", n)), "<s:Body>", "<s:Header>"+more+"</s:Header><s:Body>", 1)
		case "/handler":
			return envelope(soap11, fmt.Sprintf("<order><n>%d</n>%s</order>", n, more))
		}
		return fmt.Sprintf("<r>%s<total>%d</total></r>", more, n)
	}
}
