package monitor

import (
	"net/http"
	"testing"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/vclock"
)

// namedNode returns a node called gw, which is never started.
func namedNode() *Node {
	n := NewNode(nats.Config{})
	n.name = "gw"
	return n
}

func TestATickFollowsItsParticipantAndItsRequest(t *testing.T) {
	n := namedNode()
	order := n.participant("order")
	pay := n.participant("pay")
	client := vclock.NewCarrier(vclock.Clock{{Name: "client", Events: 4}})
	first := beginRequest(t, request.State{Clock: client})
	second := beginRequest(t, request.State{})

	e := n.newEvent(first, order, "Q.order", nil)
	wantEqual(t, "the first event", e.ID+" "+e.Source+" "+e.Clock.String(), "gw-1 order@gw client=4,order@gw=1")
	wantEqual(t, "another request", n.newEvent(second, pay, "Q.pay", nil).Clock.String(), "pay@gw=1")
	wantEqual(t, "after both", n.newEvent(first, pay, "Q.pay", nil).Clock.String(), "client=4,order@gw=1,pay@gw=2")
	wantEqual(t, "the first request", client.Clock().String(), "client=4,order@gw=1,pay@gw=2")
	wantEqual(t, "the second request", request.From(second).Clock.Clock().String(), "pay@gw=1")
	wantEqual(t, "the first event, later", e.Clock.String(), "client=4,order@gw=1")
}

func TestAClaimAboutTheFutureIsDropped(t *testing.T) {
	n := namedNode()
	n.newEvent(beginRequest(t, request.State{}), n.participant("order"), "Q.order", nil)
	m := New(n, Config{}, nil)
	for claimed, want := range map[string]string{
		"order@gw=1":          "order@gw=1",
		"order@gw=2,client=9": "client=9",
		"unknown@gw=1":        "",
		"order@other=99":      "order@other=99",
		"malformed":           "",
	} {
		carrier := m.Receive(http.Header{"Weft-Clock": {claimed}})
		wantEqual(t, claimed, carrier.Clock().String(), want)
	}
}

func TestAFullOutboxDropsAndCounts(t *testing.T) {
	n := namedNode()
	m := New(n, Config{}, nil)
	e := n.newEvent(beginRequest(t, request.State{}), n.participant("order"), "Q.order", nil)
	for range 5 {
		n.outbox.put(e, []destination{{stream: m.stream("shop")}}, 2*int64(e.Size()))
	}
	wantEqual(t, "waiting", n.outbox.waiting()["shop"], 2)
	wantEqual(t, "dropped", n.stats.problemCount("shop", dropped), 3)
}
