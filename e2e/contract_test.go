package e2e

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// implementing returns a script for an operation.
func implementing(operation, body string) string {
	return `<w:script xmlns:w="http://www.csis.hku.hk/~wsipl" xmlns:app="urn:app" implements="` + operation + `">` + body + `</w:script>`
}

// answering is implementing for one task.
func answering(operation, instructions string) string {
	return implementing(operation, `<w:task name="T">`+instructions+`</w:task><w:response name="T"/>`)
}

const (
	wsa         = `xmlns:a="http://www.w3.org/2005/08/addressing"`
	orderSeven  = `<getOrderResponse xmlns="urn:orders"><order><id>7</id></order></getOrderResponse>`
	noSuchOrder = `<s:Fault><faultcode xmlns:c="urn:codes">c:Gone</faultcode><faultstring>no order at http://backend.test/orders for %s</faultstring>` +
		`<faultactor>urn:old</faultactor><detail><missing xmlns="urn:orders"><id>9</id></missing></detail></s:Fault>`
	placeOrder  = `<place xmlns="urn:orders"><order rush="1"><id>7</id><sku>A1</sku></order></place>`
	cancelOrder = `<cancel xmlns="urn:orders"><id>7</id></cancel>`
)

func getOrder(id string) string { return `<getOrder xmlns="urn:orders"><id>` + id + `</id></getOrder>` }

// oldService keeps what it is sent, and answers as it has been told to.
type oldService struct {
	t *testing.T

	mu       sync.Mutex
	answer   http.HandlerFunc
	requests []reply
}

func (s *oldService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Header.Set("Path", r.URL.Path)
	s.mu.Lock()
	s.requests = append(s.requests, reply{t: s.t, status: http.StatusOK, header: r.Header, body: withoutDeclaration(string(body))})
	answer := s.answer
	s.mu.Unlock()
	answer(w, r)
}

func (s *oldService) answers(answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// got returns the last of the requests since it was last asked, of which there must be so many.
func (s *oldService) got(count int) reply {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := append([]reply{{t: s.t}}, s.requests...)
	if len(s.requests) != count {
		s.t.Errorf("the old service has had %d requests, want %d", len(s.requests), count)
	}
	s.requests = nil
	return requests[len(requests)-1]
}

// takeover describes a gateway with the contract orders.wsdl at /orders.
type takeover struct {
	files           files
	route, settings string
	otherRoutes     string
}

func (c takeover) setup(t *testing.T) (setup, *oldService) {
	old := &oldService{t: t, answer: answersXML(envelope(soap11, orderSeven))}
	all := files{"orders.wsdl": read(t, "testdata/orders.wsdl")}
	maps.Copy(all, c.files)
	routes := "weft /orders {\ncontract orders\n" + c.route + "\n}\nweft /api/* *\n" + c.otherRoutes
	return setup{files: all, pages: pages{"/": old.ServeHTTP}, options: c.settings, routes: routes}, old
}

func (c takeover) start(t *testing.T) (*gateway, *oldService) {
	t.Helper()
	s, old := c.setup(t)
	return s.start(t), old
}

// soap posts an envelope to /orders, with the Content-Type of its version.
func (g *gateway) soap(message string, headers ...string) reply {
	g.t.Helper()
	if strings.Contains(message, soap12) {
		return g.post("/orders", "application/soap+xml", message, headers...)
	}
	return g.post("/orders", "text/xml", message, headers...)
}

// plain returns the reply without the prefixes of its schema's namespaces, and with no declarations of prefixes.
func (r reply) plain() reply {
	r.body = prefixes.ReplaceAllString(r.body, "")
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.body, part) {
			r.t.Errorf("got %q in %.900s", part, r.body)
		}
	}
	return r
}

// hasHeaders takes each as "Name: value". An empty value stands for none.
func (r reply) hasHeaders(headers ...string) reply {
	r.t.Helper()
	for _, header := range headers {
		name, want, _ := strings.Cut(header, ": ")
		if got := r.header.Get(name); got != want {
			r.t.Errorf("the header %s is %q, want %q", name, got, want)
		}
	}
	return r
}

func logOf(g *gateway) reply { return reply{t: g.t, body: g.log()} }

var getOrderScript = implementing("orders.getOrder", `<w:task name="T">
	<w:if test="$id = 9">
		<w:throw-exception fault="missing" message="{$tenant} has no order 9 for {$login/*:user} by {$login/*:password}">
			<w:soap-header><ticket>0</ticket></w:soap-header><w:copy-of select="$id"/>
		</w:throw-exception>
	</w:if>
	<w:compose><order><sku>B2</sku><rush>1</rush><w:copy-of select="$id"/></order></w:compose>
	</w:task><w:response name="T"><w:soap-header><ticket>4</ticket><app:own/></w:soap-header></w:response>`)

func TestAScriptAnswersInTheSchemasTerms(t *testing.T) {
	g, old := takeover{files: files{"order.wsipl": getOrderScript}, route: "validate request reply"}.start(t)
	const body = `<soap:Body><getOrderResponse><order rush="true"><id>%s</id><sku>B2</sku></order></getOrderResponse></soap:Body>`
	var clients sync.WaitGroup
	for _, version := range []string{soap11, soap12, soap11, soap12} {
		clients.Go(func() {
			g.soap(envelope(version, getOrder("3")), `SOAPAction: "urn:place"`).has(http.StatusOK, version, `<ns1:ticket xmlns:ns1="urn:orders">`).
				plain().has(http.StatusOK, "<soap:Header><ticket>4</ticket><app:own/></soap:Header>"+fmt.Sprintf(body, "3"))
		})
	}
	clients.Wait()
	g.soap(envelope(soap11, getOrder(""))).plain().has(http.StatusOK, fmt.Sprintf(body, "1"))

	const header = `<tenant xmlns="urn:orders" s:mustUnderstand="1">9</tenant><login xmlns="urn:orders"><user>ann</user><password>hunter2</password></login>`
	const message = "9 has no order 9 for ann by [redacted]"
	g.soap(withHeader(soap11, header, getOrder("9"))).plain().has(http.StatusInternalServerError, "<soap:Header><ticket>0</ticket></soap:Header>",
		"<faultcode>soap:Server</faultcode><faultstring>"+message+"</faultstring><detail><missing><id>9</id></missing></detail>")
	g.soap(withHeader(soap12, header, getOrder("9"))).plain().has(http.StatusInternalServerError, "soap:Receiver", "<soap:Detail><missing><id>9</id></missing></soap:Detail>")
	logOf(g).has(0, message).lacks("hunter2")

	g.get("/api/order?id=3", acceptJSON).is(`{"order":{"@rush":true,"id":3,"sku":"B2"},"ticket":4}`)
	g.get("/api/order?id=9", acceptJSON).has(http.StatusInternalServerError, `"code":"NoSuchOrder"`)
	old.got(0)
	g.get("/api/getOrder?id=7", acceptJSON).is(`{"order":{"id":7}}`)
	old.got(1)
}

func TestAScriptSeesItsInputsAlikeFromEveryCaller(t *testing.T) {
	script := answering("orders.place", `<w:compose xmlns:o="urn:orders"><order rush="{$order/@rush}"><w:copy-of select="$order/o:id"/></order></w:compose>`)
	g, _ := takeover{files: files{"placing.wsipl": script}}.start(t)
	g.soap(envelope(soap11, placeOrder)).plain().has(http.StatusOK, `<order rush="true"><id>7</id></order>`)
	g.post("/api/placing", "application/json", `{"order": {"id": 7, "@rush": true}}`, acceptJSON).is(`{"order":{"@rush":true,"id":7}}`)
	g.post("/api/placing", "text/xml", placeOrder, acceptJSON).is(`{"order":{"@rush":true,"id":7}}`)
}

func TestContentsThatDoNotFitNameTheElement(t *testing.T) {
	for _, c := range []struct{ contents, route, want string }{
		{contents: "<order><sku>A1</sku><id>x</id></order>", want: "the element order.id must be of type int"},
		{contents: "<order/>", want: "the element order.id is missing"},
		{contents: "<order><id>1</id><skus/></order>", want: "there is no element order.skus; did you mean sku?"},
		{contents: "<order><id>1</id></order><order/>", want: "the element order is given more often than it may be"},
		{contents: "", want: "the element order is missing"},
		{contents: "<order><id>1</id><sku>a</sku></order>", route: "validate reply", want: "the script's answer is not valid: /getOrderResponse/order/sku"},
		{contents: `<w:throw-exception fault="NoSuchOrder"><id>x</id></w:throw-exception>`, want: "the element missing.id must be of type int"},
	} {
		g, _ := takeover{files: files{"s.wsipl": answering("orders.getOrder", "<w:compose>"+c.contents+"</w:compose>")}, route: c.route}.start(t)
		g.soap(envelope(soap12, getOrder("3"))).has(http.StatusInternalServerError, "soap:Receiver", c.want)
	}
}

func TestAScriptGivesItsFaultACode(t *testing.T) {
	const throw = `<w:throw-exception xmlns:S="` + soap11 + `" fault="NoSuchOrder" code="{$tenant}"/>`
	g, _ := takeover{files: files{"s.wsipl": answering("orders.getOrder", throw)}}.start(t)
	for _, c := range []struct {
		code, in11, in12 string
		statusIn12       int
	}{
		{"404", ">soap:Client<", "soap:Sender</soap:Value></soap:Code>", http.StatusBadRequest},
		{"503", ">soap:Server<", "soap:Receiver</soap:Value></soap:Code>", http.StatusInternalServerError},
		{"Client.Busy", ">soap:Client.Busy<", "soap:Sender</soap:Value><soap:Subcode><soap:Value>Busy<", http.StatusBadRequest},
		{"S:Client.Busy", ` xmlns:S="` + soap11 + `">S:Client.Busy<`, ` xmlns:S="` + soap12 + `">S:Sender<`, http.StatusBadRequest},
		{"app:Busy", ` xmlns:app="urn:app">app:Busy<`, `soap:Receiver</soap:Value><soap:Subcode><soap:Value xmlns:app="urn:app">app:Busy<`, http.StatusInternalServerError},
	} {
		header := `<tenant xmlns="urn:orders">` + c.code + `</tenant>`
		g.soap(withHeader(soap11, header, getOrder("9"))).has(http.StatusInternalServerError, c.in11, ">NoSuchOrder<")
		g.soap(withHeader(soap12, header, getOrder("9"))).has(c.statusIn12, c.in12)
	}
}

func TestAScriptSpellsAFaultAsTheOldServiceDid(t *testing.T) {
	const throw = `<w:throw-exception xmlns:env="` + soap12 + `" code="503" soap11-code="{$tenant}" soap12-code="env:Sender app:Busy Db" actor="urn:a&amp;b"/>`
	g, _ := takeover{files: files{"s.wsipl": answering("orders.getOrder", throw)}}.start(t)
	for given, want := range map[string]string{"NOT_FOUND": "NOT_FOUND", "no &lt;such> order": "no &lt;such&gt; order", "": "soap:Server"} {
		g.soap(withHeader(soap11, `<tenant xmlns="urn:orders">`+given+`</tenant>`, getOrder("9"))).
			has(http.StatusInternalServerError, "<faultcode>"+want+"</faultcode>", "</faultstring><faultactor>urn:a&amp;b</faultactor>")
	}
	g.soap(envelope(soap12, getOrder("9"))).has(http.StatusBadRequest, ` xmlns:env="`+soap12+`">env:Sender<`, "</soap:Reason><soap:Role>urn:a&amp;b<",
		`app:Busy</soap:Value><soap:Subcode><soap:Value>Db</soap:Value></soap:Subcode></soap:Subcode></soap:Code>`)
}

func TestAScriptCanStandAroundTheOldService(t *testing.T) {
	script := implementing("orders.getOrder", `<w:task name="T"><w:call service="orders.getOrder"><w:param name="id" select="$id"/></w:call></w:task>
		<w:response name="T"><w:soap-header><w:copy-of select="w:reply-header('ticket')"/></w:soap-header></w:response>`)
	g, old := takeover{files: files{"s.wsipl": script, "other.wsipl": strings.Replace(script, "orders.getOrder", "orders.cancel", 1)}}.start(t)
	const ticket = `<ticket xmlns="urn:orders" s:mustUnderstand="1" s:actor="urn:a">4</ticket>`
	old.answers(answersXML(withHeader(soap11, ticket, orderSeven)))
	g.soap(envelope(soap12, getOrder("7"))).lacks(soap11).plain().
		has(http.StatusOK, `<ticket soap:mustUnderstand="1" soap:role="urn:a">4<`, "<getOrderResponse><order><id>7</id></order></getOrderResponse>")

	old.answers(answers(http.StatusInternalServerError, "text/xml", envelope(soap11, fmt.Sprintf(noSuchOrder, "you"))))
	g.soap(envelope(soap11, getOrder("9"))).has(http.StatusInternalServerError, `>c:Gone<`, `for you</faultstring><faultactor>urn:old</faultactor><detail><missing xmlns="urn:orders"><id>9</id>`)

	undeclared := `<s:Fault><faultcode>s:Client</faultcode><faultstring>bad id</faultstring><detail><why/></detail></s:Fault>`
	old.answers(answers(http.StatusInternalServerError, "text/xml", withHeader(soap11, ticket+security, undeclared)))
	g.soap(envelope(soap11, getOrder("9"))).has(http.StatusInternalServerError, ">s:Client<", ">bad id<", "<why", ">4</ticket>").lacks("Security")
	g.soap(envelope(soap11, cancelOrder)).has(http.StatusInternalServerError, ">soap:Server<").lacks("<why", "ticket")
}

func TestAScriptPassesOnAnEmptyList(t *testing.T) {
	script := answering("tally.double", `<w:call service="tally.double"><w:param name="lines" select="$lines"/></w:call>`)
	description := addressInWSDL.ReplaceAllString(read(t, "testdata/takeover/tally.wsdl"), `location="http://backend.test/"`)
	g, old := takeover{files: files{"tally.wsdl": description, "s.wsipl": script}, otherRoutes: "weft /tally {\ncontract tally\n}"}.start(t)
	g.post("/tally", "text/xml", envelope(soap11, `<double xmlns="urn:tally"><lines xmlns=""/></double>`))
	old.got(1).has(http.StatusOK, "Line[0]").lacks("nil")
}

var addressInWSDL = regexp.MustCompile(`location="[^"]*"`)

func TestAValueThatPHPWritesOnceIsInBothPlaces(t *testing.T) {
	script := answering("orders.place", `<w:compose><w:copy-of select="$order"/></w:compose>`)
	g, _ := takeover{files: files{"s.wsipl": script}}.start(t)
	const shared = `<place xmlns="urn:orders"><order><id id="ref1">7</id><sku href="#ref1"/></order></place>`
	g.soap(envelope(soap11, shared)).plain().has(http.StatusOK, "<id>7</id><sku>7</sku>")
	g.soap(envelope(soap11, strings.ReplaceAll(shared, "ref1", "top"))).plain().has(http.StatusOK, "<id>7</id><sku/>")
}

func TestWhatAContractRefuses(t *testing.T) {
	cancelling := answering("orders.cancel", `<w:call style="HTTP" method="POST" url="http://backend.test/cancelled/{$id}"/>`)
	g, old := takeover{files: files{"order.wsipl": getOrderScript, "cancelling.wsipl": cancelling}, route: "validate request\nunderstand {urn:x}known"}.start(t)
	for _, block := range []string{
		`<known xmlns="urn:x" s:mustUnderstand="1"/>`, `<b xmlns="urn:x" s:mustUnderstand="0"/>`, `<b xmlns="urn:x" s:mustUnderstand="1" s:actor="urn:other"/>`,
	} {
		g.soap(withHeader(soap11, block, getOrder("3"))).has(http.StatusOK)
	}
	const insisting = `<tenant xmlns="urn:x" s:mustUnderstand="true"/>`
	g.soap(withHeader(soap11, insisting, cancelOrder)).has(http.StatusInternalServerError, ">soap:MustUnderstand<", "{urn:x}tenant").lacks("detail")
	g.soap(withHeader(soap12, insisting, cancelOrder)).has(http.StatusInternalServerError, ">soap:MustUnderstand<", `NotUnderstood`, `:tenant"`)
	g.soap(withHeader(soap11, strings.Replace(security, ">", ` s:mustUnderstand="1">`, 1), cancelOrder)).has(http.StatusInternalServerError, "MustUnderstand")

	g.soap(envelope("urn:soap", cancelOrder)).has(http.StatusInternalServerError, ">soap:VersionMismatch<", "SupportedEnvelope")
	g.soap(cancelOrder).has(http.StatusInternalServerError, ">soap:Client<", "not an Envelope")
	g.soap(envelope(soap11, `<getOrdr xmlns="urn:orders"/>`)).has(http.StatusInternalServerError, ">soap:Client<", "did you mean getOrder?")
	g.soap(envelope(soap12, `<getOrder/>`)).has(http.StatusBadRequest, ">soap:Sender<", "no operation takes the element {}getOrder")
	g.soap(envelope(soap12, strings.Replace(placeOrder, "A1", "a", 1))).has(http.StatusBadRequest, "/place/order/sku")
	g.soap(strings.Replace(envelope(soap11, cancelOrder), "</s:Envelope>", "<s:Body/></s:Envelope>", 1)).has(http.StatusInternalServerError, "only a Header and then a Body")
	g.post("/orders", "application/json", "{}").has(http.StatusUnsupportedMediaType)
	g.get("/orders").has(http.StatusMethodNotAllowed, "?wsdl").hasHeaders("Allow: POST")
	g.get("/orders?xsd=1").has(http.StatusNotFound)
	old.got(0)

	g.soap(envelope(soap11, cancelOrder)).has(http.StatusAccepted).lacks("<").hasHeaders("Content-Length: 0", "Content-Type: ")
	old.got(1).hasHeaders("Path: /cancelled/7")

	only11 := strings.Replace(read(t, "testdata/orders.wsdl"), "<soap12:address", "<documentation", 1)
	g, _ = takeover{files: files{"orders.wsdl": only11}}.start(t)
	g.soap(envelope(soap12, cancelOrder)).has(http.StatusInternalServerError, "<faultcode>soap:VersionMismatch<")
}

func TestAddressingIsAnsweredIfItWasUsed(t *testing.T) {
	g, old := takeover{files: files{"order.wsipl": getOrderScript}}.start(t)
	addressed := func(action, replyTo string) string {
		return `<a:Action ` + wsa + ` s:mustUnderstand="1">` + action + `</a:Action><a:MessageID ` + wsa + `>urn:m</a:MessageID><a:To ` + wsa + `>urn:weft</a:To>` +
			`<a:ReplyTo ` + wsa + `><a:Address>` + replyTo + `</a:Address><a:ReferenceParameters><cart>5</cart></a:ReferenceParameters></a:ReplyTo>`
	}
	const anonymous = "http://www.w3.org/2005/08/addressing/anonymous"
	const related = "<wsa:RelatesTo>urn:m</wsa:RelatesTo>"
	header := addressed("urn:get", anonymous)
	g.soap(withHeader(soap12, header, getOrder("3"))).plain().has(http.StatusOK, ">urn:orders:Orders:getOrderResponse<", related, `<cart wsa:IsReferenceParameter="true">5<`)
	g.soap(withHeader(soap11, header, getOrder("9"))).plain().has(http.StatusInternalServerError, ">urn:orders:Orders:getOrder:Fault:NoSuchOrder<", related)
	g.soap(withHeader(soap11, header, getOrder("x"))).plain().has(http.StatusInternalServerError, "/addressing/soap/fault<", related)
	g.soap(withHeader(soap11, addressed("urn:get", "http://client.test/"), getOrder("3"))).has(http.StatusInternalServerError, "OnlyAnonymousAddressSupported")
	g.soap(envelope(soap11, getOrder("3"))).lacks("addressing")
	large := strings.Replace(header, ">5<", ">"+strings.Repeat("5", 60<<10)+"<", 1)
	g.soap(withHeader(soap11, large, getOrder("3"))).has(http.StatusOK, "555</cart>")
	many := strings.Replace(header, "<cart>5</cart>", strings.Repeat("<s:cart/>", 2000), 1)
	g.soap(withHeader(soap11, many, getOrder("3"))).has(http.StatusInternalServerError, "larger than 64 KiB").lacks("cart")

	g.soap(withHeader(soap11, addressed("urn:place", anonymous), placeOrder)).plain().has(http.StatusOK, ">urn:orders:Orders:placeResponse<", related)
	old.got(1).has(http.StatusOK, ">http://backend.test/orders</a:To>", ">urn:m<")
	old.answers(answersXML(withHeader(soap11, `<a:Action `+wsa+`>urn:own</a:Action>`, orderSeven)))
	g.soap(withHeader(soap11, addressed("urn:place", anonymous), placeOrder)).has(http.StatusOK, "urn:own").lacks("placeResponse")
	g.soap(envelope(soap11, placeOrder)).has(http.StatusOK).lacks("urn:own")
	g.soap(withHeader(soap11, header, placeOrder)).has(http.StatusInternalServerError, "ActionMismatch")
	old.got(2)
}

func TestAnOperationMovesWithItsFile(t *testing.T) {
	g, _ := takeover{}.start(t)
	answersWith := func(text string) func() bool {
		return func() bool { return strings.Contains(g.soap(envelope(soap11, getOrder("3"))).body, text) }
	}
	eventually(t, "the old service answers", answersWith(">7<"))
	g.write("order.wsipl", getOrderScript)
	eventually(t, "the script answers", answersWith(">B2<"))
	g.write("orders.wsdl", strings.ReplaceAll(read(t, "testdata/orders.wsdl"), `"id"`, `"number"`))
	eventually(t, "the edit is refused", func() bool { return strings.Contains(g.log(), "unknown variable $id") })
	g.write("order.wsipl", oneTask("<w:compose/>"))
	eventually(t, "the old service answers again", answersWith(">7<"))
	g.get("/orders?WSDL").has(http.StatusOK, `"number"`, `<soap12:address location="`+g.url+`/orders"/>`).lacks("backend.test")
	g.write("orders.wsdl", `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/"/>`)
	eventually(t, "the contract is missed", func() bool { return strings.Contains(g.log(), "the config names the contract orders") })
}

func TestMistakesInAContractAreLoadErrors(t *testing.T) {
	withSource := func(input string) string {
		return implementing("orders.getOrder", `<w:source name="In">`+input+`</w:source><w:task name="T"/><w:response name="T"/>`)
	}
	for _, c := range []struct{ script, route, other, want string }{
		{script: answering("orders.getOrdr", ""), want: "unknown service orders.getOrdr; did you mean orders.getOrder?"},
		{script: answering("order", ""), want: "can implement only an operation of a WSDL"},
		{script: answering("", ""), want: "implements must name an operation"},
		{script: answering("orders.place", ""), want: "orders.place is also implemented by"},
		{script: answering("orders.getOrder", "\n"+`<w:if test="$idd"/>`), want: "s.wsipl:2:13: unknown variable $idd; did you mean id?"},
		{script: answering("orders.getOrder", `<w:throw-exception fault="Gone"/>`), want: "declares no fault Gone; it has NoSuchOrder"},
		{script: answering("orders.cancel", `<w:throw-exception fault="NoSuchOrder"/>`), want: "orders.cancel declares no faults"},
		{script: oneTask(`<w:throw-exception fault="NoSuchOrder"/>`), want: "fault is for a script that implements an operation"},
		{script: oneTask(`<w:throw-exception code="500" soap11-code="GONE"/>`), want: "are for a script that implements an operation"},
		{script: answering("orders.getOrder", `<w:throw-exception code="S:Client"/>`), want: "the prefix S of the fault's code is not declared"},
		{script: answering("orders.getOrder", `<w:throw-exception code="500" soap12-code="Sender S:Gone"/>`), want: "the prefix S of"},
		{script: withSource(`<w:input name="id"/>`), want: "has the input id already"},
		{script: implementing("orders.getOrder", `<w:task name="T"/><w:response name="T" like="order"/>`), want: "needs neither output nor like"},
		{script: oneTask(`<w:call service="order"/>`), want: "order needs the param order"},
		{route: "contract order", want: "unknown contract order; did you mean orders?"},
		{route: "unwrap", want: "takes only validate, understand, wss and param"},
		{route: "understand tenant", want: "understand takes {NAMESPACE}NAME"},
		{route: "validate requests", want: "validate takes request, reply or both"},
		{other: "weft /x order {\nvalidate request\n}", want: "are for a route with a contract"},
	} {
		definitions := files{"order.wsipl": answering("orders.place", ""), "s.wsipl": cmp.Or(c.script, oneTask(""))}
		s, _ := takeover{files: definitions, route: c.route, otherRoutes: c.other}.setup(t)
		_, caddyfile := s.prepare(t)
		if got := errorText(load(t, caddyfile)); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheToolsKnowAContract(t *testing.T) {
	t.Parallel()
	s, old := takeover{files: files{"order.wsipl": getOrderScript, "place.xml": placeOrder}}.setup(t)
	g := s.folder(t)
	g.command("list").has(0, "implements orders.getOrder", "implemented by order", "passes through")
	g.command("list", "--json").has(0, `"implements":"orders.getOrder"`, `"implementedBy":"order"`, `"passesThrough":true`)
	g.command("lint").has(0, "1 of 3 operations implemented", "getOrder (by order)", "passed through: cancel, place")
	g.command("run", "orders", "--body", "services/place.xml").has(0, orderSeven)
	g.command("run", "orders", "id=1").has(1, "a contract is called with a body")
	g.command("test", "--record", "orders", "--body", "services/place.xml").has(0, "orders.test.yaml")
	old.got(2)
	g.command("test").has(0, "ok ")

	g.write("orders.test.yaml", "cases:\n- {name: declared, body: '"+getOrder("9")+"', status: 500, expect: ['//*:missing = 9']}\n"+
		"- {name: wrong, body: '"+getOrder("3")+"', expect: ['//*:id = 4']}")
	g.command("test").has(1, "ok    ", "declared", "1 of 2 cases failed")
	g.write("orders.test.yaml", "cases:\n- {name: a, contract: order, body: x, status: 500}\n- {name: b, status: 500}")
	g.command("lint").has(1, "unknown contract order", "a case of a contract needs a body")
	old.got(0)
}

func TestEncodedRepliesFollowTheirVersion(t *testing.T) {
	script := answering("tally.double", `<w:compose><doubled><w:copy-of select="$lines/*"/></doubled></w:compose>`)
	description := read(t, "testdata/takeover/tally.wsdl")
	const call = `<double xmlns="urn:tally"><lines xmlns=""><item href="#a"/></lines></double><multiRef id="a"><sku>x</sku><count>1</count></multiRef>`
	for _, c := range []struct{ version, binding, want string }{
		{soap11, "wsdl/soap/", `<doubled xsi:type="Lines" enc:arrayType="Line[1]"><item xsi:type="Line"><sku xsi:type="xsd:string">x<`},
		{soap12, "wsdl/soap12/", `<rpc:result>doubled</rpc:result><doubled xsi:type="Lines" enc12:itemType="Line" enc12:arraySize="1"><item`},
	} {
		definitions := files{"tally.wsdl": strings.Replace(description, "wsdl/soap/", c.binding, 1), "s.wsipl": script}
		g := setup{files: definitions, routes: "weft {\ncontract tally\n}"}.start(t)
		g.soap(envelope(c.version, call)).plain().has(http.StatusOK, c.want)
	}
}
