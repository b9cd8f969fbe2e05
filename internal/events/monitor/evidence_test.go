package monitor

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/request"
)

func TestEvidenceIsFoundFarBackWithItsRivals(t *testing.T) {
	const rule = "rule Paid: when Q.order(id)\n  expect Q.pay(id) within 1h # at the till"
	r := startRig(t, t.TempDir(), rule+"\r\n\r\n# Another.\nrule Other: when Q.never() expect Q.noise() within 1h")
	r.publish(cloudEvent("1", "Q.order", `"data":{"id":7}`))
	noise := []string{strings.Replace(cloudEvent("1", "Q.noise"), "till", "gate", 1)}
	for i := range 1500 {
		noise = append(noise, cloudEvent(fmt.Sprint("n", i), "Q.noise"))
	}
	r.publish(noise...)
	r.publish(cloudEvent("2", "Q.pay", `"data":{"id":7}`))
	verdict := receive(t, r.verdicts)

	name := VerdictName{Space: "shop", Rule: "Paid", ID: verdict.ID, Outcome: rules.Satisfied}
	ctx := beginRequest(t, request.State{})
	found, err := r.Evidence(ctx, name)
	must(t, err)
	var events []string
	for _, e := range found.Events {
		events = append(events, e.Source+" "+e.Type)
	}
	wantEqual(t, "rule", found.Rule, rule)
	wantEqual(t, "events", fmt.Sprint(events, found.Missing), "[till Q.order gate Q.noise till Q.pay] []")

	gone := new(Evidence)
	must(t, gone.search(ctx, r.stream("shop"), 2000, []string{"2", "gone"}))
	wantEqual(t, "missing", fmt.Sprint(gone.Missing), "[gone]")

	name.ID = "another"
	_, err = r.Evidence(ctx, name)
	wantFault(t, err, http.StatusNotFound, "the verdict is no longer stored")
}
