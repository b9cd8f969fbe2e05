package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var echo = oneTask("")

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestEveryRequestBecomesTheGenericMessage(t *testing.T) {
	g := setup{files: files{"echo.wsipl": echo}}.start(t)
	const (
		pair     = `<namevaluepair name="a">Zoë</namevaluepair>`
		document = `<document name="d"><x>1</x></document>`
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<data>" + pair + "</data>")
	for _, c := range []struct{ contentType, body, want string }{
		{"application/x-www-form-urlencoded", "a=Zo%C3%AB", pair},
		{"application/x-www-form-urlencoded", "\uFEFFa=Zo%C3%AB&a=Zo%C3%AB\r\n", pair + pair},
		{"application/x-www-form-urlencoded; charset=iso-8859-1", "a=Zo%EB", pair},
		{"multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nZoë\r\n--b--\r\n", pair},
		{"Application/JSON", "\uFEFF" + `{"a": ["Zoë", "Zo\u00eb"], "none": null, "d": {"x": 1}}`, pair + pair + document},
		{"text/xml", `<data xmlns="http://www.csis.hku.hk/~wsipl">` + pair + `</data>`, pair},
		{"text/xml", utf16, pair},
		{"text/xml; charset=latin1", "<data><namevaluepair name='a'>Zo\xeb</namevaluepair></data>", pair},
		{"text/xml", `<p:o xmlns:p="u">t</p:o>`, `<document><p:o xmlns:p="u">t</p:o></document>`},
		{"text/xml", envelope(soap11, `<m:echo xmlns:m="u"><a>Zoë</a><d><x>1</x></d></m:echo>`), pair + document},
		{"application/soap+xml", envelope(soap12, `<echo>`+pair+document+`</echo>`), pair + document},
		{"text/xml", envelope(soap11, `<data>`+pair+`</data>`), pair},
		{"text/xml", envelope(soap11, `<echo><p name="own" k="1">5</p></echo>`), `<namevaluepair xmlns:wsipl="http://www.csis.hku.hk/~wsipl" wsipl:name="own" k="1" name="p">5</namevaluepair>`},
		{"text/xml", envelope(soap11, `<other/>`), `<document><other/></document>`},
	} {
		g.post("/echo", c.contentType, c.body).has(http.StatusOK, "<data>"+c.want+"</data>")
	}
	g.post("/echo", "application/json", gzipped(`{"a": "Zoë"}`), "Content-Encoding: gzip").has(http.StatusOK, pair)
	g.get("/echo?b=1;2&a=").is(`<result><data><namevaluepair name="b">1;2</namevaluepair><namevaluepair name="a"/></data></result>`)
}

func TestBadRequestsAreRefusedBeforeAnyCall(t *testing.T) {
	g := setup{
		files:   files{"s.wsipl": oneTask(getCall("/"), `<w:input name="n" type="int"/>`)},
		pages:   pages{"/": func(http.ResponseWriter, *http.Request) { t.Error("the backend was called") }},
		options: "limits {\nrequest_body 1KiB\ndepth 5\n}",
	}.start(t)
	g.get("/s").has(400, "the input n is missing")
	g.get("/s?n=").has(400, "the input n is missing")
	g.get("/s?N=1").has(400, "did you mean n?")
	g.get("/s?n=3000000000").has(400, "the input n must be of type int")
	g.get("/s?n=1&name=Zo%EB").has(400, "name", "not UTF-8")
	g.get("/s?n=%zz").has(400, "starts no escape")
	g.get("/ss?n=1").has(404, "did you mean s?")
	g.send(t.Context(), http.MethodOptions, "/s?n=1", "").has(405)
	g.post("/s", "text/plain", "n=1").has(415, "text/plain")
	g.post("/s", "application/x-www-form-urlencoded", `{"n": 1}`).has(415, "looks like XML or JSON")
	g.post("/s", "application/json", `{"n": {"x": 1}}`).has(400, "the input n must be a simple value")
	g.post("/s", "application/json", `{"n": 1} x`).has(400, "not JSON")
	g.post("/s", "application/json", `{"a": [[[[[1]]]]]}`).has(400, "depth limit of 5")
	g.post("/s", "text/xml", `<request><n>1</n></request>`).has(400, "not read from inside request")
	g.post("/s", "text/xml", `<data><other/></data>`).has(400, "only namevaluepair and document")
	g.post("/s", "text/xml", `<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`).has(400, "entit")
	g.post("/s", "text/xml", strings.Repeat(" ", 2000)).has(413, "request_body")
	g.post("/s", "text/xml", gzipped(strings.Repeat(" ", 2000)), "Content-Encoding: gzip").has(413, "request_body")

	g.get("/s", acceptJSON).has(400, `{"title":"Bad Request","status":400,"detail":"the input n is missing","code":"400","service":"s"}`)
	g.post("/s", "text/xml", envelope(soap11, "<s/>")).has(500, "<faultcode>soap:Client</faultcode><faultstring>the input n is missing")
	g.post("/s", "application/soap+xml", envelope(soap12, "<s/>")).has(400, soap12, "<soap:Value>soap:Sender", "the input n is missing</soap:Text>")
	g.post("/s", "application/soap+xml", "<cut").has(400, "soap:Sender")
}

func TestClientTextStaysText(t *testing.T) {
	const text = `a<b>&'"]]> {env.CANARY} {$x} {{`
	var got []string
	g := setup{
		files: files{"s.wsipl": oneTask(`<w:variable name="x" select="//namevaluepair"/>
			<w:call style="HTTP" url="http://backend.test/p/{$x}/end"><w:param name="q" value="$x"/><w:header name="X-Text" value="{$x}"/></w:call>
			<w:compose><v a="{$x}"><w:value-of select="$x"/></v></w:compose>`)},
		pages: pages{"/p/{segment}/end": func(w http.ResponseWriter, r *http.Request) {
			got = []string{r.PathValue("segment"), r.FormValue("q"), r.Header.Get("X-Text"), r.Header.Get("Cookie") + r.Header.Get("X-Forwarded-For")}
			w.WriteHeader(http.StatusNoContent)
		}},
		routes: "weft s {\nparam x {query.given}\nformat json\n}",
	}.start(t)
	g.get("/?given="+url.QueryEscape(text), "Cookie: mine").is(`{"v":{"@a":"a<b>&'\"]]> {env.CANARY} {$x} {{","#text":"a<b>&'\"]]> {env.CANARY} {$x} {{"}}`)
	if strings.Join(got, "|") != strings.Repeat(text+"|", 3) {
		t.Errorf("the backend got %q", got)
	}
	g.get("/").has(400, "an empty value")
	g.get("/?given=..").has(400, "segment")
	g.get("/?given=a%0D%0AHost:+x").has(400, "line break")
}

func TestOperationsAndFormats(t *testing.T) {
	says := func(word string) string { return oneTask("<w:compose><v>" + word + "</v></w:compose>") }
	g := setup{
		files:  files{"a.get.wsipl": says("a"), "b.get.wsipl": says("b"), "sub/b.put.WSIPL": says("put"), "hidden.wsipl": says("hidden")},
		routes: "weft /api/* a.* b.* {\nnamespace urn:mine\n}",
	}.start(t)
	g.get("/api/put").is("<result><v>put</v></result>")
	g.get("/api/b.get", "Accept: application/json, text/plain, */*").is(`{"v":"b"}`)
	g.get("/api/b.get", "Accept: application/json;q=0.5, text/xml").is("<result><v>b</v></result>")
	g.get("/api/get").has(404)
	g.get("/api/hidden").has(404)
	g.post("/api/", "text/xml", envelope(soap11, "<a.get/>")).has(200, `<weft:a.getResponse xmlns:weft="urn:mine"><v>a</v>`)
	g.post("/api/", "text/xml", envelope(soap11, "<order/>"), `SOAPAction: "urn:mine/put"`).has(200, "putResponse")
	g.get("/api/?WSDL").has(200, `targetNamespace="urn:mine"`, `operation name="a.get"`, `location="`+g.url+`/api/"`)
}

func TestOneGatewayCallsAnother(t *testing.T) {
	const contents = `<p:a xmlns:p="u" k="1">mixed <b/> text</p:a>between<c>007</c>`
	port := freePort(t)
	g, caddyfile := setup{
		files: files{
			"inner.wsipl":  oneTask(`<w:compose><p:a xmlns:p="u" k="1">mixed <b/> text</p:a>between<c><w:value-of select="//*[@name='n']"/></c></w:compose>`),
			"local.wsipl":  oneTask(`<w:call service="inner"><w:param name="n" value="007"/></w:call>`),
			"remote.wsipl": oneTask(`<w:call url="http://127.0.0.1:` + port + `/" urn="urn:weft" operation="inner" soap="1.2"><w:param name="n" value="007"/></w:call>`),
		},
		routes: "tracing\nweft /* local remote",
	}.prepare(t)
	if err := load(t, caddyfile+"http://127.0.0.1:"+port+" {\nbind 127.0.0.1\ntracing\nweft inner\n}"); err != nil {
		t.Fatal(err)
	}
	g.get("/local").is("<result>" + contents + "</result>")
	r, spans := g.traced("/remote")
	r.is("<result>" + contents + "</result>")
	if got := ancestry(spans, "inner"); got != "inner < server < POST < task T < remote < server" {
		t.Error(got)
	}
}
