package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func schemaHandler(path string) string {
	return "<handler><name>check</name><address>schema:" + path + "</address></handler>"
}

// countOf is a schema whose one element, count, is of a built-in type.
func countOf(builtin string) string {
	return `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="count" type="` + builtin + `"/></schema>`
}

func TestAnInvalidRequestIsNeverSent(t *testing.T) {
	g, backend := startStore(t, parts, "service store.* {\nvalidate request\n}")
	g.post("/api/order", "application/json", `{"sku":["A1","b"],"shelves":[1,"x"]}`, acceptJSON).has(http.StatusBadRequest,
		`{"path":"/order/sku[2]","rule":"must match the pattern [A-Z]\\d","value":"b"}`, `"path":"/order/shelves"`)
	g.post("/api/order?sku=A1&sku=A2&sku=A3&sku=A4", "", "").has(http.StatusBadRequest, "/order/sku[4] is not expected here")
	if len(backend.sent) > 0 {
		t.Fatal("the backend got", <-backend.sent)
	}
	g.post("/api/order?sku=A1", "", "").has(http.StatusOK)
}

func TestAReplyIsReadLenientlyUnlessItIsValidated(t *testing.T) {
	misspelt := strings.Replace(parts, `<price i:nil="true" reason="ask"/>`, `<price>2.5E-7</price>`, 1)
	const validated = "service store.* {\nvalidate reply\n}\n"
	for name, c := range map[string]struct {
		parts, options string
		status         int
		want           string
	}{
		"by default": {misspelt, "", http.StatusOK, `"#text":0.00000025`},
		"validated":  {misspelt, validated, http.StatusBadGateway, `/getPartsResponse/price: \"2.5E-7\" must be of type decimal`},
		"turned off": {misspelt, validated + "service store.getParts {\nvalidate off\n}", http.StatusOK, "0.00000025"},
		"valid":      {parts, validated, http.StatusOK, `"ticket":7`},
	} {
		t.Run(name, func(t *testing.T) {
			g, _ := startStore(t, c.parts, c.options)
			g.get("/api/getParts", acceptJSON).has(c.status, c.want)
		})
	}
}

func TestAScriptAndAChainValidateAndFollowEditsOfTheSchema(t *testing.T) {
	g := setup{files: files{
		"types/count.xsd": countOf("byte"),
		"all.xsd":         `<schema xmlns="http://www.w3.org/2001/XMLSchema"><include schemaLocation="types/count.xsd"/></schema>`,
		"script.wsipl":    oneTask(`<w:compose><w:copy-of select="//count"/></w:compose><w:validate schema="all.xsd"/>`),
		"chain.chain":     chainOf("sequential", schemaHandler("all.xsd")),
	}}.start(t)
	for _, path := range []string{"/script", "/chain"} {
		g.post(path, "text/xml", "<count>3</count>").has(http.StatusOK, "<count>3</count>")
		g.post(path, "text/xml", "<count>300</count>").has(http.StatusBadRequest, "must be at most 127")
	}
	g.write("types/count.xsd", countOf("short"))
	for _, path := range []string{"/script", "/chain"} {
		eventually(t, path+" has the new schema", func() bool { return g.post(path, "text/xml", "<count>300</count>").status == http.StatusOK })
	}
}

func TestAFilterValidatesAReplyUnlessItIsAFault(t *testing.T) {
	const refusal = `<s:Fault xmlns:s="` + soap11 + `"><faultcode>s:Server</faultcode><faultstring>closed</faultstring></s:Fault>`
	proxied := serve(t, pages{
		"/checked/good":  answersXML(envelope(soap11, "<count>3</count>")),
		"/checked/bad":   answersXML(envelope(soap11, "<count>300</count>")),
		"/checked/fault": answers(http.StatusInternalServerError, "text/xml", envelope(soap11, refusal)),
		"/refused":       answersXML(envelope(soap11, "<count>3</count>")),
	})
	g := setup{
		files: files{
			"count.xsd":    countOf("byte"),
			"check.chain":  chainOf("sequential", schemaHandler("count.xsd")),
			"refuse.wsipl": oneTask(`<w:compose>` + refusal + `</w:compose>`),
		},
		routes: "weft_filter /checked/* {\nresponse check\n}\nweft_filter /refused {\nresponse refuse\n}\nreverse_proxy " + proxied.Listener.Addr().String(),
	}.start(t)
	g.get("/checked/good").has(http.StatusOK, "<count>3</count>")
	g.get("/checked/bad").has(http.StatusInternalServerError, "<code>502</code>", "must be at most 127")
	g.get("/checked/fault").has(http.StatusInternalServerError, "closed")
	g.get("/refused").has(http.StatusInternalServerError, "closed")
}

func TestAValidationThatCouldCheckNothingDoesNotLoad(t *testing.T) {
	wsdl := read(t, "testdata/store.wsdl")
	const validated = "service * {\nvalidate request\n}"
	for want, s := range map[string]setup{
		"validate takes request, reply or both": {options: "service * {\nvalidate response\n}"},
		"validate is for the operations of":     {files: files{"a.wsipl": oneTask("")}, options: validated},
		"store.order cannot have the setting":   {files: files{"store.wsdl": strings.Replace(wsdl, `[A-Z]\d`, `[A-Z`, 1)}, options: validated},
		"the schema gone.xsd cannot be read":    {files: files{"a.wsipl": oneTask(`<w:validate schema="gone.xsd"/>`)}},
		"bad.xsd:1:50: the type count is not":   {files: files{"a.chain": chainOf("sequential", schemaHandler("bad.xsd")), "bad.xsd": countOf("count")}},
	} {
		_, caddyfile := s.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheValidateCommand(t *testing.T) {
	dir := t.TempDir()
	for name, content := range (files{
		"s.xsd":      "\ufeff" + countOf("byte"),
		"good.xml":   "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!-- \xe9 --><count>3</count>",
		"soap.xml":   envelope(soap12, "<count>3</count>"),
		"bad.xml":    "\r\n<count>300</count>",
		"broken.xml": "<count>",
	}) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	verdicts, err := caddyProcess(t, dir, "weft", "validate", "s.xsd", "good.xml", "soap.xml").Output()
	if err != nil || string(verdicts) != "good.xml: valid\nsoap.xml: valid\n" {
		t.Errorf("got %v, %s", err, verdicts)
	}

	var findings strings.Builder
	command := caddyProcess(t, dir, "weft", "validate", "s.xsd", "bad.xml", "good.xml", "broken.xml")
	command.Stderr = &findings
	verdicts, _ = command.Output()
	if command.ProcessState.ExitCode() != 1 || string(verdicts) != "bad.xml: invalid\ngood.xml: valid\nbroken.xml: invalid\n" {
		t.Errorf("got %v, %s", command.ProcessState, verdicts)
	}
	reply{t: t, body: findings.String()}.has(0, `bad.xml:2:1: /count: "300" must be at most 127`, "broken.xml:1:")
}
