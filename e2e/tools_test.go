package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/testenv"
)

// TestTutorial saves the page's files and runs its commands. In their output, … stands for anything.
func TestTutorial(t *testing.T) {
	t.Parallel()
	backends, dir := testenv.Start(), t.TempDir()
	defer backends.Close()
	self := caddyProcess(t, dir)
	self.Env = append(self.Env, "WEFT_BACKENDS="+backends.Address())
	if err := os.Mkdir(filepath.Join(dir, "services"), 0o755); err != nil {
		t.Fatal(err)
	}
	commands := 0
	for _, block := range fence.FindAllStringSubmatch(read(t, "../docs/tutorial.md"), -1) {
		if name, isFile := strings.CutPrefix(block[2], "tutorial/"); isFile {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(block[3]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for i, session := range strings.Split("\n"+block[3], "\n$ ") {
			if i == 0 || block[1] != "shell" {
				continue
			}
			line, want, _ := strings.Cut(session, "\n")
			var out, messages strings.Builder
			shell := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("caddy() { %q \"$@\"; }; %s", self.Path, line))
			shell.Dir, shell.Env, shell.Stdout, shell.Stderr = dir, self.Env, &out, &messages
			if commands++; line == "caddy weft test" {
				backends.Close()
			}
			_ = shell.Run() // some are meant to fail
			pattern := strings.NewReplacer("…", ".*", "\n", "$(?s:.*)^").Replace(regexp.QuoteMeta(strings.TrimRight(want, "\n")))
			if got := out.String() + messages.String(); !regexp.MustCompile("(?m)^"+pattern+"$").MatchString(got) || want == "" && got != "" {
				t.Fatalf("%s\ngot\n%s\nwant\n%s", line, got, want)
			}
		}
	}
	if commands < 10 {
		t.Error("only", commands, "commands were found")
	}
}

func TestEveryExampleHasItsCases(t *testing.T) {
	t.Parallel()
	project := &gateway{t: t, dir: ".."}
	const progress = "contract billing: 1 of 2 operations implemented\n  implemented: getInvoice (by invoice)\n  passed through: getBalance\n"
	if r := project.command("lint", "--config", "Caddyfile.example"); r.status != 0 || r.body != progress {
		t.Error(r.body)
	}
	ran := project.command("test", "--config", "Caddyfile.example").has(0).body
	err := filepath.WalkDir("../examples", func(path string, file fs.DirEntry, err error) error {
		name := strings.TrimSuffix(file.Name(), filepath.Ext(path))
		if err == nil && !file.IsDir() && filepath.Ext(path) != ".yaml" && !strings.Contains(ran, "/"+name+".") && !strings.Contains(ran, "/"+filepath.Base(filepath.Dir(path))+".") {
			t.Error(path, "has no test")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLintKnowsEveryKind(t *testing.T) {
	t.Parallel()
	g := setup{files: files{
		"a.wsipl":     "\ufeff" + oneTask("\r\n\t<w:compose>é<w:include name=\"TT\"/></w:compose>"),
		"b.wsipl":     oneTask("\n" + `<w:call service="a"/><w:call service="nothing"/>`),
		"c.widl":      "<WIDL>\n" + `<SERVICE NAME="s" URL="http://h.test" OUTPUT="o" COLOUR="red"/><OUTPUT NAME="o"><VARIABLE NAME="v" REF="p"/></OUTPUT></WIDL>`,
		"d.sql":       "select v\nfrom c.ss",
		"e.chain":     "<orchestration>\n<paralel/></orchestration>", //nolint:misspell // on purpose
		"f.rules":     "on Q.b() call\n  bb",
		"g.test.yaml": "cases:\n  - name: x\n    expcet: []",
		"h.wsdl":      "<definitions>\n<a></definitions>",
		"i.test.yaml": "service: b\ncases:\n  - name: x\n    expect:\n      - count(//a)",
	}, options: "service b {\nauth bearer {env.NOT_SET}\nparam key {env.NOT_SET}\n}"}.folder(t)
	r := g.command("lint").has(1,
		"a.wsipl:2:31: unknown task TT; did you mean T?\n  \t<w:compose>é<w:include name=\"TT\"/></w:compose></w:task>", "\n  \t"+strings.Repeat(" ", 29)+"^\n",
		"b.wsipl:2:22: unknown service nothing", "c.widl:2:1: warning: the attribute COLOUR", "d.sql:2:6: there is no view c.ss here; did you mean c.s?", "e.chain:2:1: ",
		"f.rules:2:3: unknown service bb; did you mean b?", "g.test.yaml:3:1: unknown key expcet here; did you mean expect?", "h.wsdl:2:", "i.test.yaml:5:9: this is a string or a number")
	if strings.Contains(r.body, "unknown service a") {
		t.Error("a broken file is reported twice:", r.body)
	}
}

func TestCasesThatMustFail(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	g := setup{
		pages: pages{"/": func(http.ResponseWriter, *http.Request) { reached.Store(true) }},
		files: files{
			"get.wsipl": oneTask(getCall("/a")), "work.chain": chainOf("sequential", handlerAt("nats:jobs", timeEntry("retries", 1))),
			"twice.wsipl": oneTask(strings.Repeat(`<w:call style="HTTP" method="POST" url="http://backend.test/"><w:param name="n" value="50"/></w:call>`, 2),
				`<w:input name="count" default="1"/><w:input name="account" type="long"/>`),
			"get.test.yaml": "\ufeff" + strings.ReplaceAll(`cases:
  - {name: wrong value, backends: [{request: "http://*/a", body: <n>1</n>}], expect: [/result/n = 2]}
  - {name: no backend, status: 502}
  - {name: unused, backends: [{request: GET */a, body: <n/>}, {request: POST */a}]}
  - {name: fault, backends: [{request: "*", status: 500}], expect: [true()]}
  - {name: not degraded, backends: [{request: "*", body: <n/>}], degraded: [T]}
  - {name: too often, service: twice, backends: [{request: "*", times: 1, body: <n/>}]}
  - {name: more is sent, service: twice, backends: [{request: "*", sent: n=5, body: <n/>}]}
  - {name: misspelt, service: twice, inputs: {cont: 1}, status: 200}
  - {name: retried, service: work, body: <n/>, backends: [{request: "nats:jobs", unreachable: true}, {request: "nats:jobs", soap: <done/>}], expect: [//done]}
`, "\n", "\r\n"),
		},
		options: "service twice {\nparam account {env.NOT_SET}\n}",
	}.folder(t)
	g.command("test").has(1, "get.test.yaml:2:87: this is false: /result/n = 2", "the reply: <result><n>1</n></result>", "none of the backends answers GET http://backend.test/a",
		"get.test.yaml:4:73: this request was not made", "the status is 502, and not 200", "degraded is [], and not [T]", "get.test.yaml: retried\n",
		"made 2 times, and not 1", "answers POST http://backend.test/ n=50", "twice has no input cont; did you mean count?", "8 of 9 cases failed")
	if reached.Load() {
		t.Error("a test has used the network")
	}
}

// withSecrets has every kind of secret, and a backend that hands them all back.
var withSecrets = setup{
	files: files{"s.wsipl": oneTask(`<w:call url="http://backend.test/s?key=written-key" operation="op">
		<w:header name="X-Api-Key" value="header-key"/><w:param name="all" select="/data/namevaluepair"/></w:call>`,
		`<w:input name="id"/><w:input name="pin" secret="true"/>`), "hidden.wsipl": echoID},
	pages: pages{"/s": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "sid=cookie-value")
		mirror(w, r)
	}},
	options: "service s {\nparam fixed {env.CANARY}\nauth wsse user wsse&password digest\n}",
	routes:  "weft /console weft.console {\nviews s\n}",
}

var leaked = regexp.MustCompile(`written-key|header-key|4711|canary|cookie-value|wsse&(amp;)?password|Digest\\?">[\w+/]`)

func TestARecordingHasNoSecrets(t *testing.T) {
	t.Parallel()
	g := withSecrets.folder(t)
	g.command("test", "--record", "s", "id=007", `pin=<4711>&"é`).has(0)
	path := filepath.Join(g.dir, "services", "s.test.yaml")
	g.write("s.test.yaml", "# Mine.\n"+read(t, path))
	g.command("test", "--record", "s").has(0, "The call failed, and the case expects that: 400")
	if recorded := read(t, path); leaked.MatchString(recorded) || !strings.HasPrefix(recorded, "# Mine.") || !strings.Contains(recorded, "= '007'") || !strings.Contains(recorded, "status: 400") {
		t.Error(leaked.FindString(recorded), "\n", recorded)
	}
	g.command("test").has(0, "id=007\nok")
	g.command("run", "s", "id=1").has(1, "the input pin is missing")
	g.command("run", "ss").has(1, "did you mean s?")
}

func TestTheConsoleKeepsToItsOwn(t *testing.T) {
	g := withSecrets.start(t)
	const trial = `{"service":"s","inputs":{"id":["1"],"pin":["<4711>&\"é"]}}`
	if r := g.post("/console?try", "application/json", trial).has(http.StatusOK, `"title":"Received"`, "[redacted]"); leaked.MatchString(r.body) {
		t.Error(leaked.FindString(r.body), r.body)
	}
	if r := g.get("/console?catalog").has(http.StatusOK, `"name":"s"`); strings.Contains(r.body, "hidden") || leaked.MatchString(r.body) {
		t.Error(r.body)
	}
	g.post("/console?try", "application/json", `{"service":"hidden"}`).has(http.StatusNotFound)
	g.post("/console?try", "application/json", `{"service":"weft.query","inputs":{"sql":["select * from hidden"]}}`).has(http.StatusOK, "there is no view hidden")
	g.post("/console?try", "text/plain", trial).has(http.StatusUnsupportedMediaType)
	g.get("/console?try").has(http.StatusMethodNotAllowed)
	g.get("/console?verdicts").has(http.StatusNotFound)
	for _, header := range []string{"Origin: http://other.test", "Origin: null", "Sec-Fetch-Site: same-site", "Sec-Fetch-Site: cross-site"} {
		g.post("/console?try", "application/json", trial, header).has(http.StatusForbidden)
		g.get("/console?catalog", header).has(http.StatusForbidden)
		g.get("/console", header).has(http.StatusForbidden)
	}
	g.get("/console", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document").has(http.StatusOK, "<title>Weft console")
}

func TestADraftRuns(t *testing.T) {
	t.Parallel()
	g := setup{pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
		answers(http.StatusOK, "text/html; charset=iso-8859-1", `<table><tr><td colspan=4>Caption<tr><th>It's 5% "up"*<th>Name<th>name<th>
			<tr><td>1<td>Caf`+"\xe9"+`<td>x<td>y</table><table><tr><td>a<td>b<tr><td>c</table>
			<table><tr><th rowspan=2>Name<th colspan=2>Price<tr><th>Min<th>Max<tr><td colspan=3>Tapes<tr><td>C90<td>1<td>2</table>
			<table><tr><th>Name<td>Bob<tr><th>Age<td>42</table>
			<table><form method=post><tr><td><input name="the user"><input type=password name=pw><input type=hidden name=h value=1></form></table>`+
			r.FormValue("the user")+r.FormValue("h"))(w, r)
	}}}.folder(t)
	const address = "http://backend.test/caf%C3%A9%20x?a=1&b=2"
	g.command("inspect", address).has(0, "charset windows-1252", "doc.table[0].tr[2-end]", "doc.form[0]: POST", "password")
	g.command("inspect", address, "doc.table[1].tr[].td[]").has(0, "a\tb\nc\n")
	g.command("inspect", address, "doc.table[9]").has(1, "nothing matches table[9]")
	g.command("inspect", address, "doc.table[0").has(1, "^")
	g.write("d.widl", strings.SplitAfter(g.command("inspect", address, "--widl").has(0, `SECRET="true"`).body, "</WIDL>")[0])
	g.command("run", "d.page", "--json").has(0, `"row":[{"itS5Up":1,"name":"Café","name2":"x","column3":"y"}],"row2":[{"column0":"a","column1":"b"},{"column0":"c","column1":null}]`)
	g.command("run", "d.page", "--json").has(0, `{"column0":"C90","column1":1,"column2":2}],"name":"Bob","age":42}`)
	g.command("run", "d.submit0", "theUser=me").has(0, "<line>me1</line>")
	g.command("graph", "d.submit0").has(0, "flowchart LR", `(["submit doc.form[0]"])`)
}

func TestAGeneratedClientOutlivesARedesign(t *testing.T) {
	site := func(path, rows, name, price string) string {
		return `<WIDL><SERVICE NAME="prices" URL="http://backend.test` + path + `" INPUT="i" OUTPUT="o"/>
			<INPUT NAME="i"><VARIABLE NAME="least" TYPE="Integer"/><VARIABLE NAME="sale" TYPE="Boolean" NULLOK="true"/></INPUT>
			<OUTPUT NAME="o"><RECORD NAME="part" ` + rows + `><VARIABLE NAME="name" ` + name + `/><VARIABLE NAME="count" TYPE="Integer" NULLOK="true" ` + price + `/></RECORD></OUTPUT></WIDL>`
	}
	g := setup{
		files: files{
			"shop.widl": site("/old", `REF="doc.tr[]"`, `REF="td[0]"`, `REF="td[1]"`), "any.wsipl": oneTask("<w:compose><a/></w:compose>"),
			"geo.wsdl": read(t, "../testenv/wsdl/geo.wsdl"),
		},
		pages: pages{
			"/old": answers(http.StatusOK, "text/html", "<table><tr><td>CD<td>9007199254740993<tr><td>Tape<td></table>"),
			"/new": answers(http.StatusOK, "text/html", "<p><i>9,007,199,254,740,993</i><b>CD</b><p><b>Tape</b>"),
		},
	}.start(t)
	module := &gateway{t: t, dir: t.TempDir()}
	module.write("go.mod", "module example.test/use\n\ngo 1.22\n")
	module.write("shop/client.go", g.command("gen", "go", "shop", "--services", "services").has(0, "package shopclient").body)
	module.write("all/client.go", g.command("gen", "go", "*", "--package", "all", "--services", "services").has(0).body)
	module.write("main.go", read(t, "testdata/client.go.txt"))
	for _, arguments := range [][]string{{"vet", "./..."}, {"build", "-o", "use", "."}} {
		build := exec.CommandContext(t.Context(), "go", arguments...)
		build.Dir = filepath.Join(module.dir, "services")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	use := func() {
		t.Helper()
		const want = "CD 9007199254740993\nTape none\n404 true\n"
		if output, err := exec.CommandContext(t.Context(), filepath.Join(module.dir, "services", "use"), g.url+"/").CombinedOutput(); string(output) != want {
			t.Errorf("%v: %s", err, output)
		}
	}
	use()
	g.write("shop.widl", site("/new", `CSS="p"`, `CSS="b"`, `CSS="i"`))
	g.awaitLog("definitions reloaded")
	use()
}

func TestOpenAPIPaths(t *testing.T) {
	g := setup{
		files:  files{"a.wsipl": oneTask("", `<w:input name="n" type="int" default="07"/><w:input name="key"/>`), "b.wsipl": oneTask("", `<w:input name="pin" secret="true"/>`)},
		routes: "weft /one a {\nparam key k\nformat csv\n}\nweft /api/* *",
	}.start(t)
	for address, want := range map[string]string{"/one": "map[/one:[n]]", "/api/": "map[/api/a:[n key] /api/b:[]]", "/api/b": "map[/api/a:[n key] /api/b:[]]"} {
		var document struct {
			Paths map[string]struct {
				Get struct{ Parameters []struct{ Name string } }
			}
		}
		if err := json.Unmarshal([]byte(g.get(address+"?openapi").has(http.StatusOK, `"default": 7`).body), &document); err != nil {
			t.Fatal(err)
		}
		if got := strings.NewReplacer("{", "", "}", "").Replace(fmt.Sprint(document.Paths)); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestCommandsOnChainsAndSavedFiles(t *testing.T) {
	t.Parallel()
	g := setup{files: files{
		"wrap.wsipl": wraps("w"), "order.xml": "<n/>", "page.html": "<a href=next>on</a>",
		"safe.chain":   chainOf("parallel", handlerAt("service:wrap"), handlerAt("service:wrap")),
		"unsafe.chain": chainOf("sequential", handlerAt("service:safe"), handlerAt("/h?key=written-key")),
	}}.folder(t)
	g.command("list", "--json").has(0, `"name":"safe","kind":"chain","safe":true`, `"name":"unsafe","kind":"chain","safe":false`)
	g.command("run", "safe", "--body", "services/order.xml").has(0, "<result><w><n/></w></result>")
	g.command("graph", "safe").has(0, "s0 --> s2\n  s0 --> s3\n  s2 --> s1\n  s3 --> s1\n")
	g.command("graph", "unsafe").has(0, `(["backend.test/h"])`)
	g.command("inspect", "services/page.html", "doc.a[0].href", "--url", "http://site.test/a/b").has(0, "http://site.test/a/next\n")
}
