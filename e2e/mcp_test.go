package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/testenv"
)

func (g *gateway) mcp(method, params string, headers ...string) reply {
	g.t.Helper()
	message := `{"jsonrpc": "2.0", "id": 1, "method": "` + method + `", "params": ` + params + `}`
	return g.post("/mcp", "application/json", message, append(headers, "Accept: application/json, text/event-stream")...)
}

func (g *gateway) callTool(name, arguments string, headers ...string) reply {
	g.t.Helper()
	return g.mcp("tools/call", `{"name": "`+name+`", "arguments": `+arguments+`}`, headers...)
}

func TestAToolHasTheSettingsOfItsServiceAndItsRoute(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		answersXML("<seen>"+r.FormValue("tenant")+" "+r.FormValue("key")+" "+r.Header.Get("X-User")+"</seen>")(w, r)
	}
	const call = `<w:call style="HTTP" url="http://backend.test/"><w:param name="tenant" value="$tenant"/><w:param name="key" value="$key"/></w:call>`
	orders := oneTask(call, `<w:input name="tenant" default=""/><w:input name="key"/>`, `<w:output name="seen"/>`)
	g := setup{
		files:   files{"orders.wsipl": orders, "hidden.wsipl": orders},
		pages:   pages{"/": echo},
		options: "service orders {\nparam key k-1234\nheader X-User {header.User}\n}",
		routes:  "tracing\nlog\nweft /mcp weft.mcp {\nviews orders weft.query\nparam tenant {header.Tenant}\n}",
	}.start(t)
	client := []string{"Tenant: acme", "User: ann"}

	list := g.mcp("tools/list", "{}").has(200, `"name":"orders"`, `"name":"weft_query"`, `\"orders\"\n  outputs: \"seen\" string`)
	for _, hidden := range []string{"tenant", "key", "hidden"} {
		if strings.Contains(list.body, hidden) {
			t.Errorf("the list shows %s: %s", hidden, list.body)
		}
	}
	g.callTool("orders", `{"tenant": "other", "key": "own"}`, client...).has(200, `"structuredContent":{"seen":"acme k-1234 ann"}`)
	g.callTool("weft_query", `{"sql": "select seen from orders"}`, client...).has(200, `{"row":[{"seen":"acme k-1234 ann"}]}`)
	g.callTool("weft_query", `{"sql": "select seen from orders where tenant = 'other'"}`, client...).has(200, "tenant", `"isError":true`)
	g.callTool("weft_query", `{"sql": "select * from hidden"}`, client...).has(200, "there is no view hidden", `"isError":true`)
	g.callTool("weft_query", `{"sql": "select hex(:tenant)"}`, client...).has(200, "the input tenant is missing", `"isError":true`)
	g.callTool("weft_query", `{"sql": "select seen from orders", "limit": 1}`, client...).has(200, `has no input \"limit\"`, `"isError":true`)
	g.callTool("weft_query", `{"sql": "select seen from orders where :all or seen = ''", "all": true}`, client...).has(200, "acme")
	g.callTool("weft_query", `{"sql": "select case when :all then 1 else 0 end as n", "all": false}`, client...).has(200, `{"n":0}`)
	g.callTool("orders", `{}`).has(200, "the input tenant is missing", `"isError":true`)
	g.callTool("weft_query", `{"sql": "select seen from orders"}`).has(200, "the input tenant is missing", `"isError":true`)

	const trace, parent = "4bf92f3577b34da6a3ce929d0e0e4721", "00f067aa0ba902b7"
	g.callTool("orders", `{}`, append(client, "traceparent: 00-"+trace+"-"+parent+"-01")...)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if spans := collector.Await(ctx, trace, parent); !slices.ContainsFunc(spans, func(s testenv.Span) bool { return s.Name == "task T" }) {
		t.Errorf("the task has no span: %v", spans)
	}
	eventually(t, "the access log names the service", func() bool { return strings.Contains(g.log(), `"weft_service":"orders"`) })
}

func TestToolsFollowTheFilesAndAreEvents(t *testing.T) {
	g := setup{
		files:   files{"a.wsipl": oneTask(`<w:compose><a/></w:compose>`), "s.rules": "rule R: when R.a() expect x.never() within 0s"},
		options: eventsBlock(t),
		routes:  "weft /mcp weft.mcp {\nviews *\n}\nweft /events weft.events",
	}.start(t)
	g.write("b.wsipl", oneTask(`<w:compose><b>new</b></w:compose>`))
	eventually(t, "the new file is a tool", func() bool { return strings.Contains(g.callTool("b", "{}").body, `{"b":"new"}`) })
	g.callTool("a", "{}").has(200, `{"a":""}`)
	eventually(t, "the rule has seen the call", func() bool { return strings.Contains(g.get("/events?verdicts=violated").body, `"rule":"R"`) })
}

func TestMistakesOnARouteOfTools(t *testing.T) {
	for block, want := range map[string]string{
		"weft.mcp":                                "needs views",
		"weft.mcp {\nviews weft.query\n}":         "needs views",
		"weft.mcp {\nviews s weft.wsmed\n}":       "only weft.query",
		"weft.mcp {\nviews s\nformat xml\n}":      "nothing but views and param",
		"weft.mcp s {\nviews s\n}":                "a route of its own",
		"weft.mcp {\nviews s\nparam tennant a\n}": "did you mean tenant?",
		"weft.mcp {\nviews s\nparam Tenant a\n}":  "whose letter case differs",
		"weft.mcp {\nviews missing\n}":            "unknown service missing",
	} {
		_, caddyfile := setup{files: files{"s.wsipl": oneTask("", `<w:input name="tenant"/>`)}, routes: "weft /mcp " + block}.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", block, err, want)
		}
	}
}

func TestAParamThatConfinesNothingIsPointedOut(t *testing.T) {
	g := setup{
		files:   files{"s.wsipl": oneTask(getCall("/"), `<w:input name="tenant"/>`, `<w:output name="a"/>`)},
		pages:   pages{"/": answersXML("<a/>")},
		options: "service s {\nheader X-User {http.auth.user.id}\n}",
		routes: "weft /mcp weft.mcp {\nviews s\nparam branch a\n}\nweft /sql weft.query {\nviews s\nparam tenant a\n}\n" +
			"weft /console weft.console {\nviews s\n}\nweft /typo s {\nparam tennant a\n}",
	}.start(t)
	for _, want := range []string{`"param":"branch","views":["s"]`, "a client's SQL can give any value", "param tennant fixes no input of the route's services; did you mean tenant?"} {
		if !strings.Contains(g.log(), want) {
			t.Error("the log lacks:", want)
		}
	}
	g.post("/console?try", "application/json", `{"service": "s", "inputs": {"tenant": ["a"]}}`).has(200, "the header X-User is not sent")
}

func TestAnEditCannotTakeAwayWhatConfinesATool(t *testing.T) {
	showing := func(input string) string {
		return oneTask(`<w:compose><t><w:value-of select="$`+input+`"/></t></w:compose>`, `<w:input name="`+input+`"/>`)
	}
	g, caddyfile := setup{
		files:  files{"edited.wsipl": showing("tenant"), "right.wsipl": showing("tenant")},
		routes: "weft /mcp weft.mcp {\nviews *\nparam tenant acme\n}\nweft /health weft.health",
	}.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{"Tenant": "whose letter case differs", "tenant_id": "edited would lose the input tenant"} {
		g.write("edited.wsipl", showing(input))
		g.awaitText("/health", want)
		if problem := g.health().RefusedEdit.Problems[0]; !strings.Contains(problem.Position, "Caddyfile:") {
			t.Errorf("%+v", problem)
		}
		g.callTool("edited", `{"`+input+`": "globex"}`).has(200, `"isError":true`)
		g.callTool("edited", "{}").has(200, `{"t":"acme"}`)
	}
	g.write("edited.wsipl", showing("tenant"))
	g.write("added.wsipl", showing("tenants"))
	g.awaitLog(`"param":"tenant","views":["added"]`)

	g.write("edited.wsipl", showing("customer"))
	if err := load(t, caddyfile); err != nil {
		t.Fatal("a reload does not accept it:", err)
	}
	g.callTool("edited", `{"customer": "globex"}`).has(200, `{"t":"globex"}`)
}
