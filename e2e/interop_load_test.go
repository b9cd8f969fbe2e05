//go:build interop

package e2e

import (
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// These need Debian's nginx, wrk, curl, php-cli and php-soap.

// startNginx serves some files, each also gzipped and chunked under /zipped/. It returns its address.
func startNginx(t *testing.T, served files) string {
	dir := t.TempDir()
	address := "127.0.0.1:" + freePort(t)
	served["nginx.conf"] = fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off; default_type text/xml;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s; root %[2]s; location /zipped/ { alias %[2]s/; gzip on; gzip_types text/xml; } }
}`, address, dir)
	for name, content := range served {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	launch(t, exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log"))
	eventually(t, "nginx is listening", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return address
}

// runAlone starts a gateway in a process of its own, and returns what gives the MiB by which
// its resident memory has peaked above that at the start.
func (s setup) runAlone(t *testing.T) (g *gateway, peak func() int) {
	s.routes = healthRoutes
	g = s.folder(t)
	p := launch(t, caddyProcess(t, g.dir, "run"))
	eventually(t, "the gateway answers", func() bool { return g.get("/health").status == http.StatusOK })
	highest := func() (kibibytes int) {
		_, rest, _ := strings.Cut(read(t, fmt.Sprintf("/proc/%d/status", p.Process.Pid)), "VmHWM:")
		if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
			t.Fatal(err)
		}
		return kibibytes
	}
	idle := highest()
	return g, func() int { return (highest() - idle) >> 10 }
}

func TestInteropPassingOnTakesAtMostFourTimesTheMessage(t *testing.T) {
	const size = 30
	stock := "<r>" + stockOf(size) + "</r>"
	nginx := startNginx(t, files{
		"plain":  stock,
		"soap":   envelope(soap11, stock),
		"legacy": `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\r\n<all>Zo\xeb" + stock + "</all>",
	})
	for _, path := range []string{"/plain", "/zipped/plain", "/soap", "/legacy"} {
		g, peak := setup{
			files:   files{"s.wsipl": oneTask(`<w:call style="HTTP" url="http://nginx.test` + path + `"/>`)},
			options: "upstream nginx.test {\nto " + nginx + "\n}",
		}.runAlone(t)
		r := g.get("/s")
		t.Logf("%s: %d MiB for %d", path, peak(), size)
		if r.status != http.StatusOK || !strings.Contains(r.body, stock) || peak() > 4*size {
			t.Errorf("%s: %d %.200s", path, r.status, r.body)
		}
	}
}

func TestInteropUnderOverloadTheProcessKeepsToTwiceTheLimit(t *testing.T) {
	const limit = 256
	const fetch = `<w:call style="HTTP" url="http://nginx.test/%s"/>`
	nginx := startNginx(t, files{"large": "<r>" + stockOf(5) + "</r>", "small": "<qty/>"})
	g, peak := setup{
		files:   files{"large.wsipl": oneTask(fmt.Sprintf(fetch, "large") + countsRows), "small.wsipl": oneTask(fmt.Sprintf(fetch, "small") + countsRows)},
		options: fmt.Sprintf("upstream nginx.test {\nto %s\n}\nlimits {\ntotal_memory %dMiB\n}", nginx, limit),
	}.runAlone(t)

	storm := exec.CommandContext(t.Context(), "wrk", "--connections", "200", "--threads", "1", "--duration", "10s", "--timeout", "30s", g.url+"/large")
	ended := make(chan error, 1)
	go func() { ended <- storm.Run() }()
	small := 0
	for ; len(ended) == 0 && !t.Failed(); small++ {
		g.get("/small").is("<result><n>1</n></result>")
	}
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	g.awaitIdle()
	counts := g.get("/metrics").has(http.StatusOK, `caddy_weft_calls_total{service="large",status="200"}`, `{service="large",status="503"}`)
	t.Logf("%d MiB, with %d small requests and %q", peak(), small, regexp.MustCompile(`"large",status.*`).FindAllString(counts.body, -1))
	if peak() > 2*limit {
		t.Error("it has passed twice the limit")
	}
}

func TestInteropASlowClientIsServedAndAStalledOneIsNot(t *testing.T) {
	stock := "<r>" + stockOf(24) + "</r>"
	g, caddyfile := setup{
		files:   files{"s.wsipl": oneTask(getCall("/"))},
		pages:   pages{"/": answersXML(stock)},
		options: "limits {\nsend_timeout 2s\n}",
		routes:  healthRoutes,
	}.prepare(t)
	if err := load(t, strings.Replace(caddyfile, "admin off", "admin off\nservers {\nprotocols h1 h2c\n}", 1)); err != nil {
		t.Fatal(err)
	}
	for i, protocol := range []string{"--http1.1", "--http2-prior-knowledge"} {
		// The whole reply takes longer than the limit.
		if got := output(t, "curl", "-sS", protocol, "--limit-rate", "6M", g.url+"/s"); !strings.Contains(got, stock) {
			t.Errorf("%s: %d bytes", protocol, len(got))
		}

		// Nothing reads this pipe, so curl stops reading too.
		stalled := exec.CommandContext(t.Context(), "curl", "-s", "--noproxy", "*", protocol, g.url+"/s")
		if _, err := stalled.StdoutPipe(); err != nil {
			t.Fatal(err)
		}
		p := launch(t, stalled)
		eventually(t, protocol+" is given up on", func() bool { return strings.Count(g.log(), "passed the send_timeout limit") == i+1 })
		g.awaitIdle()
		p.kill()
	}

	// At this pace, the buffer that Linux would give the connection takes longer than the limit to drain.
	response, err := http.Get(g.url + "/s")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	ticks := time.Tick(100 * time.Millisecond)
	for range 100 {
		<-ticks
		if _, err := io.CopyN(io.Discard, response.Body, 32<<10); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(g.log(), "passed the send_timeout limit") != 2 {
		t.Error("a client that was reading was given up on")
	}
}

// PHP writes rpc/encoded with a type on every value, whose prefixes the envelope declares.
func TestInteropALargeReplyOfPHPIsPassedOnWhole(t *testing.T) {
	const count = 60_000
	g := setup{
		files: files{"s.wsipl": oneTask(fmt.Sprintf(`<w:call url="http://php.test/rpc" urn="urn:php" operation="numbered">`+
			`<w:param name="name" type="string" value="Zoë &lt;"/><w:param name="count" type="int" value="%d"/></w:call>`, count))},
		// Its tree alone would take more.
		options: "upstream php.test {\nto " + startPHP(t) + "\n}\nlimits {\nmemory 40MiB\n}",
	}.start(t)
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			var result struct {
				Names []string `xml:"return>item>name"`
			}
			r := g.get("/s").has(http.StatusOK, `xmlns:xsd="http://www.w3.org/2001/XMLSchema"`)
			if err := xml.Unmarshal([]byte(r.body), &result); err != nil || len(result.Names) != count || result.Names[count-1] != fmt.Sprint("Zoë <", count) {
				t.Errorf("%v, with %d names", err, len(result.Names))
			}
		})
	}
	clients.Wait()
}
