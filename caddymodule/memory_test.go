package caddymodule

import (
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTotalMemoryIsHalfOfTheLowestLimit(t *testing.T) {
	unknown := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	if got := leastOf(unknown, memlimit.Limit(8<<30), memlimit.Limit(2<<30)); got != 2<<30 {
		t.Error(got)
	}
	t.Setenv("GOMEMLIMIT", "200MiB")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	if byDefault, given := (Limits{}).totalMemory(), (Limits{TotalMemory: 1 << 30}).totalMemory(); byDefault != 100<<20 || given != 1<<30 {
		t.Error(byDefault, given)
	}
}
