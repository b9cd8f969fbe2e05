package caddymodule

import "testing"

func TestOnlyAConfigThatLeavesNothingButThePickTakesTheShortcut(t *testing.T) {
	const two = `"upstreams": [{"dial": "a:1"}, {"dial": "b:1"}]`
	for config, want := range map[string]bool{
		two: true,
		two + `, "load_balancing": {"selection_policy": {"policy": "first"}}, "health_checks": {"active": {"uri": "/"}}`: true,
		two + `, "load_balancing": {"selection_policy": {"policy": "least_conn"}}`:                                       false,
		two + `, "load_balancing": {"retries": 1}`:                                                                       false,
		two + `, "health_checks": {"passive": {"max_fails": 1}}`:                                                         false,
		two + `, "transport": {"protocol": "http", "tls": {}}`:                                                           false,
		`"upstreams": [{"dial": "a:1", "max_requests": 1}]`:                                                              false,
		`"upstreams": [{"dial": "{env.A}:1"}]`:                                                                           false,
		`"upstreams": [{"dial": "unix//a.sock"}]`:                                                                        false,
	} {
		if got := onlyPicks([]byte("{" + config + "}")); got != want {
			t.Errorf("%s: got %v", config, got)
		}
	}
}
