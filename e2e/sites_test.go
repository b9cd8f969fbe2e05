package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/testenv"
)

const searchSite = `<WIDL MODE="browser" BASEURL="http://backend.test"><SERVICE NAME="in" URL="/in"/>
	<SERVICE NAME="find" URL="/find" LOGIN="in" INPUT="q" OUTPUT="o"/><INPUT NAME="q"><VARIABLE NAME="q"/></INPUT>
	<OUTPUT NAME="o"><VARIABLE NAME="v" REF="p"/></OUTPUT></WIDL>`

// keepsTheSearch returns the pages of a site that has the last search in its one session.
func keepsTheSearch(searching func()) pages {
	var last atomic.Value
	return pages{
		"/in": answers(http.StatusOK, "text/html", ""),
		"/find": func(w http.ResponseWriter, r *http.Request) {
			last.Store(r.FormValue("q"))
			searching()
			http.Redirect(w, r, "/result", http.StatusFound)
		},
		"/result": func(w http.ResponseWriter, r *http.Request) {
			answers(http.StatusOK, "text/html", fmt.Sprint("<p>", last.Load()))(w, r)
		},
	}
}

func TestTheRoundsOfALoopTakeTurnsAtALogin(t *testing.T) {
	var rounds, want string
	for n := range 60 {
		rounds += fmt.Sprint(n, " ")
		want += fmt.Sprint("<v>", n, "</v>")
	}
	loop := oneTask(`<w:compose><w:for-each select="tokenize('` + rounds + `')" parallel="true">
		<w:call service="site.find"><w:param name="q" select="."/></w:call></w:for-each></w:compose>`)
	g := setup{files: files{"site.widl": searchSite, "loop.wsipl": loop}, pages: keepsTheSearch(func() {})}.start(t)
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() { g.get("/loop").is("<result>" + want + "</result>") })
	}
	clients.Wait()
}

func TestAWaitForALoginIsInTheTrace(t *testing.T) {
	arrived := make(chan struct{})
	release := make(chan struct{})
	g := setup{
		files:   files{"site.widl": searchSite, "hurried.wsipl": oneTask(`<w:call service="site.find"><w:param name="q" value="b"/></w:call>`)},
		pages:   keepsTheSearch(func() { close(arrived); <-release }),
		options: "service hurried {\ntimeout 50ms\n}",
		routes:  "tracing\nweft /* *",
	}.start(t)
	var first sync.WaitGroup
	first.Go(func() { g.get("/site.find?q=a").is("<result><v>a</v></result>") })
	await(t, "the first search", arrived)

	r, spans := g.traced("/hurried")
	close(release)
	first.Wait()
	r.has(http.StatusGatewayTimeout)
	if !slices.ContainsFunc(spans, func(s testenv.Span) bool { return s.Name == "wait for login" }) {
		t.Errorf("the spans are %v", spans)
	}
}

func TestAnOlderDefinitionWarnsOfAFieldThatIsGone(t *testing.T) {
	g := setup{
		files: files{"site.widl": `<WIDL><SERVICE NAME="save" URL="http://backend.test/" FORM="form" INPUT="i"/><INPUT NAME="i"><VARIABLE NAME="mail"/></INPUT></WIDL>`},
		pages: pages{"/": answers(http.StatusOK, "text/html", "<form><input name=email></form>")},
	}.start(t)
	if got := g.get("/site.save?mail=a").has(http.StatusOK).header.Get("Weft-Degraded"); got != "site.save" {
		t.Errorf("Weft-Degraded is %q", got)
	}
	eventually(t, "the warning", func() bool { return strings.Contains(g.log(), "the form has no field mail; it has email") })
}

func TestLiveCases(t *testing.T) {
	t.Parallel()
	var page atomic.Value
	var requests atomic.Int64
	g := setup{
		files: files{
			"site.widl": `<WIDL BASEURL="http://backend.test"><SERVICE NAME="read" URL="/" OUTPUT="o"/><SERVICE NAME="write" URL="/" METHOD="Post"/>
				<OUTPUT NAME="o"><VARIABLE NAME="v" REF="p"/></OUTPUT></WIDL>`,
			"site.read.test.yaml": `cases:
  - {name: only live, live: true}
  - {name: both, live: true, backends: [{request: "*", type: text/html, body: <p>a}], expect: [/result/v = 'a']}
  - {name: only offline, backends: [{request: "*", type: text/html, body: <p>b}], expect: [/result/v = 'b']}`,
		},
		pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			answers(http.StatusOK, "text/html", page.Load().(string))(w, r)
		}},
	}.folder(t)

	page.Store("<p>a")
	g.command("test").has(0, "skip  ", "only live: it has no backends", ": both\n", ": only offline\n")
	g.command("test", "--live").has(0, ": only live\n", ": both\n")
	page.Store("<div>a new look")
	g.command("test", "--live").has(1, "the page has no v", "2 of 2 cases failed")
	g.write("site.write.test.yaml", "cases: [{name: w, live: true}]")
	g.command("test", "--live").has(1, "site.write is not safe")
	if requests.Load() != 4 {
		t.Errorf("%d requests, want two for each live run that was allowed", requests.Load())
	}
}

func TestARecordingHasLongPagesInFilesAndNoTokens(t *testing.T) {
	t.Parallel()
	const token = "t0k3n+of/the=form"
	const password = "se*cret~ word"
	form := `<form method=post><input value="` + token + `" type=hidden name=__RequestVerificationToken><input name=pin></form>` +
		`<a href="out?check=` + url.QueryEscape(token) + `"></a>` + strings.Repeat("<p>filler", 1000)
	g := setup{
		files: files{"site.widl": `<WIDL MODE="browser"><SERVICE NAME="save" URL="http://backend.test/" FORM="form" INPUT="i"/>
			<INPUT NAME="i"><VARIABLE NAME="pin" SECRET="true"/></INPUT></WIDL>`},
		pages: pages{"/": answers(http.StatusOK, "text/html", form)},
	}.folder(t)
	g.command("test", "--record", "site.save", "pin="+password).has(0)
	g.command("test").has(0, "ok ")

	paths, _ := filepath.Glob(filepath.Join(g.dir, "services", "site.save.*"))
	if len(paths) != 2 {
		t.Fatalf("want the case and one page, but there are %v", paths)
	}
	for _, path := range paths {
		text := read(t, path)
		if strings.Contains(text, "t0k3n") || strings.Contains(text, "cret") || strings.Contains(text, "filler") != strings.HasSuffix(path, ".html") {
			t.Errorf("%s has %.600s", path, text)
		}
	}
}

func TestADraftLogsIn(t *testing.T) {
	t.Parallel()
	g := setup{
		files: files{
			"site.widl": `<WIDL BASEURL="http://backend.test"><SERVICE NAME="page" URL="/in" METHOD="Post" INPUT="who" OUTPUT="contents"/>
				<INPUT NAME="who"><VARIABLE NAME="user"/></INPUT><OUTPUT NAME="contents"><CONDITION REF="b"/></OUTPUT></WIDL>`,
		},
		pages: pages{
			"/in": func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Set-Cookie", "user="+r.FormValue("user"))
				answers(http.StatusOK, "text/html", "<b>Welcome")(w, r)
			},
			"/me": func(w http.ResponseWriter, r *http.Request) {
				answers(http.StatusOK, "text/html", "<table><tr><th>Cookie<td>"+r.Header.Get("Cookie")+"<tr><th>Visits<td>7</table>"+
					"<form><input type=file name=f><input type=submit value=Cancel><input type=submit value=Save></form>")(w, r)
			},
		},
	}.folder(t)
	g.command("inspect", "--login", "site.page", "user=ann", "http://backend.test/me", "css:td").has(0, "user=ann\n7\n")

	g.write("draft.widl", "") // as a shell leaves it before the command runs
	draft := g.command("inspect", "--login", "site.page", "user=ann", "http://backend.test/me", "--widl").has(0, `TYPE="File"`, `This presses "Cancel"`)
	g.write("draft.widl", strings.SplitAfter(draft.body, "</WIDL>")[0])
	g.command("run", "draft.page2", "user=bob", "--json").has(0, `"cookie":"user=bob","visits":7`)
}
