package chain

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xslt"
	"github.com/weft/weft/service"
)

func handlerOf(name string, more ...string) string {
	return "<handler><name>" + name + "</name><address>http://h.test/" + name + "</address>" + strings.Join(more, "") + "</handler>"
}

func timeOf(name string, value int) string {
	return fmt.Sprintf("<time><definition>%s</definition><timeElement>%d</timeElement></time>", name, value)
}

const (
	optional = "<mustPerform>false</mustPerform>"
	oneway   = "<oneway>true</oneway>"
)

func in(kind string, members ...string) string {
	return "<" + kind + ">" + strings.Join(members, "") + "</" + kind + ">"
}

func at(position int, construct string) string {
	return fmt.Sprintf(`<executionConstruct position="%d">%s</executionConstruct>`, position, construct)
}

func only(construct string) string { return in("orchestration", at(1, construct)) }

func envelope(header, body string) string {
	return `<s:Envelope xmlns:s="` + string(soap.V11) + `"><s:Header>` + header + `</s:Header><s:Body>` + body + `</s:Body></s:Envelope>`
}

// world is handlers by name. One that is not there adds a block of its name.
type world map[string]func(ctx context.Context, message string) (status int, reply string)

func (w world) RoundTrip(r *http.Request) (*http.Response, error) {
	message, _ := io.ReadAll(r.Body)
	name := r.URL.Path[1:]
	status, reply := http.StatusOK, regexp.MustCompile(`<s:Header/>|</s:Header>`).ReplaceAllStringFunc(string(message), func(end string) string {
		return map[bool]string{true: "<s:Header>"}[end == "<s:Header/>"] + "<" + name + "/></s:Header>"
	})
	if w[name] != nil {
		status, reply = w[name](r.Context(), string(message))
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Location": {"/a"}}, Body: io.NopCloser(strings.NewReader(reply)), ContentLength: -1}, r.Context().Err()
}

func says(status int, reply string) func(context.Context, string) (int, string) {
	return func(context.Context, string) (int, string) { return status, reply }
}

func takes(d time.Duration) func(context.Context, string) (int, string) {
	return func(ctx context.Context, _ string) (int, string) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		return http.StatusNoContent, ""
	}
}

// send returns "HEADER | BODY | DEGRADED", or the fault.
func (w world) send(ctx context.Context, t *testing.T, detached *Detached, source, message string) string {
	t.Helper()
	parsed, err := Parse("c.chain", []byte(source), schemaFiles)
	if err != nil {
		t.Fatal(err)
	}
	host := Host{Detached: detached, Observe: func(string, string, time.Duration, error) {}, Log: slog.New(slog.DiscardHandler)}
	chain, err := parsed.Bind(service.Environment{Transport: w}, host)
	document, parseErr := xmltree.ParseString(message, xmltree.Limits{})
	if err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	m, _ := soap.Whole(document.Root)
	reply, err := m.Through(ctx, guard.Standalone(chain))
	if err != nil {
		return fmt.Sprint(fault.From(err).Status, " ", fault.From(err).Message)
	}
	return fmt.Sprint(reply.Header, " | ", reply.Contents, " | ", reply.Degraded)
}

func TestConstructs(t *testing.T) {
	a, b, c := handlerOf("a"), handlerOf("b"), handlerOf("c")
	w := world{
		"down": says(500, ""), "same": says(204, ""), "html": says(200, "<html/>"), "empty": says(200, ""), "moved": says(302, ""),
		"fault": says(200, envelope("", "<s:Fault><faultcode>s:Client</faultcode><faultstring>no</faultstring></s:Fault>")),
		"sly":   says(202, envelope("", "<s:Fault><faultcode>s:Client</faultcode><faultstring>no</faultstring></s:Fault>")),
		"v12":   says(200, strings.ReplaceAll(envelope("<h/>", "<new/>"), string(soap.V11), string(soap.V12))),
	}
	for source, want := range map[string]string{
		in("orchestration", at(10, in("sequential", c)), at(-1, in("sequential", a)), at(2, in("sequential", b))):                         "<a/><b/><c/> | <n>5</n> | []",
		only(in("looping", "<numberOfLooping>2</numberOfLooping>", a, b)):                                                                 "<a/><b/><a/><b/> | <n>5</n> | []",
		only(in("looping", "<numberOfLooping>0</numberOfLooping>", a)):                                                                    " | <n>5</n> | []",
		only(in("parallel", "<numberOfHandler>3</numberOfHandler>", c, in("sequential", a, a), b)):                                        "<c/><a/><a/><b/> | <n>5</n> | []",
		only(in("sequential", at(2, in("parallel", a)), c, at(1, in("parallel", b)))):                                                     "<b/><c/><a/> | <n>5</n> | []",
		only(in("sequential", in("conditional", "<condition>//a</condition>", b), a, in("conditional", "<condition>//a</condition>", c))): "<a/><c/> | <n>5</n> | []",
		only(in("conditional", `<condition xmlns:e="`+string(soap.V11)+`">/e:Envelope/e:Body/n = 5</condition>`, a)):                      "<a/> | <n>5</n> | []",
		only(in("sequential", handlerOf("same"), handlerOf("down", optional), handlerOf("html", optional), a)):                            "<a/> | <n>5</n> | [down html]",
		only(in("sequential", handlerOf("v12"), a)):                                                                                       "<h/><a/> | <new/> | []",
		only(in("sequential", handlerOf("a", oneway), handlerOf("html", oneway))):                                                         " | <n>5</n> | []",
		only(in("sequential", handlerOf("down", oneway))):                                                                                 "502 the handler down failed: the backend answered 500 Internal Server Error",
		only(in("sequential", handlerOf("fault"), a)):                                                                                     "502 the handler fault failed: no",
		only(in("sequential", handlerOf("sly"))):                                                                                          "502 the handler sly failed: no",
		only(in("sequential", handlerOf("moved"))):                                                                                        "502 the handler moved failed: the backend answered 302 Found",
		only(in("sequential", handlerOf("empty"))):                                                                                        "502 the handler empty failed: the backend's reply is not SOAP",
		only(in("looping", "<numberOfLooping>99</numberOfLooping>", handlerOf("same", optional))):                                         "422 the handler same failed: the request passed the calls limit of 50",
	} {
		ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Calls: 50})
		if got := w.send(ctx, t, nil, source, envelope("", "<n>5</n>")); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
		cancel()
	}
}

func TestMerging(t *testing.T) {
	const (
		id, other = `<id xmlns="urn:h" a="1" b="2">7</id>`, "<x>1</x><x>2</x>"
		body      = `<o:order xmlns:o="urn:o" xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:type="o:T"><n>5</n><n> </n></o:order>`
		respelt   = "\n " + `<order xmlns="urn:o" xmlns:q="urn:o" xmlns:j="http://www.w3.org/2001/XMLSchema-instance" j:type="q:T"> <!-- c --> <n xmlns=""><![CDATA[5]]></n><n xmlns=""> </n></order>`
	)
	for _, c := range []struct{ name, p, q, want string }{
		{"only the spelling differs", envelope(`<h:id xmlns:h="urn:h" b="2" a="1">7</h:id>`+other+"<p/>", respelt), envelope(id+other, "<new/>"), id + other + "<p/> | <new/>"},
		{"the same change", envelope(id+other, "<new/>"), envelope(id+other, "\n<new></new>"), id + other + " | "},
		{"other bodies", envelope(id+other, "<new/>"), envelope(id+other, "<old/>"), "502 p and q run in parallel, and change the body differently"},
		{"space in a value", envelope(id+other, strings.Replace(body, "<n> </n>", "<n/>", 1)), envelope(id+other, "<new/>"), "502 p and q"},
		{"another namespace", envelope(id+other, strings.Replace(body, "urn:o", "urn:p", 1)), envelope(id+other, "<new/>"), "502 p and q"},
		{"other blocks", envelope("<x>1</x><x>3</x>", body), envelope(id+"<x>0</x><x>2</x><q/>", body), "<x>0</x><x>3</x><q/> | " + body},
		{"one block", envelope(id+"<x>1</x><x>3</x>", body), envelope(id+"<x>1</x><x>4</x>", body), "502 p and q run in parallel, and change the header block x differently"},
		{"removed and changed", envelope(other, body), envelope(strings.Replace(id, "7", "8", 1)+other, body), "502 p and q run in parallel, and change the header block id"},
		{"added before its like", envelope("<x>p</x>"+id+other, body), envelope(other+id+"<x>p</x>", body), id + other + "<x>p</x><x>p</x> | " + body},
	} {
		w := world{"p": says(200, c.p), "q": says(200, c.q)}
		if got := w.send(t.Context(), t, nil, only(in("parallel", handlerOf("p"), handlerOf("q"))), envelope(id+other, body)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestALongChainTakesALargeMessage(t *testing.T) {
	ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Memory: 2 << 20})
	defer cancel()
	source := only(in("looping", "<numberOfLooping>50</numberOfLooping>", handlerOf("a"), handlerOf("same"), in("parallel", handlerOf("b"), handlerOf("c"))))
	if got := (world{"same": says(204, "")}).send(ctx, t, nil, source, envelope("", strings.Repeat("<n>1</n>", 500))); strings.Count(got, "<a/><b/><c/>") != 50 {
		t.Errorf("%.200s", got)
	}
}

func TestAFaultFromAClientIsNoConsent(t *testing.T) {
	message := envelope("", "<s:Fault><faultstring>no</faultstring></s:Fault>")
	if got := (world{"a": says(200, message)}).send(t.Context(), t, nil, only(in("sequential", handlerOf("a"))), message); got != "502 the handler a failed: no" {
		t.Error(got)
	}
}

func TestTimes(t *testing.T) {
	slow := handlerOf("slow")
	for source, want := range map[string]string{
		in("parallel", slow, slow, slow, slow):                                            "1s  | <n/> | []",
		in("sequential", slow, slow):                                                      "2s  | <n/> | []",
		in("parallel", slow, handlerOf("down")):                                           "0s 502 the handler down failed",
		in("sequential", handlerOf("slow", timeOf("timeout", 100), timeOf("retries", 2))): "450ms 504 the handler slow failed: it passed its timeout of 100ms",
		in("sequential", handlerOf("slow", optional, timeOf("timeout", 100))):             "100ms  | <n/> | [slow]",
		in("sequential", handlerOf("refuses", timeOf("retries", 5))):                      "0s 502",
		in("sequential", handlerOf("endless", optional)):                                  "30s 504 the handler endless failed: the request passed its timeout",
	} {
		synctest.Test(t, func(t *testing.T) {
			began, w := time.Now(), world{"slow": takes(time.Second), "endless": takes(time.Hour), "down": says(500, ""), "refuses": says(403, "")}
			got := w.send(t.Context(), t, nil, only(source), envelope("", "<n/>"))
			if got = fmt.Sprint(time.Since(began), " ", got); !strings.HasPrefix(got, want) {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
		})
	}
}

func TestOnewayHandlersAreBoundedAndDrained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			mu       sync.Mutex
			finished int
			detached Detached
		)
		w := world{"log": func(ctx context.Context, message string) (int, string) {
			takes(time.Second)(ctx, message)
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() == nil {
				finished++
			}
			return http.StatusOK, envelope("", "<changed/>")
		}}
		began := time.Now()
		for _, want := range []string{" | <n/> | []", " | <n/> | []", " | <n/> | [log]"} {
			ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Oneway: 2})
			if got := w.send(ctx, t, &detached, only(in("sequential", handlerOf("log", optional, oneway))), envelope("", "<n/>")); got != want || time.Since(began) > 0 {
				t.Errorf("got %s after %s, want %s", got, time.Since(began), want)
			}
			cancel()
		}
		if err := detached.Destruct(); err != nil || finished != 2 || time.Since(began) != time.Second {
			t.Error(err, finished, time.Since(began))
		}
	})
}

var mistakes = map[string]string{
	"<chain/>":         "1:1: the root must be orchestration",
	"<orchestration/>": "1:1: orchestration is empty",
	in("orchestration", at(1, in("parallel", handlerOf("a"))), "\n", at(1, in("parallel", handlerOf("a")))): "2:1: the position 1 is also that of the construct at line 1",
	in("orchestration", "\n", in("executionConstruct", in("parallel", handlerOf("a")))):                     "2:1: executionConstruct needs the attribute position",
	in("orchestration", "\n"+`<executionConstruct position="first"/>`):                                      `2:31: position is "first"`,
	only(in("parallel", handlerOf("a")) + in("parallel", handlerOf("a"))):                                   "needs exactly one of",
	only(in("parallel", "\n<numberOfHandler>2</numberOfHandler>", handlerOf("a"))):                          `2:1: numberOfHandler is "2", but parallel holds 1`,
	only("\n" + in("conditional", handlerOf("a"))):                                                          "2:1: conditional needs its condition",
	only(in("conditional", "\n<condition>//a[</condition>", handlerOf("a"))):                                "2:1: in the condition",
	only(in("conditional", "\n<condition>//o:a</condition>", handlerOf("a"))):                               "2:1: in the condition",
	only(in("sequential", "\n<condition>1</condition>", handlerOf("a"))):                                    "2:1: condition cannot stand in sequential",
	only("\n" + in("looping", handlerOf("a"))):                                                              "2:1: looping needs its numberOfLooping",
	only(in("looping", "\n<numberOfLooping>-1</numberOfLooping>", handlerOf("a"))):                          "2:1: numberOfLooping is \"-1\", and must be a whole number from 0 to 32767",
	only("\n" + in("parralle", handlerOf("a"))):                                                             "2:1: parralle cannot stand in executionConstruct; did you mean parallel?",
	only("\n<parallel/>"): "2:1: parallel is empty",
	only(in("parallel", "<handler><name>a</name>\n<address>ftp://h</address></handler>")):  "2:1: unknown address",
	only(in("parallel", "<handler><name>a</name>\n<address>nats:a.></address></handler>")): "2:1: a subject is words",
	only(in("parallel", handlerOf("a?key={env.KEY}"))):                                     "an address takes no placeholders",
	only(in("parallel", "\n<handler><name>a</name></handler>")):                            "2:1: handler needs its address",
	only(in("parallel", "<handler\n oneway='true'/>")):                                     "2:10: unknown attribute oneway on handler",
	only(in("parallel", handlerOf("a", "\n<oneway>yes</oneway>"))):                         `2:1: oneway is "yes", and must be true or false`,
	only(in("parallel", handlerOf("a", optional, "\n", optional))):                         "2:1: mustPerform is given twice",
	only(in("parallel", handlerOf("a", "\n", timeOf("timout", 5)))):                        "2:7: unknown time entry timout; did you mean timeout?",
	only(in("parallel", handlerOf("a", timeOf("timeout", 0)))):                             "from 1 to",
	only(in("parallel", strings.Repeat(handlerOf("a"), 1001))):                             "at most 1000 handlers",
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for source, want := range mistakes {
		if _, err := Parse("c.chain", []byte(source), schemaFiles); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.300s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := only(in("looping", "<numberOfLooping>2</numberOfLooping>", handlerOf("a"), handlerOf("down", optional, timeOf("executionTime", 5))))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(clean, ">", ">\r\n\t"), utf16, regexp.MustCompile(`</?\w+|position|false|http`).ReplaceAllStringFunc(clean, strings.ToUpper),
		strings.Replace(clean, "<orchestration", `<orchestration xmlns="urn:dharch"`, 1),
	} {
		if got := (world{"down": says(500, "")}).send(t.Context(), t, nil, saved, envelope("", "<n/>")); got != "<a/><a/> | <n/> | [down]" {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range mistakes {
		f.Add([]byte(source[:min(len(source), 2000)]))
	}
	f.Add([]byte(only(in("conditional", "<condition>//a</condition>", handlerOf("a", timeOf("retries", 1)), at(1, in("parallel", handlerOf("b")))))))
	placed := regexp.MustCompile(`^c\.chain:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, source []byte) {
		if _, err := Parse("c.chain", source, schemaFiles); err != nil && !placed.MatchString(err.Error()) {
			t.Error("no position:", err)
		}
	})
}

func TestASchemaChecksTheBodyAndChangesNothing(t *testing.T) {
	source := only(in("sequential", "<handler><name>check</name><address>Schema: order.xsd</address></handler>", handlerOf("a")))
	for body, want := range map[string]string{
		"<order>07</order>":           "<a/> | <order>07</order> | []",
		"<order>700</order>":          `400 the handler check failed: the request is not valid: /order: "700" must be at most 127`,
		"<order>7</order><smuggled/>": "400 the handler check failed: the request is not valid: /smuggled is not declared in no namespace",
		"":                            "400 the handler check failed: the request is not valid: / must have an element",
	} {
		ctx, cancel := request.Ensure(t.Context())
		if got := (world{}).send(ctx, t, nil, source, envelope("", body)); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
		cancel()
	}
}

// schemaFiles has order.xsd, whose one element is a small number.
var schemaFiles = xslt.Files{Read: func(path string) ([]byte, error) {
	if path != "order.xsd" {
		return nil, fs.ErrNotExist
	}
	return []byte(`<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="order" type="byte"/></schema>`), nil
}}
