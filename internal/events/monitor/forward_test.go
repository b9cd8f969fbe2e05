package monitor

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/weft/weft/internal/nats"
)

const billedRule = "rule Paid: when Q.order(id) expect billing/Q.pay(id) within 50ms"

// remote is the weft.events route of another gateway, which the test answers by hand.
type remote struct {
	t       *testing.T
	queries chan url.Values
	answers chan http.HandlerFunc
}

func startWithRemote(t *testing.T) (*rig, *remote) {
	other := &remote{t: t, queries: make(chan url.Values, 100), answers: make(chan http.HandlerFunc)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		other.queries <- r.URL.Query()
		select {
		case answer := <-other.answers:
			answer(w, r)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	must(t, err)

	r := newRig(t, nats.Config{Store: t.TempDir()})
	r.Remotes = map[string]*url.URL{"billing": address}
	r.Environment.Transport = server.Client().Transport
	return r.start(billedRule), other
}

// give answers the next poll with a page, and returns what was asked. More is a header's name and value.
func (o *remote) give(cursor, body string, more ...string) url.Values {
	query := receive(o.t, o.queries)
	o.answers <- func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(cursorHeader, cursor)
		if len(more) > 0 {
			w.Header().Set(more[0], more[1])
		}
		_, _ = w.Write([]byte(body))
	}
	return query
}

func TestDeadlinesWaitWhileAForwarderCatchesUp(t *testing.T) {
	t.Parallel()
	r, billing := startWithRemote(t)
	then := time.Now()
	r.publish(orderAt("1", then), orderAt("2", then), orderAt("3", then))
	paid := then.Add(time.Millisecond)

	query := billing.give("billing.1.1", batchOf(paymentAt("1", paid)), truncatedHeader, "true")
	wantEqual(t, "asked for", query.Get("space")+" "+query.Get("type"), "billing Q.pay")
	receive(t, billing.queries)
	billing.answers <- http.NotFound
	query = billing.give("billing.2.2", batchOf(paymentAt("1", paid), paymentAt("2", paid)))
	wantEqual(t, "the cursor after a failure", query.Get("after"), "billing.1.1")

	r.wantOutcome("satisfied", "1", "")
	r.wantOutcome("satisfied", "2", "")
	r.wantOutcome("violated", "3", "")
	wantEqual(t, "stored once", idsOf(t, r.page(Query{Space: "shop", Events: true, Limit: 10})), "o1 o2 o3 p1 p2")

	receive(t, billing.queries)
	r.Stop()
	must(t, r.Start())
	wantEqual(t, "the cursor after a restart", receive(t, billing.queries).Get("after"), "billing.2.2")
}

func TestEventsThatAForwarderMissedMakeDeadlinesInconclusive(t *testing.T) {
	t.Parallel()
	r, billing := startWithRemote(t)
	r.publish(orderAt("1", time.Now()))
	billing.give("billing.9.9", "[]", missedHeader, "8")
	r.wantOutcome("inconclusive", "1", "events may be missing: they left the stream of billing before they were fetched")
}

func TestDeadlinesThatPassWithoutARemoteSpaceAreInconclusive(t *testing.T) {
	t.Parallel()
	r, billing := startWithRemote(t)
	receive(t, billing.queries)
	f, _ := r.forwarders.Load(forwarderKey{space: "shop", remote: "billing"})
	f.(*forwarder).status.Store(&pollStatus{behindSince: time.Now().Add(-longestHold)})
	r.publish(orderAt("1", time.Now()))
	r.wantOutcome("inconclusive", "1", "events may be missing: the space billing could not be fetched")
}
