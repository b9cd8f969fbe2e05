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

// runAlone starts a gateway in a process of its own. Peak gives the most resident memory that it has had, in MiB.
func (s setup) runAlone(t *testing.T) (g *gateway, peak func() int) {
	s.routes = healthRoutes
	g = s.folder(t)
	p := launch(t, caddyProcess(t, g.dir, "run"))
	eventually(t, "the gateway answers", func() bool { return g.get("/health").status == http.StatusOK })
	return g, func() int {
		var kibibytes int
		_, rest, _ := strings.Cut(read(t, fmt.Sprintf("/proc/%d/status", p.Process.Pid)), "VmHWM:")
		if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
			t.Fatal(err)
		}
		return kibibytes >> 10
	}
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
		idle := peak()
		r := g.get("/s")
		taken := peak() - idle
		t.Logf("%s: %d MiB for %d", path, taken, size)
		if r.status != http.StatusOK || !strings.Contains(r.body, stock) || taken > 4*size {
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

	idle := peak()
	storm := exec.CommandContext(t.Context(), "wrk", "--connections", "200", "--threads", "1", "--duration", "10s", "--timeout", "30s", g.url+"/large")
	ended := make(chan error, 1)
	go func() { ended <- storm.Run() }()
	const largeServed = `caddy_weft_calls_total{service="large",status="200"}`
	small := 0
	servedMeanwhile := false
	for ; len(ended) == 0 && !t.Failed(); small++ {
		servedMeanwhile = servedMeanwhile || strings.Contains(g.get("/metrics").body, largeServed) && len(ended) == 0
		g.get("/small").is("<result><n>1</n></result>")
	}
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if !servedMeanwhile {
		t.Error("no large request has finished while the load lasted")
	}
	g.awaitIdle()
	counts := g.get("/metrics").has(http.StatusOK, largeServed, `{service="large",status="503"}`)
	taken := peak() - idle
	t.Logf("%d MiB, with %d small requests and %q", taken, small, regexp.MustCompile(`"large",status.*`).FindAllString(counts.body, -1))
	if taken > 2*limit {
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

// largeWSDL has one operation for each of its types, which have 20 fields each.
func largeWSDL(types int) string {
	const fields = 20
	var elements, messages, operations, bindings strings.Builder
	for i := range types {
		fmt.Fprintf(&elements, `<xs:element name="Op%d"><xs:complexType><xs:sequence>`, i)
		for field := range fields {
			fmt.Fprintf(&elements, `<xs:element name="field%d" type="xs:string" minOccurs="0"/>`, field)
		}
		elements.WriteString(`</xs:sequence></xs:complexType></xs:element>`)
		fmt.Fprintf(&messages, `<message name="Op%d"><part name="body" element="t:Op%[1]d"/></message>`, i)
		fmt.Fprintf(&operations, `<operation name="Op%d"><input message="t:Op%[1]d"/><output message="t:Op%[1]d"/></operation>`, i)
		fmt.Fprintf(&bindings, `<operation name="Op%d"><soap:operation soapAction="Op%[1]d"/>
			<input><soap:body use="literal"/></input><output><soap:body use="literal"/></output></operation>`, i)
	}
	return fmt.Sprintf(`<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
		xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">
		<types><xs:schema targetNamespace="urn:t">%s</xs:schema></types>%s<portType name="P">%s</portType>
		<binding name="B" type="t:P"><soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>%s</binding>
		<service name="S"><port name="P" binding="t:B"><soap:address location="http://backend.test/"/></port></service>
	</definitions>`, &elements, &messages, &operations, &bindings)
}

func TestInteropEditsAmongManyFilesDoNotDoubleTheMemory(t *testing.T) {
	const scripts, wsdls, edits = 1000, 50, 12
	answering := func(n int) string { return oneTask(fmt.Sprintf("<w:compose><n>%d</n></w:compose>", n)) }
	wsdl := largeWSDL(150)
	all := files{}
	for i := range scripts {
		all[fmt.Sprintf("s%d.wsipl", i)] = answering(0)
	}
	for i := range wsdls {
		all[fmt.Sprintf("vendor%d.wsdl", i)] = wsdl
	}
	g, peak := setup{files: all}.runAlone(t)

	started := peak()
	var slowest time.Duration
	for n := 1; n <= edits; n++ {
		began := time.Now()
		g.write("s0.wsipl", answering(n))
		eventually(t, "the edit is in service", func() bool { return strings.Contains(g.get("/s0").body, fmt.Sprintf("<n>%d</n>", n)) })
		slowest = max(slowest, time.Since(began))
	}
	t.Logf("with WSDLs of %d KB: from %d to %d MiB, and the slowest edit took %s", len(wsdl)/1000, started, peak(), slowest)
	if peak() >= 2*started {
		t.Error("the memory has doubled")
	}
}
