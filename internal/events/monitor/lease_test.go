package monitor

import (
	"testing"
	"time"
)

func TestOneGatewayEvaluatesAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	first := server.newRig().start(paidRule)
	eventually(t, "the first evaluates", first.isEvaluating)
	second := server.newRig().start(paidRule)
	second.publish(orderAt("1", time.Now()), orderAt("2", time.Now()), paymentAt("1", time.Now().Add(time.Millisecond)))
	first.wantOutcome("satisfied", "1", "")
	wantEqual(t, "the second evaluates too", second.isEvaluating(), false)

	first.shutDown()
	second.publish(paymentAt("2", time.Now()))
	second.wantOutcome("satisfied", "2", "")
	wantEqual(t, "verdicts stored", len(second.page(Query{Verdicts: true, Limit: 10}).Items), 2)
}

func TestAGatewayThatLosesItsLeaseStopsUntilItIsFree(t *testing.T) {
	t.Parallel()
	r := startRig(t, t.TempDir(), paidRule)
	eventually(t, "it evaluates", r.isEvaluating)
	eventually(t, "another has the lease, and it stops", func() bool {
		r.store.Release("shop", r.holder) // as if it had run out
		held, _ := r.store.Claim(t.Context(), "shop", "another")
		return held && !r.isEvaluating()
	})

	// The other dies, so its lease has to run out.
	r.publish(orderAt("1", time.Now()), paymentAt("1", time.Now().Add(time.Millisecond)))
	r.wantOutcome("satisfied", "1", "")
}
