package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/testenv"
)

func named(spans []testenv.Span, name string) (found testenv.Span) {
	if i := slices.IndexFunc(spans, func(s testenv.Span) bool { return s.Name == name }); i >= 0 {
		found = spans[i]
	}
	return found
}

func lineage(spans []testenv.Span, id string) string {
	i := slices.IndexFunc(spans, func(s testenv.Span) bool { return s.ID == id })
	if i < 0 {
		return ""
	}
	name := spans[i].Name
	if spans[i].IsServer {
		name = "server"
	}
	return strings.TrimSuffix(name+" < "+lineage(spans, spans[i].Parent), " < ")
}

func ancestry(spans []testenv.Span, name string) string { return lineage(spans, named(spans, name).ID) }

func TestSpansKeepTheirParentsThroughAFanOut(t *testing.T) {
	parents := make(chan string, 3)
	g := setup{
		files: files{"s.wsipl": script(`<w:task name="Loop"><w:compose><w:for-each select="//namevaluepair" parallel="true">` + getCall("/{.}") +
			`</w:for-each></w:compose></w:task><w:task name="End"><w:compose><w:include name="Loop"/></w:compose></w:task><w:response name="End"/>`)},
		pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
			parents <- r.Header.Get("traceparent")
			answersXML("<ok/>")(w, r)
		}},
		routes: "tracing\nweft s",
	}.start(t)
	r, spans := g.traced("/?k=private1&k=private2&k=private3")
	r.is("<result><ok/><ok/><ok/></result>")
	for range 3 {
		if got := lineage(spans, strings.Split(<-parents, "-")[2]); got != "GET < task Loop < s < server" {
			t.Errorf("the backend's parent is %q", got)
		}
	}
	end := named(spans, "task End")
	if !slices.Equal(end.Links, []string{named(spans, "task Loop").ID}) || !strings.Contains(end.Text(), "code.line.number") {
		t.Error(end.Text())
	}
	for _, span := range spans {
		if !span.IsServer && strings.Contains(span.Text(), "private") {
			t.Error("an input is in", span.Text())
		}
	}
}

func TestTraceContextPassesWithoutTracing(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	g := setup{files: files{"s.wsipl": oneTask(getCall("/"))}, pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
		answers(http.StatusOK, "text/plain", r.Header.Get("traceparent"))(w, r)
	}}}.start(t)
	g.get("/s", "traceparent: "+parent).is("<result>" + parent + "</result>")
}

func TestSecretsStayOutOfFaultsLogsAndSpans(t *testing.T) {
	g := setup{
		files: files{"s.wsipl": oneTask(`<w:call url="http://backend.test/{//*[@name='key']}" operation="op"/>`, `<w:input name="key"/>`)},
		pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
			quoted := "refused " + r.URL.Path + " for " + r.Header.Get("Authorization") + "\n\tat com.example.Service.run(Service.java:7)"
			answersXML(envelope(soap11, "<s:Fault><faultcode>s:Server</faultcode><faultstring>"+quoted+"</faultstring></s:Fault>"))(w, r)
		}},
		options: "service s {\nparam key {env.CANARY}\nauth bearer token-secret\n}",
		routes:  "tracing\nweft s",
	}.start(t)
	r, spans := g.traced("/?key=mine")
	r.has(502, "<message>refused /[redacted] for Bearer [redacted]</message>", "<task>T</task>", "<traceId>"+spans[0].TraceID)
	seen := g.log() + g.get("/?wsdl").body
	for _, span := range spans {
		seen += span.Text()
	}
	if strings.Contains(seen, "-secret") || strings.Contains(seen, `name="key"`) || !strings.Contains(g.log(), "Service.java") {
		t.Error(seen)
	}
	if !named(spans, "task T").Failed || !named(spans, "s").Failed {
		t.Error("the failure is not on the spans")
	}
}
