package caddymodule

import (
	"fmt"
	"testing"
)

func TestRates(t *testing.T) {
	const refused = "0 0s"
	for text, want := range map[string]string{
		"10/s": "10 1s", "100/5m": "100 5m0s", "1/d": "1 24h0m0s", "3/1.5s": "3 1.5s",
		"10": refused, "10/": refused, "0/s": refused, "1/0s": refused, "1/-1s": refused, "1.5/s": refused, "10/second": refused,
	} {
		count, period, err := parseRate(text)
		if got := fmt.Sprint(count, " ", period); got != want || (err != nil) != (want == refused) {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func FuzzRate(f *testing.F) {
	f.Add("100/5m")
	f.Fuzz(func(t *testing.T, text string) {
		if count, period, err := parseRate(text); err == nil && (count < 1 || period <= 0) {
			t.Errorf("%s allows %d in %s", text, count, period)
		}
	})
}

func TestAReloadKeepsToTheSameThrottle(t *testing.T) {
	before, after := new(App), new(App)
	defer before.Cleanup() //nolint:errcheck // a throttle's cannot fail
	defer after.Cleanup()  //nolint:errcheck // nor this
	settings := Settings{Match: []string{"crm.*"}, Rate: "1/s", Concurrency: 2}
	first, _ := before.throttleOf(settings)
	same, _ := after.throttleOf(settings)
	settings.Match = []string{"erp.*"}
	other, _ := after.throttleOf(settings)
	if first.Rate == nil || first != same || first.Rate == other.Rate {
		t.Errorf("got %v, %v and %v", first, same, other)
	}
}
