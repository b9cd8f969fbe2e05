//go:build interop

package e2e

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// These need Debian's chromium, chromium-driver and python3-selenium. Set WEFT_SCREENSHOTS to a folder to keep what they see.

func browse(t *testing.T, script string, args ...string) {
	t.Helper()
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	output(t, "/usr/bin/python3", append([]string{script, cmp.Or(os.Getenv("WEFT_SCREENSHOTS"), t.TempDir())}, args...)...)
}

// hashOfOpen returns what basic_auth takes for the password "open".
func hashOfOpen(t *testing.T) string {
	hash, err := caddyProcess(t, t.TempDir(), "hash-password", "--plaintext", "open", "--bcrypt-cost", "4").Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(hash)
}

func TestInteropConsoleTour(t *testing.T) {
	hostile := serve(t, pages{"/": answers(http.StatusOK, "text/xml", `<r xmlns="urn:r"><![CDATA[<img src=x onerror=alert(1)>]]></r>`)})
	t.Chdir("..")
	g, backends := startExampleWith(t, files{
		"markup.wsipl": oneTask(`<w:call style="HTTP" url="`+hostile.URL+`"/><w:compose><w:copy-of select="/r"/></w:compose>`, `<w:input name="x" default="1"/>`),
	}, "", "basic_auth /console {\nauthor "+hashOfOpen(t)+"}\nrespond /elsewhere ok\nweft /open weft.console {\nviews giveBack\n}")
	backends.Company.Latency = 40 * time.Millisecond
	g.get("/console").has(http.StatusUnauthorized)
	browse(t, "e2e/testdata/console/tour.py", strings.Replace(g.url, "//", "//author:open@", 1)+"/console")
}

// troubledFiles has a service for each thing that the console must tell of. Nothing listens at the port.
func troubledFiles(closedPort string) files {
	return files{
		"greet.wsipl": oneTask("\n"+`<w:compose><said>Hello <w:value-of select="$name"/></said></w:compose>`, `<w:input name="name"/>`),
		"down.wsipl":  oneTask(`<w:call style="HTTP" url="http://127.0.0.1:`+closedPort+`/"/>`, `<w:input name="a" default="1"/>`),
		"race.wsipl": script(`<w:source name="In"><w:input name="a" default="1"/></w:source>
			<w:task name="FetchTheStockOfTheWarehouseInLeeds">` + getCall("/hang") + `</w:task>
			<w:task name="FetchTheStockOfTheWarehouseInYork">` + getCall("/refuse") + `</w:task>
			<w:task name="Both"><w:initial-content>
				<w:include name="FetchTheStockOfTheWarehouseInLeeds"/><w:include name="FetchTheStockOfTheWarehouseInYork"/>
			</w:initial-content></w:task><w:response name="Both"/>`),
		"stock.wsipl": oneTask(`<w:compose><item><quantity>100</quantity><link>"/a?key=abc"</link></item><item><quantity>7</quantity><link>/b</link></item></w:compose>`,
			`<w:input name="size"/>`, `<w:output name="item" repeated="true"><w:output name="quantity" type="int"/><w:output name="link"/></w:output>`),
		"quoted.wsipl": oneTask(`<w:call url="http://backend.test/quote" urn="urn:q" operation="op"><w:param name="pin" value="$pin"/></w:call>`, `<w:input name="pin"/>`),
		"audited.chain": `<orchestration><executionConstruct position="1"><sequential><handler><name>audit</name><address>http://backend.test/late</address>
			<mustPerform>false</mustPerform><oneway>true</oneway></handler></sequential></executionConstruct></orchestration>`,
		"undone.wsipl": oneTask(`<w:compensate>`+getCall("/undo")+`</w:compensate><w:throw-exception code="no" message="it is declined"/>`, `<w:input name="a" default="1"/>`),
		"upload.wsipl": script(`<w:source name="In"><w:input name="scan" type="binary"/></w:source>
			<w:task name="T"><w:compose><w:copy-of select="$scan"/></w:compose></w:task>
			<w:response name="T" status="201"><w:output name="scan" type="binary"/><w:header name="Location" value="/scans/7"/></w:response>`),
		"checked.wsipl": oneTask(`<w:compose><count>many</count></w:compose><w:transform href="count.xsl"/><w:validate schema="n.xsd"/>`, `<w:input name="a" default="1"/>`),
		"count.xsl":     `<n xsl:version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"><xsl:value-of select="count"/></n>`,
		"n.xsd":         `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="n" type="int"/></schema>`,
		"pay.wsipl":     oneTask("", `<w:input name="order"/><w:input name="note" default=""/>`),
		"shop.rules": "rule Paid: when shop.order(order)\n  expect shop.paid(order) within 1s\n\n# The next rule.\n" +
			"fluent Open(order) initiated by shop.order(order)\nrule Ordered: when Q.pay(order) require Open(order)",
	}
}

func troubledPages() pages {
	hang, arrived, _ := hangs()
	return pages{
		"/hang": hang,
		"/refuse": func(w http.ResponseWriter, r *http.Request) {
			<-arrived
			answers(http.StatusInternalServerError, "text/plain", "no stock today")(w, r)
		},
		"/quote": func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			answersXML(envelope(soap11, "<opResponse><said>you sent "+html.EscapeString(string(sent))+"</said></opResponse>"))(w, r)
		},
		"/late": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(200 * time.Millisecond) // a console that waits passes however long this takes
			w.WriteHeader(http.StatusAccepted)
		},
		"/undo": answersXML("<done/>"),
	}
}

// loopbackCertificate returns the arguments of Caddy's tls directive.
func loopbackCertificate(t *testing.T) string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	return saved(t, t.TempDir(), "certificate", string(certificatePEM)) + " " + saved(t, t.TempDir(), "key", string(keyPEM))
}

func TestInteropConsoleTellsTheTruth(t *testing.T) {
	for _, c := range []struct{ name, scheme, views, guard string }{
		{name: "narrow", scheme: "https", views: "greet* down race stock quoted audited undone upload checked",
			guard: "tls " + loopbackCertificate(t) + "\nbasic_auth {\nauthor " + hashOfOpen(t) + "}"},
		{name: "all", scheme: "http", views: "*"},
	} {
		t.Run(c.name, func(t *testing.T) {
			address := "127.0.0.1:" + freePort(t)
			site := fmt.Sprintf("%s://%s {\nbind 127.0.0.1\n%s\nweft /tools/console weft.console {\nviews %s\n}", c.scheme, address, c.guard, c.views)
			g := setup{
				files:   troubledFiles(freePort(t)),
				pages:   troubledPages(),
				options: eventsBlock(t) + "\nservice stock {\nparam size 100\n}\nservice quoted {\nparam pin Tom&Jerry<3\n}",
				routes:  "weft /api/* *\nweft /events weft.events\nweft /publish weft.publish\n}\n" + site,
			}.start(t)
			console := c.scheme + "://author:open@" + address + "/tools/console"
			browse(t, "testdata/console/truth.py", console, g.url, filepath.Join(g.dir, "services"), c.name)
		})
	}
}
