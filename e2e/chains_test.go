package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/testenv"
)

// handlerAt takes an address, or a path of the backend.
func handlerAt(address string, more ...string) string {
	name := address[strings.LastIndexAny(address, ":/")+1:]
	if address[0] == '/' {
		address = "http://backend.test" + address
	}
	return "<handler><name>" + name + "</name><address>" + address + "</address>" + strings.Join(more, "") + "</handler>"
}

func timeEntry(name string, value int) string {
	return fmt.Sprintf("<time><definition>%s</definition><timeElement>%d</timeElement></time>", name, value)
}

const (
	optional = "<mustPerform>false</mustPerform>"
	oneway   = "<oneway>true</oneway>"
)

func chainOf(construct string, handlers ...string) string {
	return `<orchestration><executionConstruct position="1"><` + construct + ">" + strings.Join(handlers, "") + "</" + construct + "></executionConstruct></orchestration>"
}

func mirror(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	answers(http.StatusOK, r.Header.Get("Content-Type"), string(body))(w, r)
}

// wraps is a script that puts the body in an element.
func wraps(name string) string {
	return oneTask(`<w:compose><` + name + `><w:copy-of select="/data/document/*"/></` + name + `></w:compose>`)
}

func TestHandlersAroundAnOrderService(t *testing.T) {
	g, backends := startExample(t, nil)
	order := func(token string, quantity int) string {
		return strings.Replace(envelope(soap11, fmt.Sprintf("<order><product>DVD</product><quantity>%d</quantity></order>", quantity)),
			"<s:Body>", "<s:Header><token>"+token+"</token></s:Header><s:Body>", 1)
	}
	g.post("/purchase", "text/xml", order("guess", 1)).has(http.StatusInternalServerError, "<faultstring>the handler authenticate failed: the token is wrong")
	g.post("/purchase", "text/xml", order("letmein", 0)).has(http.StatusInternalServerError, "<task>validate</task>")
	g.post("/purchase", "text/xml", order("letmein", 1)).has(http.StatusOK, `<checked xmlns="urn:example:orders">`, "<number>5001</number>")
	g.post("/purchase", "text/xml", order("letmein", 700), "traceparent: 00-"+strings.Repeat("c7", 16)+"-00f067aa0ba902b7-01").has(http.StatusOK, "backorder")
	if placed := backends.Orders.Placed(); !slices.Equal(placed, []string{"DVD ", "DVD backorder"}) {
		t.Error(placed)
	}
	eventually(t, "both orders are audited, each under its id", func() bool { return len(slices.Compact(backends.Orders.Audited())) == 2 })

	const want = "[checkOrder>conditional checkOrder>parallel checkOrder>sequential conditional>handler enrich handler enrich>enrichOrder " +
		"parallel>handler authenticate parallel>handler validate sequential>handler audit sequential>handler stamp stampReply>sequential]"
	eventually(t, "the spans are "+want, func() bool {
		var edges []string
		spans := collector.Await(t.Context(), strings.Repeat("c7", 16), "00f067aa0ba902b7")
		for _, span := range spans {
			i := slices.IndexFunc(spans, func(parent testenv.Span) bool { return parent.ID == span.Parent })
			if i >= 0 && slices.Contains([]string{"checkOrder", "stampReply", "parallel", "sequential", "conditional", "handler enrich"}, spans[i].Name) {
				edges = append(edges, spans[i].Name+">"+span.Name)
			}
		}
		slices.Sort(edges)
		return fmt.Sprint(edges) == want
	})
}

func TestAChainAsARoute(t *testing.T) {
	var (
		mu   sync.Mutex
		seen []string
	)
	g := setup{
		files: files{
			"same.chain": chainOf("sequential", handlerAt("/echo")), "wrap.wsipl": wraps("w"),
			"outer.chain":  chainOf("sequential", handlerAt("service:same"), handlerAt("service:wrap"), handlerAt("/missing", optional)),
			"flaky.chain":  chainOf("sequential", handlerAt("/flaky", timeEntry("retries", 1)), handlerAt("service:get")),
			"get.wsipl":    oneTask(getCall("/flaky")),
			"typed.chain":  chainOf("sequential", handlerAt("service:twice")),
			"twice.wsipl":  oneTask(`<w:compose><n><w:value-of select="2 * /data/namevaluepair"/></n></w:compose>`, `<w:input name="n" type="int"/>`),
			"caller.wsipl": oneTask(`<w:call service="outer"><w:body><n/></w:body></w:call>`),
			"self.chain":   chainOf("sequential", handlerAt("service:self")),
		},
		pages: pages{"/echo": mirror, "/flaky": func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if seen = append(seen, r.Header.Get("Weft-Message-Id")+r.Header.Get("SOAPAction")); len(seen) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				answersXML(envelope(soap11, "<done/>"))(w, r)
			}
		}},
		routes: "route {\nmetrics /metrics\nweft /* *\n}",
	}.start(t)
	signed := `<e:Envelope xmlns:e="` + soap12 + `" xmlns:u="urn:u" xmlns:unused="urn:x"><e:Header><h e:mustUnderstand="true"/></e:Header>` +
		"<e:Body u:Id=\"b\">\n <same><!-- c --><a href=\"#1\"/></same><m id=\"1\"/></e:Body></e:Envelope>"
	g.post("/same?ignored=1", "application/soap+xml", signed).is(signed)
	g.post("/same", "text/xml", "<data><odd/></data>").is("<result><data><odd/></data></result>")
	g.get("/same?a=1").is(`<result><data><namevaluepair name="a">1</namevaluepair></data></result>`)
	g.post("/same", "text/xml", envelope(soap11, `<same xmlns="urn:weft"/>`)).has(http.StatusOK, "sameResponse")
	if r := g.post("/outer", "text/xml", "<n/>").is("<result><w><n/></w></result>"); r.header.Get("Weft-Degraded") != "missing" {
		t.Error(r.header)
	}
	g.get("/caller").is("<result><w><n/></w></result>")
	g.post("/typed", "text/xml", "<twice><n>21</n></twice>").is("<result><n>42</n></result>")
	g.post("/typed", "text/xml", "<twice><n>x</n></twice>").has(http.StatusBadRequest, "the handler twice failed: the input n must be")
	g.post("/self", "text/xml", "<n/>").has(http.StatusUnprocessableEntity, "nesting limit")
	g.post("/flaky", "text/xml", envelope(soap11, "<n/>"), `SOAPAction: "urn:do"`, "Weft-Message-Id: forged").has(http.StatusOK, "<done/>")
	if id := seen[len(seen)-1]; len(id) != 36 || !slices.Equal(seen, []string{id + `"urn:do"`, id + `"urn:do"`, id}) {
		t.Error(seen)
	}
	g.get("/metrics").has(http.StatusOK, `caddy_weft_handler_duration_seconds_count{handler="missing",result="failure",service="outer"} 2`)
}

func TestAStopWaitsForOnewayHandlersAndAReloadDoesNot(t *testing.T) {
	var finished atomic.Bool
	started, release := make(chan struct{}), make(chan struct{})
	g, caddyfile := setup{
		files: files{"c.chain": chainOf("sequential", handlerAt("service:audit", oneway)), "audit.wsipl": oneTask(getCall("/first") + getCall("/second"))},
		pages: pages{
			"/first": func(w http.ResponseWriter, r *http.Request) {
				close(started)
				await(t, "the release", release)
				answersXML("<ok/>")(w, r)
			},
			"/second": func(w http.ResponseWriter, r *http.Request) { finished.Store(true); answersXML("<ok/>")(w, r) },
		},
	}.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	g.post("/c", "text/xml", "<n/>").is("<result><n/></result>")
	await(t, "the handler starts", started)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	go func() {
		eventually(t, "the stop waits", func() bool { return goroutinesOf("(*Detached).Destruct") > 0 })
		close(release)
	}()
	if err := caddy.Stop(); err != nil || !finished.Load() {
		t.Error(err, finished.Load())
	}
}

func TestAWorkerDiesUnderLoad(t *testing.T) {
	t.Parallel()
	nats := startNATS(t, 1)
	var (
		trap     atomic.Bool
		caught   = make(chan string, 1000)
		handled  [2]atomic.Int64
		finished sync.Map // the messages' ids
		workers  [2]process
		audited  = make(chan struct{})
	)
	for i := range workers {
		workers[i] = setup{
			files: files{
				"work.wsipl":   oneTask(`<w:variable name="n" select="/data/document/n"/>` + getCall("/work") + `<w:compose><done><w:value-of select="$n"/></done></w:compose>`),
				"refuse.wsipl": oneTask(getCall("/count") + `<w:throw-exception code="401" message="who are you"/>`),
				"audit.wsipl":  oneTask(getCall("/audit")),
			},
			pages: pages{
				"/work": func(w http.ResponseWriter, r *http.Request) {
					if i == 0 && trap.Load() {
						caught <- r.Header.Get("Weft-Message-Id")
						<-r.Context().Done()
						return
					}
					handled[i].Add(1)
					finished.Store(r.Header.Get("Weft-Message-Id"), true)
					answersXML("<ok/>")(w, r)
				},
				"/count": func(w http.ResponseWriter, r *http.Request) { caught <- "refused"; answersXML("<ok/>")(w, r) },
				"/audit": func(http.ResponseWriter, *http.Request) { await(t, "the client has its answer", audited) },
			},
			options: eventsBlock(t, nats.setting(), "serve orders.work work", "serve refuse refuse", "serve audit audit"), routes: eventRoutes,
		}.folder(t).run()
	}
	g := setup{
		files: files{
			"work.chain":   chainOf("sequential", handlerAt("nats:orders.work", timeEntry("timeout", 1000), timeEntry("retries", 10))),
			"refuse.chain": chainOf("sequential", handlerAt("nats:refuse", timeEntry("retries", 3))),
			"audit.chain":  chainOf("sequential", handlerAt("nats:audit", oneway)),
			"nobody.chain": chainOf("sequential", handlerAt("nats:nobody")),
		},
		options: eventsBlock(t, nats.setting()), routes: eventRoutes,
	}.folder(t)
	g.run()
	g.post("/nobody", "text/xml", "<n/>").has(http.StatusBadGateway, "no worker is serving")
	g.post("/work", "text/xml", "<n>"+strings.Repeat("x", 2<<20)+"</n>").has(http.StatusBadGateway, "max_payload")
	if g.post("/refuse", "text/xml", "<n/>").has(http.StatusUnauthorized, "<code>401</code>", "the handler refuse failed: who are you"); len(caught) != 1 || <-caught != "refused" {
		t.Error("a refusal was retried")
	}
	g.post("/audit", "text/xml", "<n/>").is("<result><n/></result>")
	close(audited)

	var (
		clients sync.WaitGroup
		killed  atomic.Bool
	)
	for client := range 8 {
		clients.Go(func() {
			for i, after := 0, 0; after < 20; i++ {
				g.post("/work", "text/xml", fmt.Sprintf("<n>%d.%d</n>", client, i)).is(fmt.Sprintf("<result><done>%d.%d</done></result>", client, i))
				if killed.Load() || t.Failed() {
					after++
				}
			}
		})
	}
	eventually(t, "both workers work", func() bool { return t.Failed() || handled[0].Load() > 10 && handled[1].Load() > 10 })
	trap.Store(true)
	eventually(t, "the first has messages in hand", func() bool { return t.Failed() || len(caught) > 2 })
	workers[0].kill()
	killed.Store(true)
	for clients.Wait(); len(caught) > 0; {
		if _, again := finished.Load(<-caught); !again {
			t.Error("a message was not handled under its id again")
		}
	}
}

func TestMistakesInChainSettings(t *testing.T) {
	for want, s := range map[string]setup{
		"c.chain:1:86: unknown service wrp; did you mean wrap?": {files: files{"wrap.wsipl": wraps("w"), "c.chain": chainOf("sequential", handlerAt("service:wrp"))}},
		"a nats: address needs an events block":                 {files: files{"c.chain": chainOf("sequential", handlerAt("nats:a"))}},
		"unknown service nothing":                               {routes: "weft_filter {\nrequest nothing\n}"},
		"weft.query; a built-in service can only":               {routes: "weft_filter {\nresponse weft.query\n}"},
		"needs a service":                                       {routes: "weft_filter"},
		"request is given twice":                                {routes: "weft_filter {\nrequest a\nrequest b\n}"},
		"serve a: unknown service nothing":                      {options: eventsBlock(t, "serve a nothing")},
		"serve a.*: a subject is":                               {options: eventsBlock(t, "serve a.* wrap"), files: files{"wrap.wsipl": wraps("w")}},
	} {
		_, caddyfile := s.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkParallelHandlers(b *testing.B) {
	slow := handlerAt("/slow")
	g := setup{
		files: files{"1.chain": chainOf("parallel", slow), "4.chain": chainOf("parallel", slow, slow, slow, slow)},
		pages: pages{"/slow": func(w http.ResponseWriter, r *http.Request) { time.Sleep(50 * time.Millisecond); mirror(w, r) }},
	}.start(b)
	message := envelope(soap11, "<order>"+strings.Repeat("<item><sku>12345</sku><count>2</count></item>", 50)+"</order>")
	for _, handlers := range []string{"1", "4"} {
		b.Run(handlers, func(b *testing.B) {
			for b.Loop() {
				g.post("/"+handlers, "text/xml", message).has(http.StatusOK, "<order>")
			}
		})
	}
}

func TestACachedChainKeepsWhatItsHandlersDidToTheEnvelope(t *testing.T) {
	const signed = `<e:Envelope xmlns:e="` + soap12 + `" xmlns:t="urn:types" mark="e"><e:Header mark="h"><t:Signature/></e:Header>` +
		`<e:Body xmlns:u="urn:wsu" u:Id="b1"><order kind="t:rush"><t:line>1</t:line></order></e:Body></e:Envelope>`
	var calls atomic.Int32
	sign := func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		answersXML(signed)(w, r)
	}
	g := setup{
		files: files{
			"sign.chain":  chainOf("sequential", handlerAt("/sign")),
			"outer.chain": chainOf("sequential", handlerAt("service:sign")),
		},
		pages:   pages{"/sign": sign},
		options: "service sign {\nsafe\ncache 1m\n}",
		routes:  "weft /sign sign\nweft /outer outer",
	}.start(t)

	// The order has the handler's prefix, or its declaration would be put back.
	order := `<e:Envelope xmlns:e="` + soap12 + `"><e:Body><order/></e:Body></e:Envelope>`
	for _, path := range []string{"/sign", "/sign", "/outer"} {
		g.post(path, "application/soap+xml", order).is(signed)
	}
	if calls.Load() != 1 {
		t.Errorf("%d calls for one message", calls.Load())
	}

	// Each of these differs from that message only outside its header blocks and its body.
	g.post("/sign", "application/soap+xml; action=other", order).is(signed)
	g.post("/sign", "application/soap+xml", strings.Replace(order, "<e:Body", `<e:Body id="2"`, 1)).is(signed)
	if calls.Load() != 3 {
		t.Errorf("%d calls for three messages", calls.Load())
	}
}
