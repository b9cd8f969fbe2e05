package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const (
	security = `<Security xmlns="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"><Token>t</Token></Security>`
	parts    = `<getPartsResponse xmlns="urn:store" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><part><name>rag</name></part>` +
		`<part i:type="Bolt"><name>M8</name><size>8</size></part><price i:nil="true" reason="ask"/><shelf/>` +
		`<extra i:type="Bolt" metric="0"><name>2</name><size>3</size></extra></getPartsResponse>`
)

func withHeader(version, header, body string) string {
	return strings.Replace(envelope(version, body), "<s:Body>", "<s:Header>"+header+"</s:Header><s:Body>", 1)
}

// store plays the backend of store.wsdl. It answers a scan with the very message that it was sent.
type store struct {
	parts string
	// sent has each request's body, without prefixes and their declarations.
	sent chan string
}

var prefixes = regexp.MustCompile(` xmlns:\w+="[^"]*"|\bns\d+:`)

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.sent <- prefixes.ReplaceAllString(string(body), "")
	switch r.Header.Get("SOAPAction") {
	case `"getParts"`:
		const header = `<ticket xmlns="urn:store">7</ticket><Action xmlns="http://www.w3.org/2005/08/addressing">a</Action>` + security
		answersXML(withHeader(soap11, header, s.parts))(w, r)
	case `"scan"`:
		answers(http.StatusOK, r.Header.Get("Content-Type"), string(body))(w, r)
	}
}

// got checks the next request.
func (s *store) got(t *testing.T, parts ...string) {
	t.Helper()
	select {
	case sent := <-s.sent:
		reply{t: t, body: sent}.has(0, parts...)
	default:
		t.Error("nothing was sent")
	}
}

func startStore(t *testing.T, parts, options string) (*gateway, *store) {
	t.Helper()
	backend := &store{parts: parts, sent: make(chan string, 100)}
	return setup{
		files:   files{"store.wsdl": read(t, "testdata/store.wsdl")},
		pages:   pages{"/store": backend.ServeHTTP},
		options: options,
		routes:  "weft /sql weft.query {\nviews store.*\n}\nweft /api/* *",
	}.start(t), backend
}

func TestAReplyHasItsRunTimeTypesDefaultsAndDeclaredHeaders(t *testing.T) {
	g, _ := startStore(t, parts, "")
	g.get("/api/getParts", acceptJSON).is(`{"part":[{"name":"rag"},{"@xsi:type":"Bolt","@metric":true,"name":"M8","size":[8]}],` +
		`"price":{"@reason":"ask","@xsi:nil":true},"shelf":1,"extra":{"@xsi:type":"Bolt","@metric":false,"name":"2","size":[3]},"ticket":7}`)
	g.get("/api/getParts").has(http.StatusOK, `<ticket xmlns="urn:store"`)
	g.get("/sql?sql=select+name,xsi_type,size,metric,reason,shelf+from+store.getParts", "Accept: text/csv").
		is("name,xsi_type,size,metric,reason,shelf\nrag,,,,ask,1\nM8,Bolt,[8],true,ask,1")

	asSOAP := g.post("/api/", "text/xml", envelope(soap11, "<getParts/>")).has(http.StatusOK, ">7</ticket>")
	if strings.Contains(asSOAP.body, "Security") || strings.Contains(asSOAP.body, "Action") {
		t.Errorf("the backend's own blocks have reached the client: %s", asSOAP.body)
	}
}

func TestAReplyHeaderCostsNoReplyAndEchoesNoFixedSecret(t *testing.T) {
	const input = `<input><soap:body use="literal"/><soap:header message="t:Parts" part="ticket" use="literal"/></input>`
	wsdl := strings.Replace(read(t, "testdata/store.wsdl"), `<input><soap:body use="literal"/></input>`, input, 1)
	g := setup{
		files:   files{"store.wsdl": wsdl, "fixed.wsdl": wsdl},
		pages:   pages{"/store": answersXML(withHeader(soap11, `<ticket xmlns="urn:store">4711 (used)</ticket>`, parts))},
		options: "service fixed.* {\nparam ticket 4711\n}",
		routes:  "weft /open store.getParts\nweft /fixed fixed.getParts\nweft /param store.getParts {\nparam ticket 4711\n}",
	}.start(t)
	g.get("/open?ticket=4711", acceptJSON).has(http.StatusOK, `"shelf":1`, `"ticket":"4711 (used)"`)
	for _, path := range []string{"/fixed", "/param"} {
		for _, got := range []reply{g.get(path), g.get(path, acceptJSON), g.post(path, "text/xml", envelope(soap11, "<getParts/>"))} {
			if got.has(http.StatusOK, "rag"); strings.Contains(got.body, "4711") {
				t.Errorf("%s: got %s", path, got.body)
			}
		}
	}
}

func TestARequestKeepsItsOrderNilsListsAndTypes(t *testing.T) {
	g, backend := startStore(t, parts, "")
	for body, want := range map[string]string{
		`{"sku":["A1","B2"],"note":["a","b"]}`:                              `<order><sku>A1</sku><note>a</note><sku>B2</sku><note>b</note></order>`,
		`{"sku":["A1","B2"],"note":["a"]}`:                                  `<order><sku>A1</sku><note>a</note><sku>B2</sku></order>`,
		`{"sku":["A1","B2","C3"],"note":[null,"b"]}`:                        `<order><sku>A1</sku><sku>B2</sku><note>b</note><sku>C3</sku></order>`,
		`{"sku":"A1","due":null,"note":null}`:                               `<sku>A1</sku><due xsi:nil="true"/></order>`,
		`{"sku":"A1","shelves":[1,2]}`:                                      `<shelves>1 2</shelves>`,
		`{"sku":"A1","extra":true}`:                                         `<extra xsi:type="xsd:boolean">true</extra>`,
		`{"sku":"A1","extra":{"size":[8,9],"@xsi:type":"Bolt","name":"M"}}`: `<extra xsi:type="Bolt"><name>M</name><size>8</size><size>9</size></extra>`,
	} {
		g.post("/api/order", "application/json", body, acceptJSON).is("{}") // the backend has answered an empty 200
		backend.got(t, want)
	}
	const order = `<order><sku>A1</sku><sku>B2</sku><note>b</note><sku>C3</sku></order>`
	g.post("/api/", "text/xml", envelope(soap11, order)).has(http.StatusOK)
	backend.got(t, order)
	g.post("/api/order?sku=A1&sku=B2&note=b&sku=C3", "", "").has(http.StatusOK)
	backend.got(t, order)
}

func TestAGoClientTakesNullsForAWSDLOnlyIfAsked(t *testing.T) {
	g, _ := setup{files: files{"store.wsdl": read(t, "testdata/store.wsdl")}}.prepare(t)
	arguments := []string{"gen", "go", "store", "--services", "services"}
	if code := g.command(arguments...).has(0, "Due ").body; strings.Contains(code, "Nullable") {
		t.Error(code)
	}
	g.command(append(arguments, "--nulls")...).has(0, "*Nullable[string]")
}

func TestAttachmentsGoBothWays(t *testing.T) {
	const given = `{"page":"UEFHRQ==","cover":{"#text":"Q09WRVI=","@content-type":"image/gif"},"photo":"UEhPVE8="}`
	for setting, page := range map[string]string{"mtom false": "<page>UEFHRQ==</page>", "mtom": "\r\n\r\nPAGE\r\n"} {
		t.Run(setting, func(t *testing.T) {
			g, backend := startStore(t, parts, "service store.* {\n"+setting+"\n}")
			g.post("/api/scan", "application/json", given, acceptJSON).
				is(`{"page":"UEFHRQ==","cover":"Q09WRVI=","photo":{"@content-type":"image/png","#text":"UEhPVE8="}}`)
			backend.got(t, page, "<cover>cid:cover=", "image/gif\r\n\r\nCOVER\r\n", "Content-ID: <photo=", "image/png\r\n\r\nPHOTO\r\n")
		})
	}
}

const mtomType = `multipart/related; type="application/xop+xml"; start-info="text/xml"; boundary=B`

var mtomScan = "--B\r\nContent-Type: application/xop+xml; type=\"text/xml\"\r\n\r\n" +
	envelope(soap11, `<scan xmlns="urn:store"><page><Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:p"/></page></scan>`) +
	"\r\n--B\r\nContent-ID: <p>\r\n\r\nPAGE\r\n--B\r\nContent-ID: <photo=1>\r\nContent-Description: front\r\n\r\nPHOTO\r\n--B--"

func TestMTOMIsAnsweredWithMTOMByARouteAndAFilter(t *testing.T) {
	backend := &store{sent: make(chan string, 2)}
	proxied := serve(t, pages{"/": backend.ServeHTTP})
	g := setup{
		files: files{
			"store.wsdl":  read(t, "testdata/store.wsdl"),
			"check.chain": chainOf("sequential", schemaHandler("store.wsdl")),
		},
		pages:  pages{"/store": backend.ServeHTTP},
		routes: "weft /api/* *\nweft_filter /old {\nrequest check\nresponse check\n}\nreverse_proxy /old " + proxied.Listener.Addr().String(),
	}.start(t)
	for path, sent := range map[string][]string{
		"/api/": {"<page>UEFHRQ==</page>", "\r\n\r\nPHOTO\r\n"},
		"/old":  {"\r\n\r\nPAGE\r\n", "Content-Description: front", "\r\n\r\nPHOTO\r\n"},
	} {
		got := g.post(path, mtomType, mtomScan, `SOAPAction: "scan"`).has(http.StatusOK, "xop:Include", "\r\n\r\nPAGE\r\n")
		if contentType := got.header.Get("Content-Type"); !strings.Contains(contentType, `type="application/xop+xml"`) {
			t.Errorf("%s: got %s", path, contentType)
		}
		backend.got(t, sent...)
	}
}

func TestAScriptSendsMTOMIfItsSettingsAsk(t *testing.T) {
	backend := &store{sent: make(chan string, 1)}
	g := setup{
		files: files{"send.wsipl": oneTask(`<w:call url="http://backend.test/store" operation="scan" action="scan">
			<w:param name="page" type="base64Binary" value="UEFHRQ=="/></w:call>`)},
		pages:   pages{"/store": backend.ServeHTTP},
		options: "service send {\nmtom\n}",
	}.start(t)
	g.post("/send", "", "").has(http.StatusOK, ">UEFHRQ==</page>")
	backend.got(t, "xop:Include", "\r\n\r\nPAGE\r\n")
}

func TestARedirectedSOAPCallIsPostedAgainWithinItsOrigin(t *testing.T) {
	backend := &store{sent: make(chan string, 2)}
	call := func(path string) string {
		return oneTask(`<w:call style="DOC" oneway="true" url="http://backend.test` + path + `"><w:body><ping/></w:body></w:call>`)
	}
	g := setup{
		files: files{"moved.wsipl": call("/moved"), "found.wsipl": call("/found"), "away.wsipl": call("/away")},
		pages: pages{
			"/moved":      http.RedirectHandler("/store", http.StatusMovedPermanently).ServeHTTP,
			"/found":      http.RedirectHandler("/store", http.StatusFound).ServeHTTP,
			"/away":       http.RedirectHandler("http://backend.test:81/store", http.StatusFound).ServeHTTP,
			"POST /store": backend.ServeHTTP,
		},
	}.start(t)
	for _, path := range []string{"/moved", "/found"} {
		g.post(path, "text/xml", "<a/>").has(http.StatusOK)
		backend.got(t, "<ping/>")
	}
	g.post("/away", "text/xml", "<a/>").has(http.StatusBadGateway, "another origin")
}

func TestAChainAsARouteGivesAFaultItsStatusAndKeepsTheClientsCredentials(t *testing.T) {
	refusal := func(version, code string) string {
		return oneTask(`<w:compose><s:Fault xmlns:s="` + version + `">` + code + `</s:Fault></w:compose>`)
	}
	handledBy := func(name string) string {
		return chainOf("sequential", "<handler><name>h</name><address>service:"+name+"</address></handler>")
	}
	g := setup{files: files{
		"ok.wsipl": oneTask(`<w:compose><ok/></w:compose>`), "pass.chain": handledBy("ok"),
		"no11.wsipl": refusal(soap11, `<faultcode>s:Client</faultcode>`), "refuse11.chain": handledBy("no11"),
		"no12.wsipl": refusal(soap12, `<s:Code><s:Value>s:Sender</s:Value></s:Code>`), "refuse12.chain": handledBy("no12"),
	}}.start(t)
	g.post("/refuse11", "text/xml", envelope(soap11, "<a/>")).has(http.StatusInternalServerError, "s:Client")
	g.post("/refuse12", "application/soap+xml", envelope(soap12, "<a/>")).has(http.StatusBadRequest, "s:Sender")
	if got := g.post("/pass", "text/xml", withHeader(soap11, security+"<own/>", "<a/>")).has(http.StatusOK, "<own"); strings.Contains(got.body, "Token") {
		t.Errorf("got %s", got.body)
	}
}
