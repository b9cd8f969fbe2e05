package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestACallPassesThroughWhole(t *testing.T) {
	g, old := takeover{}.start(t)
	const template = `<s:Envelope xmlns:s="%s" xmlns:q="urn:q"><s:Header><q:b s:mustUnderstand="1">q:name</q:b></s:Header><s:Body q:k="v">%s<!--c--></s:Body></s:Envelope>`
	const unknownToTheSchema = `<place xmlns="urn:orders"><extra>007</extra></place>`
	for version, path := range map[string]string{soap11: "/orders", soap12: "/orders12"} {
		answer := fmt.Sprintf(template, version, orderSeven)
		old.answers(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "session=2")
			answersXML(answer)(w, r)
		})
		sent := fmt.Sprintf(template, version, unknownToTheSchema)
		g.soap(sent, "Authorization: Basic YTpi", "Cookie: session=1", "X-Forwarded-For: 10.1.1.1", "X-Own: 1").is(answer).hasHeaders("Set-Cookie: session=2")
		old.got(1).is(sent).hasHeaders("Path: "+path, "Authorization: Basic YTpi", "Cookie: session=1", "X-Forwarded-For: 127.0.0.1", "X-Own: 1")
	}

	for given, want := range map[string]string{`"urn:place"`: `"urn:place"`, `"urn:unlisted"`: `"urn:unlisted"`, `"urn:cancel"`: `"urn:place"`} {
		g.soap(envelope(soap11, placeOrder), "SOAPAction: "+given, "Authorization: NTLM TlRM")
		old.got(1).hasHeaders("SOAPAction: "+want, "Authorization: ")
	}
	for _, status := range []int{http.StatusOK, http.StatusAccepted} {
		old.answers(answers(status, "text/xml", ""))
		g.soap(envelope(soap11, cancelOrder)).has(http.StatusAccepted).lacks("<")
	}
}

func TestARefusalPassesThroughWhole(t *testing.T) {
	g, old := takeover{settings: "service orders.* {\nheader X-Key {env.CANARY}\n}"}.start(t)
	fault := func(text string) string {
		return withHeader(soap11, `<ticket xmlns="urn:orders">1</ticket>`, fmt.Sprintf(noSuchOrder, text))
	}
	old.answers(answersXML(fault("hunter2 and canary-secret")))
	const login = `<login xmlns="urn:orders"><user>ann</user><password>hunter2</password></login>`
	g.soap(withHeader(soap11, login, getOrder("9"))).has(http.StatusInternalServerError, fault("hunter2 and [redacted]"))
	logOf(g).has(0, "no order at").lacks("hunter2", "canary-secret")

	sender := envelope(soap12, `<s:Fault><s:Code><s:Value>s:Sender</s:Value></s:Code><s:Reason><s:Text>no</s:Text></s:Reason></s:Fault>`)
	old.answers(answers(http.StatusInternalServerError, "application/soap+xml", sender))
	g.soap(envelope(soap12, placeOrder)).has(http.StatusBadRequest, sender)

	old.answers(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	g.soap(envelope(soap11, placeOrder)).has(http.StatusUnauthorized).hasHeaders("WWW-Authenticate: Basic")
	old.answers(answers(http.StatusServiceUnavailable, "text/html", "<html>down"))
	g.soap(envelope(soap11, placeOrder)).has(http.StatusInternalServerError, ">soap:Server<", "the backend answered 503")
}

func TestPassingThroughKeepsToTheOperationsSettings(t *testing.T) {
	g, old := takeover{settings: "service orders.getOrder {\ncache 1m\nretries 1\nbreaker 4 1m\n}\n" +
		"service orders.place {\nauth basic weft pw\nvalidate request reply\nparam unrelated x\n}"}.start(t)
	for _, user := range []string{"ann", "bob", "ann"} {
		g.soap(envelope(soap11, getOrder("7")), "Cookie: user="+user).is(envelope(soap11, orderSeven))
	}
	old.got(2)
	g.get("/api/getOrder?id=7", acceptJSON).is(`{"order":{"id":7}}`)
	old.got(1)

	old.answers(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "as=weft")
		answersXML(envelope(soap11, strings.ReplaceAll(orderSeven, "getOrder", "place")))(w, r)
	})
	g.soap(envelope(soap11, placeOrder), "Authorization: Bearer mine", "Cookie: a=b").has(http.StatusOK).hasHeaders("Set-Cookie: ")
	old.got(1).is(envelope(soap11, placeOrder)).hasHeaders("Authorization: Basic d2VmdDpwdw==", "Cookie: ")
	g.soap(envelope(soap11, strings.Replace(placeOrder, "A1", "a", 1))).has(http.StatusInternalServerError, ">soap:Client<")
	old.got(0)
	old.answers(answersXML(envelope(soap11, orderSeven)))
	g.soap(envelope(soap11, placeOrder)).has(http.StatusInternalServerError, "the backend's reply is not valid")
	old.answers(answers(http.StatusUnauthorized, "text/plain", ""))
	g.soap(envelope(soap11, placeOrder)).has(http.StatusInternalServerError, "the backend answered 401")
	old.got(2)

	busy := envelope(soap11, `<s:Fault><faultcode>s:Server</faultcode><faultstring>busy</faultstring></s:Fault>`)
	old.answers(answers(http.StatusInternalServerError, "text/xml", busy))
	for range 2 {
		g.soap(envelope(soap11, getOrder("8"))).has(http.StatusInternalServerError, busy)
	}
	old.got(4)
	g.get("/api/getOrder?id=8").has(http.StatusServiceUnavailable, "the breaker is open")
}

func TestAFixedInputIsNotTheClientsToSet(t *testing.T) {
	const kept = `<login xmlns="urn:x"/><login xmlns="urn:orders" s:mustUnderstand="1"><user>a</user><password>b</password></login>`
	const header = `<tenant xmlns="urn:orders">mine</tenant><tenant xmlns="urn:x">mine</tenant>` + kept
	logIn := oneTask(`<w:compose><tenant>fixed</tenant></w:compose>`, "", `<w:output name="tenant"/>`)
	for name, c := range map[string]takeover{
		"by the route":   {route: "param tenant fixed"},
		"by the service": {settings: "service orders.* {\nparam tenant fixed\n}"},
		"by a login":     {settings: "service orders.* {\nlogin logIn\n}", files: files{"logIn.wsipl": logIn}},
	} {
		t.Run(name, func(t *testing.T) {
			g, old := c.start(t)
			old.answers(answersXML(withHeader(soap11, `<tenant xmlns="urn:orders">fixed</tenant>`, orderSeven)))
			g.soap(withHeader(soap11, header, getOrder("7"))).is(envelope(soap11, orderSeven))
			old.got(1).plain().has(http.StatusOK, `<tenant>fixed</tenant>`+kept, "<getOrder><id>7</id></getOrder>").lacks("mine")

			g.soap(withHeader(soap11, `<GETORDER/>`, placeOrder)).has(http.StatusInternalServerError, "might take for a call of getOrder")
			g.soap(envelope(soap11, placeOrder+getOrder("7"))).has(http.StatusInternalServerError, "might take for a call of getOrder")
			old.got(0)
			g.soap(withHeader(soap11, `<cancel/>`, placeOrder)).has(http.StatusOK)
		})
	}

	script := implementing("orders.getOrder", `<w:source name="In"><w:input name="user" default="A0"/></w:source>
		<w:task name="T"><w:compose><order><id>1</id><sku><w:value-of select="$user"/></sku></order></w:compose></w:task><w:response name="T"/>`)
	g, _ := takeover{files: files{"s.wsipl": script}, otherRoutes: "weft /known {\ncontract orders\nparam user {header.User}\n}"}.start(t)
	claiming := envelope(soap11, `<getOrder xmlns="urn:orders"><id>1</id><user>Z9</user></getOrder>`)
	g.soap(claiming).has(http.StatusOK, ">A0<")
	g.post("/known", "text/xml", claiming, "User: B1").has(http.StatusOK, ">B1<")
}

func TestAFixedInputStaysSoWhenItsOperationMoves(t *testing.T) {
	g, old := takeover{files: files{"order.wsipl": getOrderScript}, settings: "service orders.* {\nparam id 5\n}", route: "param tennant x"}.start(t)
	g.soap(envelope(soap11, getOrder("3"))).plain().has(http.StatusOK, "<id>5</id>")
	g.soap(withHeader(soap11, getOrder("3"), placeOrder)).has(http.StatusInternalServerError, "might take for a call of getOrder")
	old.got(0)
	logOf(g).has(0, "the param tennant does nothing")
}

func TestEachPortKeepsItsOwnBackend(t *testing.T) {
	const sandbox = `<port name="Sand box" binding="t:Old"><soap:address location="http://backend.test/sandbox"/></port></service>`
	g, old := takeover{
		files:       files{"orders.wsdl": strings.Replace(read(t, "testdata/orders.wsdl"), "</service>", sandbox, 1)},
		settings:    "service orders.getOrder {\ncache 1m\n}",
		otherRoutes: "weft /sandbox {\ncontract orders\n}",
	}.start(t)
	g.get("/orders?wsdl").has(http.StatusOK, `/orders?port=Sand+box"`).lacks("port=Old", "port=New")
	g.get("/sandbox?wsdl").has(http.StatusOK, `/sandbox?port=Old"`).lacks("port=Sand", "port=New")
	for id, paths := range [][2]string{{"/orders", "/orders?port=Sand+box"}, {"/sandbox?port=Old", "/sandbox"}} {
		for i, want := range []string{"/orders", "/sandbox"} {
			g.post(paths[i], "text/xml", envelope(soap11, getOrder(fmt.Sprint(id)))).has(http.StatusOK)
			old.got(1).hasHeaders("Path: " + want)
		}
	}
}

func TestWeftsOwnAccountStaysItsOwn(t *testing.T) {
	g, old := takeover{settings: "service orders.* {\nheader Authorization \"Bearer {env.CANARY}\"\nheader X-Key {env.CANARY}\n}"}.start(t)
	old.answers(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "as=weft")
		w.Header().Set("X-Key", r.Header.Get("X-Key"))
		answersXML(envelope(soap11, orderSeven))(w, r)
	})
	g.soap(envelope(soap11, getOrder("7")), "Cookie: a=b").has(http.StatusOK).hasHeaders("Set-Cookie: ", "X-Key: ")
	old.got(1).hasHeaders("Cookie: ", "X-Key: canary-secret")
}

func TestRulesSeeTheFieldsOfAContractsCalls(t *testing.T) {
	g, old := takeover{
		files:       files{"placing.wsipl": answering("orders.cancel", "")},
		settings:    fmt.Sprintf("events {\nstore %q\nrecord *\n}", t.TempDir()),
		otherRoutes: "weft /events weft.events",
	}.start(t)
	g.soap(withHeader(soap11, `<tenant xmlns="urn:orders">north</tenant>`, getOrder("41"))).has(http.StatusOK)
	g.soap(envelope(soap11, cancelOrder)).has(http.StatusAccepted)
	old.got(1)
	var events reply
	eventually(t, "the events are stored", func() bool {
		events = g.get("/events?history&space=default&after=2020-01-01T00:00:00Z")
		return strings.Contains(events.body, "R.placing")
	})
	events.has(http.StatusOK, "Q.orders.getOrder", "R.orders.getOrder", `"id":"41"`, `"id":"7"`).lacks("north")
}

func TestAnAddressThatLeadsBackIsExplained(t *testing.T) {
	port := freePort(t)
	s, _ := takeover{files: files{"orders.wsdl": strings.ReplaceAll(read(t, "testdata/orders.wsdl"), "backend.test", "127.0.0.1:"+port)}}.setup(t)
	s.port = port
	s.start(t).soap(envelope(soap11, placeOrder)).has(http.StatusInternalServerError, "leads back to this route; give its host an upstream")
}

// related returns a multipart/related body, in which each attachment is its id and its content.
func related(xml string, attachments ...string) string {
	body := "--b\r\nContent-Type: text/xml\r\n\r\n" + xml
	for i := 0; i < len(attachments); i += 2 {
		body += "\r\n--b\r\nContent-ID: <" + attachments[i] + ">\r\nContent-Type: image/png\r\n\r\n" + attachments[i+1]
	}
	return body + "\r\n--b--\r\n"
}

const (
	withAttachments = `multipart/related; type="text/xml"; boundary=b`
	asMTOM          = `multipart/related; type="application/xop+xml"; start-info="text/xml"; boundary=b`
	xopInclude      = `<Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:page"/>`
)

func TestAttachmentsOnAContract(t *testing.T) {
	const scan = `<scan xmlns="urn:store"><cover>cid:cover</cover></scan>`
	const echoing = `<w:compose><w:copy-of select="$photo | $cover | $page"/></w:compose>`
	for name, definitions := range map[string]files{"passed through": {}, "implemented": {"s.wsipl": answering("store.scan", echoing)}} {
		t.Run(name, func(t *testing.T) {
			definitions["store.wsdl"] = read(t, "testdata/store.wsdl")
			backend := &store{sent: make(chan string, 10)}
			g := setup{
				files:   definitions,
				pages:   pages{"/store": backend.ServeHTTP},
				options: "service * {\nsafe\ncache 1m\n}",
				routes:  "weft {\ncontract store\nvalidate request reply\n}",
			}.start(t)
			for _, photo := range []string{"\x00first", "\x00second"} {
				r := g.post("/", withAttachments, related(envelope(soap11, scan), "cover", "\x00cover", "photo=1@c", photo), `SOAPAction: "scan"`)
				r.has(http.StatusOK, "cover>cid:", "\r\n\r\n\x00cover\r\n", "<photo=1@", "\r\n\r\n"+photo+"\r\n", "image/png")
			}
			optimised := envelope(soap11, `<scan xmlns="urn:store"><page>`+xopInclude+`</page></scan>`)
			g.post("/", asMTOM, related(optimised, "page", "\x00page", "photo=1@c", "p"), `SOAPAction: "scan"`).has(http.StatusOK, "xop:Include", "\r\n\r\n\x00page\r\n")
			g.post("/", withAttachments, related(envelope(soap11, scan)), `SOAPAction: "scan"`).has(http.StatusInternalServerError, "cid:cover, which it does not hold")
		})
	}
}

func TestALargeCallPassesThroughUnbuilt(t *testing.T) {
	g, old := takeover{settings: "limits {\nmemory 32MiB\n}"}.start(t)
	large := envelope(soap11, `<place xmlns="urn:orders">`+strings.Repeat("<a>1</a>", 500_000)+`</place>`)
	old.answers(answersXML(large))
	if r := g.soap(large); r.body != large || old.got(1).body != large {
		t.Errorf("got %d %.300s", r.status, r.body)
	}
}

// PHP's client hangs up as soon as it has sent a one-way message.
func TestOnlyAOneWayCallOutlastsItsClient(t *testing.T) {
	twoSteps := answering("orders.cancel", getCall("/first")+getCall("/second"))
	g, old := takeover{files: files{"s.wsipl": twoSteps}}.start(t)
	send := func(body string) net.Conn {
		connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		message := envelope(soap11, body)
		_, _ = fmt.Fprintf(connection, "POST /orders HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: text/xml\r\nContent-Length: %d\r\n\r\n%s", len(message), message)
		return connection
	}
	arrived := make(chan struct{})
	var finished, cancelled atomic.Int64
	old.answers(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/second":
			finished.Add(1)
		case "/orders":
			close(arrived)
			<-r.Context().Done()
			cancelled.Add(1)
		}
		answersXML("<done/>")(w, r)
	})

	for range 20 {
		_ = send(cancelOrder).Close()
	}
	eventually(t, "every script has run to its end", func() bool { return finished.Load() == 20 })
	waiting := send(placeOrder)
	<-arrived
	_ = waiting.Close()
	eventually(t, "the other call is cancelled", func() bool { return cancelled.Load() == 1 })
}
