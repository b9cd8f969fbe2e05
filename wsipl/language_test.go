package wsipl_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/service"
	"github.com/weft/weft/wsipl"
)

func script(body string) string {
	return `<w:script xmlns:w="http://www.csis.hku.hk/~wsipl" xmlns:p="urn:p">` + body + `</w:script>`
}

func oneTask(instructions string) string {
	return script(`<w:source name="In"/><w:task name="T">` + instructions + `</w:task><w:response name="T"/>`)
}

func task(name, instructions string) string {
	return `<w:task name="` + name + `">` + instructions + `</w:task>`
}

func including(names ...string) string {
	return `<w:compose><w:include name="` + strings.Join(names, `"/><w:include name="`) + `"/></w:compose>`
}

// outcome is the reply with what it says was degraded, or the fault.
func outcome(t *testing.T, source string, env service.Environment, request service.Message) string {
	t.Helper()
	parsed, err := wsipl.Parse("s.wsipl", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	bound, err := parsed.Bind(env)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := bound.Call(t.Context(), request)
	if err != nil {
		return fmt.Sprint(err.(*service.Fault).Status, " ", err) //nolint:errorlint // the promise is a Fault itself
	}
	return strings.TrimSpace(reply.Contents.String() + " " + strings.Join(reply.Degraded, ","))
}

func TestInstructions(t *testing.T) {
	const rows = `<w:initial-content><n k="b">10</n><n k="a">9</n><n k="a">2</n></w:initial-content>`
	compose := func(template string) string { return rows + "<w:compose>" + template + "</w:compose>" }
	for instructions, want := range map[string]string{
		``: `<data><namevaluepair name="q">it's</namevaluepair></data>`,
		compose(`<a b="{{{count(/n)}}}{'}'}"> <w:text> </w:text>x </a>`):                                                                                        `<a b="{3}}"> x </a>`,
		compose(`<a><w:copy-of select="/n[1]/@k | /n[2]"/><w:copy-of select="1 div 4"/></a>`):                                                                   `<a k="b"><n k="a">9</n>0.25</a>`,
		compose(`<w:element name="p:{/n/@k}"><w:attribute name="t">p:<w:text>x</w:text></w:attribute></w:element>`):                                             `<p:b xmlns:p="urn:p" t="p:x"/>`,
		compose(`<w:element name="e" namespace="urn:e"><c t="p:x"/></w:element>`):                                                                               `<e xmlns="urn:e"><c xmlns="" t="p:x" xmlns:p="urn:p"/></e>`,
		compose(`<w:element name="{/n}"/>`):                                                                                                                     `500 s: task T: "10" cannot be the name of an element or attribute`,
		compose(`<a>x<w:attribute name="late"/></a>`):                                                                                                           `500 s: task T: the attribute late must come inside an element, before its content`,
		compose(`<w:for-each select="/n"><w:sort select="@k"/><w:sort data-type="number"/><w:value-of select="concat(position(), ':', ., ';')"/></w:for-each>`): `1:2;2:9;3:10;`,
		compose(`<w:for-each select="/n" parallel="2"><w:sort order="descending"/><w:value-of select="."/>,</w:for-each>`):                                      `9,2,10,`,
		compose(`<w:variable name="v"><a>1</a><a>2</a></w:variable><w:if test="1"><w:variable name="v" select="0"/></w:if><w:value-of select="sum($v/a)"/>`):    `3`,
		compose(`<w:choose><w:when test="/none">a</w:when><w:when test="/n">b</w:when><w:otherwise>c</w:otherwise></w:choose>`):                                 `b`,
		rows + `<w:for-each select="/n"><w:compose>lost</w:compose></w:for-each><w:compose><w:value-of select="count(/n)"/></w:compose>`:                        `3`,
		rows + `<w:for-each select="/n"><w:loop-variable name="k" select="@k"/></w:for-each><w:compose><w:value-of select="$k"/></w:compose>`:                   `a`,
		rows + `<w:while test="/n[2]" max="2"><w:compose><w:copy-of select="/n[position() > 1]"/></w:compose></w:while>`:                                        `<n k="a">2</n>`,
		`<w:while test="true()" max="2"/>`:                                           `500 s: task T: while reached its max of 2 rounds`,
		`<w:if test="0"><w:variable name="v" select="1"/></w:if><w:if test="$v"/>`:   `500 s: task T: in "$v": $v has no value: the instruction that sets it did not run`,
		`<w:throw-exception code="409" message="no {//namevaluepair}"/>`:             `409 s: task T: no it's`,
		`<w:throw-exception code="7"/>`:                                              `500 s: task T: exception 7`,
		`<w:compose><w:value-of select="w:sql-quote(//namevaluepair)"/></w:compose>`: `'it''s'`,
		`<w:compose><w:copy-of select="w:soap-header('token')"/></w:compose>`:        `<p:token xmlns:p="urn:p">t</p:token>`,
	} {
		request := service.Request(url.Values{"q": {"it's"}})
		request.Header, _ = service.ParseXML([]byte(`<p:token xmlns:p="urn:p">t</p:token>`))
		if got := outcome(t, oneTask(instructions), service.Environment{}, request); got != want {
			t.Errorf("%s\n got %s\nwant %s", instructions, got, want)
		}
	}
}

func TestTasksAndHandlers(t *testing.T) {
	const (
		respond = `<w:response name="R"/>`
		throws  = `<w:throw-exception code="409" message="no"/>`
		reports = `<w:compose><w:value-of select="concat($exception-task, $exception-code, $exception-message, /start)"/></w:compose>`
	)
	handler := func(names, instructions string) string {
		return `<w:exception-handler name="` + names + `">` + instructions + `</w:exception-handler>`
	}
	for body, want := range map[string]string{
		task("A", `<w:compose><r>1</r></w:compose>`) + task("B", `<w:compose><r>2</r></w:compose>`) + task("R", including("B", "A", "B")): `<r>2</r><r>1</r><r>2</r>`,
		`<w:variable name="a" select="$b + 1"/><w:variable name="b" select="1"/>` + task("A", `<w:variable name="a" select="$a * 10"/><w:compose><w:value-of select="$a"/></w:compose>`) +
			task("R", `<w:compose><w:include name="A"/>,<w:value-of select="$a"/></w:compose>`): `20,2`,
		task("R", `<w:initial-content><start>!</start></w:initial-content><w:compose/>`+throws) + handler("R", reports): `R409no! R`,
		task("A", throws) + task("R", including("A")) + handler("R", reports):                                           `A409no A,R`,
		task("A", throws) + task("R", including("A")) + handler("A", `<w:throw-exception code="410" message="gone"/>`):  `410 s: task A: gone`,
		task("A", throws) + task("R", `<w:compose>fine<w:if test="0"><w:include name="A"/></w:if></w:compose>`):         `fine A`,
		task("Alone", throws) + task("R", ""): `409 s: task Alone: no`,
		task("Spare", `<w:compose>spare</w:compose>`) + task("R", throws) + handler("R", including("Spare")): `spare R`,
	} {
		if got := outcome(t, script(body+respond), service.Environment{}, service.Message{}); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

// sleeper is a service that takes as long as its input says.
type sleeper struct{ running, peak atomic.Int64 }

func (*sleeper) Signature() service.Signature { return service.Signature{Generic: true} }

func (s *sleeper) Call(ctx context.Context, request service.Message) (service.Message, error) {
	defer s.running.Add(-1)
	for running := s.running.Add(1); running > s.peak.Load(); {
		s.peak.CompareAndSwap(running-1, running)
	}
	d, err := time.ParseDuration(request.Contents.Node().InnerText())
	if err != nil {
		panic(err)
	}
	select {
	case <-time.After(d):
		return service.Message{}, nil
	case <-ctx.Done():
		return service.Message{}, context.Cause(ctx)
	}
}

func TestTiming(t *testing.T) {
	sleep := func(d string) string { return `<w:call service="sleep"><w:param name="d" value="` + d + `"/></w:call>` }
	loop := func(parallel string) string {
		return task("R", `<w:compose><w:for-each select="tokenize('3 1 1 1 1 1')" parallel="`+parallel+`">`+sleep("{.}s")+`<w:value-of select="."/></w:for-each></w:compose>`)
	}
	for _, c := range []struct {
		name, tasks, want string
		took              time.Duration
		peak              int64
	}{
		{"no layers", task("Slow", sleep("5s")) + task("A", sleep("1s")) + task("B", including("A")+sleep("4s")) + task("R", including("Slow", "B")), "", 5 * time.Second, 2},
		{"the reply waits for all", task("Aside", sleep("2s")) + task("R", "<w:compose/>"), "", 2 * time.Second, 1},
		{"in turn", loop("false"), "311111", 8 * time.Second, 1},
		{"bounded", loop("2"), "311111", 4 * time.Second, 2},
		{"together", loop("true"), "311111", 3 * time.Second, 6},
		{"a certain failure cancels", task("Slow", sleep("9s")) + task("Bad", sleep("1s")+`<w:throw-exception code="400"/>`) + task("R", including("Slow", "Bad")),
			"400 s: task Bad: exception 400", time.Second, 2},
		{"a call's timeout", task("R", strings.Replace(sleep("9s"), "service=", `timeout="0.5" service=`, 1)), "504 s: task R: the call passed its timeout of 500ms", time.Second / 2, 1},
		{"a panic in a round", task("R", `<w:for-each select="/" parallel="true">`+sleep("never")+`</w:for-each>`), "500 s: task R: internal error", 0, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &sleeper{}
			start := time.Now()
			got := outcome(t, script(c.tasks+`<w:response name="R"/>`), service.Environment{Lookup: func(string) service.Service { return s }}, service.Message{})
			if got != c.want || time.Since(start) != c.took || s.peak.Load() != c.peak {
				t.Errorf("%s: %q after %s, %d at once", c.name, got, time.Since(start), s.peak.Load())
			}
		})
	}
}

var broken = map[string]string{
	"<script/>":                                                       "1:1: the root must be script",
	script(task("T", "")):                                             "1:1: the script needs a response",
	oneTask("\n<w:compos/>"):                                          "2:1: unknown element w:compos; did you mean compose?",
	oneTask("\n<w:if tset='1'/>"):                                     "2:13: unknown attribute tset on w:if; did you mean test?",
	oneTask("\n<order/>"):                                             "2:1: order cannot stand in w:task",
	oneTask("\n<w:include name='In'/>"):                               "2:1: w:include cannot stand here",
	oneTask("\n<w:if test='1 &lt; (2'/>"):                             "2:22: expected ), found the end",
	oneTask("\n<w:while test='1'/>"):                                  "2:1: w:while needs the attribute max",
	oneTask("\n<w:for-each select='1'/>"):                             "2:21: for-each needs nodes",
	oneTask("\n<w:call url='{/a}/b'/>"):                               "2:14: a part of a url is percent-encoded",
	oneTask("\n" + including("U")):                                    "2:29: unknown task U",
	oneTask("\n" + including("T")):                                    "2:12: tasks include each other in a cycle: T -> T",
	oneTask("<w:compose>\n<a b='{'/></w:compose>"):                    "2:7: this { has no partner",
	oneTask("\n<w:call url='http://h' operation='o' method='GET'/>"):  "2:46: method has no meaning in a call of style RPC",
	oneTask("\n<w:call url='http://h' style='HTTP' timeout='soon'/>"): `2:46: timeout is "soon"`,
	oneTask("<w:compose><w:variable name='v' select='1'/></w:compose>\n<w:if test='$v'/>"):                                           "2:13: unknown variable $v",
	script("\n<w:variable name='a' select='$b'/><w:variable name='b' select='$a'/>"):                                                 "2:1: globals depend on each other in a cycle: $a -> $b -> $a",
	script(task("T", "") + "<w:exception-handler name='T'/>\n<w:exception-handler name='T'/>"):                                       "2:28: the task T already has a handler",
	script("<w:source name='S'>\n<w:input name='n' type='int' default='x'/></w:source>"):                                             "2:39: the default is not of type int",
	oneTask("<w:variable name='n' select='0'/><w:for-each select='/' parallel='2'>\n<w:variable name='n' select='1'/></w:for-each>"): "2:1: a parallel loop cannot set $n",
}

func TestLoadErrors(t *testing.T) {
	for source, want := range broken {
		if _, err := wsipl.Parse("s.wsipl", []byte(source)); err == nil || !strings.Contains(err.Error(), "s.wsipl:"+want) {
			t.Errorf("%s\n got %v\nwant %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range broken {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := wsipl.Parse("s.wsipl", []byte(source)); err != nil && !strings.HasPrefix(err.Error(), "s.wsipl:") {
			t.Errorf("no position in %v", err)
		}
	})
}
