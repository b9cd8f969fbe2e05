//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// These run Weft on the real nats-server, and beside the gateway of the last release. They build
// both, so they need git and the clone's history. WEFT_NATS_SERVER names another nats-server.

const release = "fc7deb1"

var builds sync.Map // func() error, by name

// built runs a shell command in the project's root, once, to make the program $OUT.
func built(t *testing.T, name, command string) string {
	t.Helper()
	out := filepath.Join(os.Getenv("XDG_DATA_HOME"), name) // which TestMain removes
	build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error {
		shell := exec.Command("bash", "-euo", "pipefail", "-c", command)
		shell.Dir = ".."
		shell.Env = append(os.Environ(), "OUT="+out)
		if text, err := shell.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w: %s", name, err, text)
		}
		return nil
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return out
}

func natsServer(t *testing.T) string {
	t.Helper()
	if program := os.Getenv("WEFT_NATS_SERVER"); program != "" {
		return program
	}
	return built(t, "nats-server", `go build -o "$OUT" github.com/nats-io/nats-server/v2`)
}

// runReleased is run, with the last release.
func (g *gateway) runReleased(t *testing.T) process {
	t.Helper()
	program := built(t, "released-caddy", `mkdir "$OUT.src"; git archive `+release+` | tar -x -C "$OUT.src"; go build -C "$OUT.src" -o "$OUT" ./cmd/caddy`)
	command := exec.CommandContext(t.Context(), program, "run")
	command.Dir = g.dir
	return g.runAs(command)
}

// shop is gateways whose calls order and pay, and what their rule's action has been called for.
type shop struct {
	setup
	t       *testing.T
	alerted sync.Map
}

func newShop(t *testing.T, window string, settings ...string) *shop {
	s := &shop{t: t}
	s.setup = setup{
		files: files{
			"order.wsipl": echoID,
			"pay.wsipl":   echoID,
			"s.rules":     "rule Paid: when R.order(id) expect Q.pay(id) within " + window + "\non violated Paid call alert",
			"alert.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/alert"><w:param name="id" select="/data/namevaluepair[@name='id']"/></w:call>`),
		},
		pages: pages{"/alert": func(w http.ResponseWriter, r *http.Request) {
			s.alerted.Store(r.FormValue("id"), true)
			answersXML("<ok/>")(w, r)
		}},
		options: eventsBlock(t, settings...),
		routes:  eventRoutes,
	}
	return s
}

// trade orders on one gateway, and pays on another.
func trade(id any, orderOn, payOn *gateway) {
	query := "?id=" + url.QueryEscape(fmt.Sprint(id))
	orderOn.get("/order" + query).has(http.StatusOK)
	payOn.get("/pay" + query).has(http.StatusOK)
}

// introduce has each gateway store a payment that no rule waits for. A gateway serves before it has
// reached a new stream, and until then nothing waits for its events.
func introduce(gateways ...*gateway) {
	for _, g := range gateways {
		g.get("/pay?id=nothing").has(http.StatusOK)
	}
	awaitList[cloudEvent](gateways[0], "history&space=s", len(gateways))
}

// settle leaves an order unpaid, and returns the verdicts once that has its own and its action.
func (s *shop) settle(g *gateway, id string) map[string]int {
	s.t.Helper()
	g.get("/order?id=" + url.QueryEscape(id)).has(http.StatusOK)
	eventually(s.t, "the alert for "+id, func() bool {
		_, has := s.alerted.Load(id)
		return has
	})
	counts := map[string]int{}
	for _, v := range awaitList[verdict](g, "verdicts&limit=100000", 1) {
		counts[v.Verdict]++
	}
	for range s.alerted.Range {
		counts["alerts"]++
	}
	return counts
}

func (s *shop) wantSettled(g *gateway, id string, satisfied, violated int) {
	s.t.Helper()
	want := map[string]int{"satisfied": satisfied, "violated": violated, "alerts": violated}
	if got := s.settle(g, id); !maps.Equal(got, want) {
		s.t.Errorf("after %s: got %v, want %v", id, got, want)
	}
}

func TestInteropLosingTheLeaderMakesNoFalseViolation(t *testing.T) {
	nats := natsSetup{size: 3, program: natsServer(t)}.start(t)
	s := newShop(t, "2s", nats.setting())
	gateways := []*gateway{s.folder(t), s.folder(t)}
	for _, g := range gateways {
		g.run()
	}
	introduce(gateways...)
	trade("first", gateways[0], gateways[1])
	s.wantSettled(gateways[0], "unpaid before", 1, 1)

	// The trade goes on through the election, and for longer than the window, so that both have a backlog.
	const orders = 500
	pace := time.Tick(20 * time.Millisecond)
	for id := range orders {
		if id == 50 {
			nats.killLeader(t, "s")
		}
		if id == 100 {
			gateways[1].get("/order?id=unpaid+during").has(http.StatusOK)
		}
		<-pace
		trade(id, gateways[id%2], gateways[1-id%2])
	}
	s.wantSettled(gateways[0], "unpaid after", orders+1, 3)
}

func TestInteropAGatewayThatDiesIsGivenUpOnAfterAMinute(t *testing.T) {
	t.Parallel()
	nats := natsSetup{size: 1, program: natsServer(t)}.start(t)
	s := newShop(t, "2s", nats.setting())
	survivor, stopped, killed := s.folder(t), s.folder(t), s.folder(t)
	survivor.run()
	stopping := stopped.run()
	dying := killed.run()
	introduce(survivor, stopped, killed)
	trade(1, stopped, killed)
	s.wantSettled(survivor, "all there", 1, 1)

	stopping.stop()
	s.wantSettled(survivor, "one has stopped", 1, 2)

	dying.kill()
	survivor.get("/order?id=perhaps").has(http.StatusOK)
	var doubts []verdict
	for deadline := time.Now().Add(2 * time.Minute); len(doubts) == 0 && time.Now().Before(deadline); {
		reply := survivor.get("/events?verdicts=inconclusive&space=s&after=2000-01-01T00:00:00Z&wait=10s")
		if err := json.Unmarshal([]byte(reply.body), &doubts); err != nil {
			t.Fatal(reply.body)
		}
	}
	if len(doubts) != 1 || !strings.HasSuffix(doubts[0].Reason, "fell silent") {
		t.Fatalf("got %+v", doubts)
	}
	got := s.settle(survivor, "one is given up")
	if want := map[string]int{"satisfied": 1, "violated": 3, "alerts": 3, "inconclusive": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInteropGatewaysOfTwoReleasesShareACluster(t *testing.T) {
	nats := natsSetup{size: 3, program: natsServer(t)}.start(t)
	s := newShop(t, "2s", nats.setting(), "lateness 1s")
	old, current := s.folder(t), s.folder(t)
	oldProcess := old.runReleased(t)
	old.awaitText("/events?space=s", `"evaluating":true`)
	currentProcess := current.run()

	round := 0
	tradeBothWays := func() {
		t.Helper()
		round++
		trade(fmt.Sprint("a", round), old, current)
		trade(fmt.Sprint("b", round), current, old)
		s.wantSettled(current, fmt.Sprint("unpaid", round), 2*round, round)
		// Neither shows a mark, or takes one for a lost event.
		for _, g := range []*gateway{old, current} {
			if events := awaitList[cloudEvent](g, "history&space=s", 5*round); len(events) != 5*round {
				t.Errorf("the history is %v", events)
			}
			g.get("/events?space=s").has(http.StatusOK, `"dropped":0`)
		}
	}
	tradeBothWays()

	oldProcess.stop()
	current.awaitText("/events?space=s", `"evaluating":true`)
	old.runReleased(t)
	tradeBothWays()

	// And back, from a checkpoint of this release.
	currentProcess.stop()
	old.awaitText("/events?space=s", `"evaluating":true`)
	current.run()
	tradeBothWays()
	for _, g := range []*gateway{old, current} {
		if log := g.log(); strings.Contains(log, "damaged") || strings.Contains(log, "are dropped") {
			t.Error(log)
		}
	}
}

func TestInteropTheStoreOfTheLastReleaseOpensWhole(t *testing.T) {
	for name, where := range map[string]string{"embedded": "", "external": natsSetup{size: 1, program: natsServer(t)}.start(t).setting()} {
		t.Run(name, func(t *testing.T) {
			g := setup{
				files:   files{"old.rules": "fluent Open(id) initiated by Q.order(id)\nrule Paid: when Q.order(id) expect Q.pay(id) within 1h\nrule Known: when Q.pay(id) require Open(id)"},
				options: eventsBlock(t, where), routes: eventRoutes,
			}.folder(t)
			running := g.runReleased(t)
			g.publish(posted("Q.order", `"id":1`), posted("Q.order", `"id":2`), posted("Q.order", `"id":3`), posted("Q.pay", `"id":1`), posted("x.other", ""))
			awaitList[verdict](g, "verdicts", 2)
			history, verdicts := g.get("/events?history").body, g.get("/events?verdicts").body
			running.stop()

			running = g.run()
			g.get("/events?history").has(http.StatusOK, history)
			g.get("/events?verdicts").has(http.StatusOK, verdicts)
			g.publish(posted("Q.pay", `"id":2`))
			listIs[verdict](g, "rule=Paid", "Paid satisfied id=1", "Paid satisfied id=2")
			running.stop()

			// An upgrade can be undone.
			g.runReleased(t)
			g.publish(posted("Q.pay", `"id":3`))
			listIs[verdict](g, "rule=Paid", "Paid satisfied id=1", "Paid satisfied id=2", "Paid satisfied id=3")
			listIs[verdict](g, "rule=Known", "Known satisfied id=1", "Known satisfied id=2", "Known satisfied id=3")
		})
	}
}
