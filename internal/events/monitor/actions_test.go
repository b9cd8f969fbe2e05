package monitor

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
)

func TestAnActionIsTriedAgainUnlessItsInputsAreRefused(t *testing.T) {
	t.Parallel()
	var failures atomic.Int32
	r := newRig(t, nats.Config{Store: t.TempDir()})
	r.refuse = func(inputs url.Values) error {
		if inputs.Get("id") == "bad" {
			return fault.Input("no such order")
		}
		if failures.Add(1) <= 2 {
			return fault.New(http.StatusBadGateway, "down")
		}
		return nil
	}
	r.start("on Q.order(id) call notify")
	r.publish(orderAt("bad", time.Now()))
	wantEqual(t, "call", receive(t, r.calls).Get("id"), "bad")
	r.publish(orderAt("flaky", time.Now()))
	for range 3 {
		wantEqual(t, "call", receive(t, r.calls).Get("id"), "flaky")
	}

	r.shutDown()
	registry := prometheus.NewRegistry()
	must(t, registry.Register(r.node.stats.actions))
	families, err := registry.Gather()
	must(t, err)
	counts := map[string]float64{}
	for _, metric := range families[0].GetMetric() {
		counts[metric.GetLabel()[0].GetValue()] = metric.GetCounter().GetValue()
	}
	wantEqual(t, "attempts by result", fmt.Sprint(counts), "map[abandoned:1 failure:2 success:1]")
}

func TestAFailedActionIsTriedAgainAfterARestart(t *testing.T) {
	t.Parallel()
	const text = "on Q.order(id) call notify"
	where := nats.Config{Store: t.TempDir()}
	before := newRig(t, where)
	before.refuse = func(url.Values) error { return fault.New(http.StatusBadGateway, "down") }
	before.start(text).publish(orderAt("1", time.Now()))
	receive(t, before.calls)
	before.shutDown()

	after := newRig(t, where).start(text)
	wantEqual(t, "call", receive(t, after.calls).Get("id"), "1")
}
