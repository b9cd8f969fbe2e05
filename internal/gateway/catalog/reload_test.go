package catalog

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// site answers every request, and counts them by path.
type site struct {
	mu       sync.Mutex
	requests map[string]int
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests[r.URL.Path]++
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "text/xml")
	if r.URL.Path == "/down" {
		w.WriteHeader(http.StatusBadGateway)
	}
	fmt.Fprint(w, "<v>1</v>")
	return w.Result(), nil
}

func scriptOf(instruction string) string {
	return `<script xmlns="http://www.csis.hku.hk/~wsipl"><source name="In"/><task name="T">` + instruction +
		`</task><response name="T"><output name="v"/></response></script>`
}

func getting(address string) string { return scriptOf(`<call style="HTTP" url="` + address + `"/>`) }
func calling(name string) string    { return scriptOf(`<call service="` + name + `"/>`) }

const (
	description = `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:t="urn:t" targetNamespace="urn:t">
<types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t"><include schemaLocation="types.xsd"/></schema></types>
<message name="M"><part name="p" element="t:Op"/></message>
<portType name="P"><operation name="Op"><input message="t:M"/><output message="t:M"/></operation></portType>
<binding name="B" type="t:P"><s:binding style="document"/><operation name="Op"><input><s:body use="literal"/></input><output><s:body use="literal"/></output></operation></binding>
<service name="S"><port name="P" binding="t:B"><s:address location="http://a.test/soap"/></port></service></definitions>`
	typesOfOp = `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t">
<element name="Op"><complexType><sequence><element name="first" type="string"/></sequence></complexType></element></schema>`
	guarded = `<WIDL BASEURL="http://a.test" TEMPLATE="either"><SERVICE NAME="in" URL="/in"/><SERVICE NAME="get" URL="/page" LOGIN="in" OUTPUT="o"/>
<OUTPUT NAME="o"><VARIABLE NAME="v" XPATH="//v"/></OUTPUT></WIDL>`
)

// folder is a catalog whose files a test edits.
type folder struct {
	*Catalog
	t    *testing.T
	dir  string
	site *site
}

func newFolder(t *testing.T) *folder {
	f := &folder{t: t, dir: t.TempDir(), site: &site{requests: map[string]int{}}}
	for name, text := range map[string]string{
		"leaf.wsipl": getting("http://a.test/leaf"), "middle.wsipl": calling("leaf"), "top.sql": "select v from middle",
		"apart.wsipl": getting("http://b.test/apart"), "down.wsipl": getting("http://b.test/down"),
		"soap.wsdl": description, "types.xsd": typesOfOp, "site.widl": guarded,
	} {
		f.write(name, text)
	}
	f.open(func(*Config) {})
	return f
}

// open is a reload of the config.
func (f *folder) open(change func(*Config)) {
	config := Config{
		Folders:   []string{f.dir},
		Transport: f.site,
		Metrics:   NewMetrics(nil),
		Log:       slog.New(slog.DiscardHandler),
		Settings: []ServiceBlock{
			{Patterns: []string{"leaf", "middle", "top", "apart"}, Settings: Settings{Cache: new(time.Hour)}},
			{Patterns: []string{"down"}, Settings: Settings{Breaker: &Breaker{Failures: 1, OpenFor: time.Hour}}},
		},
	}
	change(&config)
	opened, err := Open(config, f.Catalog)
	if err != nil {
		f.t.Fatal(err)
	}
	f.Catalog = opened
}

func (f *folder) write(name, text string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) remove(name string) {
	if err := os.Remove(filepath.Join(f.dir, name)); err != nil {
		f.t.Fatal(err)
	}
}

// reload does not depend on the clock of the file system having moved.
func (f *folder) reload() {
	f.files = listing{}
	f.refresh()
}

// callAll returns the paths that calling every service has asked the site for.
func (f *folder) callAll() string {
	clear(f.site.requests)
	for _, name := range []string{"top", "apart", "down", "site.get"} {
		_, _ = f.Snapshot().Lookup(name).Call(begin(f.t), service.Message{}) // one is meant to fail
	}
	return strings.Join(slices.Sorted(maps.Keys(f.site.requests)), " ")
}

// renewed returns the services whose state is not the one that they had.
func (f *folder) renewed(before *Snapshot) string {
	var names []string
	for _, name := range f.Snapshot().Match("*") {
		if earlier := before.Lookup(name); earlier == nil || earlier.state != f.Snapshot().Lookup(name).state {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestAReloadRenewsOnlyWhatHasChanged(t *testing.T) {
	edit := func(name, text string) func(*folder) {
		return func(f *folder) {
			f.write(name, text)
			f.reload()
		}
	}
	reconfigure := func(change func(*Config)) func(*folder) { return func(f *folder) { f.open(change) } }
	set := func(name string, settings Settings) func(*folder) {
		return reconfigure(func(c *Config) {
			c.Settings = append(c.Settings, ServiceBlock{Patterns: []string{name}, Settings: settings})
		})
	}
	move := func(host string) func(*folder) {
		return reconfigure(func(c *Config) {
			c.UpstreamConfig = func(origin *url.URL) string { return map[string]string{host: "elsewhere"}[origin.Host] }
		})
	}
	credentials := backend.NewCredentials(&auth.Bearer{Secret: "token-12345"}, "")

	for name, c := range map[string]struct {
		change         func(*folder)
		renewed, asked string
	}{
		"a touch":          {edit("leaf.wsipl", getting("http://a.test/leaf")), "", "/page"},
		"a new file":       {edit("new.wsipl", calling("leaf")), "new", "/page"},
		"a callee":         {edit("leaf.wsipl", getting("http://a.test/other")), "leaf middle top", "/other /page"},
		"a caller":         {edit("middle.wsipl", calling("leaf")+" "), "middle top", "/page"},
		"a broken one":     {edit("down.wsipl", getting("http://b.test/down")+" "), "down", "/down /page"},
		"a schema":         {edit("types.xsd", strings.Replace(typesOfOp, "first", "other", 1)), "soap.Op", "/page"},
		"a site":           {edit("site.widl", guarded+" "), "either.get either.in site.get site.in", "/in /page"},
		"a second source":  {edit("spare.widl", guarded), "either.get either.in spare.get spare.in", "/page"},
		"the same config":  {reconfigure(func(*Config) {}), "", "/page"},
		"a setting":        {set("leaf", Settings{Params: map[string]string{"key": "k"}}), "leaf middle top", "/leaf /page"},
		"a site's timeout": {set("site.get", Settings{Timeout: new(time.Minute)}), "either.get site.get", "/page"},
		"credentials":      {set("site.get", Settings{Credentials: credentials}), "either.get site.get", "/in /page"},
		"an upstream":      {move("a.test"), "either.get leaf middle site.get top", "/in /leaf /page"},
		"an idle upstream": {move("c.test"), "", "/page"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			if asked := f.callAll(); asked != "/apart /down /in /leaf /page" {
				t.Fatal("at first it asked for", asked)
			}
			before := f.Snapshot()
			c.change(f)
			if f.Snapshot() == before {
				t.Fatalf("it was refused: %+v", f.Refusal())
			}
			if renewed, asked := f.renewed(before), f.callAll(); renewed != c.renewed || asked != c.asked {
				t.Errorf("it renewed %q, and asked for %q", renewed, asked)
			}
			if open := f.Snapshot().OpenBreakers(); !slices.Equal(open, []string{"down"}) {
				t.Errorf("the open breakers are %q", open)
			}
		})
	}
}

// The new config finds no origin visited, and so keeps the caches.
func TestWhatTheOldConfigFetchesLateIsNotServedByTheNewOne(t *testing.T) {
	f := newFolder(t)
	old := *f
	f.open(func(c *Config) { c.UpstreamConfig = func(*url.URL) string { return "elsewhere" } })
	for _, step := range []struct {
		config  *folder
		fetches bool
	}{{&old, true}, {&old, false}, {f, true}, {f, false}} {
		if got := step.config.callAll(); strings.Contains(got, "/leaf") != step.fetches {
			t.Fatalf("old is %t, and it has asked for %q", step.config != f, got)
		}
	}
}

func TestOnlyChangedFilesAreCompiledAgain(t *testing.T) {
	f := newFolder(t)
	before := f.Snapshot()
	f.write("leaf.wsipl", getting("http://a.test/other"))
	f.write("types.xsd", strings.Replace(typesOfOp, "first", "other", 1))
	f.reload()

	var compiled []string
	for path, file := range f.Snapshot().files {
		if before.files[path] != file {
			compiled = append(compiled, filepath.Base(path))
		}
	}
	slices.Sort(compiled)
	if !slices.Equal(compiled, []string{"leaf.wsipl", "soap.wsdl"}) {
		t.Error(compiled)
	}
	if input := f.Snapshot().Lookup("soap.Op").Signature().Inputs[0]; input.Name != "other" {
		t.Error(input)
	}
}

func TestAnUnchangedCallerFollowsItsCallee(t *testing.T) {
	f := newFolder(t)
	f.write("leaf.wsipl", scriptOf(`<call style="HTTP" method="POST" url="http://a.test/leaf"/>`))
	f.reload()
	if r := f.Refusal(); r == nil || !strings.Contains(r.Problems[0].Message, "middle is not safe, so it is not a view") {
		t.Fatalf("%+v", r)
	}
	f.remove("top.sql")
	f.reload()
	if f.Refusal() != nil || f.Snapshot().Lookup("middle").Signature().Safe {
		t.Error("middle is still safe:", f.Refusal())
	}
	f.write("leaf.wsipl", getting("http://a.test/leaf"))
	f.reload()
	if !f.Snapshot().Lookup("middle").Signature().Safe {
		t.Error("middle has stayed unsafe")
	}
}

func TestNoSnapshotKeepsAnEarlierOneAlive(t *testing.T) {
	f := newFolder(t)
	f.callAll()
	snapshot := weak.Make(f.Snapshot())
	entry := weak.Make(f.Snapshot().Lookup("middle"))
	f.reload()
	f.open(func(*Config) {})
	runtime.GC()
	if snapshot.Value() != nil || entry.Value() != nil {
		t.Error("it is still in memory")
	}
	runtime.KeepAlive(f)
}

func TestARefusalGivesEachProblemWithItsPosition(t *testing.T) {
	f := newFolder(t)
	f.Require("apart", "Caddyfile:7")
	f.Require("down", "Caddyfile:8")
	before := f.Snapshot()
	f.remove("apart.wsipl")
	f.write("down.wsipl", "<script>\n<a b>")
	f.reload()

	want := []Problem{
		{Position: filepath.Join(f.dir, "down.wsipl") + ":2:5", Message: "the attribute b needs a value in straight quotes"},
		{Position: "Caddyfile:7", Message: "the config names the service apart, which no file defines any more"},
	}
	if r := f.Refusal(); r == nil || !slices.Equal(r.Problems, want) || f.Snapshot() != before {
		t.Fatalf("%+v", r)
	}
	f.write("apart.wsipl", getting("http://b.test/apart"))
	f.write("down.wsipl", getting("http://b.test/down"))
	f.reload()
	if f.Refusal() != nil || f.renewed(before) != "" {
		t.Error(f.Refusal(), f.renewed(before))
	}
}

func TestABuiltinKeepsItsStateWhileItsViewsDo(t *testing.T) {
	f := newFolder(t)
	query := func(views []service.Service) []guard.Kind { return []guard.Kind{sql.ScopeOf(views).Service()} }
	f.open(func(c *Config) { c.Builtins = map[string]Builtin{"weft.query": query} })
	stateNow := func() *state {
		return f.Snapshot().Bound([]string{"weft.query"}, Views{Patterns: []string{"middle"}})[0].state
	}
	first := stateNow()
	f.write("apart.wsipl", getting("http://b.test/other"))
	f.reload()
	second := stateNow()
	f.write("leaf.wsipl", getting("http://a.test/other"))
	f.reload()
	if second != first || stateNow() == first {
		t.Error("after an edit elsewhere it is the same:", second == first)
	}
}

func TestAServiceHasMetricsOnceItIsCalled(t *testing.T) {
	f := newFolder(t)
	registry := prometheus.NewRegistry()
	f.open(func(c *Config) { c.Metrics = NewMetrics(registry) })
	if families, err := registry.Gather(); err != nil || len(families) > 0 {
		t.Error(families, err)
	}
	f.callAll()
	if families, err := registry.Gather(); err != nil || len(families) != 3 {
		t.Error(families, err)
	}
}
