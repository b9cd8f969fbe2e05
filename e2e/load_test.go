package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// stockOf returns the rows of a message of about that many MiB.
func stockOf(mebibytes int) string {
	const row = "<item><sku>SKU-000001</sku><qty>7</qty></item>"
	return strings.Repeat(row, mebibytes<<20/len(row))
}

const (
	countsRows   = `<w:compose><n><w:value-of select="count(//qty)"/></n></w:compose>`
	healthRoutes = "route {\nweft /health weft.health\nmetrics /metrics\nweft /* *\n}"
)

type usage struct{ Used, Limit int64 }

// health is the reply of weft.health.
type health struct {
	OK          bool
	RefusedEdit *struct {
		Problems []struct{ Position, Message string }
	}
	OpenBreakers []string
	Memory       usage
	InFlight     usage
	Events       *struct{ OK bool }
}

func (g *gateway) health() (h health) {
	g.t.Helper()
	r := g.get("/health").has(http.StatusOK)
	if err := json.Unmarshal([]byte(r.body), &h); err != nil {
		g.t.Error(err)
	}
	return h
}

func (g *gateway) awaitIdle() {
	g.t.Helper()
	eventually(g.t, "the gateway holds nothing", func() bool {
		h := g.health()
		return h.Memory.Used == 0 && h.InFlight.Used == 0
	})
}

// neverRead sends a request on a connection that takes as little of the reply as it can.
func (g *gateway) neverRead(path string) (hangUp func()) {
	connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
	if err != nil {
		g.t.Error(err)
		return func() {}
	}
	_ = connection.(*net.TCPConn).SetReadBuffer(4 << 10) // the system may have a floor
	fmt.Fprintf(connection, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, connection.RemoteAddr())
	return func() { connection.Close() }
}

// Its tree would take 14 times the size of a message, and the limit allows 7.
func TestALargeMessageIsPassedOnWithoutItsTree(t *testing.T) {
	stock := "<stock>" + stockOf(4) + "</stock>"
	attached := strings.Repeat("\x00\xff\r", 1<<20)
	include := `<f><x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="cid:a"/></f>`
	const doc = `<w:call style="DOC" url="http://backend.test/%s"><w:body><a/></w:body></w:call>`
	g := setup{
		files: files{
			"xml.wsipl":      oneTask(getCall("/xml")),
			"latin.wsipl":    oneTask(getCall("/latin")),
			"nested.wsipl":   oneTask(`<w:call service="xml"/><w:compose><all><w:copy-of select="/"/></all></w:compose>`),
			"labelled.wsipl": oneTask(getCall("/xml") + `<w:variable name="n" select="6 * 7"/><w:compose><w:value-of select="$n"/><w:copy-of select="/"/></w:compose>`),
			"soap.wsipl":     oneTask(fmt.Sprintf(doc, "soap")),
			"attached.wsipl": oneTask(fmt.Sprintf(doc, "mtom")),
			"counted.wsipl":  oneTask(getCall("/xml") + countsRows),
			"handled.chain":  chainOf("sequential", handlerAt("/mirror")),
		},
		pages: pages{
			"/xml":    answersXML(stock),
			"/latin":  answers(http.StatusOK, "text/xml; charset=latin1", "<r>Zo\xeb\r\n"+stock+"</r>"),
			"/soap":   answersXML(envelope(soap11, stock)),
			"/mirror": mirror,
			"/mtom": answers(http.StatusOK, "multipart/related; boundary=B",
				"--B\r\n\r\n"+envelope(soap11, include)+"\r\n--B\r\nContent-ID: <a>\r\n\r\n"+attached+"\r\n--B--"),
		},
		options: "limits {\nmemory 28MiB\n}",
		routes:  "route {\nweft_filter /filtered {\nrequest handled\nresponse handled\n}\nheader Content-Type text/xml\nrespond /filtered {http.request.body}\nweft /* *\n}",
	}.start(t)

	for name, r := range map[string]reply{
		"XML":           g.get("/xml"),
		"nested":        g.get("/nested"),
		"labelled":      g.get("/labelled"),
		"SOAP":          g.get("/soap"),
		"a SOAP client": g.post("/xml", "text/xml", envelope(soap12, "<xml/>")),
		"a chain":       g.post("/handled", "text/xml", envelope(soap11, stock)),
		"a filter":      g.post("/filtered", "text/xml", envelope(soap11, stock)),
		"Latin-1":       g.get("/latin"),
	} {
		if r.status != http.StatusOK || !strings.Contains(r.body, stock) {
			t.Errorf("%s: %d %.300s", name, r.status, r.body)
		}
	}
	if r := g.get("/attached"); r.body != "<result><f>"+base64.StdEncoding.EncodeToString([]byte(attached))+"</f></result>" {
		t.Errorf("an attachment: %d %.300s", r.status, r.body)
	}
	g.get("/counted").has(http.StatusUnprocessableEntity, "memory limit")
}

func TestLargeRequestsGiveWayAndSmallOnesGoOn(t *testing.T) {
	const clients = 12
	stock := "<r>" + stockOf(4) + "</r>"
	held := make(chan struct{})
	var holding atomic.Int64
	hold := func(w http.ResponseWriter, r *http.Request) {
		holding.Add(1)
		<-held
		answersXML("<ok/>")(w, r)
	}
	g := setup{
		files: files{
			// It cannot catch the refusal, and its backend is not to blame for it.
			"large.wsipl": script(`<w:task name="T">` + getCall("/stock") + getCall("/hold") + `</w:task><w:response name="T"/>` +
				`<w:exception-handler name="T"><w:compose>caught</w:compose></w:exception-handler>`),
			"small.wsipl": oneTask(countsRows),
		},
		pages:   pages{"/stock": answersXML(stock), "/hold": hold},
		options: "limits {\ntotal_memory 32MiB\n}\nservice large {\nbreaker 1 1h\n}",
		routes:  healthRoutes,
	}.start(t)

	replies := make(chan reply, clients)
	for range clients {
		go func() { replies <- g.get("/large") }()
	}
	eventually(t, "each is held or refused", func() bool { return int(holding.Load())+len(replies) == clients })
	g.get("/small").is("<result><n>0</n></result>")
	if h := g.health(); h.Memory.Used < 4<<20 || h.Memory.Used > h.Memory.Limit || h.Memory.Limit != 32<<20 || len(h.OpenBreakers) > 0 {
		t.Errorf("%+v", h)
	}
	for range len(replies) {
		if r := (<-replies).has(http.StatusServiceUnavailable, "total_memory limit of 32 MiB"); r.header.Get("Retry-After") == "" {
			t.Error("a refusal has no Retry-After")
		}
	}
	close(held)
	for range holding.Load() {
		(<-replies).is("<result><ok/></result>")
	}
	if served := holding.Load(); served == 0 || served == clients {
		t.Errorf("%d were served", served)
	}
	g.awaitIdle()
	g.get("/metrics").has(http.StatusOK, "caddy_weft_memory_bytes 0")
}

func TestAClientThatNeverReadsLosesItsPlace(t *testing.T) {
	// This is more than the system's buffers take.
	stock := "<r>" + stockOf(16) + "</r>"
	const rows = "with recursive n(i) as (select 1 union all select i + 1 from n) select printf('%01000d', i) as i from n"
	g := setup{
		files:   files{"xml.wsipl": oneTask(getCall("/")), "rows.sql": rows, "same.chain": chainOf("sequential", handlerAt("/accept"))},
		pages:   pages{"/": answersXML(stock), "/accept": answers(http.StatusAccepted, "", "")},
		options: "limits {\nsend_timeout 100ms\ntimeout 1h\n}",
		routes: "route {\nweft /health weft.health\nweft /rows rows {\nformat csv\n}\n" +
			"weft_filter /filtered {\nresponse same\n}\nrewrite /filtered /xml\nweft /* *\n}",
	}.start(t)
	for i, path := range []string{"/xml", "/rows", "/filtered"} {
		hangUp := g.neverRead(path)
		eventually(t, path+" is given up on", func() bool { return strings.Count(g.log(), "passed the send_timeout limit") == i+1 })
		g.awaitIdle()
		hangUp()
	}
}

func TestAHungLoopStopsNoOtherAndOpensNoBreaker(t *testing.T) {
	var hanging atomic.Int64
	hang := func(_ http.ResponseWriter, r *http.Request) {
		hanging.Add(1)
		<-r.Context().Done()
	}
	g := setup{
		files: files{
			"hung.wsipl":    loopOf("/hang", 40, true),
			"healthy.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/ok"/>`, `<w:input name="n"/>`, `<w:output name="ok"/>`),
			"loop.wsipl": oneTask(`<w:compose><w:for-each select="tokenize('1 2 3 4 5 6 7 8 9 1 2 3')" parallel="true">` +
				`<w:call service="healthy"><w:param name="n" select="."/></w:call></w:for-each></w:compose>`),
			"query.sql": "with recursive c(i) as (select 11 union all select i + 1 from c where i < 40) select count(ok) as n from c, healthy where n = i",
		},
		pages: pages{"/hang": hang, "/ok": answersXML("<ok>1</ok>")},
		// At this ceiling, no place is left for anybody.
		options: "fanout adaptive 8\nservice healthy {\nbreaker 1 1h\ncache 1h\n}",
		routes:  healthRoutes,
	}.start(t)
	hangUp := g.neverRead("/hung")
	defer hangUp()
	eventually(t, "the window is full", func() bool { return hanging.Load() == 8 })

	g.get("/loop").is("<result>" + strings.Repeat("<ok>1</ok>", 12) + "</result>")
	g.get("/query").has(http.StatusOK, ">30</n>")
	if h := g.health(); len(h.OpenBreakers) > 0 || hanging.Load() != 8 {
		t.Errorf("%+v, and %d calls hang", h, hanging.Load())
	}
}
