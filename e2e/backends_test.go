package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestBadBackendsGiveFaultsThatNameTheTask(t *testing.T) {
	s := setup{files: files{}, options: "limits {\nreply_body 1KiB\n}", pages: pages{
		"/status":  answers(http.StatusNotFound, "text/xml", "<gone/>"),
		"/rubbish": answersXML("<html><br></html>"),
		"/empty":   answersXML(""),
		"/binary":  answers(http.StatusOK, "", "PNG"),
		"/large":   answersXML("<a>" + strings.Repeat("x", 5000) + "</a>"),
		"/loop":    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/loop", http.StatusFound) },
		"/reset":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"/cut": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "500")
			answers(http.StatusOK, "text/plain", "partial")(w, r)
		},
		"/swollen": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			answersXML(gzipped("<a>"+strings.Repeat(" ", 5000)+"</a>"))(w, r)
		},
	}}
	direct := serve(t, s.pages).URL
	s.options += "\nupstream alias.test {\nto " + direct + "\n}\nupstream picked.test {\nto " + direct + " " + direct + "\n}"
	for path := range s.pages {
		s.files[path[1:]+"-alias.wsipl"] = oneTask(`<w:call style="HTTP" url="https://alias.test` + path + `"/>`)
		s.files[path[1:]+"-picked.wsipl"] = oneTask(`<w:call style="HTTP" url="https://picked.test` + path + `"/>`)
		s.files[path[1:]+".wsipl"] = oneTask(getCall(path))
		s.files[path[1:]+"-direct.wsipl"] = oneTask(`<w:call style="HTTP" url="` + direct + path + `"/>`)
	}
	g := s.start(t)
	for path, want := range map[string]string{
		"/status": "404 Not Found", "/rubbish": "not XML", "/empty": "it is empty", "/binary": "no Content-Type", "/large": "reply_body",
		"/loop": "redirected more than", "/reset": "connection", "/cut": "cut short", "/swollen": "reply_body",
	} {
		for _, route := range []string{path, path + "-direct", path + "-alias", path + "-picked"} {
			if r := g.get(route).has(502, want, "<task>T</task>"); strings.Contains(r.body, "127.0.0.1") {
				t.Error("the address is in", r.body)
			}
		}
	}
}

// hangs reports when a request arrives, and when its caller gives up.
func hangs() (handler http.HandlerFunc, arrived, cancelled chan struct{}) {
	arrived, cancelled = make(chan struct{}, 8), make(chan struct{}, 8)
	return func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
		cancelled <- struct{}{}
	}, arrived, cancelled
}

func TestNoBranchOutlivesItsRequest(t *testing.T) {
	branches := func(other string) files {
		return files{"s.wsipl": script(`<w:task name="Slow">` + getCall("/slow") + `</w:task><w:task name="Other">` + other +
			`</w:task><w:task name="All"><w:compose><w:include name="Slow"/><w:include name="Other"/></w:compose></w:task><w:response name="All"/>`)}
	}
	t.Run("deadline", func(t *testing.T) {
		slow, arrived, cancelled := hangs()
		setup{files: branches(""), pages: pages{"/slow": slow}, options: "limits {\ntimeout 200ms\n}"}.start(t).
			get("/s").has(504, "timeout of 200ms", "<task>Slow</task>")
		for range len(arrived) {
			await(t, "the call was cancelled", cancelled)
		}
	})
	t.Run("another branch fails", func(t *testing.T) {
		slow, arrived, cancelled := hangs()
		fails := func(w http.ResponseWriter, _ *http.Request) {
			await(t, "the slow call", arrived)
			w.WriteHeader(http.StatusTeapot)
		}
		setup{files: branches(getCall("/fails")), pages: pages{"/slow": slow, "/fails": fails}}.start(t).get("/s").has(502, "<task>Other</task>")
		await(t, "the call was cancelled", cancelled)
	})
	t.Run("the client leaves", func(t *testing.T) {
		slow, arrived, cancelled := hangs()
		g := setup{files: branches(""), pages: pages{"/slow": slow}, options: "limits {\nin_flight 1\ntimeout 1h\n}"}.start(t)
		ctx, leave := context.WithCancel(t.Context())
		var client sync.WaitGroup
		client.Go(func() { g.send(ctx, http.MethodGet, "/s", "") })
		await(t, "the slow call", arrived)
		g.get("/s").has(503, "in_flight")
		leave()
		client.Wait()
		await(t, "the call was cancelled", cancelled)
	})
}

func TestLimitsOfOneRequest(t *testing.T) {
	handled := func(instructions string) string {
		return script(`<w:task name="T">` + instructions + `</w:task><w:exception-handler name="T"/><w:response name="T"/>`)
	}
	g := setup{
		files: files{
			"calls.wsipl":   handled(`<w:while test="true()" max="9">` + getCall("/") + `</w:while>`),
			"nesting.wsipl": handled(`<w:call service="nesting"/>`),
			"memory.wsipl":  handled(`<w:while test="true()" max="99"><w:compose><a><w:copy-of select="/"/><w:copy-of select="/"/></a></w:compose></w:while>`),
		},
		pages:   pages{"/": answersXML("<a/>")},
		options: "limits {\ncalls 5\nnesting 3\nmemory 1MiB\n}",
	}.start(t)
	for _, limit := range []string{"calls", "nesting", "memory"} {
		g.get("/"+limit).has(422, limit+" limit")
	}
}

func TestCallsGoOnlyWhereAllowed(t *testing.T) {
	forbidden := serve(t, pages{"/": func(http.ResponseWriter, *http.Request) { t.Error("a forbidden origin was reached") }})
	partner := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		answers(http.StatusOK, "text/plain", "partner saw ["+r.Header.Get("Authorization")+r.Header.Get("X-Key")+"]")(w, r)
	}})
	g := setup{
		files: files{
			"any.wsipl": oneTask(`<w:call style="HTTP" url="{//namevaluepair}"/>`),
			"hop.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/?to={//namevaluepair}"><w:header name="X-Key" value="k"/></w:call>`),
		},
		pages:   pages{"/": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) }},
		options: "allow " + partner.URL + "\nservice hop {\nauth basic u p\n}",
	}.start(t)
	for _, route := range []string{"/any?u=", "/hop?u="} {
		g.get(route + partner.URL).is("<result>partner saw []</result>")
		g.get(route+forbidden.URL).has(502, "allow")
		g.get(route+"file:///etc/hostname").has(502, "allow")
	}
	g.get("/any?u=http://backend.test/").has(502, "allow") // being an upstream is not enough
}

// reverse_proxy dies of concurrent map writes if parallel calls share a context.
func TestParallelCallsThroughAnUpstream(t *testing.T) {
	setup{files: files{"s.wsipl": callEach}, pages: numbered}.start(t).callInParallel()
}

// For the race detector: the transport notes the proxy in the request's variables, a plain map.
func TestParallelCallsThroughAProxyFromTheEnvironment(t *testing.T) {
	t.Parallel()
	g := setup{
		files:   files{"s.wsipl": strings.Replace(callEach, "backend.test", "alias.test", 1)},
		options: "upstream alias.test {\nto behind-the-proxy.test:80\n}",
	}.folder(t)
	process, proxy := caddyProcess(t, g.dir, "run"), serve(t, numbered).URL
	process.Env = append(process.Env, "HTTP_PROXY="+proxy, "NO_PROXY=", "no_proxy=")
	launch(t, process)
	g.awaitText("/s?n=0", "<n>0</n>")
	g.callInParallel()
}

var (
	callEach = oneTask(`<w:compose><w:for-each select="//namevaluepair" parallel="16">` + getCall("/{.}") + `</w:for-each></w:compose>`)
	numbered = pages{"/{n}": func(w http.ResponseWriter, r *http.Request) { answersXML("<n>"+r.PathValue("n")+"</n>")(w, r) }}
)

func (g *gateway) callInParallel() {
	var clients sync.WaitGroup
	for client := range 4 {
		var query, want string
		for i := range 100 {
			query, want = fmt.Sprintf("%s&n=%d-%d", query, client, i), fmt.Sprintf("%s<n>%d-%d</n>", want, client, i)
		}
		clients.Go(func() { g.get("/s?" + query).is("<result>" + want + "</result>") })
	}
	clients.Wait()
}

func TestAnUpstreamKeepsTheHostAndAddress(t *testing.T) {
	server := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		answers(http.StatusOK, "text/plain", r.Host+r.RequestURI+" "+user+r.Header.Get("X-Added"))(w, r)
	}}).Listener.Addr().String()
	s := setup{files: files{}}
	for name, more := range map[string]string{"bare": "", "rich": "header_up X-Added !\ntransport http {\nkeepalive_idle_conns_per_host 2\n}"} {
		s.options += fmt.Sprintf("upstream %s.test {\nto %s\n%s\n}\n", name, server, more)
		s.files[name+".wsipl"] = oneTask(`<w:call style="HTTP" url="https://ann:pw@` + name + `.test:8443/a%2Fb%20c?d=é"/>`)
	}
	g := s.start(t)
	g.get("/bare").is("<result>bare.test:8443/a%2Fb%20c?d=%C3%A9 ann</result>")
	g.get("/rich").is("<result>rich.test:8443/a%2Fb%20c?d=%C3%A9 ann!</result>")
}

func TestAnUpstreamKeepsTheForwardedHeadersOfAScript(t *testing.T) {
	server := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		answers(http.StatusOK, "text/plain", fmt.Sprint(r.Header["X-Forwarded-For"], r.Header["X-Forwarded-Proto"], r.Header["X-Forwarded-Host"]))(w, r)
	}}).Listener.Addr().String()
	s := setup{files: files{}, options: fmt.Sprintf("upstream one.test {\nto %s\n}\nupstream two.test {\nto %[1]s %[1]s\n}", server)}
	for _, name := range []string{"one", "two"} {
		s.files[name+".wsipl"] = oneTask(`<w:call style="HTTP" url="http://` + name + `.test/"><w:header name="x-forwarded-for" value="192.0.2.1"/></w:call>`)
		s.files[name+"Bare.wsipl"] = oneTask(`<w:call style="HTTP" url="http://` + name + `.test/"/>`)
	}
	g := s.start(t)
	for _, path := range []string{"/one", "/two"} {
		g.get(path).is("<result>[192.0.2.1] [] []</result>")
		g.get(path+"Bare", "X-Forwarded-For: 192.0.2.2").is("<result>[] [] []</result>")
	}
}

func TestUpstreamBalancesAmongHealthyServers(t *testing.T) {
	server := func(name string, health int) string {
		return serve(t, pages{"/": answers(http.StatusOK, "text/plain", name), "/health": answers(health, "text/plain", "")}).Listener.Addr().String()
	}
	g := setup{
		files: files{"s.wsipl": oneTask(`<w:call style="HTTP" url="https://pool.test/"/>`)},
		options: fmt.Sprintf("upstream pool.test {\nto %s %s %s\nlb_policy round_robin\nhealth_uri /health\nhealth_interval 20ms\n}",
			server("a", 200), server("b", 200), server("sick", 500)),
	}.start(t)
	eventually(t, "only the healthy servers answer", func() bool {
		seen := map[string]bool{}
		for range 6 {
			seen[g.get("/s").body] = true
		}
		return len(seen) == 2 && seen["<result>a</result>"] && seen["<result>b</result>"]
	})
}

func TestUpstreamWithMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(answers(http.StatusOK, "text/plain", "trusted"))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate := file("CERTIFICATE", server.Certificate().Raw)
	upstream := func(name, more string) string {
		return fmt.Sprintf("upstream %s {\nto %s\ntransport http {\ntls_trust_pool file %s\n%s\n}\n}\n", name, server.URL, certificate, more)
	}
	g := setup{
		files:   files{"with.wsipl": oneTask(`<w:call style="HTTP" url="http://with.test/"/>`), "without.wsipl": oneTask(`<w:call style="HTTP" url="http://without.test/"/>`)},
		options: upstream("with.test", "tls_client_auth "+certificate+" "+file("PRIVATE KEY", key)) + upstream("without.test", ""),
	}.start(t)
	g.get("/with").is("<result>trusted</result>")
	g.get("/without").has(502)
}
