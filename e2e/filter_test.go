package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestNothingSlipsPastARequestFilter(t *testing.T) {
	reached := make(chan string, 100)
	origin := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.ContentLength != int64(len(body)) || r.Header.Get("Content-Encoding") != "" || len(r.Header.Get("Weft-Message-Id")) != 36 {
			t.Error(r.ContentLength, r.Header)
		}
		reached <- r.Header.Get("Content-Type") + " " + withoutDeclaration(string(body))
		answers(http.StatusOK, "text/plain", "reached")(w, r)
	}})
	g := setup{
		files:   files{"wrap.wsipl": wraps("w"), "two.wsipl": oneTask("<w:compose><a/><b/></w:compose>"), "deny.chain": chainOf("sequential", handlerAt("/deny"))},
		pages:   pages{"/deny": answers(http.StatusForbidden, "text/plain", "")},
		options: "limits {\nrequest_body 1KiB\n}",
		routes: "handle {\nreverse_proxy " + origin.Listener.Addr().String() + "\n}\n" +
			"weft_filter /wrap {\nrequest wrap\n}\nweft_filter /two {\nrequest two\n}\nweft_filter /deny {\nrequest deny\n}",
	}.start(t)
	large := "<n>" + strings.Repeat("x", 2000) + "</n>"
	g.get("/wrap").has(http.StatusUnsupportedMediaType)
	g.get("/wrap", "Content-Type: text/xml", "SOAPAction: a").has(http.StatusUnsupportedMediaType)
	g.send(t.Context(), http.MethodGet, "/wrap", "<n/>", "Content-Type: text/xml").has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", envelope(strings.TrimSuffix(soap11, "/"), "<n/>")).has(http.StatusBadRequest, "neither SOAP")
	g.post("/wrap", "application/json", "{}").has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "multipart/related; boundary=b", "--b\r\n\r\n<n/>\r\n--b--").has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", "<n>").has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", `<!DOCTYPE n [<!ENTITY e "x">]><n>&e;</n>`).has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", "<n/>", "Content-Encoding: br").has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", gzipped("<n/>")).has(http.StatusUnsupportedMediaType)
	g.post("/wrap", "text/xml", large).has(http.StatusRequestEntityTooLarge)
	g.post("/wrap", "text/xml", gzipped(large), "Content-Encoding: gzip").has(http.StatusRequestEntityTooLarge)
	g.post("/wrap", "text/xml", envelope(soap11, "</s:Body><s:Body><n/>")).has(http.StatusInternalServerError, "soap:Client", "only a Header and then a Body")
	g.post("/wrap", `application/soap+xml; action="b"`, envelope(soap12, "<n/>"), "SOAPAction: a").has(http.StatusBadRequest, "two SOAP actions")
	g.post("/two", "text/xml", "<n/>").has(http.StatusInternalServerError, "exactly one element")
	g.post("/deny", "text/xml", "<n/>").has(http.StatusBadGateway, "the handler deny failed")
	if len(reached) > 0 {
		t.Fatal("the backend was sent", <-reached)
	}
	passes := func(r reply, want string) {
		t.Helper()
		if r.is("reached"); len(reached) != 1 {
			t.Fatal("the backend has had", len(reached))
		} else if got := <-reached; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	passes(g.post("/wrap", "text/xml; charset=iso-8859-1", gzipped("<n>caf\xe9</n>"), "Content-Encoding: gzip"), "text/xml; charset=utf-8 <w><n>café</n></w>")
	passes(g.post("/wrap", "text/xml", "<wrap><a/></wrap>"), "text/xml; charset=utf-8 <w><wrap><a/></wrap></w>")
	passes(g.post("/two", `application/soap+xml; action="urn:a"`, envelope(soap12, "<n/>"), `SOAPAction: ""`), `application/soap+xml; action="urn:a"; charset=utf-8 `+envelope(soap12, "<a/><b/>"))
}

func TestAResponseFilter(t *testing.T) {
	soapFault := envelope(soap11, "<s:Fault><faultcode>s:Client</faultcode><faultstring>no</faultstring></s:Fault>")
	firstLineRead := make(chan struct{})
	with := func(name, value string, next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { w.Header().Set(name, value); next(w, r) }
	}
	origin := serve(t, pages{
		"/xml":    with("ETag", `"1"`, with("X-Own", "1", answers(http.StatusCreated, "application/xml; charset=iso-8859-1", "<n>\xe9</n>"))),
		"/gzip":   with("Content-Encoding", "gzip", answersXML(gzipped("<n/>"))),
		"/brotli": with("Content-Encoding", "br", answersXML("<n/>")),
		"/fault":  answers(http.StatusInternalServerError, "text/xml", soapFault),
		"/html":   with("ETag", `"1"`, answers(http.StatusOK, "text/html", "<p>as it is")),
		"/error":  answers(http.StatusServiceUnavailable, "text/xml", "<html><p>down"),
		"/latin":  answers(http.StatusInternalServerError, "text/xml", strings.Replace(soapFault, ">no<", ">M\xfcller<", 1)),
		"/broken": with("X-Own", "1", answersXML("<secret>")),
		"/large":  answersXML("<n>" + strings.Repeat("x", 200_000) + "</n>"),
		"/cut":    with("Content-Length", "99", answersXML("<n/>")),
		"/range": func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "a.xml", time.Time{}, strings.NewReader("<secret/>"))
		},
		"/stream": func(w http.ResponseWriter, r *http.Request) {
			answers(http.StatusOK, "text/event-stream", "first\n")(w, r)
			w.(http.Flusher).Flush()
			await(t, "the client reads the first line", firstLineRead)
		},
	})
	g := setup{
		files:   files{"wrap.wsipl": wraps("w"), "same.chain": chainOf("sequential", handlerAt("/echo"), handlerAt("/lost", optional))},
		pages:   pages{"/echo": mirror},
		options: "limits {\nreply_body 1KiB\n}",
		routes: "@rest not path /fault\nweft_filter @rest {\nresponse wrap\n}\nweft_filter /fault {\nrequest same\nresponse same\n}\n" +
			"reverse_proxy " + origin.Listener.Addr().String(),
	}.start(t)
	r := g.get("/xml").has(http.StatusCreated, "<w><n>é</n></w>")
	if got := fmt.Sprint(r.header["Content-Type"], r.header["X-Own"], r.header["Etag"], r.header["Weft-Degraded"]); got != "[application/xml; charset=utf-8] [1] [] []" {
		t.Error(got)
	}
	g.get("/gzip", "Accept-Encoding: br, gzip").is("<w><n/></w>")
	g.get("/range", "Range: bytes=1-6").is("<w><secret/></w>")
	if r := g.post("/fault", "text/xml", "<n/>").has(http.StatusInternalServerError, soapFault); r.header.Get("Weft-Degraded") != "lost, lost" {
		t.Error(r.header)
	}
	if r := g.get("/html").is("<p>as it is"); r.header.Get("ETag") == "" {
		t.Error(r.header)
	}
	if r := g.send(t.Context(), http.MethodHead, "/xml", "").has(http.StatusCreated); r.header.Get("Content-Length") != "" {
		t.Error(r.header)
	}
	g.get("/error").has(http.StatusServiceUnavailable, "<html><p>down")
	for path, want := range map[string]string{"/latin": "not XML", "/broken": "not XML that the filter can read", "/large": "reply_body limit", "/cut": "cut short", "/brotli": "compressed with br"} {
		if r := g.get(path).has(http.StatusBadGateway, want); r.header.Get("X-Own") != "" {
			t.Error(r.header)
		}
	}
	stream, err := http.Get(g.url + "/stream")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	if line, err := bufio.NewReader(stream.Body).ReadString('\n'); line != "first\n" {
		t.Error(line, err)
	}
	close(firstLineRead)
}

func TestAFilterAmongOtherDirectives(t *testing.T) {
	typed := func(declarations string) string {
		return `<s:Envelope xmlns:s="` + soap11 + `"` + declarations + `><s:Body><n type="xsd:int"/></s:Body></s:Envelope>`
	}
	origin := serve(t, pages{"/": mirror})
	g := setup{
		files: files{"gate.chain": chainOf("sequential", handlerAt("/gate")), "cycle.chain": chainOf("sequential", handlerAt("nats:cycle"))},
		pages: pages{"/gate": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("SOAPAction") == `"Delete"` {
				w.WriteHeader(http.StatusForbidden)
			}
			answersXML(typed(""))(w, r)
		}},
		options: "service gate {\nsafe\ncache 1m\n}\n" + eventsBlock(t, "serve cycle cycle"),
		routes: "weft_filter /in/* {\nrequest gate\n}\nweft /cycle cycle\nhandle_path /in/* {\n@admin expression `{path} == '/admin'`\nrespond @admin 403\n" +
			"reverse_proxy " + origin.Listener.Addr().String() + "\n}",
	}.start(t)
	declared := typed(` xmlns:xsd="http://www.w3.org/2001/XMLSchema"`)
	g.post("/in/get", "text/xml", declared, "SOAPAction: Get").is(declared)
	g.post("/in/get", "text/xml", declared, "SOAPAction: Delete").has(http.StatusInternalServerError, "403")
	g.post("/in/admin", "text/xml", declared).has(http.StatusForbidden)
	g.post("/cycle", "text/xml", "<n/>").has(http.StatusUnprocessableEntity, "nesting limit")
}
