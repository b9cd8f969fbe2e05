package e2e

import (
	"encoding/xml"
	"flag"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var fullSoak = flag.Bool("soak", false, "give TestSoak 256 connections and 200,000 requests")

// Each mischief befalls the numbers with that remainder.
const (
	mischiefEvery = 499
	hangsAt       = 1
	resetsAt      = 2
	cutsAt        = 3
	stallsAt      = 4
	dripsAt       = 5 // and still ends well
)

func misbehave(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/stock":
		answersXML(soakStock)(w, r)
		return
	case "/stalled":
		stallLargeReply(w, r)
		return
	}
	n, answer := kindBackend(r)
	body := answer(padding)
	w.Header().Set("Content-Type", "text/xml")
	connection := http.NewResponseController(w)
	switch mischief := n % mischiefEvery; mischief {
	case hangsAt:
		<-r.Context().Done()
	case resetsAt:
		if socket, _, err := connection.Hijack(); err == nil {
			_ = socket.(*net.TCPConn).SetLinger(0) // or else it is merely closed
			socket.Close()
		}
	case cutsAt, stallsAt:
		// All the XML arrives, so only HTTP can tell that the reply is not whole.
		fmt.Fprint(w, body)
		if connection.Flush() == nil && mischief == stallsAt {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	case dripsAt:
		for i := 0; i < len(body) && connection.Flush() == nil; i += 7 {
			fmt.Fprint(w, body[i:min(i+7, len(body))])
		}
	default:
		fmt.Fprint(w, body)
	}
}

// listen starts the backend, and returns what kills it.
func listen(t *testing.T, address string) (kill func()) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(misbehave), ErrorLog: log.New(t.Output(), "", 0)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // always an error
	return func() {
		server.Close()
		serving.Wait()
	}
}

type resources struct{ goroutines, descriptors, heapKiB int }

func resourcesInUse() resources {
	http.DefaultClient.CloseIdleConnections()
	runtime.GC()
	runtime.GC() // a sync.Pool takes two
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	open, _ := os.ReadDir("/dev/fd") // none where there is no such folder
	return resources{runtime.NumGoroutine(), len(open), int(memory.HeapAlloc >> 10)}
}

// soak is a gateway under load, and the count of what it has answered.
type soak struct {
	*gateway
	reloader
	sent   atomic.Int64
	mu     sync.Mutex
	counts map[int]int    // by status
	right  map[string]int // by kind
	large  map[int]int    // the requests of burdens, by status
}

var soakKinds = append(slices.Clone(kinds), "cached", "edited", "told", "looped")

func (s *soak) request(n int) {
	kind := soakKinds[n%len(soakKinds)]
	if kind == "cached" {
		n = n/200*mischiefEvery + 100 // so that requests meet in one call
	}
	r := s.resendIfLost(func() reply { return s.ask(s.t.Context(), kind, n, "") })
	var fault struct {
		Message string `xml:"message"`
		Service string `xml:"service"`
	}
	isNamed := slices.Contains([]int{502, 503, 504}, r.status) && xml.Unmarshal([]byte(r.body), &fault) == nil && fault.Message != "" && fault.Service != ""
	mustFail := n%mischiefEvery >= hangsAt && n%mischiefEvery <= stallsAt
	if !isNamed && (mustFail || !r.says(n)) {
		s.t.Errorf("%s of %d: %d %.300s", kind, n, r.status, r.body)
	}
	// A query takes over a MiB, so it is not among the smallest.
	if strings.Contains(fault.Message, "total_memory") && kind != "saved" && kind != "query" {
		s.t.Errorf("%s, a small request, was refused", kind)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts[r.status]++; !isNamed {
		s.right[kind]++
	}
}

// run sends requests up to a number, and disturbs the gateway at even steps on the way.
func (s *soak) run(connections, last int, disturbances []func()) {
	first, due := int(s.sent.Load()), make(chan func(), len(disturbances))
	step := (last - first) / (len(disturbances) + 1)
	var clients sync.WaitGroup
	for range connections {
		clients.Go(func() {
			for n := int(s.sent.Add(1)); n <= last && !s.t.Failed(); n = int(s.sent.Add(1)) {
				if i := (n - first) / step; (n-first)%step == 0 && i <= len(disturbances) {
					due <- disturbances[i-1]
				}
				s.request(n)
			}
		})
	}
	go func() {
		clients.Wait()
		close(due)
	}()
	for disturb := range due {
		disturb()
	}
}

func TestSoak(t *testing.T) {
	connections, requests, rounds := 32, 3000, 2
	if *fullSoak {
		connections, requests, rounds = 256, 200_000, 20
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = connections, connections
	http.DefaultClient.Transport = transport
	defer func() { http.DefaultClient.Transport = nil }()

	address, all := "127.0.0.1:"+freePort(t), kindFiles(t)
	kill := listen(t, address)
	defer func() { kill() }()
	// The upstream of setup becomes a second one, so that both sorts are used.
	for name, content := range all {
		all[name] = strings.ReplaceAll(content, "backend.test", map[bool]string{true: "balanced.test", false: "alias.test"}[name < "script.x"])
	}
	all["cached.wsipl"], all["edited.wsipl"] = all["script.wsipl"], all["script.wsipl"]
	all["told.chain"] = chainOf("sequential", handlerAt("service:unwrap"), handlerAt("service:check", oneway, optional))
	all["check.wsipl"] = oneTask(`<w:compose><w:value-of select="count(//*)"/></w:compose>`)
	all["looped.wsipl"] = oneTask(`<w:variable name="n" select="string(/data/*)"/><w:compose><w:for-each select="tokenize('a b c')" parallel="true">`+
		`<w:call style="HTTP" url="http://alias.test/xml?n={$n}"/></w:for-each></w:compose><w:compose><w:copy-of select="/r[3]/total"/></w:compose>`, `<w:input name="n"/>`)
	maps.Copy(all, burdenFiles())
	all["soak.rules"] = "rule Answered: when Q.edited(n) expect R.edited(n) within 10s"
	g, caddyfile := setup{files: all, routes: strings.Replace(kindRoutes, "route {", "route {\nweft /health weft.health", 1), options: fmt.Sprintf(
		"upstream alias.test {\nto %s\n}\nupstream balanced.test {\nto %[1]s %[1]s\n}\nlimits {\ntimeout 3s\nsend_timeout 1s\ntotal_memory %d\n}\nservice cached {\ncache 1s\n}\n%s",
		address, soakMemory, eventsBlock(t, "deduplicate 1s"))}.prepare(t)
	config, err := adapt(caddyfile)
	if err != nil || load(t, caddyfile) != nil {
		t.Fatal("the config does not load:", err)
	}

	s := &soak{gateway: g, counts: map[int]int{}, right: map[string]int{}, large: map[int]int{}}
	edits := 0
	restart := func() {
		kill()
		kill = listen(t, address)
	}
	disturbances := []func(){
		s.burden,
		s.crowd,
		restart,
		func() { g.write("edited.wsipl", "<broken") },
		func() {
			edits++
			g.write("edited.wsipl", strings.Replace(all["script.wsipl"], "<w:output ", fmt.Sprintf(`<w:output name="edit%d"/><w:output `, edits), 1))
			g.awaitText("/edited?wsdl", fmt.Sprint("edit", edits))
		},
		func() { s.reload(t, config) },
	}
	s.sent.Store(dripsAt)
	s.run(4, 100, nil) // so that what is made once has been made
	restart()
	before, began := resourcesInUse(), time.Now()
	clear(s.counts)
	clear(s.right)
	stopWatching := s.watchMemory()
	s.run(connections, int(s.sent.Load())+requests, slices.Repeat(disturbances, rounds))
	took := time.Since(began)
	s.checkBurdens(stopWatching(), int64(before.heapKiB)<<10)
	restart() // which ends the idle connections

	after := resourcesInUse()
	settled := func() bool {
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.heapKiB <= before.heapKiB+8<<10
	}
	for deadline := time.Now().Add(2 * patience); !settled() && time.Now().Before(deadline); after = resourcesInUse() {
		<-time.After(250 * time.Millisecond)
	}
	t.Logf("%d requests in %s, by status %v\nbefore %+v\n after %+v", requests, took.Round(time.Second), s.counts, before, after)
	if !settled() {
		t.Error("resources were not given back")
		_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1) // it only helps to find them
	}
	for _, kind := range soakKinds {
		if s.right[kind] < requests/len(soakKinds)/2 {
			t.Errorf("%s succeeded only %d times", kind, s.right[kind])
		}
	}
	if s.counts[http.StatusGatewayTimeout] == 0 {
		t.Error("no request timed out")
	}
	if text := g.log(); strings.Contains(text, "panic") || strings.Contains(text, "internal error") {
		t.Error("the log shows a panic")
	}
}
