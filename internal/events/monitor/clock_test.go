package monitor

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/weft/weft/internal/nats"
)

const soonRule = `
	rule Paid: when Q.order(id) expect Q.pay(id) within 50ms
	on violated Paid call notify`

func orderAt(id string, t time.Time) string {
	return cloudEvent("o"+id, "Q.order", `"data":{"id":"`+id+`"}`, timed(t))
}

func paymentAt(id string, t time.Time) string {
	return cloudEvent("p"+id, "Q.pay", `"data":{"id":"`+id+`"}`, timed(t))
}

func TestADeadlineWaitsForEveryGateway(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	r := startRig(t, folder, soonRule)
	then := time.Now()
	r.appendMark(mark{Gateway: "slow", Through: then, Buffers: true})
	r.publish(orderAt("paid", then), orderAt("unpaid", then.Add(time.Millisecond)))
	r.awaitTicksAfter(then.Add(time.Second / 10))

	// Whoever takes over waits too.
	r.shutDown()
	wantEqual(t, "verdicts while waiting", len(r.verdicts), 0)
	r = startRig(t, folder, soonRule)
	r.awaitTicksAfter(time.Now())

	r.publish(paymentAt("paid", then.Add(20*time.Millisecond)))
	r.appendMark(mark{Gateway: "slow", Through: time.Now(), Buffers: true})
	r.wantOutcome("satisfied", "paid", "")
	r.wantOutcome("violated", "unpaid", "")

	r.appendMark(mark{Gateway: "slow", Through: time.Now(), Stopped: true})
	r.publish(orderAt("later", time.Now()))
	r.wantOutcome("violated", "later", "")
}

func TestADeadlineThatPassesWhileAGatewayIsGivenUpIsInconclusive(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	r := startRig(t, folder, soonRule)
	eventually(t, "it evaluates", r.isEvaluating)
	r.Stop()
	// All but the last moment of its minute has passed.
	r.editCheckpoint(func(c *checkpoint) {
		dead := &member{Through: time.Now(), Buffers: true, Asked: true, Silence: longestSilence - time.Millisecond}
		c.Roster = roster{Gateways: map[string]*member{"dead": dead}}
	})
	r.publish(orderAt("during", time.Now()))
	must(t, r.Start())
	r.wantOutcome("inconclusive", "during", "events may be missing: the gateway dead fell silent")

	r.publish(orderAt("after", time.Now()))
	r.wantOutcome("violated", "after", "")
	wantEqual(t, "the first call", receive(t, r.calls).Get("id"), "after")
}

// editCheckpoint needs the monitor to be stopped.
func (r *rig) editCheckpoint(edit func(*checkpoint)) {
	r.t.Helper()
	saved, err := (&evaluation{reporter: &reporter{Monitor: r.Monitor, stream: r.stream("shop")}}).load(r.t.Context())
	must(r.t, err)
	edit(&saved)
	data, err := json.Marshal(saved)
	must(r.t, err)
	must(r.t, r.store.SaveCheckpoint(r.t.Context(), "shop", data))
}

func TestADroppedEventMakesItsDeadlineInconclusive(t *testing.T) {
	t.Parallel()
	r := startRig(t, t.TempDir(), "rule Paid: when Q.order(id) expect Q.pay(id) within 1s\non violated Paid call notify")
	r.awaitJoin()
	r.Stop() // so that no deadline can pass before the payment is lost
	r.emit("Q.order", "lost")
	r.Buffer = 0
	r.emit("Q.pay", "lost")
	r.Buffer = 1 << 20
	r.emit("Q.order", "unpaid")
	must(t, r.Start())

	r.wantOutcome("inconclusive", "lost", "events may be missing: the buffer is full")
	r.wantOutcome("violated", "unpaid", "")
	wantEqual(t, "the first call", receive(t, r.calls).Get("id"), "unpaid")
	wantEqual(t, "dropped", r.Health().Dropped, 1)
}

func TestEventsThatLeaveTheStreamUnreadMakeDeadlinesInconclusive(t *testing.T) {
	t.Parallel()
	r := startRig(t, t.TempDir(), paidRule+"\nrule Sent: when Q.order(id) expect Q.send(id) within 2s")
	r.publish(orderAt("1", time.Now()), paymentAt("1", time.Now().Add(time.Millisecond)))
	r.wantOutcome("satisfied", "1", "")
	r.Stop()

	filler := nats.Message{Stream: r.stream("shop"), Subject: "filler", Data: make([]byte, r.Size/4)}
	r.append(filler, filler, filler, filler, filler)
	must(t, r.Start())
	r.wantOutcome("inconclusive", "1", "events may be missing: they passed the stream's retain or size before they were evaluated")
}

func TestGatewaysAnswerTicksAndSayThatTheyStop(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	leader := server.newRig().start(soonRule)
	eventually(t, "it evaluates", leader.isEvaluating)
	other := server.newRig().start(soonRule)
	other.awaitJoin()

	leader.emit("Q.order", "1")
	leader.wantOutcome("violated", "1", "")
	// A reload that takes the rules away leaves the gateway answering.
	other.Stop()
	other.Monitor = New(other.node, other.Config, other.current.Load)
	other.start()
	leader.emit("Q.order", "2")
	leader.wantOutcome("violated", "2", "")

	other.shutDown()
	leader.emit("Q.order", "3")
	leader.wantOutcome("violated", "3", "")

	all := leader.page(Query{Events: true, Verdicts: true, Space: "shop", Limit: 100})
	wantEqual(t, "items that users see", len(all.Items), 6)
}

func TestADeathIsNoticedInAnIdleSpace(t *testing.T) {
	t.Parallel()
	r := startNATS(t, "").newRig().start(soonRule)
	r.appendMark(mark{Gateway: "dead", Through: time.Now(), Buffers: true})
	r.awaitTicksAfter(time.Now())
}

func TestAfterAnEarlierWeftTheGatewaysAreAskedWhoIsThere(t *testing.T) {
	t.Parallel()
	r := startNATS(t, "").newRig().start(soonRule)
	r.emit("Q.order", "1")
	r.wantOutcome("violated", "1", "")
	r.Stop()
	r.editCheckpoint(func(c *checkpoint) { *c = checkpoint{Format: 1, Position: c.Position, State: c.State} })

	began := time.Now()
	r.publish(orderAt("2", began))
	must(t, r.Start())
	if v := receive(t, r.verdicts); v.Detected.Before(began.Add(rollCallTime)) {
		t.Errorf("the verdict came after %s", v.Detected.Sub(began))
	}
}

func TestAStreamThatNobodyEvaluatesStillGetsMarks(t *testing.T) {
	t.Parallel()
	r := startRig(t, t.TempDir(), paidRule)
	r.awaitJoin()
	r.Stop()
	var batch []string
	for i := range eventsBetweenTicks {
		batch = append(batch, orderAt(fmt.Sprint(i), time.Now()))
	}
	r.publish(batch...)
	r.awaitRecord(markSubject, func(record nats.Record) bool { return record.Sequence > eventsBetweenTicks })
}

func TestAnIdleClockSendsNoTicks(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	r := server.newRig()
	r.loadRules(soonRule)
	must(t, r.node.start(r.Log, 0))
	t.Cleanup(r.shutDown)
	must(t, r.store.SetPresent(t.Context(), "other"))
	e := &evaluation{reporter: &reporter{Monitor: r.Monitor, ctx: t.Context(), stream: r.stream("shop")}}
	must(t, e.resume(t.Context()))
	e.roster.takeMark(mark{Gateway: "other", Through: time.Now()})

	later := time.Now().Add(time.Hour)
	e.checkPresence(later)
	e.sendTickIfDue(later)
	wantEqual(t, "a tick is sent", !e.tickSent.IsZero(), false)
}
