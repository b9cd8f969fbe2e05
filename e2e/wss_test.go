package e2e

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/soap/wss/wsstest"
)

// wssBlock signs as one party, with any last words, and verifies another.
func wssBlock(own *wsstest.Party, signWords string, trusted *wsstest.Party, more string) string {
	return fmt.Sprintf("wss {\ntimestamp 5m\nsign %q %q %s\nverify %q\n%s\n}", own.Certificate, own.Key, signWords, trusted.Certificate, more)
}

func partner(t *testing.T, name string) *wsstest.Party {
	return wsstest.New(t, name, wsstest.Options{ECDSA: true})
}

func (r reply) isSignedBy(p *wsstest.Party) reply {
	r.t.Helper()
	if err := p.Check(r.body); err != nil {
		r.t.Errorf("%v: %.900s", err, r.body)
	}
	return r
}

func TestOnlyASignedRequestGetsThroughAnyFront(t *testing.T) {
	weft := partner(t, "weft")
	client := partner(t, "client")
	security := wssBlock(weft, "", client, "")
	calling := `<w:call style="HTTP" url="http://backend.test/"><w:param name="n" value="1"/></w:call>`
	c := takeover{
		files:    files{"cancelling.wsipl": answering("orders.cancel", calling)},
		settings: "service * {\nheader X-Signer {weft.wss.subject}\n}",
		route:    security,
		otherRoutes: "weft /plain orders.getOrder {\n" + security + "\n}\nweft_filter /filtered {\n" + security + "\n}\n" +
			"reverse_proxy /filtered BACKEND {\nheader_up X-Signer {weft.wss.subject}\n}",
	}
	s, old := c.setup(t)
	s.routes = strings.Replace(s.routes, "BACKEND", serve(t, s.pages).Listener.Addr().String(), 1)
	g, caddyfile := s.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}

	var taken string
	for _, front := range []struct{ path, body string }{
		{"/orders", cancelOrder}, {"/orders", getOrder("7")}, {"/plain", getOrder("7")}, {"/filtered", getOrder("7")},
	} {
		unsigned := envelope(soap11, front.body)
		taken = client.Sign(unsigned, time.Minute)
		r := g.post(front.path+"?id=8", "text/xml", taken)
		if front.body != cancelOrder {
			r.has(http.StatusOK, ">7<").isSignedBy(weft)
		}
		old.got(1).lacks("Security", ">8<").hasHeaders("X-Signer: CN=client")

		good := client.Sign(unsigned, time.Minute)
		body := regexp.MustCompile(`<s:Body.*</s:Body>`).FindString(good)
		aside := strings.Replace(good, "</s:Header>", "<aside>"+body+"</aside></s:Header>", 1)
		refusals := map[string]bool{}
		for reason, message := range map[string]string{
			"it is not signed":               unsigned,
			"its Body has changed":           strings.Replace(good, ">7<", ">8<", 1),
			"it expired at":                  client.Sign(unsigned, time.Nanosecond),
			"it has been received before":    taken,
			"CN=stranger is not trusted":     partner(t, "stranger").Sign(unsigned, time.Minute),
			"its Body is not what is signed": strings.Replace(aside, "</s:Header>"+body, "</s:Header><s:Body>"+front.body+"</s:Body>", 1),
			"more than once":                 aside,
		} {
			before := strings.Count(g.log(), reason)
			r := g.post(front.path, "text/xml", message).has(http.StatusInternalServerError, ">wsse:InvalidSecurity<").lacks("Signature")
			refusals[r.body] = true
			if strings.Count(g.log(), reason) != before+1 {
				t.Errorf("%s: the log does not say %q", front.path, reason)
			}
		}
		if len(refusals) != 1 {
			t.Error("the refusals differ:", refusals)
		}
		g.post(front.path, withAttachments, related(good, "unsigned", "x")).has(http.StatusInternalServerError, "InvalidSecurity")
		old.got(0)
	}

	g.get("/plain?id=7").has(http.StatusForbidden)
	g.post("/plain", "application/json", `{"id": 7}`).has(http.StatusForbidden)
	g.post("/plain", "text/xml", getOrder("7")).has(http.StatusForbidden)
	g.post("/filtered", "text/xml", getOrder("7")).has(http.StatusForbidden)
	g.get("/plain?wsdl").has(http.StatusOK)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	g.soap(taken).has(http.StatusInternalServerError, "InvalidSecurity")
	old.got(0)
}

func TestAScriptKnowsItsSignerAndItsFaultsAreSigned(t *testing.T) {
	weft := partner(t, "weft")
	client := partner(t, "client")
	script := implementing("orders.getOrder", `<w:source name="In"><w:input name="signer"/></w:source>
		<w:task name="T"><w:throw-exception fault="NoSuchOrder" message="{$signer} as {w:soap-header('Security')}"/></w:task><w:response name="T"/>`)
	g, old := takeover{files: files{"s.wsipl": script}, route: wssBlock(weft, "", client, "") + "\nparam signer {weft.wss.subject}"}.start(t)
	token := strings.ReplaceAll(security, "Token", "UsernameToken")
	g.soap(client.Sign(withHeader(soap12, token, getOrder("9")), time.Minute)).has(http.StatusInternalServerError, ">CN=client as t<").isSignedBy(weft)

	old.answers(answersXML(envelope(soap11, fmt.Sprintf(noSuchOrder, "you"))))
	g.soap(client.Sign(withHeader(soap11, token, placeOrder), time.Minute)).has(http.StatusInternalServerError, "c:Gone").isSignedBy(weft)
	old.got(1).has(http.StatusOK, "UsernameToken").lacks("Signature", "Timestamp")
	g.soap(client.Sign(withHeader(soap11, cancelOrder, placeOrder), time.Minute)).has(http.StatusInternalServerError, "InvalidSecurity")
	old.got(0)
}

func TestCallsAreSignedAndTheirRepliesVerified(t *testing.T) {
	weft := partner(t, "weft")
	bank := partner(t, "bank")
	direct := oneTask(`<w:call style="DOC" url="http://backend.test/orders"><w:body>` + getOrder("7") + `</w:body></w:call>`)
	g, old := takeover{files: files{"direct.wsipl": direct}, settings: "service * {\nauth wsse ann hunter2\n" + wssBlock(weft, "", bank, "") + "\n}"}.start(t)
	good := envelope(soap11, orderSeven)
	for name, call := range map[string]func() reply{
		"an operation":   func() reply { return g.get("/api/getOrder?id=7") },
		"a script":       func() reply { return g.get("/api/direct") },
		"passed through": func() reply { return g.soap(withHeader(soap11, security, getOrder("7"))) },
	} {
		old.answers(answersXML(bank.Sign(good, time.Minute)))
		call().has(http.StatusOK, "<id>7</id>").lacks("Security")
		if sent := old.got(1).isSignedBy(weft).has(http.StatusOK, ">ann<", "Expires").lacks("<Token>"); strings.Count(sent.body, "</wsse:Security>") != 1 {
			t.Errorf("%s sends %s", name, sent.body)
		}
		for _, bad := range []string{
			good, strings.Replace(bank.Sign(good, time.Minute), ">7<", ">8<", 1), bank.Sign(good, time.Nanosecond), weft.Sign(good, time.Minute),
			envelope(soap11, fmt.Sprintf(noSuchOrder, "hunter2")),
		} {
			old.answers(answersXML(bad))
			if r := call().lacks("<id>", "no order"); r.status < http.StatusInternalServerError || !strings.Contains(r.body, "could not be verified") {
				t.Errorf("%s gives %d %s", name, r.status, r.body)
			}
			old.got(1)
		}
	}
	logOf(g).has(0, "it is not signed; it is the fault Gone").lacks("hunter2")
	old.answers(answers(http.StatusAccepted, "text/xml", ""))
	g.get("/api/cancel?id=7").has(http.StatusOK)
	g.get("/api/direct").has(http.StatusBadGateway)
}

func TestSignaturesHoldFromClientToOldService(t *testing.T) {
	client := partner(t, "client")
	server := partner(t, "server")
	g, old := takeover{}.start(t)
	old.answers(answersXML(server.Sign(envelope(soap11, orderSeven), time.Minute)))
	g.soap(client.Sign(withHeader(soap11, `<a:To `+wsa+`>urn:old</a:To>`, getOrder("7")), time.Minute)).isSignedBy(server)
	old.got(1).isSignedBy(client)
}

func TestTheValuesOfMTOMAreSigned(t *testing.T) {
	party := partner(t, "weft")
	security := wssBlock(party, "", party, "")
	port := freePort(t)
	description := strings.Replace(read(t, "testdata/store.wsdl"), "backend.test", "127.0.0.1:"+port, 1)
	description = regexp.MustCompile(`<part name="photo"[^>]*>|<mime:part><mime:content.*`).ReplaceAllString(description, "")
	g := setup{
		port:    port,
		files:   files{"store.wsdl": description, "s.wsipl": answering("store.scan", `<w:compose><w:copy-of select="$page"/></w:compose>`)},
		options: "service store.* {\nmtom\n" + security + "\n}",
		routes:  "weft /scan store.scan\nweft /store {\ncontract store\n" + security + "\n}",
	}.start(t)
	g.post("/scan", "application/json", `{"page": "AAEC"}`, acceptJSON).is(`{"page":"AAEC"}`)
	g.post("/scan", "application/json", `{"page": "AA\nF="}`, acceptJSON).has(http.StatusOK, `{"page":"AA`)

	signed := strings.Replace(party.Sign(envelope(soap11, `<scan xmlns="urn:store"><page>AAEC</page></scan>`), time.Minute), ">AAEC<", ">"+xopInclude+"<", 1)
	g.post("/store", asMTOM, related(signed, "page", "\x00\x01\x03")).has(http.StatusInternalServerError, "InvalidSecurity")
	g.post("/store", asMTOM, related(signed, "page", "\x00\x01\x02")).has(http.StatusOK, "xop:Include", "\x00\x01\x02")
}

func TestAPolicyTurnsTheTimestampOn(t *testing.T) {
	const policy = `<Policy xmlns="http://www.w3.org/ns/ws-policy"><IncludeTimestamp xmlns="http://schemas.xmlsoap.org/ws/2005/07/securitypolicy"/></Policy>`
	definitions := files{"orders.wsdl": strings.Replace(read(t, "testdata/orders.wsdl"), "<soap:binding", policy+"<soap:binding", 1), "order.wsipl": getOrderScript}
	g, old := takeover{files: definitions, settings: "service orders.place {\nwss {\ntimestamp 0\n}\n}\nservice orders.cancel {\nauth wsse a b\n}"}.start(t)
	g.get("/api/getOrder?id=7")
	old.got(1).has(http.StatusOK, "<wsu:Expires>").lacks("mustUnderstand")
	g.get("/api/cancel?id=7")
	old.got(1).has(http.StatusOK, `mustUnderstand="1"><wsu:Timestamp`, "</wsu:Timestamp><wsse:UsernameToken>")
	g.post("/api/place", "text/xml", placeOrder)
	old.got(1).lacks("Security")
	g.soap(envelope(soap11, getOrder("3"))).has(http.StatusOK, "<wsu:Expires>")
	g.soap(envelope(soap12, getOrder("3"))).has(http.StatusOK).lacks("Security")
}

func TestMistakesInWSSAreLoadErrors(t *testing.T) {
	party := partner(t, "party")
	expired := wsstest.New(t, "old", wsstest.Options{ECDSA: true, Change: func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }})
	block := func(format string, args ...any) string { return "wss {\n" + fmt.Sprintf(format, args...) + "\n}" }
	for want, c := range map[string]takeover{
		"service orders.*: wss: sign: the key":   {settings: "service orders.* {\n" + block("sign %q %q", party.Certificate, expired.Key) + "\n}"},
		"wss: sign: " + expired.Certificate:      {route: block("sign %q %q", expired.Certificate, expired.Key)},
		"wss: verify: " + expired.Certificate:    {otherRoutes: "weft_filter {\n" + block("verify %q", expired.Certificate) + "\n}"},
		"sign takes the files":                   {route: block("sign a b thumbprints")},
		"allow_sha1 needs verify":                {route: block("allow_sha1")},
		"wss needs timestamp, sign or verify":    {route: "wss"},
		"wss is for a route that takes SOAP":     {otherRoutes: "weft /h weft.health {\n" + block("verify %q", party.Certificate) + "\n}"},
		"wss is for the operations of a WSDL, a": {settings: "service c {\n" + block("timestamp 1m") + "\n}", files: files{"c.chain": chainOf("sequential", schemaHandler("orders.wsdl"))}},
	} {
		s, _ := c.setup(t)
		_, caddyfile := s.prepare(t)
		if got := errorText(load(t, caddyfile)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
