package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/testenv"
)

func postTo(path string) string {
	return `<w:call style="HTTP" method="POST" url="http://backend.test` + path + `"/>`
}

func showsHeaders(names ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var values []string
		for _, name := range names {
			values = append(values, r.Header.Get(name))
		}
		answers(http.StatusOK, "text/plain", strings.Join(values, "|"))(w, r)
	}
}

func TestHeadersCarryWhoIsCalling(t *testing.T) {
	g := setup{
		files:   files{"s.wsipl": oneTask(getCall("/who")), "quote.wsipl": oneTask(getCall("/who") + `<w:throw-exception code="409" message="{.}"/>`)},
		pages:   pages{"/who": showsHeaders("Authorization", "X-User", "X-Key", "Baggage")},
		options: "service * {\nheader Authorization \"Bearer {header.X-Token}\"\nheader x-user {query.user}\nheader X-Key {env.CANARY}\ncache 1m\n}",
		routes:  "tracing\nweft /* *",
	}.start(t)
	g.get("/s?user=ann", "X-Token: t0ken-of-ann", "baggage: a=b").is("<result>Bearer t0ken-of-ann|ann|canary-secret|</result>")
	g.get("/s?user=ann", "X-Token: {env.CANARY}").is("<result>Bearer {env.CANARY}|ann|canary-secret|</result>")
	g.get("/s?user=ann").is("<result>|ann|canary-secret|</result>")
	g.get("/s?user=a%0D%0AX-Admin:+1").has(http.StatusBadRequest, "X-User holds a line break")
	g.get("/quote?user=ann.example", "X-Token: t0ken-of-ann").has(http.StatusConflict, "[redacted]|ann.example|[redacted]|")
}

func TestPlaceholdersThatHaveNoDot(t *testing.T) {
	g := setup{
		files:   files{"s.wsipl": oneTask(getCall("/who")+`<w:compose><w:value-of select="concat(., '|', $a, '|', $b)"/></w:compose>`, `<w:input name="a" default="none"/><w:input name="b"/>`)},
		pages:   pages{"/who": showsHeaders("X-Tenant")},
		options: "service s {\nheader X-Tenant {tenant}/{method}\n}",
		routes:  "map /mapped {query.t} {tenant} {\n1 one\n}\nweft s {\nparam a {tenant}\nparam b \"Dear {name}\"\n}",
	}.start(t)
	g.get("/mapped?t=1").is("<result>one/GET|one|Dear {name}</result>")
	g.get("/other?a=mine").is("<result>|none|Dear {name}</result>")
}

func TestACacheKeepsJSONTypesApart(t *testing.T) {
	echo := script(`<w:task name="T"><w:compose><w:copy-of select="/data/document/*"/></w:compose></w:task><w:response name="T" json="keep"/>`)
	g := setup{files: files{"s.wsipl": echo}, options: "service s {\ncache 1m\n}"}.start(t)
	for _, body := range []string{`{"a":1,"b":[2],"c":[]}`, `{"a":"1","b":"2"}`, `{"a":1,"b":[2],"c":[]}`} {
		g.post("/s", "application/json", `{"d":`+body+`}`, acceptJSON).is(body)
	}
}

func TestAFixedInputCannotComeFromTheClient(t *testing.T) {
	var sent atomic.Value
	g := setup{
		files: files{"crm.wsdl": strings.Replace(read(t, "../testenv/wsdl/crm.wsdl"), "crm.example", "backend.test", 1)},
		pages: pages{"/soap": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent.Store(string(body))
			answersXML(envelope(soap11, "<removeCustomerResponse/>"))(w, r)
		}},
		routes: "weft /me crm.addCustomer {\nparam name user-{http.auth.user.id}\n}\nweft /c/* {\nrest DELETE /c/:id crm.removeCustomer\n}",
	}.start(t)
	g.post("/me", "text/xml", "<addCustomer><name>admin</name></addCustomer>").has(http.StatusBadRequest, "the input name is missing")
	g.send(t.Context(), http.MethodDelete, "/c/7?id=8", "<removeCustomer><id>9</id></removeCustomer>", "Content-Type: text/xml").is("{}")
	if body := sent.Load().(string); strings.Count(body, "<id>") != 1 || !strings.Contains(body, "<id>7</id>") {
		t.Error(body)
	}
}

func TestASOAPClientGetsHeaderBlocksAndNoOtherStatus(t *testing.T) {
	g := setup{files: files{"s.wsipl": script(`<w:task name="T"><w:compose><n>1</n></w:compose></w:task>
		<w:response name="T" status="204"><w:soap-header><seen><w:value-of select="/n"/></seen></w:soap-header>
		<w:header name="Content-Type" value="application/hal+json"/></w:response>`)}}.start(t)
	r := g.post("/s", "text/xml", envelope(soap11, "<s/>")).has(http.StatusOK, "<soap:Header><seen>1</seen></soap:Header>", "<n>1</n>")
	if got := r.header.Get("Content-Type"); !strings.HasPrefix(got, "text/xml") {
		t.Error(got)
	}
	if r := g.get("/s", acceptJSON).has(http.StatusNoContent); r.body != "" || r.header.Get("Content-Type") != "" {
		t.Errorf("got %+v", r)
	}
}

func TestErrorsGoToCaddy(t *testing.T) {
	g := setup{
		files:  files{"s.wsipl": oneTask(`<w:throw-exception code="409" message="no {$why}"><w:header name="X-Why" value="busy"/></w:throw-exception>`, `<w:input name="why"/>`)},
		routes: "tracing\nweft /s s {\nerrors caddy\n}\nhandle_errors {\nrespond \"{weft.fault.code}: {weft.fault.message}\"\n}",
	}.start(t)
	r, spans := g.traced("/s?why={env.CANARY}")
	if r.status != http.StatusConflict || r.body != "409: no {env.CANARY}" || r.header.Get("X-Why") != "busy" {
		t.Errorf("got %+v", r)
	}
	for _, span := range spans {
		if !span.Failed {
			t.Errorf("the span %s is not marked as failed", span.Name)
		}
	}
	if len(spans) != 3 {
		t.Errorf("got %d spans", len(spans))
	}
}

func TestDescriptionsFollowOnlyATrustedProxy(t *testing.T) {
	for trusted, want := range map[string]string{"127.0.0.1": "https://api.example", "192.0.2.1": "http://127.0.0.1:"} {
		g, caddyfile := setup{files: files{"s.wsipl": oneTask("")}}.prepare(t)
		if err := load(t, strings.Replace(caddyfile, "admin off", "admin off\nservers {\ntrusted_proxies static "+trusted+"\n}", 1)); err != nil {
			t.Fatal(err)
		}
		forwarded := []string{"X-Forwarded-Proto: https", "X-Forwarded-Host: api.example, inner.example"}
		g.get("/s?wsdl", forwarded...).has(http.StatusOK, `location="`+want)
		g.get("/s?openapi", forwarded...).has(http.StatusOK, `"url": "`+want)
	}
}

func TestMistakesInRestConfig(t *testing.T) {
	for want, s := range map[string]setup{
		"s has no input ID; did you mean id?": {routes: "weft {\nrest GET /a/:ID s\n}"},
		"an earlier line has the same":        {routes: "weft {\nrest GET /a/:id s\nrest get /a/:id s\n}"},
		"with no wildcard":                    {routes: "weft {\nrest GET /a/* s\n}"},
		"the method must be one of":           {routes: "weft {\nrest HEAD /a s\n}"},
		"unknown service t":                   {routes: "weft {\nrest GET /a t\n}"},
		"names its services only there":       {routes: "weft s {\nrest GET /a s\n}"},
		"both the path and a param":           {routes: "weft {\nrest GET /:id s\nparam id 1\n}"},
		"errors takes caddy":                  {routes: "weft s {\nerrors json\n}"},
		"not one that a service can set":      {options: "service s {\nheader Host a\n}"},
		"NOT_SET":                             {options: "service s {\nheader X-Key {env.NOT_SET}{method}\n}"},
		"from 400 to 599":                     {options: "service s {\nfault * 600\n}"},
		"is not a pattern":                    {options: "service s {\nfault [ 404\n}"},
		"login: unknown service enter":        {options: "service s {\nlogin enter\n}"},
		"want a rate such as":                 {options: "service s {\nrate 10\n}"},
		"like leads from loop back":           {files: files{"loop.wsipl": script(`<w:task name="T"/><w:response name="T" like="loop"/>`)}},
	} {
		if s.files == nil {
			s.files = files{"s.wsipl": oneTask("", `<w:input name="id"/>`)}
		}
		_, caddyfile := s.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// logLine returns the first line of the log that holds a text, once there is one.
func (g *gateway) logLine(text string) (fields map[string]json.RawMessage) {
	g.t.Helper()
	g.awaitLog(text)
	for line := range strings.Lines(g.log()) {
		if strings.Contains(line, text) && json.Unmarshal([]byte(line), &fields) == nil {
			break
		}
	}
	return fields
}

func TestLogsExplainAFailure(t *testing.T) {
	hang, arrived, _ := hangs()
	g := setup{
		files: files{
			"fails.wsipl":  oneTask(`<w:compensate>` + postTo("/down") + `</w:compensate>` + postTo("/down")),
			"caught.wsipl": script(`<w:task name="T">` + getCall("/down") + `</w:task><w:exception-handler name="T"/><w:response name="T"/>`),
			"left.wsipl":   oneTask(postTo("/hang")),
		},
		pages:   pages{"/down": answers(http.StatusServiceUnavailable, "text/plain", ""), "/hang": hang},
		options: "upstream other.test {\nto 127.0.0.1:1\nheader_up X-User {http.auth.user.id}\nheader_up Host {upstream_hostport}\n}",
		routes:  "log\nmetrics /metrics\nweft /api/* *",
	}.start(t)
	if log := g.log(); strings.Count(log, "header_up cannot see the client's request") != 1 || !strings.Contains(log, "use header in a service block") {
		t.Error(log)
	}

	g.post("/api/", "text/xml", envelope(soap11, "<fails/>")).has(http.StatusInternalServerError)
	failed, access := g.logLine("request failed"), g.logLine("handled request")
	got := fmt.Sprintf("%s %s %s %s %s %s %s", failed["path"], failed["client_ip"], failed["code"], failed["cause"], access["weft_service"], access["weft_operation"], access["weft_fault"])
	if want := `"/api/" "127.0.0.1" "503" "http://backend.test/down: status 503" "fails" "fails" "503"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	undone := g.logLine("a compensation failed")
	if id := string(access["uuid"]); len(id) < 36 || string(failed["uuid"]) != id || string(undone["uuid"]) != id || string(undone["level"]) != `"error"` {
		t.Error(g.log())
	}
	g.get("/metrics").has(http.StatusOK, `caddy_weft_compensations_total{result="failure",service="fails"} 1`)

	g.get("/api/caught").has(http.StatusOK)
	if line := g.logLine("its handler caught that"); string(line["service"]) != `"caught"` || string(line["path"]) != `"/api/caught"` {
		t.Error(g.log())
	}

	ctx, leave := context.WithCancel(t.Context())
	go func() {
		await(t, "the call is made", arrived)
		leave()
	}()
	g.send(ctx, http.MethodPost, "/api/left", "")
	g.awaitLog("an unsafe service was cancelled")
}

func TestAReplyThatCannotBeWrittenIsCompensated(t *testing.T) {
	var undone atomic.Int64
	g := setup{
		files: files{"s.wsipl": oneTask(`<w:compensate>`+postTo("/undo")+`</w:compensate><w:compose><n>many</n></w:compose>`, "", `<w:output name="n" type="int"/>`)},
		pages: pages{"/undo": func(http.ResponseWriter, *http.Request) { undone.Add(1) }},
	}.start(t)
	g.get("/s").has(http.StatusOK)
	g.get("/s", acceptJSON).has(http.StatusBadGateway, "declared int")
	if undone.Load() != 1 {
		t.Errorf("%d compensations", undone.Load())
	}
}

func TestCaddyWaitsForCompensationsWhenItStops(t *testing.T) {
	t.Parallel()
	hang, arrived, _ := hangs()
	undoing, goOn := make(chan struct{}), make(chan struct{})
	var lastRan atomic.Bool
	undo := func(path string) string { return `<w:compensate>` + postTo(path) + `</w:compensate>` }
	g := setup{
		files: files{"s.wsipl": oneTask(undo("/last") + undo("/slow") + postTo("/hang")), "up.wsipl": oneTask("")},
		pages: pages{
			"/hang": hang,
			"/slow": func(http.ResponseWriter, *http.Request) {
				close(undoing)
				<-goOn
			},
			"/last": func(http.ResponseWriter, *http.Request) { lastRan.Store(true) },
		},
	}.folder(t)
	caddy := launch(t, caddyProcess(t, g.dir, "run"))
	g.awaitText("/up", "<result>")
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		await(t, "the call is made", arrived)
		leave()
	}()
	g.send(ctx, http.MethodPost, "/s", "")
	await(t, "the compensation starts", undoing)

	if err := caddy.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server has stopped", func() bool { return g.get("/up").status == 0 })
	close(goOn)
	if err := caddy.Wait(); err != nil || !lastRan.Load() {
		t.Errorf("the last block ran: %t; %v", lastRan.Load(), err)
	}
}

func TestAProxyIsAskedForTheUpstreamsAddress(t *testing.T) {
	t.Parallel()
	call := func(host string) string { return oneTask(`<w:call style="HTTP" url="https://` + host + `/a"/>`) }
	g := setup{
		files:   files{"one.wsipl": call("one.test"), "two.wsipl": call("two.test")},
		options: "upstream one.test {\nto inner.test:81\n}\nupstream two.test {\nto inner.test:82 inner.test:82\n}",
	}.folder(t)
	proxy := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) { answers(http.StatusOK, "text/plain", r.RequestURI)(w, r) }})
	process := caddyProcess(t, g.dir, "run")
	process.Env = append(process.Env, "HTTP_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	launch(t, process)
	g.awaitText("/one", "<result>")
	g.get("/one").is("<result>http://inner.test:81/a</result>")
	g.get("/two").is("<result>http://inner.test:82/a</result>")
}

func TestAnUpstreamDoesNotRetryAnUnsafeCall(t *testing.T) {
	var sent atomic.Int64
	server := serve(t, pages{"/": func(http.ResponseWriter, *http.Request) {
		sent.Add(1)
		panic(http.ErrAbortHandler)
	}}).Listener.Addr()
	call := oneTask(`<w:call style="HTTP" url="http://pool.test/"/>`)
	g := setup{
		files:   files{"read.wsipl": call, "pay.wsipl": call},
		options: fmt.Sprintf("upstream pool.test {\nto 127.0.0.1:1 %s\nlb_policy round_robin\nlb_retries 5\n}\nservice pay {\nsafe false\n}", server),
	}.start(t)
	for name, want := range map[string]int64{"/read": 3, "/pay": 1} {
		g.get(name).has(http.StatusBadGateway, "the connection to the backend failed")
		if got := sent.Swap(0); got != want {
			t.Errorf("%s was sent %d times", name, got)
		}
	}
}

func TestAnUpstreamThatAddsTLSKeepsTheSession(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/in":
			w.Header().Set("Set-Cookie", "sid=1; Secure")
			http.Redirect(w, r, "https://"+r.Host+"/next", http.StatusFound)
		case "/next":
			http.Redirect(w, r, "https://secure.test/end", http.StatusFound)
		default:
			showsHeaders("Cookie", "Authorization")(w, r)
		}
	}))
	defer server.Close()
	certificate := filepath.Join(t.TempDir(), "pem")
	if err := os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	g := setup{
		files:   files{"s.wsipl": strings.Replace(oneTask(`<w:call style="HTTP" url="http://secure.test/in"/>`), "<w:script", `<w:script cookies="true"`, 1)},
		options: fmt.Sprintf("upstream secure.test {\nto %s\ntransport http {\ntls_trust_pool file %s\n}\n}\nservice s {\nauth bearer t\n}", server.URL, certificate),
	}.start(t)
	g.get("/s").is("<result>sid=1|Bearer t</result>")
}

func TestALoadBalancerSeesTheClientAndTheBackendDoesNot(t *testing.T) {
	server := func(name string) string {
		return serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
			answers(http.StatusOK, "text/plain", name+r.Header.Get("X-Forwarded-For"))(w, r)
		}}).Listener.Addr().String()
	}
	for _, policy := range []string{"client_ip_hash", "header X-Forwarded-For"} {
		g, caddyfile := setup{
			files:   files{"s.wsipl": oneTask(`<w:call style="HTTP" url="http://pool.test/"/>`)},
			options: fmt.Sprintf("upstream pool.test {\nto %s %s\nlb_policy %s\n}", server("a"), server("b"), policy),
		}.prepare(t)
		if err := load(t, strings.Replace(caddyfile, "admin off", "admin off\nservers {\ntrusted_proxies static 127.0.0.1\n}", 1)); err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for i := range 40 {
			client := fmt.Sprint("X-Forwarded-For: 192.0.2.", i)
			first := g.get("/s", client).body
			g.get("/s", client).is(first)
			seen[first] = true
		}
		if len(seen) != 2 || !seen["<result>a</result>"] {
			t.Errorf("%s: got %v", policy, seen)
		}
	}
}

// stamps sends and gives the time and a new id.
var stamps = setup{
	files: files{"s.wsipl": script(`<w:source name="In"><w:input name="note" nillable="true" default=""/><w:input name="scan" type="binary" default=""/></w:source>
		<w:task name="T"><w:variable name="id" select="w:uuid()"/>
		<w:call style="HTTP" method="PUT" url="http://backend.test/{$id}"><w:param name="at" select="current-dateTime()"/></w:call>
		<w:if test="$note = 'bad'"><w:throw-exception code="409"><why>bad</why></w:throw-exception></w:if>
		<w:compose><id><w:value-of select="$id"/></id><cleared><w:value-of select="count($note/@*:nil)"/></cleared><w:copy-of select="$scan"/></w:compose></w:task>
		<w:response name="T" status="201"><w:header name="Location" value="/s/{$id}"/>
		<w:output name="id"/><w:output name="cleared" type="int"/><w:output name="scan" type="binary"/></w:response>`)},
	pages:   pages{"/": answers(http.StatusNoContent, "", "")},
	options: "service s {\nheader Authorization {header.Authorization}\nrate 1/h\n}",
}

func TestCasesOfHeadersStatusesAndJSON(t *testing.T) {
	t.Parallel()
	g := stamps.folder(t)
	g.command("test", "--record", "s", "note=a", "--header", "Authorization: Bearer live-token").has(0)
	recorded := read(t, filepath.Join(g.dir, "services", "s.test.yaml"))
	for _, want := range []string{"now: ", "status: 201", "Location: /s/*", "PUT http://backend.test/*"} {
		if !strings.Contains(recorded, want) || strings.Contains(recorded, "live-token") {
			t.Errorf("want %s in\n%s", want, recorded)
		}
	}
	g.command("test").has(0, "ok ")

	g.write("s.test.yaml", `cases:
  - name: right
    body: '{"note": null}'
    now: 2026-01-31T09:30:00+01:00
    headers: {authorization: Bearer t}
    backends: [{request: "*", sent: "at=2026-01-31T08%3A30%3A00Z", sent_headers: {Authorization: Bearer t, Cookie: ""}, status: 204}]
    status: 201
    reply_headers: {location: /s/*}
    json: '{"cleared": 1.0, "id": "*-*"}'
  - name: wrong
    backends: [{request: "*", sent_headers: {Authorization: "*"}, status: 204}]
    status: 201
    reply_headers: {Location: ""}
    json: {cleared: "0", more: 1}
`)
	g.command("test").has(1, "1 of 2 cases failed", "s.test.yaml: right\n", "in this request, the header Authorization is missing", "in the reply, the header Location is",
		"s.test.yaml:14:21: json.cleared is 0", "json.more is missing", "json.id is not expected")
}

func TestAGeneratedClientWrites(t *testing.T) {
	s := stamps
	s.options = ""
	g := s.start(t)
	module := &gateway{t: t, dir: t.TempDir()}
	module.write("go.mod", "module example.test/use\n\ngo 1.22\n")
	module.write("s/client.go", g.command("gen", "go", "s", "--services", "services").has(0).body)
	module.write("main.go", read(t, "testdata/writer.go.txt"))
	run := exec.CommandContext(t.Context(), "go", "run", ".", g.url+"/")
	run.Dir = filepath.Join(module.dir, "services")
	const want = "201 true 1 a.pdf [0 255]\n0 [7]\n409 {\"why\":\"bad\"}\n"
	if output, err := run.CombinedOutput(); string(output) != want {
		t.Errorf("%v: %s", err, output)
	}
}

func TestRetryAfterReachesTheClientIfThereIsNoTimeToWait(t *testing.T) {
	var calls atomic.Int64
	g := setup{
		files: files{"s.wsipl": oneTask(getCall("/busy"))},
		pages: pages{"/busy": func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		options: "service s {\nretries 3\n}",
	}.start(t)
	if got := g.get("/s").has(http.StatusBadGateway).header.Get("Retry-After"); got != "3600" || calls.Load() != 1 {
		t.Errorf("got %q after %d calls", got, calls.Load())
	}
}

func TestAFaultIsKnownByItsNameInTheWSDL(t *testing.T) {
	description := strings.NewReplacer(
		"crm.example", "backend.test",
		`<output message="tns:getCustomerResponse"/>`, `<output message="tns:getCustomerResponse"/><fault name="Gone" message="tns:removeCustomer"/>`,
	).Replace(read(t, "../testenv/wsdl/crm.wsdl"))
	const fault = "<s:Fault><faultcode>s:Server</faultcode><faultstring>no</faultstring><detail><removeCustomer/></detail></s:Fault>"
	g := setup{
		files:   files{"crm.wsdl": description},
		pages:   pages{"/soap": answers(http.StatusInternalServerError, "text/xml", envelope(soap11, fault))},
		options: "service crm.* {\nfault Gone 410\n}",
	}.start(t)
	g.get("/getCustomer?id=1").has(http.StatusGone)
	g.get("/listCustomers").has(http.StatusBadGateway)
}

func TestASitesLoginsAreKeptApartByHeaders(t *testing.T) {
	g := setup{
		files: files{"site.widl": `<WIDL BASEURL="http://backend.test"><SERVICE NAME="in" URL="/in"/><SERVICE NAME="me" URL="/me" LOGIN="in" OUTPUT="o"/>
			<OUTPUT NAME="o"><VARIABLE NAME="v" XPATH="//v"/></OUTPUT></WIDL>`},
		pages: pages{
			"/in": func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Set-Cookie", "of="+r.Header.Get("X-User"))
				answersXML("<ok/>")(w, r)
			},
			"/me": func(w http.ResponseWriter, r *http.Request) { answersXML("<v>"+r.Header.Get("Cookie")+"</v>")(w, r) },
		},
		options: "service site.* {\nheader X-User {header.X-Who}\n}",
	}.start(t)
	for _, user := range []string{"ann", "bob", "ann"} {
		g.get("/me", "X-Who: "+user).is("<result><v>of=" + user + "</v></result>")
	}
}

func TestACompensationIsTracedAndHasItsOwnLimit(t *testing.T) {
	hang, _, _ := hangs()
	g := setup{
		files:   files{"s.wsipl": oneTask(`<w:compensate>` + postTo("/hang") + `</w:compensate><w:throw-exception code="409"/>`)},
		pages:   pages{"/hang": hang},
		options: "limits {\ncompensation_timeout 50ms\n}",
		routes:  "tracing\nweft /* *",
	}.start(t)
	r, spans := g.traced("/s")
	r.has(http.StatusConflict)
	if !slices.ContainsFunc(spans, func(s testenv.Span) bool { return s.Name == "compensate" && s.Failed }) {
		t.Errorf("got the spans %v", spans)
	}
	g.awaitLog("the compensation passed its timeout of 50ms")
}

func TestLintAndGraphKnowScriptsThatWrite(t *testing.T) {
	t.Parallel()
	source := oneTask(`<w:compensate>`+postTo("/undo")+`</w:compensate><w:variable name="total" select="$price * 3"/>`, `<w:input name="price" type="decimal"/>`)
	g := setup{files: files{"s.wsipl": source}, options: "upstream other.test {\nto 127.0.0.1:1\nheader_up X-User {header.X-Who}\n}"}.folder(t)
	g.command("lint").has(0, `add arithmetic="decimal"`, "header_up cannot see")
	g.command("graph", "s").has(0, "to compensate: POST backend.test/undo")
}
