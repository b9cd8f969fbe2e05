package catalog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

// api has sessions. /in opens one, /open needs none, and any other path needs its ticket and its cookie.
type api struct {
	mu       sync.Mutex
	sessions map[string]string // whose each ticket is
	logins   int
	log      []string
}

func (a *api) RoundTrip(r *http.Request) (*http.Response, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.log = append(a.log, r.URL.Path)
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "text/xml")
	ticket := r.URL.Query().Get("ticket")
	cookie, _ := r.Cookie("sid")
	switch {
	case r.URL.Path == "/open":
		fmt.Fprintf(w, "<v>%s</v>", r.Header.Get("X-User"))
	case r.URL.Path == "/in" && r.URL.Query().Get("account") == "locked":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/in":
		a.logins++
		ticket = fmt.Sprint("ticket-", a.logins)
		a.sessions[ticket] = r.Header.Get("X-User") + r.URL.Query().Get("account")
		w.Header().Set("Set-Cookie", "sid="+ticket)
		fmt.Fprintf(w, "<ticket>%s</ticket>", ticket)
	case r.URL.Path == "/expire":
		clear(a.sessions)
		fmt.Fprint(w, "<v/>")
	case r.URL.Path == "/never" || a.sessions[ticket] == "" || cookie == nil || cookie.Value != ticket:
		w.WriteHeader(http.StatusUnauthorized)
	default:
		fmt.Fprintf(w, "<v>%s</v>", a.sessions[ticket])
	}
	return w.Result(), nil
}

// requests returns the paths that have been asked for since the last call.
func (a *api) requests() string {
	all := strings.Join(a.log, " ")
	a.log = nil
	return all
}

func scriptWith(inputs, instructions, output string) string {
	return `<script xmlns="http://www.csis.hku.hk/~wsipl"><source name="In">` + inputs + `</source><task name="T">` + instructions +
		`</task><response name="T"><output name="` + output + `"/></response></script>`
}

func needsTicket(before, path string) string {
	return scriptWith(`<input name="ticket"/>`, before+`<call style="HTTP" method="POST" url="http://a.test`+path+`?ticket={$ticket}"/>`, "v")
}

const undoing = `<compensate><call style="HTTP" method="DELETE" url="http://a.test/undo?ticket={$ticket}"/></compensate>`

var byUser = []Header{{Name: "X-User", Value: "{user}", Varies: true}}

func openAPI(t *testing.T, settings ...ServiceBlock) (*Snapshot, *api) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"enter.wsipl":  scriptWith(`<input name="account" default=""/>`, `<call service="api.in"><param name="account" select="$account"/></call>`, "ticket"),
		"api.in.wsipl": scriptWith(`<input name="account" default=""/>`, `<call style="HTTP" url="http://a.test/in?account={$account}"/>`, "ticket"),
		"api.me.wsipl": needsTicket("", "/me"), "api.never.wsipl": needsTicket("", "/never"),
		"api.twice.wsipl": needsTicket(`<call style="HTTP" method="POST" url="http://a.test/open"/>`, "/me"),
		"api.byGet.wsipl": needsTicket(`<call style="HTTP" url="http://a.test/open"/>`, "/me"),
		"api.reads.wsipl": needsTicket(`<call style="HTTP" url="http://a.test/open"/>`, "/me"),
		"api.late.wsipl":  strings.Replace(needsTicket(`<call style="HTTP" method="POST" url="http://a.test/open"/>`, "/me"), `"POST" url="http://a.test/me`, `"GET" url="http://a.test/me`, 1),
		"api.outer.wsipl": needsTicket(`<call style="HTTP" method="POST" url="http://a.test/open"/><call service="locked"/>`, "/me"),
		"locked.wsipl":    getting("http://a.test/me"),
		"lockedOut.wsipl": scriptWith("", `<call style="HTTP" url="http://a.test/in?account=locked"/>`, "ticket"),
		"api.saga.wsipl":  needsTicket(undoing+`<call style="HTTP" method="POST" url="http://a.test/expire"/>`, "/me"),
		"api.early.wsipl": needsTicket(undoing, "/me"),
		"api.quote.wsipl": scriptWith(`<input name="ticket"/>`, `<throw-exception code="409" message="{$ticket}"/>`, "v"),
		"leaf.wsipl":      getting("http://a.test/open"), "middle.wsipl": calling("leaf"), "top.sql": "select v from middle",
		"jar.wsipl":   strings.Replace(calling("leaf"), "<script", `<script cookies="true"`, 1),
		"alike.wsipl": strings.Replace(calling("top"), `<response name="T"><output name="v"/>`, `<response name="T" like="top">`, 1),
		"ofAlike.sql": "select v from alike",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	backend := &api{sessions: map[string]string{}}
	c, err := Open(Config{Folders: []string{dir}, Transport: backend, Settings: settings, Metrics: NewMetrics(nil), Log: slog.New(slog.DiscardHandler)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c.Snapshot(), backend
}

// callAs returns the reply's text, or its fault.
func callAs(ctx context.Context, s *Snapshot, user, name, query string) string {
	state := request.State{Client: &request.Client{Values: map[string]string{"{user}": user}}}
	ctx, cancel := state.Begin(ctx, limits.Limits{})
	defer cancel()
	given, _ := url.ParseQuery(query)
	reply, err := s.Lookup(name).Call(ctx, service.Request(given))
	if err != nil {
		return fault.From(err).Message
	}
	return cmp.Or(reply.Contents.Node().InnerText(), "nobody")
}

func TestACacheTellsClientsApartByTheHeadersOfAllThatItCalls(t *testing.T) {
	for _, cached := range []string{"leaf", "middle", "top"} {
		s, backend := openAPI(t,
			ServiceBlock{Patterns: []string{"leaf"}, Settings: Settings{Headers: byUser}},
			ServiceBlock{Patterns: []string{cached}, Settings: Settings{Cache: new(time.Hour)}})
		for _, user := range []string{"ann", "bob", "", "ann", "bob", ""} {
			if got := callAs(t.Context(), s, user, "top", ""); got != cmp.Or(user, "nobody") {
				t.Errorf("with a cache on %s, %q got the reply for %s", cached, user, got)
			}
		}
		if got := backend.requests(); got != "/open /open /open" {
			t.Errorf("with a cache on %s: %s", cached, got)
		}
	}
}

func TestACacheIsNotUsedUnderACallersCookies(t *testing.T) {
	s, backend := openAPI(t, ServiceBlock{Patterns: []string{"leaf"}, Settings: Settings{Cache: new(time.Hour)}})
	for _, name := range []string{"jar", "leaf", "jar", "leaf"} {
		callAs(t.Context(), s, "", name, "")
	}
	if got := backend.requests(); got != "/open /open /open" {
		t.Error(got)
	}
}

func TestALineBreakInAHeaderIsTheClientsFault(t *testing.T) {
	s, backend := openAPI(t, ServiceBlock{Patterns: []string{"leaf"}, Settings: Settings{Headers: byUser}})
	if got := callAs(t.Context(), s, "a\r\nX-Admin: 1", "leaf", ""); !strings.Contains(got, "X-User holds a line break") || backend.requests() != "" {
		t.Error(got)
	}
}

var loggedIn = ServiceBlock{Patterns: []string{"api.*"}, Settings: Settings{Headers: byUser, Login: &Login{Service: "enter"}}}

func TestEachUserHasOneLoginAndRenewsItOnce(t *testing.T) {
	s, backend := openAPI(t, loggedIn)
	if inputs := s.Lookup("api.me").Signature().Inputs; len(inputs) > 0 {
		t.Errorf("clients are asked for %v", inputs)
	}
	for range 2 {
		var calls sync.WaitGroup
		for i := range 24 {
			user, account := fmt.Sprint("user", i%2), fmt.Sprint(i%3)
			calls.Go(func() {
				if got := callAs(t.Context(), s, user, "api.me", "ticket=mine&account="+account); got != user+account {
					t.Errorf("%s%s got %s", user, account, got)
				}
			})
		}
		calls.Wait()
		if logins := strings.Count(backend.requests(), "/in"); logins != 6 {
			t.Errorf("%d logins for 6 accounts", logins)
		}
		clear(backend.sessions)
	}
}

func TestWhatFollowsAnExpiredSession(t *testing.T) {
	const refused = "the backend answered 401 Unauthorized"
	for _, c := range []struct{ service, query, want, requests string }{
		{"api.me", "", "ann", "/me /in /me"},
		{"api.me", "account=locked", "the login failed: " + refused, "/in"},
		{"api.never", "", refused, "/never /in /never"},
		{"api.quote", "", "[redacted]", ""},
		{"api.reads", "", "ann", "/open /me /in /open /me"},
		// A write that the backend has taken is not made again.
		{"api.twice", "", refused, "/open /me"},
		{"api.byGet", "", refused, "/open /me"},
		{"api.late", "", refused, "/open /me"},
		{"api.outer", "", "the login failed: " + refused, "/open /in"},
		// A compensation logs in for itself, and is no write of the call's.
		{"api.saga", "", refused, "/expire /me /undo /in /undo"},
		{"api.early", "", "ann", "/me /undo /in /undo /me"},
	} {
		s, backend := openAPI(t, loggedIn,
			ServiceBlock{Patterns: []string{"api.byGet"}, Settings: Settings{Safe: new(false)}},
			ServiceBlock{Patterns: []string{"locked"}, Settings: Settings{Login: &Login{Service: "lockedOut"}}})
		callAs(t.Context(), s, "ann", "api.me", "")
		clear(backend.sessions)
		backend.requests()

		got := callAs(t.Context(), s, "ann", c.service, c.query)
		if requests := backend.requests(); got != c.want || requests != c.requests {
			t.Errorf("%s: got %q after %s", c.service, got, requests)
		}
		if got := callAs(t.Context(), s, "ann", "api.me", ""); got != "ann" {
			t.Errorf("after %s, the next call got %s", c.service, got)
		}
	}
}

func TestAQueryCanReadAScriptThatIsLikeAQuery(t *testing.T) {
	s, _ := openAPI(t, ServiceBlock{Patterns: []string{"leaf"}, Settings: Settings{Headers: byUser}})
	if got := callAs(t.Context(), s, "ann", "ofAlike", ""); got != "ann" {
		t.Error(got)
	}
}
