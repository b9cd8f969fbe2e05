package wsipl_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weft/weft/service"
)

const (
	soap11 = `xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"`
	soap12 = `xmlns:s="http://www.w3.org/2003/05/soap-envelope"`
	xsi    = `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`
)

func envelope(version, body string) string {
	return `<s:Envelope ` + version + `><s:Body>` + body + `</s:Body></s:Envelope>`
}

// exchange runs instructions, in which URL is a backend's, and returns the
// outcome and what the backend received.
func exchange(t *testing.T, instructions string, status int, contentType, body string) (got, sent string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received, _ := io.ReadAll(r.Body)
		sent = fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header["Content-Type"], r.Header["Soapaction"], " ", string(received))
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Next", "2")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	got = outcome(t, oneTask(strings.ReplaceAll(instructions, "URL", server.URL)), service.Environment{}, service.Message{})
	server.Close()
	return got, sent
}

func TestWhatCallsSend(t *testing.T) {
	const contents = `<w:compose><o><id>007</id><n>1</n></o></w:compose>`
	for call, wants := range map[string][]string{
		`<w:call url="URL" urn="urn:x" operation="op" action="do"><w:param name="a" type="int" value="1"/><w:param name="b" select="/o/*"/>
			<w:param name="c" select="/none"/><w:param name="d" select="/o"/><w:soap-header><p:h/></w:soap-header></w:call>`: {
			`POST / [text/xml; charset=utf-8] ["do"]`, `<soap:Header><p:h xmlns:p="urn:p"/></soap:Header>`, `<m:op xmlns:m="urn:x"><a `,
			`xmlns:xsd="http://www.w3.org/2001/XMLSchema"`, `xsi:type="xsd:int">1</a><b>007</b><b>1</b><c/><d><id>007</id><n>1</n></d></m:op>`,
		},
		`<w:compose><price cur="EUR">5</price></w:compose><w:call url="URL" operation="op"><w:param name="p" select="/price"/></w:call>`: {`<p cur="EUR">5</p>`},
		`<w:call url="URL" style="DOC" soap="1.2" action="do"/>`: {
			`[application/soap+xml; charset=utf-8; action="do"] []`, `2003/05/soap-envelope"><soap:Body><o><id>007</id>`,
		},
		`<w:call url="URL/{'a/b c'}?x=1" style="HTTP"><w:param name="v" select="/o/*"/><w:param name="no" select="/none"/></w:call>`: {`GET /a%2Fb%20c?x=1&v=007&v=1 [] []`},
		`<w:call url="URL" style="http" method="post"><w:param name="v" value="a&amp;b"/></w:call>`:                                  {`POST / [application/x-www-form-urlencoded] [] v=a%26b`},
		`<w:call url="URL" style="HTTP" method="PUT" body="xml"/>`:                                                                   {`PUT / [application/xml; charset=utf-8]`, `<o><id>007</id><n>1</n></o>`},
		`<w:call url="URL" style="HTTP" method="POST" body="json"><w:body><w:copy-of select="/o/*"/></w:body>
			<w:field name="n" type="int" repeated="true"/></w:call>`: {`[application/json] [] {"n":[1],"id":"007"}`},
	} {
		_, sent := exchange(t, contents+call, http.StatusAccepted, "", "")
		for _, want := range wants {
			if !strings.Contains(sent, want) {
				t.Errorf("%s\nsent %s\nwant %s", call, sent, want)
			}
		}
	}
}

func TestWhatCallsRead(t *testing.T) {
	const (
		rpc  = `<w:call url="URL" operation="op"/>`
		doc  = `<w:call url="URL" style="DOC"/>`
		get  = `<w:call url="URL" style="HTTP"/>`
		mtom = `multipart/related; boundary=B; start="<root>"`
	)
	parts := func(href string) string {
		return "--B\r\nContent-ID: <a@b>\r\n\r\n\x00\xff\r\n--B\r\nContent-ID: <root>\r\n\r\n" +
			envelope(soap12, `<f> <x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="`+href+`"/> </f>`) + "\r\n--B--"
	}
	for _, c := range []struct {
		call                    string
		status                  int
		contentType, body, want string
	}{
		{rpc, 200, "text/xml", envelope(soap11+` xmlns:a="urn:a" xmlns:t="urn:t"`, `<r><a:z k="t:x"/>mixed <b/><a:y/></r>`),
			`<a:z xmlns:a="urn:a" xmlns:t="urn:t" k="t:x"/>mixed <b/><a:y xmlns:a="urn:a"/>`},
		{rpc, 200, "text/xml; charset=ISO-8859-1", envelope(soap11, "<r>Zo\xeb</r>"), "Zoë"},
		{rpc, 200, "text/xml", envelope(soap11, "<r>Zo\xeb</r>"), "502 s: task T: the backend's reply is not SOAP"},
		{rpc, 200, "text/xml", envelope(soap11, `<r><a href="#1"/><b href="#1"/></r><m id="2">x</m><m id="1" k="v"><c href="#2"/></m>`), `<a k="v"><c>x</c></a><b k="v"><c>x</c></b>`},
		{rpc, 200, "text/xml", envelope(soap11, `<r><a href="#1"/></r><m id="1"><c href="#1"/></m>`), "502 s: task T: the backend's reply is not SOAP: its reference #1 leads back"},
		{rpc, 200, "text/xml", envelope(soap11, `<r s:encodingStyle="e"><a href="#9"/></r>`), "502 s: task T: the backend's reply is not SOAP: it refers to #9"},
		{doc, 200, "text/xml", envelope(soap11, `<p><h id="top">T</h><a href="#top"/><Fault/></p> <q/>`), `<p><h id="top">T</h><a href="#top"/><Fault/></p><q/>`},
		{doc, 200, mtom, parts("cid:a%40b"), `<f>AP8=</f>`},
		{doc, 200, mtom, parts("cid:lost"), "502 s: task T: the backend's reply is not SOAP: it refers to cid:lost"},
		{rpc, 200, "text/xml", envelope(soap11, `<s:Fault><faultcode>s:Server</faultcode><faultstring>closed</faultstring></s:Fault>`), "502 s: task T: closed"},
		{rpc, 400, "text/xml", envelope(soap12, `<s:Fault><s:Reason><s:Text xml:lang="de">zu</s:Text><s:Text xml:lang="en">closed</s:Text></s:Reason></s:Fault>`), "502 s: task T: closed"},
		{rpc, 500, "text/xml", envelope(soap12, `<s:Fault><faultstring>mixed</faultstring></s:Fault>`), "502 s: task T: mixed"},
		{rpc, 500, "text/xml", envelope(soap11, `<r/>`), "502 s: task T: the backend answered 500"},
		{rpc, 200, "text/html", `<html/>`, "502 s: task T: the backend's reply is not SOAP: its root is html"},
		{rpc, 200, "application/soap+xml; action=urn:op; charset=latin1", envelope(soap12, "<r>Zo\xeb</r>"), "Zoë"},
		{rpc, 200, "text/xml", envelope(soap11, ``), "502 s: task T: the backend's reply has an empty Body"},
		{get, 200, "application/json", `[1.5e3, -1e-07]`, `<item>1500</item><item>-0.0000001</item>`},
		{rpc, 200, "text/xml", ``, "502 s: task T: the backend's reply is not SOAP"},
		{get, 200, "application/json", `[{"a b": 9007199254740993, "l": [[1], true], "n": null}]`,
			`<item><a_x0020_b>9007199254740993</a_x0020_b><l><item>1</item></l><l>true</l><n ` + xsi + ` xsi:nil="true"/></item>`},
		{get, 200, "text/html", "<p class=x>caf\xe9<br>", `<html><head/><body><p class="x">café<br/></p></body></html>`},
		{get, 200, "text/csv", "a<b", "a&lt;b"},
		{get + `<w:compose>(<w:copy-of select="/"/>)<w:value-of select="w:reply-header('x-next')"/></w:compose>`, 204, "", "", "()2"},
	} {
		got, _ := exchange(t, c.call, c.status, c.contentType, c.body)
		if got != c.want && (!strings.HasPrefix(c.want, "502") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%q\n got %s\nwant %s", c.body, got, c.want)
		}
	}
}

func TestRedirectsKeepTheMethodAsBrowsersDo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
			return
		}
		fmt.Fprint(w, r.Method)
	}))
	defer server.Close()
	for method, want := range map[string]string{"POST": "GET", "DELETE": "DELETE"} {
		call := `<w:call style="HTTP" method="` + method + `" url="` + server.URL + `/old"/>`
		if got := outcome(t, oneTask(call), service.Environment{}, service.Message{}); got != want {
			t.Errorf("%s arrived as %s", method, got)
		}
	}
}

func TestSecretInputsAreMaskedInEverySpelling(t *testing.T) {
	const long = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	source := script(`<w:source name="In"><w:input name="pin" type="int" secret="true"/><w:input name="card" type="document" secret="true"/></w:source>` +
		task("T", `<w:throw-exception code="400" message="pin {//*[@name='pin']} of 420, {//pan} at {//@bank}"/>`) + `<w:response name="T"/>`)
	data, _ := service.ParseXML([]byte(`<data><namevaluepair name="pin">042</namevaluepair><document name="card"><pan bank="Second">` + long + `</pan></document></data>`))
	if got := outcome(t, source, service.Environment{}, service.Message{Contents: data}); got != "400 s: task T: pin [redacted] of 420, [redacted] at [redacted]" {
		t.Error(got)
	}
}

// readsTwice is a user's transport, which need not check for a request without a body.
type readsTwice struct{}

func (readsTwice) RoundTrip(r *http.Request) (*http.Response, error) {
	again, err := r.GetBody()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain"}}, ContentLength: -1,
		Body: io.NopCloser(io.MultiReader(strings.NewReader("sent:"), r.Body, again))}, err
}

func TestATransportCanAlwaysReadTheBody(t *testing.T) {
	for method, want := range map[string]string{"GET": "sent:", "POST": "sent:a=1a=1"} {
		call := `<w:call style="HTTP" method="` + method + `" url="http://backend.test/"><w:param name="a" value="1"/></w:call>`
		if got := outcome(t, oneTask(call), service.Environment{Transport: readsTwice{}}, service.Message{}); got != want {
			t.Errorf("%s: got %s, want %s", method, got, want)
		}
	}
}
