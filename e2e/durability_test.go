package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestAcceptedEventsSurviveAKill(t *testing.T) {
	t.Parallel()
	s := setup{
		files:   files{"s.rules": "rule Paid: when Q.order(id) expect Q.pay(id) within 1h\nrule Soon: when Q.ask(id) expect Q.never(id) within 200ms"},
		options: eventsBlock(t, "deduplicate 1s"), routes: eventRoutes,
	}
	g := s.folder(t)
	const rounds = 3
	for round := range rounds {
		running := g.run()
		if round == 0 {
			second := setup{options: s.options}.folder(t)
			if err := caddyProcess(t, second.dir, "run").Run(); err == nil || !strings.Contains(second.log(), "another process uses the event store") {
				t.Errorf("a second process: %v %s", err, second.log())
			}
		}
		g.publish(posted("Q.ask", fmt.Sprintf(`"id":"judged%d"`, round)))
		awaitList[verdict](g, "rule=Soon", 2*round+1)
		g.publish(posted("Q.order", fmt.Sprint(`"id":`, round)), posted("Q.ask", fmt.Sprintf(`"id":"open%d"`, round)))
		running.kill()
	}
	g.run()
	g.publish(posted("Q.pay", `"id":0`), posted("Q.pay", `"id":1`), posted("Q.pay", `"id":2`))
	listIs[verdict](g, "rule=Paid", "Paid satisfied id=0", "Paid satisfied id=1", "Paid satisfied id=2")
	listIs[verdict](g, "rule=Soon", "Soon violated id=judged0", "Soon violated id=open0", "Soon violated id=judged1", "Soon violated id=open1",
		"Soon violated id=judged2", "Soon violated id=open2")
}

func TestAStoreOpensWithEitherSync(t *testing.T) {
	t.Parallel()
	store := fmt.Sprintf("store %q", t.TempDir())
	for i, sync := range []string{"sync always", ""} {
		g := setup{options: "events {\n" + store + "\n" + sync + "\n}", routes: eventRoutes}.folder(t)
		running := g.run()
		g.publish(posted("x.a", ""))
		listIs[cloudEvent](g, "history", slices.Repeat([]string{"x.a{}"}, i+1)...)
		running.kill()
	}
}

func TestAClusterLosesAndDoublesNoVerdict(t *testing.T) {
	t.Parallel()
	nats := startNATS(t, 3)
	var alerted sync.Map
	s := setup{
		files: files{
			"s.rules":     "rule Paid: when Q.order(id) expect Q.pay(id) within 1h\nrule Sent: when Q.ask(id) expect Q.never(id) within 300ms\non violated Sent call alert",
			"alert.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/alert"><w:param name="id" select="/data/namevaluepair[@name='id']"/></w:call>`),
		},
		pages: pages{"/alert": func(w http.ResponseWriter, r *http.Request) {
			alerted.Store(r.FormValue("id"), true)
			answersXML("<ok/>")(w, r)
		}},
		options: eventsBlock(t, nats.setting()), routes: eventRoutes,
	}
	doomed, survivor := s.folder(t), s.folder(t)
	first := doomed.run()
	doomed.awaitText("/events?space=s", `"evaluating":true`)
	survivor.run()
	survivor.get("/events?space=s").has(http.StatusOK, `"evaluating":false`)

	// Each order is paid twenty rounds later, so obligations are open across both deaths.
	const orders, lag = 120, 20
	for round := range orders + lag {
		var batch []string
		if round < orders {
			batch = append(batch, posted("Q.order", fmt.Sprint(`"id":`, round)), posted("Q.ask", fmt.Sprint(`"id":`, round)))
		}
		if round >= lag {
			batch = append(batch, posted("Q.pay", fmt.Sprint(`"id":`, round-lag)))
		}
		eventually(t, "a batch is taken", func() bool { return survivor.tryPublish(batch...).status == http.StatusAccepted })
		switch round {
		case 30:
			awaitList[verdict](survivor, "rule=Sent", 10)
		case 40:
			first.kill()
		case 70:
			awaitList[verdict](survivor, "rule=Sent", 50)
		case 80:
			nats.killLeader(t, "s")
		}
	}
	// The last event's verdict comes after all that could be doubled.
	eventually(t, "the end is taken", func() bool { return survivor.tryPublish(posted("Q.ask", `"id":"end"`)).status == http.StatusAccepted })
	survivor.awaitText("/events?verdicts", `{"id":"end"}`)
	var got, want []string
	for _, v := range awaitList[verdict](survivor, "verdicts", 2*orders) {
		if v.Bindings["id"] != "end" {
			got = append(got, v.String())
		}
	}
	for id := range orders {
		want = append(want, fmt.Sprint("Paid satisfied id=", id), fmt.Sprint("Sent violated id=", id))
		eventually(t, fmt.Sprint("the alert for ", id), func() bool { _, has := alerted.Load(fmt.Sprint(id)); return has })
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %d verdicts, want %d: %v", len(got), len(want), got)
	}
}

func TestSpacesOnTwoGatewaysForwardWhatIsSubscribed(t *testing.T) {
	t.Parallel()
	shopPort := freePort(t)
	const billingRules = "space billing\nrule Known: when R.pay(id) expect R.refund(id) within 1h\nrule Back: when shop/Q.order(id) expect x.never() within 1h"
	billing := func() *gateway {
		return setup{
			files:   files{"pay.wsipl": echoID, "refund.wsipl": echoID, "b.rules": billingRules},
			options: eventsBlock(t, "space shop http://127.0.0.1:"+shopPort+"/events"), routes: eventRoutes,
		}.folder(t)
	}
	old, moved := billing(), billing()
	shop := setup{
		files: files{
			"order.wsipl": oneTask(`<w:call style="HTTP" url="`+old.url+`/pay"><w:param name="id" select="/data/namevaluepair"/></w:call>`, `<w:input name="id"/>`),
			"s.rules":     "space shop\nrule Paid: when Q.order(id) expect billing/R.pay(id) within 1h",
			"a.rules":     "space audit\nfluent F() initiated by x.never\nrule Caused: when causes(shop/Q.order(id), billing/R.pay(id)) within 1h require not F()",
		},
		options: eventsBlock(t, "space billing "+old.url+"/events") + "\nallow " + moved.url,
		routes:  "weft /move weft.publish {\naccept AS.AssignmentURL\n}\nweft /events weft.events\nweft /publish weft.publish\nweft /order order",
		port:    shopPort,
	}.folder(t)
	old.run()
	running := shop.run()
	old.get("/refund?id=0").has(http.StatusOK)
	shop.get("/order?id=1").has(http.StatusOK)
	listIs[verdict](shop, "rule=Paid", "Paid satisfied id=1")
	listIs[verdict](shop, "rule=Caused", "Caused satisfied id=1")

	shop.publish(posted("Q.order", `"id":"2"`), posted("Q.order", `"id":"3"`))
	running.kill()
	old.get("/pay?id=2").has(http.StatusOK)
	shop.run()
	listIs[verdict](shop, "rule=Paid", "Paid satisfied id=1", "Paid satisfied id=2")

	move := func(path, to string) reply {
		return shop.post(path, "application/json", posted("AS.AssignmentURL", fmt.Sprintf(`"space":"billing","url":%q`, to+"/events")))
	}
	moved.run()
	move("/publish", moved.url).has(http.StatusForbidden, "accept")
	move("/move", "http://127.0.0.1:"+freePort(t)).has(http.StatusForbidden, "allow")
	stale := posted("AS.AssignmentURL", fmt.Sprintf(`"space":"billing","url":%q`, old.url+"/gone"))
	shop.post("/move", "application/json", stale).has(http.StatusAccepted)
	shop.awaitText("/events?space=shop", `"error":"the backend answered 404`)
	move("/move", moved.url).has(http.StatusAccepted)
	shop.post("/move", "application/json", stale).has(http.StatusAccepted)
	moved.get("/pay?id=3").has(http.StatusOK)
	listIs[verdict](shop, "rule=Paid", "Paid satisfied id=1", "Paid satisfied id=2", "Paid satisfied id=3")

	// Each subscribes to the other, yet each has every event once, and only those that it names.
	for g, want := range map[*gateway]string{
		shop: "[billing/R.pay billing/R.pay billing/R.pay shop/Q.order shop/Q.order shop/Q.order]",
		old:  "[billing/R.pay billing/R.pay billing/R.refund shop/Q.order shop/Q.order shop/Q.order]",
	} {
		var got []string
		for _, e := range awaitList[cloudEvent](g, "history&space="+map[*gateway]string{shop: "shop", old: "billing"}[g], 6) {
			got = append(got, e.Weftspace+"/"+e.Type)
		}
		if slices.Sort(got); fmt.Sprint(got) != want {
			t.Errorf("got %v\nwant %s", got, want)
		}
	}
}

func TestDeadlinesWaitForWhatAnotherGatewayHasStored(t *testing.T) {
	t.Parallel()
	billing := setup{files: files{"billing.rules": "fluent Seen() initiated by R.pay()"}, options: eventsBlock(t, "size 1MiB"), routes: eventRoutes}.folder(t)
	shop := setup{
		files:   files{"s.rules": "rule Paid: when Q.order(id) expect billing/R.pay(id) within 1s"},
		options: eventsBlock(t, "space billing "+billing.url+"/events"), routes: eventRoutes,
	}.folder(t)
	remote, local := billing.run(), shop.run()
	shop.publish(posted("Q.order", `"id":"first"`))
	billing.publish(posted("R.pay", `"id":"first"`))
	awaitList[verdict](shop, "verdicts", 1)

	// More than a page of payments is waiting when an order comes that is past their deadline.
	local.kill()
	var orders, payments []string
	then := time.Now()
	for id := range 1100 {
		orders = append(orders, posted("Q.order", fmt.Sprint(`"id":`, id), timed(then)))
		payments = append(payments, posted("R.pay", fmt.Sprint(`"id":`, id), timed(then.Add(time.Second))))
	}
	billing.publish(payments...)
	remote.kill()
	local = shop.run()
	shop.publish(orders...)
	<-time.After(time.Until(then.Add(1100 * time.Millisecond))) // the deadline is one of the wall clock
	shop.publish(posted("Q.order", `"id":"unpaid"`))
	billing.run()
	listIs[verdict](shop, "verdicts=violated", "Paid violated id=unpaid")
	awaitList[verdict](shop, "verdicts=satisfied&limit=2000", 1101)

	local.kill()
	for range 40 {
		billing.publish(posted("R.pay", `"filler":"`+strings.Repeat("x", 60_000)+`"`))
	}
	shop.run()
	shop.awaitLog("left the stream of billing before they were fetched")
}

// storeOf fills a NATS as a Weft with that format left it. The files must never change.
func storeOf(t *testing.T, format, checkpoint string) (*cluster, *gateway) {
	nats := startNATS(t, 1)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(nats.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "weft-space-old", Subjects: []string{"weft.old.>"}, Metadata: map[string]string{"weft.format": format}}))
	for line := range strings.Lines(read(t, "testdata/store-1/stream.tsv")) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		must(nats.js.Publish(t.Context(), parts[0], []byte(parts[2]), jetstream.WithMsgID(parts[1])))
	}
	objects, err := nats.js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "weft-checkpoints"})
	must(nil, err)
	must(objects.PutString(t.Context(), "old", checkpoint))
	return nats, setup{
		files:   files{"old.rules": read(t, "testdata/store-1/old.rules"), "note.wsipl": echoID},
		options: eventsBlock(t, nats.setting()), routes: eventRoutes,
	}.folder(t)
}

func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	saved := read(t, "testdata/store-1/checkpoint.json")
	for name, checkpoint := range map[string]string{"whole": saved, "damaged": saved[:100]} {
		t.Run(name, func(t *testing.T) {
			nats, g := storeOf(t, "1", checkpoint)
			g.run()
			g.awaitText("/metrics", `caddy_weft_actions_total{result="success",service="note",space="old"} 3`)
			g.publish(posted("Q.pay", `"id":"b","amount":5`), posted("Q.ship", `"id":"b"`))
			listIs[verdict](g, "verdicts", "Soon violated id=a", "Soon violated id=b", "Soon violated id=c", "Paid unjustified amount=5 id=b total=5", "Known unjustified id=b")
			listIs[cloudEvent](g, "type=Q.order", `Q.order{"id":"a","total":5}`, `Q.order{"id":"b","total":5}`, `Q.order{"id":"c","total":5}`)
			metadata := nats.stream(t, "weft-space-old").Config.Metadata
			if metadata["weft.format"] != "1" || metadata["weft.version"] != "2" || nats.stream(t, "OBJ_weft-checkpoints").Config.MaxBytes <= 0 {
				t.Error("it is not migrated:", metadata)
			}
			if damaged := strings.Contains(g.log(), "the checkpoint is damaged"); damaged != (name == "damaged") {
				t.Error(g.log())
			}
		})
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	const newer = `{"format":2}`
	for _, format := range []string{"1", "2"} {
		nats, g := storeOf(t, format, newer)
		launch(t, caddyProcess(t, g.dir, "run"))
		g.awaitLog("a newer Weft has written it")
		objects, err := nats.js.ObjectStore(t.Context(), "weft-checkpoints")
		if err != nil {
			t.Fatal(err)
		}
		if kept, err := objects.GetString(t.Context(), "old"); kept != newer {
			t.Error(kept, err)
		}
	}
}
