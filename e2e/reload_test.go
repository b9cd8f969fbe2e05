package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestACaddyReloadKeepsWhatItDoesNotChange(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	site := func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.URL.Path)
		switch r.URL.Path {
		case "/token":
			answers(http.StatusOK, "application/json", `{"access_token": "token-12345", "expires_in": 3600}`)(w, r)
		case "/down":
			w.WriteHeader(http.StatusBadGateway)
		default:
			answersXML("<v>1</v>")(w, r)
		}
	}
	t.Setenv("SITE_PASSWORD", "first")
	g, caddyfile := setup{
		files: files{
			"cached.wsipl": oneTask(getCall("/cached")), "down.wsipl": oneTask(getCall("/down")), "api.wsipl": oneTask(getCall("/api")),
			"site.widl": `<WIDL BASEURL="http://backend.test"><SERVICE NAME="in" URL="/in"/><SERVICE NAME="get" URL="/page" LOGIN="in"/></WIDL>`,
		},
		pages: pages{"/": site},
		options: "service cached {\ncache 1h\n}\nservice down {\nbreaker 1 1h\n}\nservice site.* {\nauth basic ops {env.SITE_PASSWORD}\n}\n" +
			"service api {\nauth oauth2 http://backend.test/token id secret\n}\n# more",
		routes: healthRoutes,
	}.prepare(t)

	// Each step changes the config further, calls every service, and sees what reaches the backend.
	step := func(old, replacement, want string) {
		t.Helper()
		caddyfile = strings.Replace(caddyfile, old, replacement, 1)
		if err := load(t, caddyfile); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{"/cached", "/down", "/api", "/site.get"} {
			g.get(path)
		}
		mu.Lock()
		defer mu.Unlock()
		if got := strings.Join(asked, " "); got != want {
			t.Errorf("after %q: %s\nwant %s", replacement, got, want)
		}
		asked = nil
	}
	step("", "", "/cached /down /token /api /in /page")
	step("# more", "allow http://other.test\nupstream other.test {\nto 127.0.0.1:1\n}\nlimits {\ntotal_memory 64MiB\n}", "/api /page")
	if h := g.health(); !slices.Equal(h.OpenBreakers, []string{"down"}) || h.Memory.Limit != 64<<20 {
		t.Errorf("%+v", h)
	}
	step("cache 1h", "cache 2h", "/cached /api /page")
	step("id secret", "id other", "/token /api /page")
	t.Setenv("SITE_PASSWORD", "second")
	step("", "", "/api /in /page")
	step("lb_policy least_conn", "lb_policy random", "/cached /down /token /api /in /page")

	// A config that is refused changes nothing.
	if err := load(t, strings.Replace(strings.Replace(caddyfile, "64MiB", "1MiB", 1), "weft /* *", "weft /* missing", 1)); err == nil {
		t.Error("a route to no service has loaded")
	}
	if h := g.health(); h.Memory.Limit != 64<<20 {
		t.Errorf("%+v", h)
	}
	step("", "", "/api /page")
}

func TestDeletingAServiceThatTheConfigNamesIsABrokenEdit(t *testing.T) {
	names := []string{"routed", "viewed", "filtering", "set", "working"}
	all := files{"matched.wsipl": echoID}
	for _, name := range names {
		all[name+".wsipl"] = echoID
	}
	g := setup{
		files:   all,
		options: "service set {\ntimeout 1s\n}\n" + eventsBlock(t, "serve jobs working"),
		routes: "weft /health weft.health\nweft /routed routed\nweft /m/* match*\nweft /query weft.query {\nviews viewed\n}\n" +
			"weft_filter /filtered {\nrequest filtering\n}",
	}.start(t)
	remove := func(name string) {
		if err := os.Remove(filepath.Join(g.dir, "services", name+".wsipl")); err != nil {
			t.Fatal(err)
		}
	}

	remove("matched")
	eventually(t, "a pattern lets its service go", func() bool { return g.get("/m/matched?id=1").status == http.StatusNotFound })
	for _, name := range names {
		remove(name)
	}
	eventually(t, "all are missed", func() bool {
		edit := g.health().RefusedEdit
		return edit != nil && len(edit.Problems) == len(names)
	})
	g.get("/health?strict").has(http.StatusServiceUnavailable, `"ok":false`, `"position":"Caddyfile:`, "the service routed, which no file")
	g.get("/health?strict=false").has(http.StatusOK)
	g.get("/routed?id=1").has(http.StatusOK)

	for _, name := range names {
		g.write(name+".wsipl", echoID)
	}
	eventually(t, "all is well again", func() bool { return g.get("/health?strict").status == http.StatusOK })
	if h := g.health(); !h.OK || h.RefusedEdit != nil || h.Events == nil || !h.Events.OK {
		t.Errorf("%+v", h)
	}
}

func TestHealthAnswersWhenNothingElseDoes(t *testing.T) {
	arrived := make(chan struct{})
	hang := func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}
	g := setup{
		files:   files{"hung.wsipl": oneTask(getCall("/"))},
		pages:   pages{"/": hang},
		options: "limits {\nin_flight 1\n}\nevents {\nnats nats://user:canary-secret@127.0.0.1:" + freePort(t) + "\n}",
		routes:  healthRoutes,
	}.start(t)
	hangUp := g.neverRead("/hung")
	defer hangUp()
	await(t, "the backend is called", arrived)

	g.get("/hung").has(http.StatusServiceUnavailable, "in_flight limit")
	if h := g.health(); h.InFlight != (usage{Used: 1, Limit: 1}) {
		t.Errorf("%+v", h)
	}
	eventually(t, "NATS is missed", func() bool { return g.get("/health?strict").status == http.StatusServiceUnavailable })
	if r := g.get("/health").has(http.StatusOK, `"events":{"ok":false,"problems":[`); strings.Contains(r.body, "canary-secret") {
		t.Error(r.body)
	}
	g.post("/health", "text/xml", "<a/>").has(http.StatusMethodNotAllowed)
}
