package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"
)

func TestAMissedDepartureIsCaught(t *testing.T) {
	g, backends := startExample(t, nil)
	g.get("/api/rent?customer=c0&park=l1").is("<result><car>v1</car></result>")
	g.get("/api/giveBack?car=v1&park=l1").has(http.StatusOK)
	g.get("/api/MissNext").has(http.StatusOK)
	_, first := g.traced("/api/rent?customer=c2&park=l2")
	_, second := g.traced("/api/rent?customer=c1&park=l2")
	violation := listIs[verdict](g, "verdicts=violated", "A3 violated car=v2")[0]
	listIs[verdict](g, "verdicts=unjustified", "A2 unjustified car=v2 customer=c1 park=l2")
	eventually(t, "the fleet is told", func() bool { return slices.Equal(backends.Company.Mail(), []string{"fleet@company.example"}) })

	history := awaitList[cloudEvent](g, "history&space=rental", 1)
	var witnesses, links []string
	for _, e := range history {
		if slices.Contains(violation.Witnesses, e.ID) {
			witnesses = append(witnesses, e.Type)
		}
	}
	for _, span := range append(first, second...) {
		if span.Name == "UIS.RelKey" && span.TraceID == first[0].TraceID || span.Name == "CIS.FindAvailable" && span.TraceID == second[0].TraceID {
			links = append(links, span.ID)
		}
	}
	if !slices.Equal(witnesses, []string{"Q.UIS.RelKey", "R.CIS.FindAvailable"}) || len(links) != 2 {
		t.Errorf("witnesses %v, with the spans %v", witnesses, links)
	}
	eventually(t, "a failed span links to both traces", func() bool {
		for _, span := range collector.Named("verdict A3") {
			if span.Failed && slices.Equal(span.Links, links) {
				return true
			}
		}
		return false
	})

	// The same evaluator, on the history, gives the very same verdict.
	log := filepath.Join(g.dir, "log.json")
	if err := os.WriteFile(log, []byte(g.get("/events?history&space=rental").body), 0o644); err != nil {
		t.Fatal(err)
	}
	rules, _ := filepath.Abs("examples/rental/rental.rules")
	g.command("replay", rules, log).has(1, `{"id":"`+violation.ID+`","space":"rental","rule":"A3","verdict":"violated"`, "1 violated, 1 unjustified")
}

func TestWhatEventsHold(t *testing.T) {
	const inputs = `<w:input name="id" type="int"/><w:input name="pin" secret="true"/><w:input name="kind" default="plain"/>`
	g := setup{
		files: files{
			"order.wsipl": oneTask(`<w:variable name="twice" select="2 * /data/namevaluepair[@name='id']"/><w:variable name="copy" select="/data/namevaluepair[@name='pin']"/>
				<w:call service="inner"><w:param name="note" value="pin {$copy}"/><w:param name="n" value="1"/></w:call>
				<w:compose><id>new</id><row>1</row><row>2</row><deep><x/></deep><echo><w:value-of select="$copy"/></echo><outcome>mine</outcome></w:compose>`, inputs),
			"inner.wsipl": oneTask(`<w:compose><ok/></w:compose>`),
			"quiet.wsipl": echoID,
			"s.rules":     "rule R: when Q.order(idd) expect R.order(pin) within 1h",
		},
		options: eventsBlock(t, "record AS.order.* Q.inner") + "\nservice order {\nparam key hunter2\n}",
		routes:  "weft /order order {\nparam tenant {query.t}\n}\nweft /quiet quiet\nweft /events weft.events",
	}.start(t)
	g.get("/quiet?id=1").has(http.StatusOK)
	g.get("/order?id=007&pin=4711&key=forged&tenant=forged&tag=a&tag=b&long=" + strings.Repeat("x", 2000)).has(http.StatusOK)
	g.get("/order?PIN=4711").has(http.StatusBadRequest)
	const given = `"kind":"plain","id":"7","tag":["a","b"]`
	listIs[cloudEvent](g, "history&space=s", `Q.order{`+given+`}`, `R.order{"kind":"plain","tag":["a","b"],"id":"new","outcome":"ok"}`,
		`Q.order{"kind":"plain"}`, `R.order{"kind":"plain","outcome":"fault"}`)
	listIs[cloudEvent](g, "history&space=default", `AS.order.twice{`+given+`,"twice":"14","value":"14"}`, `AS.order.copy{`+given+`}`, `Q.inner{"n":"1"}`)
	listIs[cloudEvent](g, "history=inner", `Q.inner{"n":"1"}`)
	g.awaitLog("s.rules:1:14: an event Q.order has no field idd, and so does not match; did you mean id?")
	g.awaitLog("s.rules:1:34: pin is a fixed or secret input of order")
	g.get("/events").has(http.StatusOK, `{"name":"s","rules":["R"],"types":[{"name":"Q.order","stored":2},{"name":"R.order","stored":2}]`)
}

func TestEventsOfLogins(t *testing.T) {
	const pass = `<w:param name="user" select="/data/namevaluepair[@name='user']"/><w:param name="password" value="$copy"/>`
	g := setup{
		files: files{
			"login.wsipl": oneTask(`<w:compose/>`, `<w:input name="user"/><w:input name="password" secret="true"/>`, `<w:output name="admitted"/>`),
			"outer.wsipl": oneTask(`<w:variable name="copy" select="/data/namevaluepair[@name='password']"/><w:call service="login">` + pass + `</w:call>`),
			"s.rules":     "fluent Tried(user) initiated by R.login(user)",
		},
		options: eventsBlock(t, "record Q.outer AS.outer.*"), routes: eventRoutes,
	}.start(t)
	g.get("/login?user=admin&password=admin&again=admin&admitted=yes").has(http.StatusOK)
	g.get("/outer?user=bob&password=123").has(http.StatusOK)
	g.get("/outer?user=eve&password=eve").has(http.StatusOK)
	listIs[cloudEvent](g, "history&space=s", `R.login{"user":"admin","outcome":"ok"}`, `R.login{"user":"bob","outcome":"ok"}`, `R.login{"outcome":"ok"}`)
	listIs[cloudEvent](g, "history&space=default", `Q.outer{"user":"bob"}`, `AS.outer.copy{"user":"bob"}`, `Q.outer{}`, `AS.outer.copy{}`)
	g.get("/events?space=s").has(http.StatusOK, `"dropped":1`)
}

func TestASpaceWhoseRulesAreGoneGivesUpItsObligations(t *testing.T) {
	const paid = "rule Paid: when Q.order(id) expect Q.pay(id) within 1h"
	g, caddyfile := setup{files: files{"live.rules": paid, "stopped.rules": paid}, options: eventsBlock(t), routes: eventRoutes}.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	g.publish(posted("Q.order", `"id":1`), posted("Q.order", `"id":2`), posted("Q.pay", `"id":2`))
	awaitList[verdict](g, "verdicts", 2)
	for _, space := range []string{"live", "stopped"} {
		if space == "stopped" {
			http.DefaultClient.CloseIdleConnections()
			_ = caddy.Stop()
		}
		err := os.Remove(filepath.Join(g.dir, "services", space+".rules"))
		if err == nil && space == "stopped" {
			err = load(t, caddyfile)
		}
		if err != nil {
			t.Fatal(err)
		}
		listIs[verdict](g, "verdicts&space="+space, "Paid satisfied id=2", "Paid inconclusive id=1")
	}
}

func TestPublishing(t *testing.T) {
	g := setup{
		files:   files{"s.rules": "rule Paid: when Q.order(id) expect Q.pay(id) within 1h"},
		options: eventsBlock(t),
		routes:  "weft /publish weft.publish\nweft /some/* weft.publish weft.events {\naccept Q.* AS.mine.*\n}\nweft /events weft.events\nmetrics /metrics",
	}.start(t)
	good := posted("Q.order", `"id":1`)
	for _, c := range []struct {
		event  string
		status int
		want   string
	}{
		{strings.Replace(good, `"source"`, `"sauce"`, 1), 400, "event 2 of the batch: source: it is missing"},
		{posted("Q.a", "", `"time":"noon"`), 400, "time: it must be"},
		{posted("Q.a", "", timed(time.Now().Add(time.Hour))), 400, "time: it is more than 5m0s ahead"},
		{posted("Q.a", "", `"weftspace":"other"`), 400, "weftspace: there is no space other"},
		{posted("AS.script.x", ""), 403, "type: AS.script.x is not among"},
		{posted("Q.a", `"x":"`+strings.Repeat("x", 70_000)+`"`), 413, "at most 64 KiB"},
		{strings.Repeat("1,", 10_000) + "1", 413, "at most 10000 events"},
		{strings.Repeat("[", 100_000), 400, "not JSON"},
		{good + "] [", 400, "text follows"},
	} {
		g.tryPublish(good, c.event).has(c.status, c.want)
	}
	g.post("/publish", "text/plain", good).has(http.StatusUnsupportedMediaType)
	g.post("/publish", "application/json", "").has(http.StatusBadRequest, "not JSON")
	g.get("/publish").has(http.StatusMethodNotAllowed)
	g.post("/events", "application/json", good).has(http.StatusMethodNotAllowed)
	g.post("/some/publish", "application/json", posted("R.a", "")).has(http.StatusForbidden)
	g.get("/some/events?history").is("[]")

	g.post("/some/publish", "application/cloudevents+json", "\ufeff"+good+"\r\n").has(http.StatusAccepted)
	g.post("/some/publish", "application/json; charset=iso-8859-1", posted("AS.mine.x", "\"v\":\"caf\xe9\"")).has(http.StatusAccepted)
	g.publish(good, posted("a b/*.>", ""))
	g.publish(posted("Q.pay", `"id":"1"`))
	listIs[cloudEvent](g, "history", `Q.order{"id":1}`, `AS.mine.x{"v":"café"}`, `a b/*.>{}`, `Q.pay{"id":"1"}`)
	listIs[cloudEvent](g, "type=a*", `a b/*.>{}`)
	listIs[verdict](g, "verdicts", "Paid satisfied id=1")

	g.publish(posted("Q.pay", `"id":3`), posted("Q.order", `"id":3`), posted("Q.order", `"id":4`), posted("Q.pay", `"id":4`))
	listIs[verdict](g, "verdicts", "Paid satisfied id=1", "Paid satisfied id=4")

	g.publish(posted("Q.order", `"id":2`), posted("Q.pay", `"id":2`, timed(time.Now().Add(-time.Minute))))
	g.awaitLog("Q.pay from test was stored 1m")
	g.awaitText("/metrics", `caddy_weft_verdicts_total{rule="Paid",space="s",verdict="satisfied"}`)
	if overview := g.get("/events?space=s").body; strings.Contains(overview, `"late":0`) || !strings.Contains(overview, `"evaluating":true`) {
		t.Error(overview)
	}
}

func TestPagingAndSubscribing(t *testing.T) {
	g := setup{files: files{"a.rules": "rule R: when x.a(n) expect x.never() within 0s"}, options: eventsBlock(t), routes: eventRoutes}.start(t)
	var batch []string
	for n := range 50 {
		batch = append(batch, posted([]string{"x.a", "x.b"}[n%2], fmt.Sprintf(`"n":%d`, n)))
	}
	g.publish(batch...)
	awaitList[verdict](g, "verdicts", 25)
	listIs[cloudEvent](g, "history&space=a&limit=2", `x.a{"n":46}`, `x.a{"n":48}`)
	seen, cursor := map[string]int{}, "2000-01-01T00:00:00Z"
	for range 9 {
		var page []cloudEvent
		r := g.get("/events?history&limit=7&after=" + cursor)
		if err := json.Unmarshal([]byte(r.body), &page); err != nil {
			t.Fatal(r.body)
		}
		for _, e := range page {
			seen[e.ID]++
		}
		if cursor = r.header.Get("Weft-Cursor"); (r.header.Get("Weft-Truncated") != "") != (len(seen) < 50) {
			t.Error("after", len(seen), r.header)
		}
	}
	if counts := slices.Collect(maps.Values(seen)); len(counts) != 50 || slices.Max(counts) != 1 {
		t.Error("the pages held", seen)
	}
	for query, want := range map[string]string{"verdict": "did you mean verdicts", "verdicts=bad": "one of", "history&after=x": "after: ", "history&wait=1s": "wait: ", "type=[": "type: "} {
		g.get("/events?"+query).has(http.StatusBadRequest, want)
	}
	g.get("/events?space=nowhere").has(http.StatusNotFound)

	subscribe := func(last string) *bufio.Scanner {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, g.url+"/events", nil)
		request.Header = http.Header{"Accept": {"text/event-stream"}, "Last-Event-Id": {last}}
		response, err := (&http.Client{Timeout: patience}).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { response.Body.Close() })
		return bufio.NewScanner(response.Body)
	}
	next := func(lines *bufio.Scanner) (message string) {
		for lines.Scan() && lines.Text() != "" {
			message += lines.Text() + "\n"
		}
		return message
	}
	lines := subscribe("")
	start := strings.TrimSpace(strings.TrimPrefix(next(lines), "id: "))
	g.publish(posted("x.a", `"n":"live"`))
	resumed := subscribe(start)
	next(resumed)
	for _, stream := range []*bufio.Scanner{lines, resumed} {
		if first, second := next(stream), next(stream); !strings.HasPrefix(first, "event: event\n") || !strings.HasPrefix(second, "event: verdict\n") || !strings.Contains(second, `{"n":"live"}`) {
			t.Error(first, second)
		}
	}
	if err := caddy.Stop(); err != nil || lines.Scan() || lines.Err() != nil {
		t.Error("the subscription did not end cleanly with the config:", err, lines.Text(), lines.Err())
	}
}

func TestEditsAndReloadsKeepState(t *testing.T) {
	const kept = "fluent Open(id) initiated by Q.order(id)\nrule Kept: when Q.order(id) expect Q.pay(id) within 1h\n"
	g, caddyfile := setup{
		files:   files{"order.wsipl": echoID, "pay.wsipl": echoID, "ship.wsipl": echoID, "s.rules": kept + "rule Edited: when Q.order(id) expect Q.pay(id) within 2h"},
		options: eventsBlock(t, "keep 2"), routes: eventRoutes,
	}.prepare(t)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	g.get("/order?id=1").has(http.StatusOK)
	g.get("/order?id=2").has(http.StatusOK)
	g.get("/pay?id=2").has(http.StatusOK)
	awaitList[verdict](g, "verdicts", 2)
	g.write("s.rules", kept+"rule Edited: when")
	g.awaitLog("s.rules:3:18: want an event")
	g.write("s.rules", "# Laid out anew.\r\n"+strings.ReplaceAll(kept, " ", "  ")+"rule Edited: when Q.ship(id) require Open(id)")
	listIs[verdict](g, "rule=Edited", "Edited satisfied id=2", "Edited inconclusive id=1")
	if err := load(t, strings.Replace(caddyfile, "lateness 50ms", "lateness 60ms\nretain 1d", 1)); err != nil {
		t.Fatal(err)
	}
	g.get("/ship?id=1").has(http.StatusOK)
	g.get("/pay?id=1").has(http.StatusOK)
	g.get("/order?id=3").has(http.StatusOK)
	listIs[verdict](g, "verdicts", "Kept satisfied id=2", "Edited satisfied id=2", "Edited inconclusive id=1", "Edited satisfied id=1", "Kept satisfied id=1", "Open inconclusive id=1")
	g.awaitText("/metrics", `caddy_weft_event_problems_total{problem="evicted",space="s"} 1`)
	if err := load(t, strings.Replace(caddyfile, "lateness 50ms", "sync always", 1)); err == nil || !strings.Contains(err.Error(), "needs a restart") {
		t.Error(err)
	}
}

// heard is a handler of Caddy's events.
type heard struct{}

var heardVerdicts = make(chan string, 100)

func init() { caddy.RegisterModule(heard{}) }

func (heard) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "events.handlers.heard", New: func() caddy.Module { return new(heard) }}
}

func (heard) Handle(_ context.Context, e caddy.Event) error {
	heardVerdicts <- fmt.Sprint(e.Data["rule"], " ", e.Data["verdict"], " ", e.Data["bindings"])
	return nil
}

func TestADeadlinePassesAndItsActionIsRepeatedUntilItWorks(t *testing.T) {
	var attempts atomic.Int64
	delivered := make(chan string, 10)
	g, caddyfile := setup{
		files: files{
			"order.wsipl": echoID, "s.rules": "rule Paid: when Q.order(id) expect Q.pay(id) within 100ms\non violated Paid call alert",
			"alert.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/alert"><w:param name="all" select="string(/data)"/></w:call>`),
		},
		pages: pages{"/alert": func(w http.ResponseWriter, r *http.Request) {
			if attempts.Add(1) == 1 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			delivered <- r.FormValue("all")
			answersXML("<ok/>")(w, r)
		}},
		options: eventsBlock(t), routes: eventRoutes,
	}.prepare(t)
	config, err := adapt(caddyfile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = caddy.Stop() })
	const subscribed = `"apps":{"events":{"subscriptions":[{"events":["weft_verdict"],"handlers":[{"handler":"heard"}]}]},`
	if err := caddy.Load([]byte(strings.Replace(string(config), `"apps":{`, subscribed, 1)), true); err != nil {
		t.Fatal(err)
	}
	g.get("/order?id=%3C7%3E").has(http.StatusOK)
	v := listIs[verdict](g, "verdicts", "Paid violated id=<7>")[0]
	g.awaitText("/metrics", `caddy_weft_actions_total{result="success",service="alert",space="s"} 1`)
	if inputs, told := <-delivered, <-heardVerdicts; inputs != "<7>Paidviolated" || told != "Paid violated map[id:<7>]" || !v.Detected.After(v.Happened) {
		t.Error(inputs, told, v.Happened, v.Detected)
	}
	g.awaitLog(`"rule":"Paid","verdict":"violated"`)
}

func TestClocksFollowTasksAndCalls(t *testing.T) {
	call := func(name string) string {
		return `<w:call service="` + name + `"><w:param name="id" value="1"/></w:call>`
	}
	sent := make(chan string, 1)
	g := setup{
		files: files{
			"a.wsipl": echoID, "b.wsipl": echoID, "c.wsipl": oneTask(getCall("/far"), `<w:input name="id"/>`),
			"flow.wsipl": script(`<w:task name="A">` + call("a") + `</w:task><w:task name="B">` + call("b") + `</w:task>
				<w:task name="C"><w:initial-content><w:include name="A"/></w:initial-content>` + call("c") + `</w:task><w:response name="C"/>`),
			"s.rules": `fluent Never() initiated by x.never()
				rule Beside: when concurrent(R.a(id), R.b(id)) within 1m require not Never()
				rule Beside2: when concurrent(R.b(id), R.c(id)) within 1m require not Never()
				rule After: when causes(R.a(id), Q.c(id)) within 1m require not Never()
				rule Wrong: when disj(causes(R.a(id), R.b(id)) within 1m, causes(R.b(id), R.a(id)) within 1m, concurrent(R.a(id), Q.c(id)) within 1m) require not Never()
				rule Told: when causes(R.c(), x.told()) within 1m require not Never()`,
		},
		pages: pages{"/far": func(w http.ResponseWriter, r *http.Request) {
			sent <- r.Header.Get("Weft-Clock")
			w.Header().Set("Weft-Clock", "far=9")
			answersXML("<ok/>")(w, r)
		}},
		options: eventsBlock(t), routes: eventRoutes,
	}.start(t)
	clock := g.get("/flow", "Weft-Clock: client=3").has(http.StatusOK).header.Get("Weft-Clock")
	_, gatewayName, _ := strings.Cut(awaitList[cloudEvent](g, "history", 1)[0].Source, "@")
	if got := strings.ReplaceAll(<-sent+" "+clock, "@"+gatewayName, ""); got != "a=1,c=1,client=3 a=1,b=1,c=2,client=3,far=9" {
		t.Error(got)
	}
	if back := g.get("/events", "Weft-Clock: a@"+gatewayName+"=2,b@"+gatewayName+"=1").header.Get("Weft-Clock"); back != "b@"+gatewayName+"=1" {
		t.Error("a claim to know the future is believed:", back)
	}
	g.post("/publish", "application/json", posted("x.told", ""), "Weft-Clock: "+clock).has(http.StatusAccepted)
	awaitList[verdict](g, "rule=Told", 1)
	var rules []string
	for _, v := range awaitList[verdict](g, "verdicts", 4) {
		rules = append(rules, v.Rule)
	}
	if slices.Sort(rules); fmt.Sprint(rules) != "[After Beside Beside2 Told]" {
		t.Error(rules)
	}
}

func TestRequestsDoNotNeedNATS(t *testing.T) {
	g := setup{
		files:   files{"order.wsipl": echoID, "s.rules": "rule Paid: when Q.order(id) expect Q.pay(id) within 1s"},
		options: eventsBlock(t, "nats nats://user:{env.CANARY}@127.0.0.1:"+freePort(t), "buffer 2KiB"), routes: eventRoutes,
	}.start(t)
	for range 20 {
		g.get("/order?id=1").is("<result><ok/></result>")
	}
	g.tryPublish(posted("Q.pay", "")).has(http.StatusServiceUnavailable, "try again")
	g.get("/events").has(http.StatusServiceUnavailable)
	g.get("/metrics").has(http.StatusOK, `caddy_weft_event_problems_total{problem="dropped",space="s"} 15`)
	if g.awaitLog("NATS is not connected"); !strings.Contains(g.log(), "events are dropped") || strings.Contains(g.log(), "canary-secret") {
		t.Error(g.log())
	}
}

func goroutinesOf(code string) int {
	stacks := make([]byte, 8<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), code)
}

func TestNATSRunsOnlyWithEvents(t *testing.T) {
	s := setup{files: files{"order.wsipl": echoID, "s.rules": "on Q.order(id) call order"}, options: eventsBlock(t)}
	if s.start(t); goroutinesOf("nats-io/nats-server") == 0 {
		t.Error("NATS does not run")
	}
	s.options = ""
	g := s.start(t)
	if clock := g.get("/order?id=1", "Weft-Clock: a=1").has(http.StatusOK).header.Get("Weft-Clock"); clock != "" {
		t.Error(clock)
	}
	g.awaitLog("the rules are not evaluated")
	eventually(t, "NATS and the monitor end", func() bool { return goroutinesOf("nats-io")+goroutinesOf("internal/events/monitor") == 0 })
}

func TestMistakesInEventSettings(t *testing.T) {
	for want, s := range map[string]setup{
		"need an events block":                         {routes: "weft /events weft.events"},
		"accept is only for weft.publish":              {options: eventsBlock(t), routes: "weft /events weft.events {\naccept Q.*\n}"},
		"unknown option latenes":                       {options: eventsBlock(t, "latenes 1s")},
		"store and sync are for the embedded":          {options: eventsBlock(t, "nats nats://127.0.0.1:1", "sync always")},
		"nats takes URLs":                              {options: eventsBlock(t, "nats nats://u:canary-secret@[")},
		"space b: want":                                {options: eventsBlock(t, "space b ftp://127.0.0.1")},
		"not a valid pattern":                          {options: eventsBlock(t, "record [")},
		"s.rules:1:17: unknown service ordr; did you":  {files: files{"order.wsipl": echoID, "s.rules": "on Q.a(id) call ordr"}},
		"s.rules:1:16: order needs the input id":       {files: files{"order.wsipl": echoID, "s.rules": "on Q.a(n) call order"}},
		"s.rules:1:9: the space bill has neither":      {options: eventsBlock(t), files: files{"order.wsipl": echoID, "s.rules": "on bill/Q.a(id) call order"}},
		"t.rules:1:16: the fluent F is already define": {files: files{"s.rules": "fluent F() initiated by Q.a", "t.rules": "space s fluent F() initiated by Q.b"}},
	} {
		_, caddyfile := s.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary-secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
