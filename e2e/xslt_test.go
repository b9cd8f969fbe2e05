package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func stylesheet(declarations string) string {
	return `<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">` + declarations + `</xsl:stylesheet>`
}

func forRoot(body string) string {
	return stylesheet(`<xsl:template match="/">` + body + `</xsl:template>`)
}

const copyingRule = `<xsl:template match="node()|@*"><xsl:copy><xsl:apply-templates select="node()|@*"/></xsl:copy></xsl:template>`

// transforming is a script that gives a stylesheet the posted document.
func transforming(href string, params ...string) string {
	return oneTask(`<w:compose><w:copy-of select="/data/document/*"/></w:compose><w:transform href="` + href + `">` + strings.Join(params, "") + `</w:transform>`)
}

func TestAScriptTransformsItsContents(t *testing.T) {
	g := setup{
		files: files{
			"sub/s.wsipl": transforming("../xsl/s.xsl", `<w:param name="text" value="a&lt;{1 + 1}"/>`, `<w:param name="nodes" select="/*/n"/>`, `<w:param name="made"><m/></w:param>`),
			"xsl/s.xsl": stylesheet(`<xsl:param name="text"/><xsl:param name="nodes"/><xsl:param name="made"/><xsl:param name="left" select="'out'"/>
				<xsl:template match="/"><xsl:comment>c</xsl:comment><o t="{$text}" sum="{sum($nodes)}" left="{$left}"><xsl:copy-of select="$made"/></o></xsl:template>`),
			"unpack.wsipl": transforming("unpack.xsl"),
			"unpack.xsl":   forRoot(`<o xmlns:p="urn:p"><xsl:value-of select="." disable-output-escaping="yes"/></o>`),
			"json.wsipl":   script(`<w:task name="T">` + getCall("/json") + `<w:transform href="copy.xsl"/></w:task><w:response name="T" json="keep"/>`),
			"copy.xsl":     stylesheet(copyingRule),
			"unused.xsl":   "not even XML",
		},
		pages:  pages{"/json": answers(http.StatusOK, "application/json", `{"n":1,"list":[true]}`)},
		routes: "tracing\nweft /* *",
	}.start(t)
	g.post("/s", "text/xml", "<r><n>1</n><n>2</n></r>").is(`<result><!--c--><o t="a&lt;2" sum="3" left="out"><m/></o></result>`)
	g.post("/unpack", "text/xml", "<r>&lt;p:a>1&lt;/p:a></r>").is(`<result><o xmlns:p="urn:p"><p:a>1</p:a></o></result>`)
	g.post("/unpack", "text/xml", "<r>&lt;a></r>").has(http.StatusInternalServerError, "without escapes is not XML")
	g.post("/s", "text/xml", `<!DOCTYPE r [<!ENTITY e "1">]><r><n>&e;</n></r>`).has(http.StatusBadRequest, "declares entities")
	g.get("/json", acceptJSON).is(`{"n":1,"list":[true]}`)

	_, spans := g.traced("/json")
	if got := ancestry(spans, "transform copy.xsl"); !strings.HasPrefix(got, "transform copy.xsl < task T < ") {
		t.Error(got)
	}
}

func TestFormatRawSendsWhatAStylesheetWrites(t *testing.T) {
	text := func(output string) string {
		return stylesheet(`<xsl:output method="text" ` + output + `/><xsl:template match="/"><xsl:value-of select="."/></xsl:template>`)
	}
	g := setup{
		files: files{
			"csv.wsipl": transforming("csv.xsl"), "csv.xsl": text(`media-type="text/csv" encoding="ISO-8859-1"`),
			"page.wsipl": transforming("page.xsl"), "page.xsl": forRoot(`<html><xsl:value-of select="."/><br/></html>`),
			"outer.wsipl": script(`<w:task name="T"><w:call service="csv"><w:param name="d" select="/data/document"/></w:call></w:task>
				<w:response name="T"><w:header name="Content-Type" value="text/x-own; charset=utf-8"/></w:response>`),
		},
		options: "service csv {\ncache 1h\n}",
		routes:  "weft /raw/* * {\nformat raw\n}\nweft /xml/* *",
	}.start(t)
	for _, c := range []struct{ name, given, contentType, want string }{
		{"csv", "é;&lt;", "text/csv; charset=ISO-8859-1", "\xe9;<"},
		{"csv", "é;&lt;", "text/csv; charset=ISO-8859-1", "\xe9;<"}, // from the cache
		{"csv", "", "text/csv; charset=ISO-8859-1", ""},
		{"page", "é&lt;", "text/html; charset=UTF-8", "<html>é&lt;<br>\n</html>"},
		{"outer", "é", "text/x-own; charset=utf-8", "é"},
	} {
		r := g.post("/raw/"+c.name, "text/xml", "<r>"+c.given+"</r>").is(c.want)
		mayRunScripts := r.header.Get("Content-Security-Policy") == ""
		if r.header.Get("Content-Type") != c.contentType || r.header.Get("Content-Disposition") != "" || mayRunScripts != (c.name == "page") {
			t.Error(c.name, r.header)
		}
	}
	g.post("/xml/csv", "text/xml", "<r>é&lt;</r>").is("<result>é&lt;</result>")
	g.post("/xml/csv", "text/xml", "<r>€</r>").is("<result>€</result>")
	g.post("/raw/csv", "text/xml", "<r>€</r>").has(http.StatusInternalServerError, "the encoding ISO-8859-1 has no U+20AC")
}

func TestAChainTransformsTheWholeMessage(t *testing.T) {
	const stamping = copyingRule + `<xsl:template match="*[local-name() = 'Header']"><xsl:copy><stamp xmlns="urn:s"/></xsl:copy></xsl:template>` +
		`<xsl:template match="old"><new/></xsl:template>`
	g := setup{
		files: files{
			"stamp.chain": chainOf("sequential", handlerAt("XSLT: stamp.xsl")), "stamp.xsl": stylesheet(stamping),
			"both.chain": chainOf("parallel", handlerAt("xslt:stamp.xsl"), handlerAt("xslt:copy.xsl")), "copy.xsl": stylesheet(copyingRule),
			"bare.chain": chainOf("sequential", handlerAt("xslt:bare.xsl")), "bare.xsl": forRoot("<a/>"),
			"two.chain": chainOf("sequential", handlerAt("xslt:two.xsl")), "two.xsl": forRoot("<a/><b/>"),
		},
	}.start(t)
	for _, version := range []string{soap11, soap12} {
		g.post("/stamp", "text/xml", envelope(version, "<old/>")).is(envelope(version, "<new/>"))
		for _, chain := range []string{"/stamp", "/both"} {
			g.post(chain, "text/xml", withHeader(version, "", "<old/>")).is(withHeader(version, `<stamp xmlns="urn:s"/>`, "<new/>"))
		}
	}
	g.post("/stamp", "text/xml", "<r><old/></r>").is("<result><r><new/></r></result>")
	g.post("/bare", "text/xml", envelope(soap11, "<old/>")).has(http.StatusInternalServerError, "bare.xsl may not add an Envelope, take it away")
	g.post("/two", "text/xml", "<r/>").has(http.StatusInternalServerError, "two.xsl must be exactly one element")
}

func TestAStylesheetRefusesARequestWithAFault(t *testing.T) {
	const refusal = `<s:Fault><faultcode>s:Client.NoStock</faultcode><faultstring>Sold out</faultstring><detail><left>0</left></detail></s:Fault>`
	var reached atomic.Int64
	backend := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		mirror(w, r)
	}})
	g := setup{
		files:  files{"no.chain": chainOf("sequential", handlerAt("xslt:no.xsl")), "no.xsl": forRoot(envelope(soap11, refusal))},
		routes: "weft_filter /in {\nrequest no\n}\nweft_filter /out {\nresponse no\n}\nreverse_proxy " + backend.Listener.Addr().String(),
	}.start(t)
	g.post("/in", "text/xml", envelope(soap11, "<a/>")).has(http.StatusInternalServerError, ":Client.NoStock<", "Sold out", "<left>0</left>")
	if reached.Load() != 0 {
		t.Error("the Fault has gone to the backend")
	}
	if r := g.post("/out", "text/xml", envelope(soap11, "<a/>")); r.body != envelope(soap11, refusal) {
		t.Error(r.body)
	}
}

func TestAStylesheetIsWatchedWithAllThatItReads(t *testing.T) {
	library := func(text string) string {
		return `<!DOCTYPE x [<!ENTITY % all SYSTEM "names.ent">%all;]>` + forRoot(text+`&e;<xsl:value-of select="document('../codes.xml')"/>`)
	}
	g := setup{
		files: files{
			"s.wsipl": oneTask(`<w:transform href="s.xsl"/>`), "s.xsl": stylesheet(`<xsl:import href="lib/a.xslt"/>`),
			"lib/a.xslt": library("1"), "lib/names.ent": `<!ENTITY e "1">`, "codes.xml": "<c>1</c>",
		},
		routes: healthRoutes,
	}.start(t)
	g.get("/s").is("<result>111</result>")
	g.write("lib/a.xslt", library("2"))
	g.awaitText("/s", "211")
	g.write("lib/names.ent", `<!ENTITY e "2">`)
	g.awaitText("/s", "221")

	g.write("codes.xml", "<c>\n</d>")
	g.awaitLog("codes.xml:2:1: ")
	g.get("/s").is("<result>221</result>")
	g.write("codes.xml", "<c>2</c>")
	g.awaitText("/s", "222")

	g.write("s.xsl", stylesheet(`<xsl:import href="later.xsl"/>`))
	g.awaitLog("later.xsl cannot be read")
	g.write("later.xsl", forRoot("found"))
	g.awaitText("/s", "found")
}

func TestAStylesheetsFaultsAndMessagesKeepSecrets(t *testing.T) {
	const telling = `<xsl:param name="p"/><xsl:template match="/" name="check"><xsl:message>given <xsl:value-of select="$p"/></xsl:message>` +
		`<xsl:message terminate="yes">not <xsl:value-of select="$p"/></xsl:message></xsl:template>`
	const transform = `<w:transform href="tell.xsl"><w:param name="p" select="$key"/></w:transform>`
	g := setup{
		files: files{
			"tell.wsipl": oneTask(transform, `<w:input name="key" secret="true"/>`), "tell.xsl": stylesheet(telling),
			"cut.wsipl": oneTask(strings.Replace(transform, "tell", "cut", 1), `<w:input name="key" secret="true"/>`),
			"cut.xsl":   stylesheet(`<xsl:param name="p"/><xsl:template match="/"><xsl:element name="{$p}?"/></xsl:template>`),
			"caught.wsipl": script(`<w:variable name="key" select="1"/><w:task name="T">` + transform + `</w:task>
				<w:exception-handler name="T"><w:compose><w:value-of select="$exception-status"/></w:compose></w:exception-handler><w:response name="T"/>`),
			"read.wsipl": transforming("read.xsl"), "read.xsl": forRoot(`<xsl:copy-of select="document(/r)"/>`),
			"endless.wsipl": transforming("endless.xsl"), "endless.xsl": stylesheet(`<xsl:template match="/" name="again"><xsl:call-template name="again"/><a/></xsl:template>`),
			"../outside.xml": "<hidden/>",
		},
	}.start(t)
	g.get("/tell?key=hunter2").has(http.StatusInternalServerError, "tell.xsl:1:", "in the template check: the stylesheet has stopped: not ").lacks("hunter2", g.dir)
	if log := g.log(); !strings.Contains(log, `"text":"given `) || strings.Contains(log, "hunter2") {
		t.Error(log)
	}
	g.get("/cut?key="+strings.Repeat("hunter", 20)+"%222").has(http.StatusInternalServerError, "is not a valid name").lacks("hunter")
	g.get("/caught").is("<result>500</result>")
	g.post("/read", "text/xml", "<r>../outside.xml</r>").has(http.StatusInternalServerError, "outside the services folders")
	g.post("/endless", "text/xml", "<r/>").has(http.StatusUnprocessableEntity, "in the template again: the recursion is too deep")
}

func TestLintFindsTheMistakesOfStylesheets(t *testing.T) {
	t.Parallel()
	g := setup{files: files{
		"a.chain": chainOf("sequential", handlerAt("xslt:a.xsl")), "a.xsl": forRoot("\n <xsl:valueof/>"),
		"b.wsipl": transforming("b.xsl", "\n<w:param name='rat' value='1'/>"), "b.xsl": stylesheet(`<xsl:param name="rate"/>`),
		"c.wsipl": transforming("../c.xsl"), "../c.xsl": stylesheet(""),
		"d.wsipl": transforming("d.xsl"), "d.xsl": forRoot(`<xsl:value-of select="j:now()" xmlns:j="java:Clock"/>`),
	}}.folder(t)
	g.command("lint").has(1, "a.xsl:2:2: unknown element", "b.wsipl:2:16: b.xsl has no param rat; did you mean rate?",
		"the stylesheet ../c.xsl cannot be read: it is outside", "does not have the function now()")
}

func TestTheTransformCommand(t *testing.T) {
	t.Parallel()
	g := setup{files: files{
		"s.xsl": stylesheet(`<xsl:output encoding="US-ASCII"/><xsl:param name="p"/><xsl:template match="/">` +
			`<xsl:message>said</xsl:message><o p="{$p}"><xsl:copy-of select="/ | document('../far.xml')"/></o></xsl:template>`),
		"../far.xml": "<far/>",
		"plain.xml":  "<!--c--><r>é</r>",
		"entity.xml": `<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>`,
		"grow.xsl":   forRoot(`<xsl:value-of select="str:padding(2000000)" xmlns:str="http://exslt.org/strings"/>`),
	}}.folder(t)
	const want = `<?xml version="1.0" encoding="US-ASCII"?>` + "\n" + `<o p="a='b'"><!--c--><r>&#233;</r><far/></o>` + "\n"
	if r := g.command("transform", "services/s.xsl", "services/plain.xml", "p=a='b'"); r.status != 0 || r.body != want+"said\n" {
		t.Error(r.body)
	}
	piped := caddyProcess(t, g.dir, "weft", "transform", "services/s.xsl", "-", "p=a='b'")
	piped.Stdin = strings.NewReader("<!--c--><r>é</r>")
	if got, err := piped.Output(); err != nil || string(got) != want {
		t.Errorf("%v: %s", err, got)
	}
	g.command("transform", "services/s.xsl", "services/plain.xml", "q=1").has(0, "warning: s.xsl has no param q")
	g.command("transform", "services/s.xsl", "services/entity.xml").has(1, "entity.xml:1:14: ", "--dtd")
	g.command("transform", "--dtd", "services/s.xsl", "services/entity.xml").has(0, "<r>x</r>")
	g.command("transform", "--memory", "1MiB", "services/grow.xsl", "services/plain.xml").has(1, "memory limit of 1.0 MiB")
	g.command("transform", "services/plain.xml", "services/plain.xml").has(1, "plain.xml:1:9: the root must be stylesheet")
}
