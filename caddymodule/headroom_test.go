package caddymodule

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestHeadroomStandsDownUnderAMemoryLimit(t *testing.T) {
	noLimit := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for name, c := range map[string]struct {
		cgroup           memlimit.Provider
		gogc, gomemlimit string
		want             int
	}{
		"no limit":   {cgroup: noLimit, want: 32 << 20},
		"cgroup":     {cgroup: memlimit.Limit(128 << 20)},
		"GOGC":       {cgroup: noLimit, gogc: "50"},
		"GOMEMLIMIT": {cgroup: noLimit, gomemlimit: "1GiB"},
	} {
		t.Setenv("GOGC", c.gogc)
		t.Setenv("GOMEMLIMIT", c.gomemlimit)
		if got := len(headroomUnder(c.cgroup)); got != c.want {
			t.Errorf("%s: %d bytes", name, got)
		}
	}
}
