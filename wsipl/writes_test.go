package wsipl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

// shop is a backend in memory, with scripts that may call each other. It notes each request.
type shop struct {
	t       *testing.T
	scripts map[string]string

	mu       sync.Mutex
	requests []string
}

func (s *shop) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.requests = append(s.requests, strings.TrimSpace(r.URL.Path[1:]+" "+r.Header.Get("Cookie")+string(body)))
	s.mu.Unlock()
	w := httptest.NewRecorder()
	answer := func(status int, contentType, body string) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Why", r.URL.Path)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
	switch r.URL.Path {
	case "/hang":
		<-r.Context().Done()
		return nil, r.Context().Err()
	case "/gone":
		return nil, errors.New("no route")
	case "/declined":
		answer(http.StatusPaymentRequired, "application/json", `{"code": "FUNDS", "card": "`+r.URL.RawQuery+`"}`)
	case "/broken":
		answer(http.StatusBadRequest, "application/json", `{`)
	case "/fault":
		answer(http.StatusInternalServerError, "text/xml", envelope(soap11, `<s:Fault><faultcode>s:Client</faultcode><detail><code>LOCKED</code></detail></s:Fault>`))
	case "/moved":
		w.Header().Set("Location", "/ok")
		answer(http.StatusFound, "", "")
	case "/cookie":
		w.Header().Set("Set-Cookie", "sid=1")
		answer(http.StatusOK, "text/xml", "<ok/>")
	case "/file":
		w.Header().Set("Content-Disposition", `attachment; filename="../a.pdf"`)
		answer(http.StatusOK, "application/pdf", "\x00\xff")
	default:
		answer(http.StatusOK, "application/json", `{"id": 8, "tags": ["a"], "none": []}`)
	}
	return w.Result(), nil
}

func (s *shop) lookup(name string) service.Service {
	parsed, err := wsipl.Parse(name+".wsipl", []byte(s.scripts[name]))
	if err != nil {
		s.t.Fatal(err)
	}
	bound, err := parsed.Bind(service.Environment{Transport: s, Lookup: s.lookup})
	if err != nil {
		s.t.Fatal(err)
	}
	return bound
}

// call runs the script "main", and describes all of its reply or fault.
func (s *shop) call(ctx context.Context, given service.Message) string {
	reply, err := s.lookup("main").Call(ctx, given)
	if f, isFault := errors.AsType[*service.Fault](err); isFault {
		reply = service.Message{Status: f.Status, Header: service.Text(f.Message), Contents: f.Detail}
		if f.HTTPHeader != nil {
			reply.HTTPHeader = *f.HTTPHeader
		}
	}
	return strings.TrimPrefix(fmt.Sprintf("%d %v %s%s", reply.Status, reply.HTTPHeader, reply.Header, reply.Contents), "0 map[] ")
}

func (s *shop) sent() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.requests, ", ")
}

func post(path string, more ...string) string {
	more = append(more, "", "")
	return `<w:call style="HTTP" method="POST" url="http://a.test/` + path + `" ` + more[0] + `>` + more[1] + `</w:call>`
}

func shows(expression string) string {
	return `<w:compose><w:value-of select="` + expression + `"/></w:compose>`
}

func withInputs(inputs, instructions string) string {
	return strings.Replace(oneTask(instructions), `<w:source name="In"/>`, `<w:source name="In">`+inputs+`</w:source>`, 1)
}

func caught(instructions, handler string) string {
	return script(task("T", instructions) + `<w:exception-handler name="T">` + handler + `</w:exception-handler><w:response name="T"/>`)
}

var created = script(task("T", post("ok")) + `<w:response name="T" status="201"><w:header name="Location" value="/n/{/id}"/><w:output name="id"/></w:response>`)

func TestTheRepliesStatusAndHeaders(t *testing.T) {
	const head = `<w:response name="T" status="{w:if(/id, 201, 202)}"><w:header name="A" value="{$set}"/><w:header name="B" value="{$exception-code}"/>
		<w:header name="C" select="w:reply-header('X-Why')"/><w:header name="D" select="/none"/></w:response>`
	const handler = `<w:exception-handler name="T"><w:compose/></w:exception-handler>`
	const set = `<w:variable name="set" select="'x&#13;&#10;Set-Cookie: y'"/>`
	for source, want := range map[string]string{
		created: `201 map[Location:[/n/8]] <id>8</id><tags>a</tags>`,
		script(task("T", set+post("ok")+`<w:compose><id/></w:compose>`) + handler + head): `201 map[A:[x Set-Cookie: y] C:[/ok]] <id/>`,
		script(task("T", set+post("declined")) + handler + head):                          `202 map[B:[402] C:[/declined]] `,
		script(task("T", `<w:variable name="v" select="1"/>`+post("declined")) + `<w:exception-handler name="T"><w:variable name="v" select="2"/><w:compose/></w:exception-handler>
			<w:response name="T"><w:soap-header><h><w:value-of select="$v"/></h></w:soap-header></w:response>`): `<h>2</h>`,
		script(task("T", "") + `<w:response name="T" status="{400 + 4}"/>`):                                    `500 map[] a reply's status must be from 200 to 399, not "404"; throw-exception gives the others`,
		oneTask(`<w:call service="created"/>` + shows("concat(w:reply-status(), w:reply-header('location'))")): `201/n/8`,
	} {
		s := &shop{t: t, scripts: map[string]string{"main": source, "created": created}}
		if got := s.call(t.Context(), service.Message{}); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestLikeTakesOutputs(t *testing.T) {
	s := &shop{t: t, scripts: map[string]string{"created": created, "main": script(task("T", "") + `<w:response name="T" like="created"><w:output name="own"/></w:response>`)}}
	signature := s.lookup("main").Signature()
	if len(signature.Outputs) != 2 || signature.Outputs[0].Name != "id" || !signature.Safe {
		t.Errorf("got %+v", signature)
	}
}

func TestErrorsAsData(t *testing.T) {
	all := shows("concat(w:reply-status(), ' ', w:reply-header('X-Why'), ' ', $exception-detail/code)")
	const rethrow = `<w:throw-exception code="409" message="no "><w:header name="X-Why" value="own"/><code>MINE</code></w:throw-exception>`
	secret := strings.Replace(caught(post("declined?{$card}"), `<w:compose><w:copy-of select="$exception-detail/card"/></w:compose>`),
		"<w:task", `<w:source name="In"><w:input name="card" secret="true" default="4111111111"/></w:source><w:task`, 1)
	for source, want := range map[string]string{
		strings.Replace(caught(post("declined"), shows("$exception-detail")), "<w:task", `<w:variable name="exception-detail" select="'own'"/><w:task`, 1): "own",
		caught(post("declined"), all):                                      "402 /declined FUNDS",
		caught(post("broken"), all):                                        "400 /broken ",
		caught(post("ok")+post("gone"), all):                               "0  ",
		caught(`<w:call url="http://a.test/fault" operation="op"/>`, all):  "500 /fault LOCKED",
		caught(`<w:call service="pays"/>`, all):                            "402 /declined FUNDS",
		caught(`<w:call service="throws"/>`, all):                          "409 own MINE",
		caught(post("ok")+rethrow, all):                                    "200 /ok MINE",
		secret:                                                             "<card>[redacted]</card>",
		oneTask(`<w:call service="pays"/>`):                                "502 map[] the backend answered 402 Payment Required",
		oneTask(`<w:call service="throws"/>`):                              "409 map[X-Why:[own]] no <code>MINE</code>",
		oneTask(post("declined", `accept="404, 402"`) + shows("/code")):    "FUNDS",
		oneTask(post("moved", `accept="302"`) + shows("w:reply-status()")): "302",
		oneTask(post("declined", `accept="404"`)):                          "502 map[] the backend answered 402 Payment Required",
	} {
		s := &shop{t: t, scripts: map[string]string{"main": source, "pays": oneTask(post("declined")), "throws": oneTask(rethrow)}}
		if got := s.call(t.Context(), service.Message{}); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestCompensation(t *testing.T) {
	undo := func(path string) string { return `<w:compensate>` + post(path) + `</w:compensate>` }
	const fail = `<w:throw-exception code="409"/>`
	for source, want := range map[string]string{
		oneTask(undo("1") + undo("2")):                                                     "",
		oneTask(undo("1") + undo("2") + fail + undo("3")):                                  "2, 1",
		oneTask(undo("1") + undo("gone") + undo("hang") + fail):                            "hang, gone, 1",
		oneTask(undo("1") + post("hang")):                                                  "hang, 1",
		oneTask(undo("1") + `<w:while test="true()" max="9">` + post("ok") + `</w:while>`): "ok, ok, ok, 1",
		caught(undo("1")+fail, ""):                                                         "",
		caught(undo("1")+fail, undo("2")+fail):                                             "2, 1",
		oneTask(undo("1") + `<w:call service="holds"/>` + undo("3") + fail):                "3, 2, 1",
		caught(undo("1")+`<w:call service="fails"/>`, post("next")):                        "2, next",
		oneTask(undo("1") + `<w:call service="hangs"/>`):                                   "hang, 2, 1",
		oneTask(post("ok") + `<w:variable name="v" select="1"/>` + undo("{/id}-{$v}") + `<w:variable name="v" select="2"/><w:compose/>` + fail):                                  "ok, 8-1",
		oneTask(`<w:compose><w:for-each select="tokenize('a b')" parallel="1"><w:compensate>` + post("{.}") + post("{/id}") + `</w:compensate></w:for-each></w:compose>` + fail): "b, 8, a, 8",
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &shop{t: t, scripts: map[string]string{
				"main": source, "holds": oneTask(undo("2")), "fails": oneTask(undo("2") + fail), "hangs": oneTask(undo("2") + post("hang")),
			}}
			ctx, end := request.State{}.Begin(t.Context(), limits.Limits{Timeout: time.Second, Calls: 3})
			release := request.From(ctx).Budget.Lend()
			s.call(ctx, service.Message{})
			release()
			end()
			time.Sleep(time.Minute) // of the bubble's clock
			if got := s.sent(); got != want {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
		})
	}
}

func TestInputsAsVariables(t *testing.T) {
	const inputs = `<w:input name="n" type="int"/><w:input name="tag" repeated="true"/><w:input name="urgent" type="boolean"/>
		<w:input name="note" default=""/><w:input name="age" type="int" nillable="true"/><w:input name="order" type="document"/>`
	given, _ := service.ParseXML([]byte(`<data ` + xsi + `><namevaluepair name="n">02</namevaluepair><namevaluepair name="tag">a</namevaluepair>
		<namevaluepair name="urgent">0</namevaluepair><namevaluepair name="age" xsi:nil="true"/><document name="order"><item>x</item></document></data>`))
	for source, want := range map[string]string{
		withInputs(inputs, shows("concat($n * 2, count($tag), count($note), $order/item, $age/@*:nil)")):                                                         "410xtrue",
		withInputs(inputs, shows("concat(w:if($urgent, 'y', 'n'), $urgent = 'false', $urgent = false(), $urgent)")):                                              "ntruetruefalse",
		withInputs(inputs, `<w:compose><w:copy-of select="$n | $tag | $note | $age"/></w:compose>`+shows("w:to-json(/)")):                                        `{"n":2,"tag":["a"],"age":null}`,
		withInputs(inputs, `<w:compose><w:copy-of select="$urgent"/></w:compose>`+shows("concat(w:to-json(/), count($urgent), boolean(/urgent), not($urgent))")): `{"urgent":false}1truetrue`,
		withInputs(inputs, `<w:while test="$n > 0" max="5"><w:variable name="n" select="$n - 1"/></w:while>`+shows("$n")):                                        "0",
		withInputs(inputs, `<w:for-each select="$tag" parallel="true"><w:variable name="n" select="9"/></w:for-each>`+shows("$n")):                               "2",
		strings.Replace(withInputs(inputs, shows("$n")), "<w:task", `<w:variable name="n" select="$tag"/><w:task`, 1):                                            "a",
		withInputs(inputs, `<w:call service="patch"><w:param name="age" select="$age"/><w:param name="other" select="$age"/></w:call>`):                          "true 0",
	} {
		patch := withInputs(`<w:input name="age" nillable="true"/><w:input name="other" default=""/>`, shows("concat($age/@*:nil, ' ', count($other))"))
		s := &shop{t: t, scripts: map[string]string{"main": source, "patch": patch}}
		if got := s.call(t.Context(), service.Message{Contents: given}); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestFunctionsForWrites(t *testing.T) {
	for expression, want := range map[string]string{
		"current-dateTime()": "2026-01-31T08:30:00Z",
		"format-dateTime(w:add-duration(current-dateTime(), 'P1M'), '[D] [MNn] [H]', 'Asia/Tokyo')":     "28 February 17",
		"w:seconds-between(w:parse-dateTime('31.1.26', '[D].[M].[Y01]', '+01:00'), current-dateTime())": "34200",
		"count(format-dateTime(/none, '[Y]') | w:add-duration(/none, 'P1D'))":                           "0",
		"w:parse-dateTime($day, '[D].[M].[Y]')":                                                         `400 map[] parse-dateTime() cannot take "31.2.2026": there is no such date or time`,
		"w:parse-dateTime('30.2.2026', '[D].[M].[Y]')":                                                  `502 map[] parse-dateTime() cannot take "30.2.2026": there is no such date or time`,
		"w:uuid() = w:uuid()":                                      "false",
		"w:base64-decode(w:base64-encode('é&lt;'))":                "é&lt;",
		"w:base64-decode('AP8=')":                                  `502 map[] base64-decode() cannot take "AP8=": it holds bytes that are not text in UTF-8`,
		"w:hash('SHA-1', 'abc')":                                   "a9993e364706816aba3e25717850c26c9cd0d89d",
		"w:hash('md5', '', 'base64')":                              "1B2M2Y8AsgTpgAmY7PhCfg==",
		"w:hmac('sha256', 'Jefe', 'what do ya want for nothing?')": "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
		"encode-for-uri('a b/é+~*')":                               "a%20b%2F%C3%A9%2B~%2A",
		"concat(abs(-2), round(1.25, 1), 1 div 0)":                 "21.3Infinity",
		"serialize($day)":                                          "&lt;day&gt;31.2.2026&lt;/day&gt;",
		"w:if($day, 'a', parse-xml('no'))":                         "a",
		"w:to-json(parse-json('[1, true, {}, []]'))":               "[1,true,{},[]]",
	} {
		s := &shop{t: t, scripts: map[string]string{"main": withInputs(`<w:input name="day"/>`, shows(expression))}}
		ctx, end := request.State{Now: time.Date(2026, 1, 31, 9, 30, 0, 0, time.FixedZone("", 3600))}.Begin(t.Context(), limits.Limits{})
		if got := s.call(ctx, service.Request(url.Values{"day": {"31.2.2026"}})); got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
		end()
	}
}

func TestCookiesFilesAndKeptBodies(t *testing.T) {
	visits := oneTask(post("cookie") + post("a") + `<w:call service="other"/>`)
	part := func(name, filename, contentType, content string) string {
		return "--\r\nContent-Disposition: form-data; name=\"" + name + "\"; filename=\"" + filename + "\"\r\nContent-Type: " + contentType + "\r\n\r\n" + content + "\r\n"
	}
	boundary := regexp.MustCompile(`[0-9a-f]{60}`)
	for source, want := range map[string]string{
		visits: "cookie, a, b",
		strings.Replace(visits, "<w:script", `<w:script cookies="true"`, 1): "cookie, a sid=1, b sid=1",
		oneTask(post("ok") + post("a", `body="json" json="keep"`)):          `ok, a {"id":8,"tags":["a"],"none":[]}`,
		oneTask(post("ok") + `<w:compose><a><w:copy-of select=" /* "/></a></w:compose>` + post("a", `body="json" json="keep"`, `<w:body><w:copy-of select="/a/node()"/></w:body>`)): `ok, a {"id":8,"tags":["a"],"none":[]}`,
		oneTask(post("cookie", `reply="binary"`) + post("a", `body="json"`)): `cookie, a {"binary":{"@content-type":"text/xml","#text":"PG9rLz4="}}`,
		oneTask(post("file") + post("a", `body="multipart"`, `<w:param name="f" select="/binary"/><w:param name="g" type="binary" value="aGk="/>
			<w:param name="h" filename="a&quot;&#10;.csv" content-type="text/csv" value="1,2"/><w:param name="i" value="aGk="/>`)): "file, a " +
			part("f", "a.pdf", "application/pdf", "\x00\xff") + part("g", "g", "application/octet-stream", "hi") + part("h", `a\"_.csv`, "text/csv", "1,2") +
			"--\r\nContent-Disposition: form-data; name=\"i\"\r\n\r\naGk=\r\n----",
	} {
		s := &shop{t: t, scripts: map[string]string{"main": source, "other": oneTask(post("b"))}}
		s.call(t.Context(), service.Message{})
		if got := boundary.ReplaceAllString(s.sent(), ""); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestMistakesInScriptsThatWrite(t *testing.T) {
	responding := func(attributes, children string) string {
		return script(task("T", "") + `<w:response name="T" ` + attributes + `>` + children + `</w:response>`)
	}
	for source, want := range map[string]string{
		responding(`status="404"`, ""):                                                          "from 200 to 399",
		responding(`json="yes"`, ""):                                                            "keep",
		responding("", `<w:header name="content-length" value="1"/>`):                           "not a header that a reply can set",
		responding("", `<w:header name="Keep-Alive" value="1"/>`):                               "not a header that a reply can set",
		responding("", `<w:header name="A" value="{$v}"/>`):                                     "unknown variable $v",
		responding("", `<w:soap-header>`+post("a")+`</w:soap-header>`):                          "a response cannot include or call",
		oneTask(`<w:compensate><w:compensate/></w:compensate>`):                                 "cannot stand inside another",
		oneTask(`<w:compensate><w:variable name="v" select="1"/></w:compensate>` + shows("$v")): "unknown variable $v",
		oneTask(post("a", `accept="4xx"`)):                                                      "accept takes statuses",
		oneTask(post("a", "", `<w:param name="f" filename="a"/>`)):                              `need body="multipart"`,
		oneTask(shows("format-dateTime(/t, 'yyyy')")):                                           "has no component",
		oneTask(shows("format-dateTime(/t, '[Y]', 'Berlin')")):                                  "is not a time zone",
		oneTask(shows("w:parse-dateTime(/t, '[H]')")):                                           "needs a year",
		oneTask(shows("w:add-duration(/t, '1M')")):                                              "is not a duration",
		oneTask(shows("w:hash('sha3', /t)")):                                                    "the algorithm must be",
		oneTask(shows("w:hmac('sha1', /k, /t, 'b64')")):                                         "hex or base64",
	} {
		if _, err := wsipl.Parse("s.wsipl", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestDecimalsAreSuggested(t *testing.T) {
	const inputs = `<w:input name="price" type="decimal"/><w:input name="n" type="int"/>`
	for source, want := range map[string]int{
		withInputs(inputs, shows("$price * 2")+shows("sum($price)")):                                               1,
		withInputs(inputs, `<w:variable name="p" select="/data/*[@name='price']"/>`+shows("$p + 1")):               1,
		withInputs(inputs, shows("$n * 2")+shows("$price")):                                                        0,
		strings.Replace(withInputs(inputs, shows("$price * 2")), "<w:script", `<w:script arithmetic="decimal"`, 1): 0,
	} {
		parsed, err := wsipl.Parse("s.wsipl", []byte(source))
		if err != nil || len(parsed.Warnings()) != want {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
