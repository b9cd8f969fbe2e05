package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/service"
	"github.com/weft/weft/testenv"
)

// These modules are in the test binary. The install test builds a module that is outside it.
func init() {
	caddy.RegisterModule(new(orders))
	caddy.RegisterModule(new(ticket))
	caddy.RegisterModule(new(notOurs))
}

// orders is a service whose input item says how to answer.
type orders struct {
	Key string `json:"key"`

	calls atomic.Int64
}

func (*orders) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.services.orders", New: func() caddy.Module { return new(orders) }}
}

func (o *orders) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	d.Args(&o.Key)
	return nil
}

func (o *orders) Provision(caddy.Context) (err error) {
	o.Key, err = caddy.NewReplacer().ReplaceOrErr(o.Key, true, false)
	return err
}

func (o *orders) Secrets() []string { return []string{o.Key} }

func (*orders) Signature() service.Signature {
	return service.Signature{
		Inputs: []service.Field{
			{Name: "item", Type: service.String},
			{Name: "count", Type: service.Int, Optional: true, Default: "1"},
		},
		Outputs: []service.Field{{Name: "ordered", Type: service.String}, {Name: "call", Type: service.Int}},
		Safe:    true,
	}
}

func (o *orders) Call(_ context.Context, request service.Message) (service.Message, error) {
	inputs := request.Inputs()
	reply := service.Message{Contents: service.Join(
		service.Element("ordered", service.Text(inputs.Get("count")+" "+inputs.Get("item"))),
		service.Element("call", service.Text(fmt.Sprint(o.calls.Add(1)))),
	)}
	switch inputs.Get("item") {
	case "new":
		reply.Status = http.StatusCreated
		reply.HTTPHeader = http.Header{"location": {"/orders/7"}, "Content-Length": {"1"}}
	case "declined":
		f := service.NewFault(http.StatusPaymentRequired, "declined for %s", o.Key)
		f.Detail = service.Element("reason", service.Text("the key "+o.Key+" has expired"))
		f.Header = service.Element("Session", service.Text("s1"))
		f.HTTPHeader = &http.Header{"Retry-After": {"9"}}
		return reply, f
	case "broken":
		return reply, errors.New("db.internal refused " + o.Key)
	case "panic":
		panic("with " + o.Key)
	}
	return reply, nil
}

// ticket is an auth scheme that has no syntax, and no Secrets method.
type ticket struct{}

func (*ticket) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.auth.ticket", New: func() caddy.Module { return new(ticket) }}
}

func (*ticket) Authenticate(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	// With a context of its own, as a library for tokens may make it.
	asking, _ := http.NewRequest(http.MethodGet, "http://backend.test/ticket", nil)
	answer, err := next.RoundTrip(asking)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	req.Header.Set("X-Ticket", string(text))
	return next.RoundTrip(req)
}

type notOurs struct{}

func (*notOurs) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft.services.not_ours", New: func() caddy.Module { return new(notOurs) }}
}

func TestAServiceInGoIsLikeAnyOther(t *testing.T) {
	g := setup{
		files:   files{"s.wsipl": oneTask(`<w:call service="shop.order"><w:param name="item" value="nut"/></w:call>`)},
		options: "provide shop.order orders key-123456\nprovide kept orders\nservice kept {\ncache 1m\nparam count 12\n}",
		routes:  "tracing\nweft /sql weft.query {\nviews shop.*\n}\nweft /* *",
	}.start(t)

	g.get("/order?item=%3Cbolt%3E&count=007").is("<result><ordered>7 &lt;bolt&gt;</ordered><call>1</call></result>")
	g.get("/order?item=bolt&count=many").has(http.StatusBadRequest, "the input count must be of type int", "<service>shop.order</service>")
	g.get(sqlPath(`select ordered from "order" where item = 'pin'`), acceptJSON).is(`{"row":[{"ordered":"1 pin"}]}`)
	g.get("/order?wsdl").has(http.StatusOK, `name="ordered"`)

	r, spans := g.traced("/s")
	r.has(http.StatusOK, "<ordered>1 nut</ordered>")
	if !slices.ContainsFunc(spans, func(s testenv.Span) bool { return s.Name == "shop.order" }) {
		t.Errorf("no span is the service's: %v", spans)
	}

	for range 2 {
		r := g.get("/kept?item=new&count=1", acceptJSON).has(http.StatusCreated, `{"ordered":"12 new","call":1}`)
		if got := r.header.Get("Location"); got != "/orders/7" {
			t.Errorf("the Location is %q", got)
		}
	}
	g.get("/kept?item=new", "Accept: text/csv").has(http.StatusCreated, "ordered,call\n12 new,1")
	g.post("/", "text/xml", envelope(soap11, "<kept><item>new</item></kept>")).has(http.StatusOK, "<ordered>12 new</ordered>")
}

func TestTheFaultsOfAServiceInGo(t *testing.T) {
	g := setup{options: "provide order orders key-123456"}.start(t)

	const reason = "the key [redacted] has expired"
	r := g.get("/order?item=declined").has(http.StatusPaymentRequired, "declined for [redacted]", "<detail><reason>"+reason+"</reason></detail>")
	if got := r.header.Get("Retry-After"); got != "9" {
		t.Errorf("the Retry-After is %q", got)
	}
	g.get("/order?item=declined", acceptJSON).has(http.StatusPaymentRequired, `"data":{"reason":"`+reason+`"}`)
	g.post("/", "text/xml", envelope(soap11, "<order><item>declined</item></order>")).has(http.StatusInternalServerError,
		"<soap:Header><Session>s1</Session></soap:Header>", "<detail><reason>"+reason+"</reason><fault>")

	g.get("/order?item=broken").has(http.StatusInternalServerError, "<message>the service failed</message>")
	g.get("/order?item=panic").has(http.StatusInternalServerError, "<message>internal error</message>")
	if log := g.log(); !strings.Contains(log, "db.internal refused [redacted]") || strings.Contains(log, "key-123456") {
		t.Error(log)
	}
}

func TestWhatAnAuthSchemeAddsIsSecret(t *testing.T) {
	quote := func(w http.ResponseWriter, r *http.Request) {
		fault := "<s:Fault><faultcode>s:Client</faultcode><faultstring>not " + r.Header.Get("X-Ticket") + "</faultstring></s:Fault>"
		answersXML(envelope(soap11, fault))(w, r)
	}
	g := setup{
		files:   files{"c.chain": chainOf("sequential", handlerAt("/quote"))},
		pages:   pages{"/quote": quote, "/ticket": answers(http.StatusOK, "text/plain", "ticket-of-the-day")},
		options: "service c {\nauth ticket\n}",
	}.start(t)
	g.post("/c", "text/xml", "<order/>").has(http.StatusBadGateway, "failed: not [redacted]</message>")
}

func TestCommandsWithAServiceInGo(t *testing.T) {
	t.Parallel()
	g := &gateway{t: t, dir: t.TempDir()}
	g.write("s.wsipl", oneTask(`<w:call service="order"><w:param name="item" value="new"/></w:call>`))
	configure := func(key string) {
		caddyfile := "{\nweft {\nprovide order orders " + key + "\n}\n}\n"
		if err := os.WriteFile(filepath.Join(g.dir, "Caddyfile"), []byte(caddyfile), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	configure("key-123456")
	g.command("run", "order", "item=new").has(0, "<ordered>1 new</ordered>")
	g.command("run", "order", "item=declined").has(1, "detail: <reason>the key [redacted] has expired</reason>")

	configure("{env.NOT_SET}")
	g.command("run", "order", "item=new").has(1, "provide order:", "NOT_SET")
	g.command("lint").has(0, "only its signature is used")
	g.command("gen", "go", "order").has(0, "package orderclient")
}

func TestMistakesInExtensions(t *testing.T) {
	for options, want := range map[string]string{
		"provide x":                           "provide takes the name of a service",
		"provide x ordres":                    "has no module weft.services.ordres; did you mean orders?",
		"provide x orders\nprovide x orders":  "the service x is provided twice",
		"provide x not_ours":                  "the module weft.services.not_ours is not a service.Service",
		"provide x not_ours 1":                "takes no arguments",
		"provide weft.x orders":               "provide weft.x: names that start with weft. are kept",
		"provide x.* orders":                  "provide x.*: a name must not",
		"provide s orders":                    "s.wsipl:1:1: the service s is also defined by provide in the config",
		"service s {\nauth hunter2\n}":        "this build also has ticket",
		"service s {\nauth ticket hunter2\n}": "takes no arguments",
		"service s {\nauth basic hunter2\n}":  "auth takes: basic USER PASSWORD",
	} {
		_, caddyfile := setup{files: files{"s.wsipl": oneTask("")}, options: options}.prepare(t)
		err := load(t, caddyfile)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got %v\nwant %s", options, err, want)
		}
	}
}
