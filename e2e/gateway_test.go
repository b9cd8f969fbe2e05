// Package e2e tests Weft inside real Caddy, over real sockets. Caddy has one
// config in a process, so only tests that start their own run in parallel.
package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/weft/weft/caddymodule"
	"github.com/weft/weft/testenv"
)

// patience bounds waits for what must happen, so that a bug fails and does not hang.
const patience = 30 * time.Second

var collector *testenv.Collector

func TestMain(m *testing.M) {
	if config := os.Getenv(asNATS); config != "" {
		runNATS(config)
		return
	}
	if os.Getenv(asCaddy) != "" {
		caddycmd.Main()
		return
	}
	home, err := os.MkdirTemp("", "weft-e2e")
	if err != nil {
		panic(err)
	}
	collector = testenv.StartCollector(nil)
	environment := collector.Environment()
	environment["XDG_DATA_HOME"], environment["XDG_CONFIG_HOME"], environment["CANARY"] = home, home, "canary-secret"
	for name, value := range environment {
		os.Setenv(name, value)
	}
	status := m.Run()
	collector.Close()
	os.RemoveAll(home)
	os.Exit(status)
}

type (
	files = map[string]string
	pages = map[string]http.HandlerFunc
)

// setup describes a gateway whose upstream backend.test serves the pages, through reverse_proxy.
type setup struct {
	files           files
	pages           pages
	options, routes string // by default every service is bound under /
	port            string // by default a free one
}

type gateway struct {
	t        testing.TB
	url, dir string
}

var portsTried atomic.Int64

// freePort gives each port once, and from below the range in which the system picks its own.
// One from there could be taken by any connection before its server has started.
func freePort(t testing.TB) string {
	t.Helper()
	const first, count = 12_000, 20_000
	for range 1000 {
		port := fmt.Sprint(first + (int64(os.Getpid())*997+portsTried.Add(1))%count)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

func serve(t testing.TB, handlers pages) *httptest.Server {
	mux := http.NewServeMux()
	for pattern, handler := range handlers {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func (s setup) prepare(t testing.TB) (g *gateway, caddyfile string) {
	g = &gateway{t, "http://127.0.0.1:" + cmp.Or(s.port, freePort(t)), t.TempDir()}
	g.write("README", "not a definition")
	for name, content := range s.files {
		g.write(name, content)
	}
	return g, fmt.Sprintf("{\nadmin off\npersist_config off\nauto_https off\nlog {\noutput file %q\n}\n"+
		"weft {\nservices %q\nupstream backend.test {\nto %s\nlb_policy least_conn\n}\n%s\n}\n}\n%s {\nbind 127.0.0.1\n%s\n}\n",
		filepath.Join(g.dir, "log"), filepath.Join(g.dir, "services"), serve(t, s.pages).Listener.Addr(), s.options, g.url, cmp.Or(s.routes, "weft /* *"))
}

func (s setup) start(t testing.TB) *gateway {
	t.Helper()
	g, caddyfile := s.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	return g
}

func adapt(caddyfile string) ([]byte, error) {
	config, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(caddyfile), map[string]any{"filename": "Caddyfile"})
	return config, err
}

func load(t testing.TB, caddyfile string) error {
	config, err := adapt(caddyfile)
	if err != nil {
		return err
	}
	return loadJSON(t, config)
}

func loadJSON(t testing.TB, config []byte) error {
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		if err := caddy.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := caddy.Load(config, true); err != nil {
		return err
	}
	// Caddy does not wait for the servers that it replaces. Until they have gone they share
	// the port, and hang up on a client that they happen to get.
	http.DefaultClient.CloseIdleConnections()
	eventually(t, "the old servers stop", func() bool { return goroutinesOf("caddyhttp.(*App).stop.") == 0 })
	return nil
}

// write puts a definition in place at once, as editors do.
func (g *gateway) write(name, content string) {
	g.t.Helper()
	path, draft := filepath.Join(g.dir, "services", name), filepath.Join(g.dir, "draft")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(draft, []byte(content), 0o644), os.Rename(draft, path)); err != nil {
		g.t.Fatal(err)
	}
}

func (g *gateway) log() string {
	text, _ := os.ReadFile(filepath.Join(g.dir, "log"))
	return string(text)
}

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string // without the XML declaration and the last newline
}

// send takes headers as "Name: value".
func (g *gateway) send(ctx context.Context, method, path, body string, headers ...string) reply {
	g.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	if err != nil {
		g.t.Error(err)
		return reply{t: g.t}
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{t: g.t, body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{g.t, response.StatusCode, response.Header, withoutDeclaration(string(text))}
}

func withoutDeclaration(xml string) string {
	return strings.TrimSpace(strings.TrimPrefix(xml, `<?xml version="1.0" encoding="UTF-8"?>`))
}

const acceptJSON = "Accept: application/json"

func (g *gateway) get(path string, headers ...string) reply {
	g.t.Helper()
	return g.send(g.t.Context(), http.MethodGet, path, "", headers...)
}

func (g *gateway) post(path, contentType, body string, headers ...string) reply {
	g.t.Helper()
	return g.send(g.t.Context(), http.MethodPost, path, body, append(headers, "Content-Type: "+contentType)...)
}

// traced returns a reply and its spans. The route must have the tracing directive.
func (g *gateway) traced(path string) (reply, []testenv.Span) {
	g.t.Helper()
	id := make([]byte, 16)
	rand.Read(id)
	const client = "00f067aa0ba902b7"
	r := g.get(path, "traceparent: 00-"+hex.EncodeToString(id)+"-"+client+"-01")
	ctx, cancel := context.WithTimeout(g.t.Context(), patience)
	defer cancel()
	return r, collector.Await(ctx, hex.EncodeToString(id), client)
}

func (r reply) is(want string) reply {
	r.t.Helper()
	if r.status != http.StatusOK || r.body != want {
		r.t.Errorf("got %d %s\nwant %s", r.status, r.body, want)
	}
	return r
}

func (r reply) has(status int, parts ...string) reply {
	r.t.Helper()
	for _, part := range append(parts, "") {
		if r.status != status || !strings.Contains(r.body, part) {
			r.t.Errorf("got %d %.900s\nwant %d with %q", r.status, r.body, status, part)
			break
		}
	}
	return r
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for ticks := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatal("never happened:", what)
		}
	}
}

func await[T any](t testing.TB, what string, signal <-chan T) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		t.Error("never happened:", what)
	}
}

func script(body string) string {
	return `<w:script xmlns:w="http://www.csis.hku.hk/~wsipl">` + body + `</w:script>`
}

// oneTask is a script with a source In, a task T, and optionally its inputs and outputs.
func oneTask(instructions string, signature ...string) string {
	signature = append(signature, "", "")
	return script(`<w:source name="In">` + signature[0] + `</w:source><w:task name="T">` + instructions +
		`</w:task><w:response name="T">` + signature[1] + `</w:response>`)
}

func getCall(path string) string {
	return `<w:call style="HTTP" url="http://backend.test` + path + `"/>`
}

func answers(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func answersXML(body string) http.HandlerFunc { return answers(http.StatusOK, "text/xml", body) }

const (
	soap11 = "http://schemas.xmlsoap.org/soap/envelope/"
	soap12 = "http://www.w3.org/2003/05/soap-envelope"
)

func envelope(version, body string) string {
	return `<s:Envelope xmlns:s="` + version + `"><s:Body>` + body + `</s:Body></s:Envelope>`
}

// loopOf returns a script that calls a path of the backend some number of times.
func loopOf(path string, rounds int, isParallel bool) string {
	return oneTask(fmt.Sprintf(`<w:compose><w:for-each select="tokenize('%s')" parallel="%t">%s</w:for-each></w:compose>`,
		strings.Repeat("x ", rounds), isParallel, getCall(path)))
}
